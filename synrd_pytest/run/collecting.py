"""Having pytest collect findings, from a file, a bundled study or some functions."""

import difflib
import inspect
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.formats import is_table
from synrd_pytest.run.nested_pytest import ONE_AT_A_TIME, file_in_memory, run_pytest
from synrd_pytest.study import bundled
from synrd_pytest.study.declare import declaration_of, declares_findings
from synrd_pytest.study.definition import times_defined
from synrd_pytest.study.findings import Finding, findings_of, prefix_of, supplied
from synrd_pytest.study.study import Study
from synrd_pytest.synthesizers.rules.sampler import Sampler

STUDY_HELP = "Give a findings file, which `synrd init` writes, or the id of a bundled study."

_COLLECT_ONLY = [
    *("--collect-only", "--synrd-slow", "--override-ini=addopts=", "--override-ini=synrd_study="),
    *("--override-ini=synrd_bundled=false", "-p", "no:cacheprovider", "-p", "no:faulthandler"),
]
_PYTEST_ONLY_MARKS = ("skip", "skipif", "xfail", "usefixtures")


@dataclass
class Collected:
    """A study and the cases of its findings. `declared` has each finding once, without cases.

    Those in `pytest_only` cannot run without pytest, for the reason given.
    """

    study: Study
    declared: list[Finding]
    findings: list[Finding] = field(default_factory=list)
    pytest_only: dict[Finding, str] = field(default_factory=dict)

    @cached_property
    def sampler(self) -> Sampler:
        """The study's way to keep its rules."""
        return Sampler(self.study)


class Catalogue:
    """The findings of a run. No two of them, and no two of their studies, share a name."""

    def __init__(self) -> None:
        self._studies: dict[str, Study] = {}
        self._findings: dict[tuple[str, str], Finding] = {}

    def __contains__(self, finding: Finding) -> bool:
        return (finding.study.id, finding.id) in self._findings

    def add(self, fresh: Finding) -> Finding:
        """The one object that stands for this finding under all synthesizers and budgets."""
        study = fresh.study
        if self._studies.setdefault(study.id, study) is not study:
            raise SynrdError(f"two files declare a study called {study.id}; rename one")
        finding = self._findings.setdefault((study.id, fresh.id), fresh)
        if finding.function is not fresh.function or times_defined(fresh.function) > 1:
            raise SynrdError(f"{study.id} has two findings called {fresh.id}; rename one")
        return finding


def finding_of_item(item: pytest.Function, case: str) -> Finding:
    """An item's finding, with the arguments that `parametrize` gives with no fixture between."""
    direct = {
        name
        for mark in item.iter_markers("parametrize")
        if not _is_indirect(mark)
        for name in _argument_names(mark)
    }
    given = item.callspec.params if hasattr(item, "callspec") else {}
    taken = direct & inspect.signature(item.function).parameters.keys()
    parameters = {name: value for name, value in given.items() if name in taken}
    prefix = prefix_of(item.module, item.cls, item.function)
    study = getattr(item.module, "study", None)
    return Finding.of(item.function, study, case, parameters, prefix=prefix)


def collect(source: str) -> Collected:
    """The findings of a bundled study's id, or of a file's path. A study may have none."""
    path = Path(source).expanduser()
    if source in bundled.paths() and not path.is_file():
        return _collect_file(bundled.path_of(source))
    if path.suffix == ".py" and path.is_file():
        return _collect_file(path)
    if path.suffix == ".py":
        raise SynrdError(f"there is no file {source}")
    refuse_data_file(path)
    hint = did_you_mean(source, list(bundled.paths())) or "; `synrd list` shows the studies"
    raise SynrdError(f"{source!r} is neither a bundled study nor a findings file (.py){hint}")


def refuse_data_file(path: Path) -> None:
    """Point to `synrd init`, if a table was given where its findings file belongs."""
    if is_table(path) and path.is_file():
        raise SynrdError(
            f"{path} is a data file, and a findings file is needed; "
            f"`synrd init {shlex.quote(str(path))}` writes one"
        )


def did_you_mean(word: str, known: list[str]) -> str:
    """The end of a message that names the likeliest of the known names, if one is likely."""
    close = [each for each in known if word and word in each]
    close = close or difflib.get_close_matches(word, known, n=1)
    return f"; did you mean {close[0]}?" if close else ""


