"""The strict gate: no finding may drift, be lost or err."""

from synrd_pytest.gates.copies import copied_rows
from synrd_pytest.gates.verdict import coverage, unscored, verdict
from synrd_pytest.labels import SynthesizerRun, listed
from synrd_pytest.parity.rates import counted, grouped
from synrd_pytest.parity.records import Result
from synrd_pytest.results.notices import CHOSEN, finding_name, notice
from synrd_pytest.results.records import Document, Gate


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
