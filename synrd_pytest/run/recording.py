"""The records of a run that no finding gives: its settings, synthesizers, fits and skips."""

from collections import defaultdict
from dataclasses import asdict
from functools import cache
from importlib import metadata
from platform import python_version
from statistics import fmean
from typing import cast

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.errors import FitError, TableMissing
from synrd_pytest.options import Options, Settings
from synrd_pytest.parity.copies import rows_digest
from synrd_pytest.parity.measurements import Detail
from synrd_pytest.results.assemble import no_evidence
from synrd_pytest.results.document import (
    BINNED,
    CEILING,
    Evidence,
    FitRecord,
    SettingsRecord,
    Shard,
    Skipped,
    SynthesizerRecord,
)
from synrd_pytest.run.cell import Cell, CellWatcher
from synrd_pytest.study import bundled
from synrd_pytest.study.findings import Finding
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer

_PACKAGES = ("synrd-pytest", "numpy", "pandas", "scikit-learn", "scipy", "statsmodels", "pytest")


def describe_settings(settings: Settings, shard: Shard | None = None) -> SettingsRecord:
    """The settings as a results file holds them, with the versions in use."""
    kept = {key: value for key, value in asdict(settings).items() if key != "timeout"}
    return cast(SettingsRecord, {**kept, "versions": dict(_versions()), "shard": shard})


@cache
def _versions() -> dict[str, str]:
    return {"python": python_version()} | {name: metadata.version(name) for name in _PACKAGES}


def describe_synthesizer(synthesizer: Synthesizer) -> SynthesizerRecord:
    """What every report says of a synthesizer."""
    about = synthesizer.about
    return {
        "synthesizer": about.name,
        "version": about.version,
        "privacy": about.privacy,
        "claims_privacy": about.claim != "none",
        "claim_is_false": about.claim_is_false,
        "caveats": list(about.caveats),
        "options": dict(about.options),
        "spec": about.spec or about.name,
        "packages": dict(about.packages),
    }


class FitRecorder(CellWatcher):
    """Checks the rows of a cell's fits, whatever the findings say of them.

    Only the baseline gate reads the detail of groups and values, so it is measured on request.
    """

    def __init__(self, cell: Cell, *, with_detail: bool) -> None:
        self._cell, self._with_detail = cell, with_detail
        self._evidence = no_evidence()
        self._broken: dict[str, list[list[float]]] = defaultdict(list)

    def on_draw(self, job: Job, draw: Draw, cached: bool) -> None:
        loaded, first = self._cell.loaded, draw.table(job, 0)
        record = self._add_fit(job)
        record["cached"], record["tables"] = cached, draw.count(job)
        record["fit_seconds"] = float(draw.fit_seconds)
        record["sample_seconds"] = float(draw.sample_seconds)
        record["cpu_seconds"] = None if draw.cpu_seconds is None else float(draw.cpu_seconds)
        record["outside_share"] = float(draw.outside_share)
        about = self._cell.synthesizer.about
        # These two controls hand out real rows on purpose.
        if (about.spec or about.name) in (CEILING, BINNED):
            exact = loaded.copy_check.exact(first)
        else:
            exact, record["near_copies"], record["epsilon_to_copy"] = loaded.copy_check.check(first)
        codes = self._codes(job, draw)
        columns, pair_error = loaded.meter.measure(codes)
        record["checks"] = {
            "digest": rows_digest(draw.arrays),
            **exact,
            "one_way_error": loaded.meter.one_way_error(columns, len(codes[0])),
        }
        study, synthesizer, epsilon = self._cell.key
        self._evidence["fidelity"].append(
            {
                "study": study,
                "synthesizer": synthesizer,
                "epsilon": epsilon,
                "fit": job.fit,
                "rows": len(draw.arrays[0]),
                "pair_error": pair_error,
                "columns": columns,
                "detail": self._detail(draw, first, codes) if self._with_detail else None,
            }
        )
        for rule in loaded.study.rules:
            self._broken[rule].append([])

    def on_table(self, table: pd.DataFrame) -> None:
        for rule, share in self._cell.loaded.study.broken_rules(table).items():
            self._broken[rule][-1].append(float(share))

    def on_failure(self, job: Job, error: FitError) -> None:
        record = self._add_fit(job)
        record["status"], record["error"] = "error", str(error)

    def evidence(self) -> Evidence:
        """All that was recorded."""
        study, synthesizer, epsilon = self._cell.key
        self._evidence["studies"] = [self._cell.loaded.record]
        self._evidence["rules"] = [
            {
                "study": study,
                "synthesizer": synthesizer,
                "epsilon": epsilon,
                "rule": rule,
                "share": fmean(map(fmean, fits)),
                "by_fit": list(map(fmean, fits)),
            }
            for rule, fits in self._broken.items()
        ]
        return self._evidence

    def _detail(self, draw: Draw, first: pd.DataFrame, codes: list[Array]) -> Detail:
        loaded = self._cell.loaded
        values, distinct_rows = loaded.variety_meter.measure(first, codes)
        return {
            "groups": loaded.group_meter.measure(codes),
            "values": values,
            "distinct_rows": distinct_rows,
            "clumping": draw.clumping,
        }

    def _codes(self, job: Job, draw: Draw) -> list[Array]:
        """The codes of all the rows of a draw."""
        scored = self._cell.loaded.scored_columns
        if draw.form == "rows":
            return [column.take(draw.arrays[0]) for column in self._cell.loaded.codes]
        if draw.form == "packed":
            return scored.encode_packed(draw.arrays)
        rng = np.random.default_rng(job.seed)
        return [
            codes
            if own is scored[name]
            else scored[name].encode_packed(own.decode_packed(codes, rng))
            for (name, own), codes in zip(job.schema.items(), draw.arrays, strict=True)
        ]

    def _add_fit(self, job: Job) -> FitRecord:
        record: FitRecord = {
            "study": job.study,
            "synthesizer": self._cell.synthesizer.about.name,
            "epsilon": job.epsilon,
            "fit": job.fit,
            "status": "ok",
            "error": None,
            "cached": False,
            "tables": 0,
            "fit_seconds": None,
            "sample_seconds": None,
            "checks": None,
            "cpu_seconds": None,
            "outside_share": 0.0,
            "near_copies": None,
            "epsilon_to_copy": None,
            "copies_invented_rows": False,
        }
        self._evidence["fits"].append(record)
        return record


class NotDownloaded(TableMissing):
    """It is the real table that is missing, and not the synthetic ones of `files:`."""

    def __init__(self) -> None:
        super().__init__("no table yet; run `synrd fetch`, or add --synrd-download")


def skipped_study(study: str, missing: TableMissing, options: Options) -> Skipped:
    """A study without its real table, or without the synthetic ones that `files:` should have.

    A bundled one is out of scope unless it was asked for. A suite asks for those that are here.
    """
    asked = options.study if isinstance(missing, NotDownloaded) else bundled.chosen(options.study)
    required = study not in bundled.paths() or study in asked
    return {"study": study, "reason": str(missing), "finding": None, "required": required}


def skipped_finding(finding: Finding, why: str) -> Skipped:
    """A finding that did not run. It is required if it would have counted in the rates."""
    reason = f"the finding {finding.id} ({why})"
    return {
        "study": finding.study.id,
        "reason": reason,
        "finding": finding.id,
        "required": finding.counts,
    }


def skipped_file(name: str, why: str) -> Skipped:
    """A findings file that stopped before it had declared its study."""
    return {"study": name, "reason": f"the whole file ({why})", "finding": None, "required": True}