def collect_functions(study: Study, functions: Iterable[Callable[..., Any]]) -> Collected:
    """The findings of some functions, which need be in no file."""
    with file_in_memory(study, functions) as file:
        items = _items(file.arguments, file)
    return _collected(file.module, items)


def runnable_cases(findings: Iterable[Finding]) -> dict[Finding, list[Finding]]:
    """For each finding as it is declared, those of its cases that can run without pytest."""
    runnable = {}
    for finding in findings:
        marks = [mark.name for mark in getattr(finding.function, "pytestmark", [])]
        cases = [(finding, marks)]
        if "parametrize" in marks and not finding.parameters:
            with file_in_memory(finding.study, [finding.function]) as file:
                cases = [_case_of(item) for item in _items(file.arguments, file)]
        bound = ((replace(finding, parameters=case.parameters), marks) for case, marks in cases)
        runnable[finding] = [case for case, marks in bound if not _why_pytest_only(case, marks)]
    return runnable


def _collect_file(path: Path) -> Collected:
    imported, files = set(sys.modules), _Files()
    with ONE_AT_A_TIME, pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        items = _items([str(path.absolute())], files)
    module = files.last.obj if files.last else None
    if module is None or not isinstance(getattr(module, "study", None), Study):
        raise SynrdError(f"{path} has no findings, and no Study that is called `study`")
    if module.__name__ not in imported:  # A later call must see the file as it is then.
        sys.modules.pop(module.__name__, None)
    return _collected(module, items)


def _items(arguments: list[str], *plugins: object) -> list[pytest.Function]:
    collector = _Collector()
    run_pytest([*_COLLECT_ONLY, *arguments], [collector, *plugins])
    if collector.skipped:
        raise SynrdError(collector.skipped)
    return collector.items


def _collected(module: ModuleType, items: Iterable[pytest.Function]) -> Collected:
    collected = Collected(module.study, findings_of(module))
    for finding, marks in map(_case_of, items):
        collected.findings.append(finding)
        if reason := _why_pytest_only(finding, marks):
            collected.pytest_only[finding] = reason
    return collected


def _case_of(item: pytest.Function) -> tuple[Finding, list[str]]:
    """An item's finding, and the names of its marks."""
    finding = finding_of_item(item, item.callspec.id if hasattr(item, "callspec") else "")
    return finding, [mark.name for mark in item.iter_markers()]


def why_skipped(report: pytest.CollectReport) -> str:
    """The reason that was given for skipping a file."""
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    return reason.removeprefix("Skipped: ") or "no reason was given"


class _Collector:
    """A pytest plugin that keeps the collected findings, and why their file was skipped."""

    def __init__(self) -> None:
        self.items: list[pytest.Function] = []
        self.skipped: str | None = None

    def pytest_itemcollected(self, item: pytest.Function) -> None:
        if declaration_of(getattr(item, "function", None)):
            self.items.append(item)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        place = report.longrepr if report.skipped else None
        if isinstance(place, tuple) and declares_findings(file := Path(place[0])):
            self.skipped = f"cannot load {file}: {file.name} was skipped ({why_skipped(report)})"


class _Files:
    """A pytest plugin that keeps the last file that was collected."""

    last: pytest.Module | None = None

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            self.last = collector


def _argument_names(mark: pytest.Mark) -> Sequence[str]:
    names = mark.args[0] if mark.args else mark.kwargs["argnames"]
    return names.replace(",", " ").split() if isinstance(names, str) else names


def _is_indirect(mark: pytest.Mark) -> bool:
    return bool(mark.kwargs.get("indirect") or any(mark.args[2:3]))


def _why_pytest_only(finding: Finding, marks: list[str]) -> str | None:
    given = {*supplied(finding.function), *finding.parameters, *finding.fixtures}
    for name, argument in inspect.signature(finding.function).parameters.items():
        if name not in given and argument.default is argument.empty:
            return f"it takes {name!r}, which only pytest can supply"
    for name in _PYTEST_ONLY_MARKS:
        if name in marks:
            return f"it is marked {name}, which only pytest can honour"
    return None
