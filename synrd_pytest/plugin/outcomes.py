"""Running a finding's item, and turning its verdict into a pytest outcome."""

import json
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from synrd_pytest.errors import FitError, SynrdError, TableMissing
from synrd_pytest.plugin.state import (
    EVIDENCE,
    FINDING,
    SETTING,
    STATE,
    as_outcome,
    is_findings_file,
    setting_of,
)

if TYPE_CHECKING:
    from synrd_pytest.results.document import Evidence, Skipped

__tracebackhide__ = True

_XFAIL = pytest.StashKey[str]()
_SKIPPED: "pytest.StashKey[Skipped]" = pytest.StashKey()
_LETTERS = {"drifted": "d", "lost": "L", "fragile": "f", "unreplicated": "u"}


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if FINDING not in pyfuncitem.stash:
        return None
    try:
        _run_finding(pyfuncitem)
    except TableMissing as error:
        from synrd_pytest.run.recording import skipped_study

        study, options = pyfuncitem.stash[FINDING].study, pyfuncitem.config.stash[STATE].options
        pyfuncitem.stash[_SKIPPED] = skipped_study(study.id, error, options)
        raise as_outcome(error) from None
    except SynrdError as error:
        raise as_outcome(error) from None
    return True


def _run_finding(item: pytest.Function) -> None:
    from synrd_pytest.gates.single_run import fails_strictly
    from synrd_pytest.plugin.batches import batches_of
    from synrd_pytest.report import words

    batches, setting = batches_of(item.config), setting_of(item)
    if setting is None:
        if why := batches.check(item):
            item.stash[_XFAIL] = f"unreplicated: {why}"
        return
    evidence = item.stash[EVIDENCE] = batches.score(item, setting)
    (result,) = evidence["results"]
    verdict = result["verdict"]
    if verdict == "error":
        pytest.fail(result["reason"] or verdict, pytrace=False)
    message = f"{verdict}: {result['reason'] or words.both_rates(result)}"
    if item.config.stash[STATE].options.strict and fails_strictly(result):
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
        elif _is_undeclared_finding(item, caught):
            report.longrepr = (
                f"{item.name} asks for `table` or `stat`, which only findings get. "
                "Put a decorator such as @finding(Kind.DESCRIPTIVE) above it"
            )
        return report
    if report.when == "teardown" or (report.when == "setup" and report.passed):
        return report
    if _XFAIL in item.stash:
        # Cheaper than raising, for which pytest would render a traceback that nobody sees.
        report.outcome, report.wasxfail = "skipped", item.stash[_XFAIL]
    # Attributes cross from an xdist worker, and unlike user properties stay out of --junitxml.
    if _SKIPPED in item.stash:
        vars(report)["synrd_skipped"] = item.stash[_SKIPPED]
    if _XFAIL in item.stash and EVIDENCE in item.stash:
        vars(report)["synrd_verdict"] = item.stash[EVIDENCE]["results"][0]["verdict"]
    if setting_of(item):
        vars(report)["synrd"] = _parcel(item, caught)
    return report


def _is_undeclared_finding(item: pytest.Item, caught: BaseException | None) -> bool:
    """Whether a plain test of a findings file failed for want of a finding's arguments."""
    return (
        isinstance(caught, pytest.FixtureLookupError)
        and caught.argname in ("table", "stat")
        and is_findings_file(getattr(item, "module", None))
    )


def _parcel(item: pytest.Item, caught: BaseException | None) -> str:
    """As JSON text, since one NumPy number in a report would silently kill a worker."""
    evidence = item.stash.get(EVIDENCE, None) or _evidence_of_stop(item, caught)
    inventory = item.config.stash[STATE].inventory
    return json.dumps({"inventory": inventory, "evidence": evidence}, allow_nan=False)


def _evidence_of_stop(item: pytest.Item, cause: BaseException | None) -> "Evidence":
    """The skip or the error of a finding that stopped before it could be scored."""
    from synrd_pytest.parity.score import failed, why_it_stopped
    from synrd_pytest.results.assemble import no_evidence
    from synrd_pytest.run.recording import skipped_finding

    finding, setting, evidence = item.stash[FINDING], setting_of(item), no_evidence()
    options = item.config.stash[STATE].options
    assert setting
    if _SKIPPED in item.stash:
        evidence["skipped"].append(item.stash[_SKIPPED])
    elif cause is None:
        evidence["skipped"].append(skipped_finding(finding, "another plugin ran its test"))
    elif not isinstance(cause, pytest.skip.Exception):
        reason = why_it_stopped(cause)
        evidence["results"].append(failed(finding, setting.synthesizer, setting.epsilon, reason))
    elif options.slow or not finding.declared.slow:
        evidence["skipped"].append(skipped_finding(finding, str(cause)))
    return evidence


@pytest.hookimpl(wrapper=True)
def pytest_report_teststatus(report: Any) -> Generator[None, Any, Any]:
    """Name the verdict. The category stays, or pytest would drop the item from its summary."""
    status = yield
    verdict = getattr(report, "synrd_verdict", "")
    if report.skipped and verdict in _LETTERS:
        return status[0], _LETTERS[verdict], (verdict.upper(), {"yellow": True})
    return status


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    """Without --synth there is no report, but a missing table still earns its line."""
    reports = terminalreporter.stats.get("skipped", ())
    skipped = [report.synrd_skipped for report in reports if hasattr(report, "synrd_skipped")]
    if skipped and not config.stash[STATE].options.synthesizers:
        from synrd_pytest.report import terminal
        from synrd_pytest.report.sections.notices import skips

        for line in terminal.lines(skips(sorted(skipped, key=lambda each: each["study"]))):
            terminalreporter.line(line.text)
