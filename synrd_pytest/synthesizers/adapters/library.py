"""A library's method, run through its adapter: where it is installed, or as `NAME@VERSION`."""

import dataclasses
import hashlib
import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from importlib import metadata
from typing import Any

import numpy as np
import pandas as pd
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from synrd_pytest.domains import Array
from synrd_pytest.errors import FitError, SynrdError, install_command
from synrd_pytest.methods.accountant import rho_for
from synrd_pytest.synthesizers.adapters import environments, installed, rows
from synrd_pytest.synthesizers.adapters.libraries import ADAPTERS
from synrd_pytest.synthesizers.adapters.libraries.adapter import (
    MBI_SAMPLER,
    Adapter,
    Task,
    from_bytes,
    to_bytes,
)
from synrd_pytest.synthesizers.adapters.source import constructor_defaults, locate
from synrd_pytest.synthesizers.children import FittingChildren
from synrd_pytest.synthesizers.options import parse, parse_foreign
from synrd_pytest.synthesizers.protocol import About, Draw, Job, Synthesizer
from synrd_pytest.synthesizers.versions import own_code


def distribution_of(adapter: Adapter) -> str:
    """The name of the adapter's library in a package index."""
    return canonicalize_name(Requirement(adapter.requirement).name)


def installed_version(distribution: str) -> str | None:
    """The version of a package in this environment, if it is here."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return None


class Library(Synthesizer):
    """One of `ADAPTERS`, by its name with or without `@VERSION`."""

    runs_in_child = True

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        self._short_name, at, version = name.partition("@")
        self._adapter = adapter = ADAPTERS[self._short_name]
        self._distribution = distribution_of(adapter)
        self._version = _checked_version(name, version) if at else None
        # A mistake in an option is told before anything is installed, where that is possible.
        settings = {} if adapter.constructor else parse(name, options, adapter.options)
        self._children = FittingChildren()
        self._first_path: list[str] | None = list(sys.path)
        environment = self._environment()
        self._code, self._reusable = self._identify()
        packages = environment.packages() if environment else {}
        version_of = packages.get if environment else installed_version
        if adapter.constructor:
            module, _, attribute = adapter.constructor.partition(":")
            source = locate(module, environment.site_packages if environment else None)
            defaults = constructor_defaults(source.file, attribute) if source else None
            settings = parse_foreign(name, options, defaults)
        caveats = adapter.caveats
        mbi = version_of("mbi") or ""
        if adapter.uses_mbi and mbi.startswith("1.") and settings.get("method") != "sample":
            caveats = (MBI_SAMPLER.format(mbi), *caveats)
        self.about = About(
            name,
            f"{self._distribution} {version_of(self._distribution) or 'unknown'}",
            adapter.privacy,
            settings,
            caveats,
            adapter.claim,
            adapter.neighbours,
            packages=packages,
            claim_is_false=adapter.claim_is_false,
        )

    def __getstate__(self) -> dict[str, Any]:
        """Another machine has an import path of its own."""
        return {**self.__dict__, "_first_path": None}

    def _environment(self) -> environments.Environment | None:
        if self._version is None:
            return None
        requirements = [f"{self._adapter.requirement}=={self._version}", *self._adapter.companions]
        name = f"{self._distribution}-{self._version}"
        return environments.ensure(name, requirements, self._adapter.python)

    def _identify(self) -> tuple[str, bool]:
        """A hash of the code, and whether it covers all the code that the library can import."""
        ours = own_code()
        if environment := self._environment():
            # A maintainer's own wheel can be built again under the same version number.
            content = json.dumps([environment.packages(), environment.files_of(self._distribution)])
            return f"{hashlib.sha256(content.encode()).hexdigest()[:32]} {ours}", True
        # A library can be installed without the extra that the adapter needs.
        source, *others = (locate(name.partition(".")[0]) for name in self._adapter.modules)
        if not source or not all(others):
            raise SynrdError(self._how_to_install())
        owner = installed.owner(source)
        fingerprint = owner and installed.fingerprint(owner)
        return f"{source.digest()} {fingerprint or 'local'} {ours}", bool(fingerprint)

    def _how_to_install(self) -> str:
        """A library's pins can break this package, so only an extra is advised beside it."""
        name, requirement = self._short_name, self._adapter.requirement
        is_extra = requirement == "smartnoise-synth"
        beside = f", or run {install_command('smartnoise')}" if is_extra else ""
        return (
            f"{name} needs {requirement}: name a version, as in {name}@VERSION, to have it "
            f"installed in an environment of its own{beside}"
        )

    def code_here(self) -> str:
        return self._code if self._first_path else self._identify()[0]

    def code_version(self) -> str | None:
        return self._code if self._reusable else None

    def draw(self, job: Job) -> Draw:
        try:
            environment, task = self._environment(), self._task(job)
        except SynrdError as error:
            raise FitError(str(error)) from None
        python = environment.python if environment else None
        children = dataclasses.replace(self._children, python=python)
        (saved, fit_seconds, sample_seconds, cpu_seconds), output = children.call(
            partial(self._adapter.run, task), job.timeout, self._first_path or ()
        )
        try:
            checked, notes = check_codes(from_bytes(saved), job, self._adapter.empty_cells)
        except FitError as error:
            raise FitError(str(error), output) from None
        return checked.to_draw(job, fit_seconds, sample_seconds, cpu_seconds, output + notes)

    def _task(self, job: Job) -> Task:
        return Task(
            to_bytes(job.schema.encode(job.table)),
            {f"c{at}": int(size) for at, size in enumerate(job.schema.sizes)},
            float(job.epsilon),
            float(job.delta),
            rho_for(job.epsilon, job.delta) if self._adapter.needs_rho else None,
            int(job.seed),
            int(job.rows),
            self.about.options,
        )

    def close(self) -> None:
        self._children.close()


def check_codes(codes: Array, job: Job, empty_cells: str | None) -> tuple[rows.CheckedRows, str]:
    """A library's rows, with its empty cells dealt with, and a note of the cells that were filled.

    Rows that are dropped or filled count as outside the domain, whatever the job's rule.
    """
    rows.require_all(len(codes), job, "sample()")
    repaired = np.isnan(codes).any(axis=1) if empty_cells else np.zeros(len(codes), bool)
    notes = ""
    if empty_cells == "fill":
        notes = _fill_empty_cells(codes, job)
    elif repaired.all():
        raise FitError("sample(): every row has an empty cell")
    kept = codes[~repaired] if empty_cells == "drop" else codes
    checked = rows.check(pd.DataFrame(kept, columns=list(job.schema)), job, "sample()", codes=True)
    affected = repaired.sum() + checked.outside_share * len(kept)
    return dataclasses.replace(checked, outside_share=min(1.0, float(affected / len(codes)))), notes


def _fill_empty_cells(codes: Array, job: Job) -> str:
    rng = np.random.default_rng([job.seed, 3])
    notes = ""
    for name, column in zip(job.schema, codes.T, strict=True):
        empty = np.isnan(column)
        if empty.all():
            raise FitError(f"sample(): every value of column {name!r} was suppressed")
        if count := int(empty.sum()):
            notes += (
                f"{name}: {count:,} of {len(column):,} cells were suppressed, and were filled\n"
            )
            column[empty] = rng.choice(column[~empty], count)
    return notes


def _checked_version(name: str, text: str) -> str:
    try:
        return str(Version(text))
    except InvalidVersion:
        raise SynrdError(f"{name}: @ must be followed by a version, such as 1.0.8") from None
