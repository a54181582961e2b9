"""pytest's JUnit file: a case for each gate, and keeping it private for a user's own study.

Its failures quote real statistics and cells, with or without --synth.
"""

import sys
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pytest

from synrd_pytest.plugin.state import is_findings_file

if TYPE_CHECKING:
    from synrd_pytest.results.document import Gate

_GATES_FILE = "synrd_gates"
_MARK = "synrd_private"


def junit_writers(config: pytest.Config) -> list[Any]:
    """The plugin behind --junitxml, if this process has one."""
    plugins = config.pluginmanager.get_plugins()
    return [plugin for plugin in plugins if type(plugin).__name__ == "LogXML"]


def make_junit_private(config: pytest.Config) -> None:
    """Put an empty private file where pytest is about to write, since it keeps a file's rights."""
    for writer in junit_writers(config):
        from synrd_pytest.files.atomic import write_bytes

        with suppress(OSError):  # pytest reports a path that it cannot write to.
            write_bytes(Path(writer.logfile), b"", private=True)


def pytest_configure(config: pytest.Config) -> None:
    if getattr(config.option, "xmlpath", None):
        config.pluginmanager.register(_Watcher())


class _Watcher:
    """Marks the reports of own studies, since only reports cross from an xdist worker."""

    def __init__(self) -> None:
        self._is_private = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: Any) -> Generator[None, Any, Any]:
        report = yield
        if is_findings_file(getattr(item, "module", None)):
            from synrd_pytest.study.study import is_own

            vars(report)[_MARK] = is_own(item.module.study)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, Any]:
        """A file that failed to import may have been declaring a study."""
        report = yield
        if report.failed and "synrd_pytest.study.study" in sys.modules:
            vars(report)[_MARK] = True
        return report

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._is_private |= getattr(report, _MARK, False)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._is_private |= getattr(report, _MARK, False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._is_private:
            make_junit_private(session.config)


def add_gate_cases(config: pytest.Config, gates: Sequence["Gate"]) -> None:
    """Give JUnit a case for every gate, and count each failed gate among pytest's failures.

    Other plugins are not told, since no item stands behind these reports and --lf cannot rerun one.
    """
    screen: Any = config.pluginmanager.get_plugin("terminalreporter")
    for gate in gates:
        reasons = "\n".join([f"The gate failed: {gate['gate']}", *gate["failures"]])
        for writer in junit_writers(config):
            writer.pytest_runtest_logreport(
                _report(gate, "call", None if gate["passed"] else reasons)
            )
            writer.pytest_runtest_logreport(_report(gate, "teardown", None))
        if screen and not gate["passed"]:
            pointer = "The gate failed. Its reasons end the summary below."
            screen.stats.setdefault("failed", []).append(_report(gate, "call", pointer))


def _report(
    gate: "Gate", when: Literal["call", "teardown"], failure: str | None
) -> pytest.TestReport:
    name = f"{gate['kind']}_gate"
    outcome: Literal["passed", "failed"] = "failed" if failure else "passed"
    return pytest.TestReport(
        f"{_GATES_FILE}::{name}", (_GATES_FILE, None, name), {}, outcome, failure, when
    )
