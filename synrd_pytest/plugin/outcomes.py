"""Running a finding's item, and turning its verdict into a pytest outcome."""

import json
from collections.abc import Generator
from typing import Any

import pytest

from synrd_pytest.errors import FitError, SynrdError, TableMissing
from synrd_pytest.plugin.state import EVIDENCE, FINDING, RUN, SETTING, as_outcome, setting_of

__tracebackhide__ = True

_XFAIL = pytest.StashKey[str]()
_SKIPPED = pytest.StashKey[str]()
_LETTERS = {"drifted": "d", "lost": "L", "fragile": "f", "unreplicated": "u"}


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if FINDING not in pyfuncitem.stash:
        return None
    try:
        _run_finding(pyfuncitem)
    except TableMissing as error:
        pyfuncitem.stash[_SKIPPED] = str(error)
        raise as_outcome(error) from None
    except SynrdError as error:
        raise as_outcome(error) from None
    return True


def _run_finding(item: pytest.Function) -> None:
    from synrd_pytest.report import words

    run, setting = item.config.stash[RUN], setting_of(item)
    if setting is None:
        if why := run.workbench.check(item):
            item.stash[_XFAIL] = f"unreplicated: {why}"
        return
    evidence = item.stash[EVIDENCE] = run.workbench.score(item, setting)
    (result,) = evidence["results"]
    verdict = result["verdict"]
    if verdict == "error":
        pytest.fail(result["reason"] or verdict, pytrace=False)
    message = f"{verdict}: {result['reason'] or words.both_rates(result)}"
    if verdict in ("drifted", "lost") and run.options.strict and result["scored"]:
        pytest.fail("\n".join([message, result["claim"], *words.evidence(result)]), pytrace=False)
    if verdict != "reproduced":
        item.stash[_XFAIL] = message


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    caught = call.excinfo.value if call.excinfo else None
    if FINDING not in item.stash:
        if isinstance(caught, FitError) and SETTING in getattr(item, "fixturenames", ()):
            report.longrepr = f"the fit failed: {caught}\n{caught.output}".strip()
        return report
    if report.when == "teardown" or (report.when == "setup" and report.passed):
        return report
    if _XFAIL in item.stash:
        # Cheaper than raising, for which pytest would render a traceback that nobody sees.
        report.outcome, report.wasxfail = "skipped", item.stash[_XFAIL]
    # Attributes cross from an xdist worker, and unlike user properties stay out of --junitxml.
    if _SKIPPED in item.stash:
        vars(report)["synrd_skipped"] = [item.stash[FINDING].study.id, item.stash[_SKIPPED]]
    if setting_of(item):
        vars(report)["synrd"] = _parcel(item, caught)
    return report


def _parcel(item: pytest.Item, caught: BaseException | None) -> str:
    """As JSON text, since one NumPy number in a report would silently kill a worker."""
    from synrd_pytest.plugin.evidence import evidence_of_stop

    run = item.config.stash[RUN]
    evidence = item.stash.get(EVIDENCE, None) or evidence_of_stop(
        item, caught, _SKIPPED in item.stash
    )
    return json.dumps({"plan": run.plan, "evidence": evidence}, allow_nan=False)


@pytest.hookimpl(wrapper=True)
def pytest_report_teststatus(report: Any) -> Generator[None, Any, Any]:
    """Name the verdict. The category stays, or pytest would drop the item from its summary."""
    status = yield
    verdict = getattr(report, "wasxfail", "").partition(":")[0]
    if hasattr(report, "synrd") and report.skipped and verdict in _LETTERS:
        return status[0], _LETTERS[verdict], (verdict.upper(), {"yellow": True})
    return status


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    """Without --synth there is no report, but a missing table still earns its line."""
    reports = terminalreporter.stats.get("skipped", ())
    skipped = [report.synrd_skipped for report in reports if hasattr(report, "synrd_skipped")]
    if skipped and not config.stash[RUN].options.synthesizers:
        from synrd_pytest.report import terminal

        for line in terminal.skip_lines(
            [{"study": s, "reason": why} for s, why in sorted(skipped)]
        ):
            terminalreporter.line(line.text)
