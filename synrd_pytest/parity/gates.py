"""Gates on one run. Missing evidence fails every one of them."""

from synrd_pytest.parity.labels import run_label
from synrd_pytest.parity.rates import reaches
from synrd_pytest.parity.records import RATES, Document, Gate, RateName, Result
from synrd_pytest.parity.warnings import listed


def gate(name: str, failures: list[str], notes: list[str] | None = None) -> Gate:
    """A gate's verdict."""
    return {"gate": name, "passed": not failures, "failures": failures, "notes": notes or []}


def finding_name(result: Result) -> str:
    """A finding's name across studies."""
    return f"{result['study']}::{result['finding']}"


def rate_words(rate: RateName) -> str:
    """A rate's name in a sentence."""
    return rate.replace("_", " ")


def missing_evidence(document: Document, subject: str = "the run") -> list[str]:
    """Why a run cannot support any verdict."""
    reasons = [f"{subject} is partial: {why}" for why in document["partial"]]
    if errors := [finding_name(each) for each in document["results"] if each["verdict"] == "error"]:
        reasons.append(f"{subject} has errors: {listed(errors, 3)}")
    elif not any(summary["findings"] for summary in document["summary"]):
        reasons.append(f"{subject} scored no finding")
    return reasons


def rate_gates(document: Document, conclusion: float | None, tolerance: float | None) -> list[Gate]:
    """The gates on the two overall rates, for those that have a least value."""
    wanted = zip(RATES, (conclusion, tolerance), strict=True)
    return [fail_under(document, rate, least) for rate, least in wanted if least is not None]


def fail_under(document: Document, rate: RateName, least: float) -> Gate:
    """Fail if any synthesizer's overall rate, at any budget, is below `least`."""
    failures = missing_evidence(document)
    notes = []
    for summary in document["summary"]:
        label, value = run_label(summary["synthesizer"], summary["epsilon"]), summary[rate]
        if value is None:
            failures += [] if failures else [f"{label} scored no finding"]
        elif reaches(value, least):
            notes.append(f"{label}: the {rate_words(rate)} is {value:.3f}")
        else:
            failures.append(f"{label}: the {rate_words(rate)} is {value:.3f}, below {least:g}")
    return gate(f"{rate_words(rate)} of at least {least:g}", failures, notes)
