"""The gates that judge one run by itself: the strict gate, the two rates' gates and the audit's."""

from synrd_pytest.audit.records import FAILING_VERDICTS
from synrd_pytest.gates.verdict import (
    copied_rows,
    coverage,
    missing_evidence,
    rate_words,
    unscored,
    verdict,
)
from synrd_pytest.labels import SynthesizerRun, listed
from synrd_pytest.parity.measurements import RateName, Result
from synrd_pytest.parity.rates import counted, grouped, reaches
from synrd_pytest.results.document import Document, Gate, controls_of
from synrd_pytest.results.notices import CHOSEN, finding_name, notice


def fails_strictly(result: Result) -> bool:
    """Whether a result fails the strict gate. No mark on its test can change that."""
    is_worse = result["scored"] and result["verdict"] in ("drifted", "lost")
    return is_worse or result["verdict"] == "error"


def strict_gate(document: Document) -> Gate:
    """Each finding stands alone here, so a chosen few can pass."""
    failures = [
        notice("partial", f"the run is partial: {why['text']}")
        for why in document["partial_details"]
        if why["kind"] not in (*CHOSEN, "empty")
    ]
    failures += unscored(document)
    failing = filter(fails_strictly, document["results"])
    for run, results in grouped(failing, SynthesizerRun.of).items():
        names = list(map(finding_name, results))
        failures.append(
            notice("findings", f"these findings failed: {listed(names)}", run, findings=names)
        )
    # A shard may have nothing to do. If it should have had something, it is marked as empty.
    is_empty = any(why["kind"] == "empty" for why in document["partial_details"])
    has_verdicts = counted(document["results"]) or any(map(fails_strictly, document["results"]))
    if not has_verdicts and (is_empty or not document["settings"]["shard"]):
        failures.append(notice("empty", "the run scored no finding"))
    return verdict("strict", [*copied_rows(document), *failures], [coverage(document)])


def rate_gate(document: Document, rate: RateName, least: float) -> Gate:
    """Fail if any synthesizer's overall rate, at any budget, is below `least`.

    Controls count only in a run that has nothing else.
    """
    failures, notes = list(missing_evidence(document)), [coverage(document)]
    controls = controls_of(document)
    judged = [each for each in document["summary"] if each["synthesizer"] not in controls]
    names = {each["synthesizer"] for each in document["synthesizers"]}
    if names <= controls.keys():
        judged = document["summary"]
    elif not failures:
        idle = names - controls.keys() - {each["synthesizer"] for each in judged}
        failures += [notice("empty", f"{name} scored no finding") for name in sorted(idle)]
    for summary in judged:
        run, value = SynthesizerRun.of(summary), summary[rate]
        if value is None:
            if not failures:
                failures.append(notice("empty", "it scored no finding", run))
        elif reaches(value, least):
            notes.append(f"{run.label}: the {rate_words(rate)} is {value:.3f}")
        else:
            text = f"the {rate_words(rate)} is {value:.3f}, below {least:g}"
            failures.append(notice("low rate", text, run))
    name = f"{rate_words(rate)} of at least {least:g}"
    return verdict(rate, [*copied_rows(document), *failures], notes, name=name, least=least)


def audit_gate(document: Document) -> Gate:
    """Pass only on "none found". A control need not be private, unless there are only controls."""
    shard = document["settings"]["shard"]
    if shard and shard["index"] > 1:
        return verdict("audit", copied_rows(document), ["the audits are in the first shard"])
    audits = {SynthesizerRun.of(each): each for each in document["audits"]}
    scored = [SynthesizerRun.of(each) for each in document["summary"]]
    failures = [notice("unaudited", "it was not audited", r) for r in scored if r not in audits]
    failures += [
        notice("partial", f"the run is partial: {why['text']}")
        for why in document["partial_details"]
        if why["kind"] in ("interrupted", "unfinished")
    ]
    if not audits and not failures:
        failures.append(notice("unaudited", "nothing was audited"))
    controls = controls_of(document)
    has_only_controls = all(name in controls for name, _ in audits)
    notes = []
    for run, audit in audits.items():
        is_judged = has_only_controls or run.synthesizer not in controls
        if audit["verdict"] in FAILING_VERDICTS:
            failures.append(notice(audit["verdict"], audit["summary"], run))
        elif is_judged and audit["verdict"] == "not private":
            failures.append(notice("not private", "it claims no privacy, so it cannot pass", run))
        elif is_judged:
            notes.append(f"{run.label}: {audit['verdict']}")
    return verdict("audit", [*copied_rows(document), *failures], notes)
