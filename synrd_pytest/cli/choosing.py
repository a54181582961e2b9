"""The findings that a command is asked about, from a bundled study or a findings file."""

import difflib
import inspect
import io
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import pandas as pd
import pytest

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.parity.observe import Analyst, Observation
from synrd_pytest.parity.score import check_real
from synrd_pytest.study import bundled
from synrd_pytest.study.declare import declaration_of
from synrd_pytest.study.findings import Finding, findings_of, supplied

_PYTEST_ONLY_MARKS = ("skip", "skipif", "xfail", "usefixtures")


@dataclass
class Offer:
    """A file's findings. Those in `pytest_only` cannot run without pytest, for the reason given."""

    module: ModuleType
    findings: list[Finding]
    pytest_only: dict[Finding, str] = field(default_factory=dict)


def offer_of(source: str) -> Offer:
    """The findings of a bundled study's id, or of a file's path."""
    if source in bundled.paths():
        module = bundled.module_of(source)
        return Offer(module, findings_of(module))
    path = Path(source).expanduser()
    if path.suffix == ".py" and path.is_file():
        return _collect(path)
    if path.suffix == ".py":
        raise SynrdError(f"there is no file {source}")
    hint = _hint(source, list(bundled.paths())) or "; `synrd list` shows the studies"
    raise SynrdError(f"{source!r} is neither a bundled study nor a findings file (.py){hint}")


def named(offer: Offer, names: Sequence[str]) -> list[Finding]:
    """The findings with these ids. A parametrized function's name stands for all its cases."""
    chosen: list[Finding] = []
    for name in names:
        found = [
            each
            for each in offer.findings
            if {name, name.removeprefix("test_")} & {each.id, each.id.partition("[")[0]}
        ]
        if not found:
            ids = [each.id for each in offer.findings]
            hint = _hint(name, ids) or f"; it has {', '.join(ids)}"
            raise SynrdError(f"{offer.findings[0].study.id} has no finding {name!r}{hint}")
        chosen += found
    return list(dict.fromkeys(chosen))


def holding(
    offer: Offer, asked: Sequence[Finding], table: pd.DataFrame
) -> tuple[dict[Finding, Observation], dict[str, str]]:
    """The findings that hold on the real table, and why each of the others is left out.

    One that was `asked` for is never left out, but refused. With none asked for, all are tried.
    """
    analyst, kept, left_out = Analyst(table), {}, {}
    for finding in asked or offer.findings:
        reason = offer.pytest_only.get(finding)
        if not asked and (finding.declared.slow or not finding.declared.scored):
            reason = f"it is {'slow' if finding.declared.slow else 'unscored'}; --finding adds it"
        if not reason and (real := _on_real(analyst, finding)).holds:
            kept[finding] = real
            continue
        left_out[finding.id] = reason or "it is false on the real table"
        if asked:
            raise SynrdError(f"cannot plan for {finding.id}: {left_out[finding.id]}")
    if not kept:
        name, why = next(iter(left_out.items()))
        raise SynrdError(f"no finding is left to plan for ({name}: {why})")
    return kept, left_out


def _on_real(analyst: Analyst, finding: Finding) -> Observation:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        real = analyst.observe(finding)
    if real.exception and real.undefined:
        raise SynrdError(f"finding {finding.id}: on the real table, {real.undefined}")
    if real.holds or real.undefined:
        check_real(finding, real)
    return real


def _hint(word: str, known: list[str]) -> str:
    close = [each for each in known if word and word in each]
    close = close or difflib.get_close_matches(word, known, n=1)
    return f"; did you mean {close[0]}?" if close else ""


class _Collector:
    """A pytest plugin that keeps the collected findings, and why collecting failed."""

    def __init__(self) -> None:
        self.items: list[pytest.Function] = []
        self.error: str | None = None

    def pytest_itemcollected(self, item: pytest.Function) -> None:
        if declaration_of(getattr(item, "function", None)):
            self.items.append(item)

    def pytest_exception_interact(self, call: pytest.CallInfo[object]) -> None:
        if call.excinfo and not self.error:
            error = call.excinfo.value
            wrapped = isinstance(error, pytest.Collector.CollectError) and error.__cause__
            self.error = describe(wrapped or error)


def _collect(path: Path) -> Offer:
    """Have pytest collect the file, so that its imports and `parametrize` work as in a run."""
    collector, output = _Collector(), io.StringIO()
    arguments = ["--collect-only", "--synrd-slow", "-s", "--override-ini=addopts="]
    arguments += ["-p", "synrd_pytest.plugin", "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    with redirect_stdout(output), redirect_stderr(output), pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        status = pytest.main([str(path.absolute()), *arguments], [collector])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        last = output.getvalue().strip().rpartition("\n")[2].removeprefix("E ").strip()
        raise SynrdError(f"cannot load {path}: {collector.error or last}")
    if not collector.items:
        raise SynrdError(f"{path} has no findings")
    items = {_finding_of(item): item for item in collector.items}
    reasons = {finding: _why_pytest_only(finding, item) for finding, item in items.items()}
    pytest_only = {finding: reason for finding, reason in reasons.items() if reason}
    return Offer(collector.items[0].module, list(items), pytest_only)


def _finding_of(item: pytest.Function) -> Finding:
    """An item's finding, with the arguments that `parametrize` gives with no fixture between."""
    if not hasattr(item, "callspec"):
        return Finding.of(item.function, item.module.study)
    direct: list[str] = []
    for mark in item.iter_markers("parametrize"):
        names = mark.args[0] if mark.args else mark.kwargs["argnames"]
        if not mark.kwargs.get("indirect") and not any(mark.args[2:3]):
            direct += names.replace(",", " ").split() if isinstance(names, str) else names
    taken = inspect.signature(item.function).parameters.keys() & direct
    parameters = {name: value for name, value in item.callspec.params.items() if name in taken}
    return Finding.of(item.function, item.module.study, item.callspec.id, parameters)


def _why_pytest_only(finding: Finding, item: pytest.Function) -> str | None:
    given = {*supplied(finding.function), *finding.parameters}
    for name, argument in inspect.signature(finding.function).parameters.items():
        if name not in given and argument.default is argument.empty:
            return f"it takes {name!r}, which only pytest can supply"
    marks = (name for name in _PYTEST_ONLY_MARKS if item.get_closest_marker(name))
    return next((f"it is marked {name}, which only pytest can honour" for name in marks), None)
