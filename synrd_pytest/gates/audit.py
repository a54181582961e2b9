"""The audit gate: every synthesizer was audited, by tests that could have failed it and did not."""

from synrd_pytest.audit.records import FAILING_VERDICTS
from synrd_pytest.gates.copies import copied_rows
from synrd_pytest.gates.verdict import verdict
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.results.notices import notice
from synrd_pytest.results.records import Document, Gate
from synrd_pytest.results.roles import controls_of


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
