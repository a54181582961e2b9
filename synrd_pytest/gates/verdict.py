"""What all gates share: the record of a verdict, and that missing evidence and copied rows fail."""

from collections.abc import Iterable, Iterator

from synrd_pytest.labels import SynthesizerRun, counting, listed
from synrd_pytest.parity.measurements import RateName
from synrd_pytest.parity.rates import counted, grouped
from synrd_pytest.results.document import (
    Document,
    Gate,
    GateKind,
    Notice,
    budget_explains_copies,
    claims_privacy,
)
from synrd_pytest.results.notices import finding_name, notice, sentence
from synrd_pytest.results.warnings import copy_notices


def verdict(
    kind: GateKind,
    failures: Iterable[Notice],
    notes: Iterable[str] = (),
    *,
    name: str | None = None,
    least: float | None = None,
) -> Gate:
    """A gate's verdict."""
    details = list(failures)
    return {
        "gate": name or kind,
        "passed": not details,
        "failures": list(map(sentence, details)),
        "notes": list(dict.fromkeys(notes)),
        "kind": kind,
        "least": least,
        "failure_details": details,
        "warning_details": [],
    }


def rate_words(rate: RateName) -> str:
    """A rate's name in a sentence."""
    return rate.replace("_", " ")


def missing_evidence(document: Document, subject: str = "the run") -> Iterator[Notice]:
    """Why a run cannot support a verdict on its rates."""
    for why in document["partial_details"]:
        if why["kind"] != "empty":
            yield notice("partial", f"{subject} is partial: {why['text']}")
    yield from unscored(document, subject)
    if errors := [finding_name(each) for each in document["results"] if each["verdict"] == "error"]:
        yield notice("error", f"{subject} has errors: {listed(errors, 3)}", findings=errors)
    elif not any(summary["findings"] for summary in document["summary"]):
        yield notice("empty", f"{subject} scored no finding")


def unscored(document: Document, subject: str = "the run") -> Iterator[Notice]:
    """What the run was meant to score, and did not."""
    required = (each for each in document["skipped"] if each["required"])
    for study, skips in grouped(required, lambda each: each["study"]).items():
        reasons = listed((each["reason"] for each in skips), 3)
        findings = [f"{study}::{each['finding']}" for each in skips if each["finding"]]
        text = f"{subject} did not score all of {study}: {reasons}"
        yield notice("unscored", text, studies=[study], findings=findings)


def coverage(document: Document) -> str:
    """How much a verdict rests on."""
    results = counted(document["results"])
    studies = {each["study"] for each in results}
    findings = counting(len(set(map(finding_name, results))), "finding")
    text = f"it covers {findings} in {counting(len(studies), 'study', 'studies')}"
    absent = {each["study"] for each in document["skipped"] if not each["required"]} - studies
    if absent:
        text += f", and leaves out {counting(len(absent), 'study', 'studies')} with no table here"
    return text


def copied_rows(document: Document) -> Iterator[Notice]:
    """The copies and near copies that the synthesizer's budget does not explain."""
    fits = (fit for fit in document["fits"] if not budget_explains_copies(fit))
    for run, own in grouped(fits, SynthesizerRun.of).items():
        if claims_privacy(document, run.synthesizer):
            yield from copy_notices(run, own)
