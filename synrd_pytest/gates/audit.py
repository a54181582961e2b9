"""The audit gate: every synthesizer was audited, and no violation was found."""

from synrd_pytest.gates.verdict import verdict
from synrd_pytest.parity.labels import run_label
from synrd_pytest.results.notices import notice
from synrd_pytest.results.records import Document, Gate
from synrd_pytest.results.roles import controls_of


def audit_gate(document: Document) -> Gate:
    """Fail on a violation, and on an audit that gave no verdict or was never made."""
    shard = document["settings"]["shard"]
    if shard and shard["index"] > 1:
        return verdict("audit", [], ["the audits are in the first shard"])
    audits = {(each["synthesizer"], each["epsilon"]): each for each in document["audits"]}
    scored = [(each["synthesizer"], each["epsilon"]) for each in document["summary"]]
    failures = [notice("unaudited", "it was not audited", r) for r in scored if r not in audits]
    failures += [
        notice("partial", f"the run is partial: {why['text']}")
        for why in document["partial_details"]
        if why["kind"] in ("interrupted", "unfinished")
    ]
    if not audits and not failures:
        failures.append(notice("unaudited", "nothing was audited"))
    notes, warnings = [], []
    for run, audit in audits.items():
        if audit["verdict"] in ("violation", "error"):
            failures.append(notice(audit["verdict"], audit["summary"], run))
        elif run[0] not in controls_of(document):
            notes.append(f"{run_label(*run)}: {audit['verdict']}")
        if audit["verdict"] == "none found" and (audit["epsilon_reach"] or 0) <= audit["epsilon"]:
            text = (
                f"{audit['fits']:,} fits cannot refute this budget, even if real rows are copied. "
                "Audit with more fits, or at a smaller eps."
            )
            warnings.append(notice("weak audit", text, run))
    return verdict("audit", failures, notes, warnings=warnings)
