"""The commands that a report offers: to plan for a finding, and to repeat an audit."""

import json
import os
import shlex
from itertools import chain, count
from pathlib import PurePath
from typing import Any

from synrd_pytest.audit.plan import DEFAULT_FITS
from synrd_pytest.audit.records import AuditRecord
from synrd_pytest.labels import epsilon_label, parse_epsilons
from synrd_pytest.parity.measurements import Result
from synrd_pytest.report.grid import Grid
from synrd_pytest.results.document import SynthesizerRecord
from synrd_pytest.study import bundled

# The settings that change a plan, each with its option and its default in `synrd plan`.
SHARED_SETTINGS = {
    "delta": ("--delta", 1e-9),
    "threshold": ("--target", 0.8),
    "outside": ("--outside", "error"),
}


class PlanCommands:
    """The commands for the findings of one document."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        # Stored tables cannot be fitted to new samples, and a control is nothing to plan for.
        self._synthesizers = {
            name: _naming(record)
            for name, record in grid.synthesizers.items()
            if name not in grid.controls and not record["spec"].startswith("files:")
        }

    def for_result(self, result: Result) -> list[str]:
        """The words of the command, quoted for a shell. A control or `files:` has none."""
        if result["synthesizer"] not in self._synthesizers:
            return []
        command = ["plan", self._study(result["study"]), f"--finding={result['finding']}"]
        command += self._synthesizers[result["synthesizer"]]
        if result["epsilon"] not in parse_epsilons("paper"):
            command.append(f"--eps=paper,{epsilon_label(result['epsilon'])}")
        if result["verdict"] == "drifted":
            command.append("--rate=tolerance")
        settings = dict(self._grid.document["settings"])
        for key, (option, default) in SHARED_SETTINGS.items():
            if settings[key] != default:
                command.append(f"{option}={settings[key]}")
        return ["synrd", *map(shlex.quote, command)]

    def _study(self, study: str) -> str:
        """A bundled study's id, or a findings file. A user's study may share a bundled one's id."""
        record = self._grid.study_records.get(study)
        file, own = record["file"] if record else None, bundled.paths().get(study)
        if own and (file is None or PurePath(file).parts[-2:] == own.parts[-2:]):
            return study
        return file or "FINDINGS_FILE"


def for_audit(grid: Grid, audit: AuditRecord, saved_as: str | None) -> list[list[str]]:
    """The commands that repeat an audit. A violation is replayed from its results file."""
    name = label = audit["synthesizer"]
    for source in grid.document.get("sources", ()):
        if name in source["audited"]:
            label, saved_as = source["names"][name], source["file"]
    record = grid.synthesizers.get(name)
    naming = _naming(record, label) if record else [f"--synth={label}"]
    again = [*naming, f"--eps={epsilon_label(audit['epsilon'])}", f"--seed={audit['seed']}"]
    if (fits := audit["planned_fits"]) not in (None, DEFAULT_FITS):
        again.append(f"--fits={fits}")
    for key in ("delta", "outside"):
        option, default = SHARED_SETTINGS[key]
        again += [f"{option}={audit[key]}"] if audit[key] != default else []  # type: ignore[literal-required]
    if audit["verdict"] != "violation":
        lines = [again]
    elif saved_as:
        lines = [[f"--replay={saved_as}", *naming]]
    else:
        path = _unused_file()
        lines = [[*again, f"--json={path}"], [f"--replay={path}", *naming]]
    return [["synrd", "audit", *map(shlex.quote, line)] for line in lines]


def _unused_file() -> str:
    """A name that no file here has, so that a pasted command replaces no baseline or report."""
    names = chain(["violation.json"], (f"violation-{number}.json" for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))


def _naming(record: SynthesizerRecord, label: str | None = None) -> list[str]:
    """The options that name a synthesizer with its own settings, under its `label` if given."""
    spec, chosen = record["spec"], _chosen_options(record)
    # A label saves spelling a class out for each option.
    name = label or ("own" if chosen and ":" in spec else spec)
    synth = spec if name == spec else f"{name}={spec}"
    options = [f"--option={name}.{key}={_typed(value)}" for key, value in chosen.items()]
    return [f"--synth={synth}", *options]


def _chosen_options(record: SynthesizerRecord) -> dict[str, Any]:
    """A built-in method records its defaults too, and any other only what it was given."""
    from synrd_pytest.synthesizers import builtin

    if not record["options"] or record["spec"] not in builtin.MODULES:
        return record["options"]
    defaults = builtin.BuiltIn(record["spec"], {}).about.options
    # An option that the method has lost since the file was written would be refused.
    return {
        key: value for key, value in record["options"].items() if defaults.get(key, value) != value
    }


def _typed(value: Any) -> str:
    """A value as `--option` reads it back."""
    return str(value) if value is None or isinstance(value, str) else json.dumps(value)
