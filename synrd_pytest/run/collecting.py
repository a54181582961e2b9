"""Collecting findings: from pytest's items, from a file, from a bundled study or from functions."""

import difflib
import inspect
import io
import itertools
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.files.formats import is_table
from synrd_pytest.study import bundled
from synrd_pytest.study.declare import declaration_of, declares_findings
from synrd_pytest.study.definition import times_defined
from synrd_pytest.study.findings import Finding, findings_of, prefix_of, supplied
from synrd_pytest.study.study import Study
from synrd_pytest.synthesizers.rules.sampler import Sampler

STUDY_HELP = "Give a findings file, which `synrd init` writes, or the id of a bundled study."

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

    def add(self, finding: Finding, marks: Iterable[str]) -> None:
        """Add one case of a finding, whose test has marks of these names."""
        self.findings.append(finding)
        if reason := _why_pytest_only(finding, set(marks)):
            self.pytest_only[finding] = reason


class Catalogue:
    """The findings of a run. No two of them, and no two of their studies, share a name."""

    def __init__(self) -> None:
        self._studies: dict[str, Study] = {}
        self._findings: dict[tuple[str, str], Finding] = {}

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
    """The findings of a bundled study's id, or of a file's path."""
    path = Path(source).expanduser()
    if source in bundled.paths() and not path.is_file():
        module = bundled.module_of(source)
        return collect_functions(module.study, [each.function for each in findings_of(module)])
    if path.suffix == ".py" and path.is_file():
        return collect_path(path)[0]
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


def collect_functions(
    study: Study, functions: Iterable[Callable[..., Any]], given: Mapping[str, Any] | None = None
) -> Collected:
    """The findings of some functions, with a case for each value of a `parametrize` mark.

    `given` holds any other arguments that all of them take.
    """
    supplied.cache_clear()  # A notebook may have defined a `per_table` value anew.
    collected, catalogue = Collected(study, []), Catalogue()
    for function in dict.fromkeys(functions):
        collected.declared.append(Finding.of(function, study))
        marks = getattr(function, "pytestmark", [])
        axes = [list(_cases(m)) for m in marks if m.name == "parametrize" and not _is_indirect(m)]
        for case in itertools.product(*axes):
            name = "-".join(name for name, _, _ in case)
            parameters = {key: value for _, values, _ in case for key, value in values.items()}
            fresh = replace(Finding.of(function, study, name, parameters), fixtures=given or {})
            finding = catalogue.add(fresh)
            own = [mark for _, _, case_marks in case for mark in case_marks]
            collected.add(finding, (mark.name for mark in [*marks, *own]))
    return collected


def collect_path(path: Path) -> list[Collected]:
    """Have pytest collect a file or a folder, so that imports and marks work as in a run."""
    collector, output = _Collector(), io.StringIO()
    arguments = ["--collect-only", "--synrd-slow", "-s", "--override-ini=addopts="]
    arguments += ["-p", "synrd_pytest.plugin", "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    imported = set(sys.modules)
    with redirect_stdout(output), redirect_stderr(output), pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        status = pytest.main([str(path.absolute()), *arguments], [collector])
    # A later call must see the files as they are then.
    for name in {item.module.__name__ for item in collector.items} - imported:
        sys.modules.pop(name, None)
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        last = output.getvalue().strip().rpartition("\n")[2].removeprefix("E ").strip()
        cause = describe(collector.error) if collector.error else last
        raise SynrdError(f"cannot load {path}: {cause}") from collector.error
    if collector.skipped:
        raise SynrdError(f"cannot load {path}: {collector.skipped}")
    if not collector.items:
        raise SynrdError(f"{path} has no findings")
    studies: dict[Study, Collected] = {}
    for item in collector.items:
        finding = finding_of_item(item, item.callspec.id if hasattr(item, "callspec") else "")
        if finding.study not in studies:
            studies[finding.study] = Collected(finding.study, findings_of(item.module))
        studies[finding.study].add(finding, (mark.name for mark in item.iter_markers()))
    return list(studies.values())


def why_skipped(report: pytest.CollectReport) -> str:
    """The reason that was given for skipping a file."""
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    return reason.removeprefix("Skipped: ") or "no reason was given"


class _Collector:
    """A pytest plugin that keeps the collected findings, and why collecting failed."""

    def __init__(self) -> None:
        self.items: list[pytest.Function] = []
        self.error: BaseException | None = None
        self.skipped: str | None = None

    def pytest_itemcollected(self, item: pytest.Function) -> None:
        if declaration_of(getattr(item, "function", None)):
            self.items.append(item)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        place = report.longrepr if report.skipped else None
        if isinstance(place, tuple) and declares_findings(file := Path(place[0])):
            self.skipped = f"{file.name} was skipped ({why_skipped(report)})"

    def pytest_exception_interact(self, call: pytest.CallInfo[object]) -> None:
        if call.excinfo and not self.error:
            error = call.excinfo.value
            wrapped = isinstance(error, pytest.Collector.CollectError) and error.__cause__
            self.error = wrapped or error


def _argument_names(mark: pytest.Mark) -> Sequence[str]:
    names = mark.args[0] if mark.args else mark.kwargs["argnames"]
    return names.replace(",", " ").split() if isinstance(names, str) else names


def _is_indirect(mark: pytest.Mark) -> bool:
    return bool(mark.kwargs.get("indirect") or any(mark.args[2:3]))


def _cases(mark: pytest.Mark) -> Iterator[tuple[str, dict[str, Any], Sequence[Any]]]:
    """The id, the arguments and the marks of each case, named as pytest would name it."""
    names, ids = _argument_names(mark), mark.kwargs.get("ids")
    is_single = len(names) == 1 and isinstance([*mark.args, mark.kwargs.get("argnames")][0], str)
    for position, case in enumerate(mark.args[1] if mark.args[1:] else mark.kwargs["argvalues"]):
        if not isinstance(case, type(pytest.param())):
            case = pytest.param(case) if is_single else pytest.param(*case)
        arguments = dict(zip(names, case.values, strict=True))
        words = (_word(name, value, position, ids) for name, value in arguments.items())
        listed = ids[position] if isinstance(ids, list | tuple) else None
        yield str(case.id or listed or "-".join(words)), arguments, list(case.marks)


def _word(name: str, value: Any, position: int, ids: Any) -> str:
    if callable(ids) and (given := ids(value)) is not None:
        return str(given)
    if value is None or isinstance(value, str | int | float):
        return str(value)
    return getattr(value, "__name__", f"{name}{position}")


def _why_pytest_only(finding: Finding, marks: set[str]) -> str | None:
    given = {*supplied(finding.function), *finding.parameters, *finding.fixtures}
    for name, argument in inspect.signature(finding.function).parameters.items():
        if name not in given and argument.default is argument.empty:
            return f"it takes {name!r}, which only pytest can supply"
    for name in _PYTEST_ONLY_MARKS:
        if name in marks:
            return f"it is marked {name}, which only pytest can honour"
    return None
