"""Each gate as a test case, so that JUnit and pytest's last line agree with the exit status."""

from collections.abc import Sequence
from typing import Any, Literal

import pytest

from synrd_pytest.plugin.junit import junit_writers
from synrd_pytest.results.document import Gate

_FILE = "synrd_gates"


def add_gate_cases(config: pytest.Config, gates: Sequence[Gate]) -> None:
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
    gate: Gate, when: Literal["call", "teardown"], failure: str | None
) -> pytest.TestReport:
    name = f"{gate['kind']}_gate"
    outcome: Literal["passed", "failed"] = "failed" if failure else "passed"
    return pytest.TestReport(f"{_FILE}::{name}", (_FILE, None, name), {}, outcome, failure, when)
