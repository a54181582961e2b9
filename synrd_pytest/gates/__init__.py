"""Every gate, as a function of results documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.gates.single_run import audit_gate, rate_gate, strict_gate
from synrd_pytest.gates.verdict import verdict
from synrd_pytest.results.document import Document, Gate
from synrd_pytest.results.notices import notice


@dataclass(frozen=True)
class Demands:
    """The gates that a run is asked to pass."""

    strict: bool = False
    audit: bool = False
    fail_under: float | None = None
    fail_under_tolerance: float | None = None
    baseline: Document | None = None
    allow_changed: bool = False


def judge(document: Document, demands: Demands) -> Iterator[Gate]:
    """The verdict of each gate that is demanded."""
    if demands.strict:
        yield strict_gate(document)
    if demands.fail_under is not None:
        yield rate_gate(document, "conclusion_rate", demands.fail_under)
    if demands.fail_under_tolerance is not None:
        yield rate_gate(document, "tolerance_rate", demands.fail_under_tolerance)
    if demands.audit:
        yield audit_gate(document)
    if demands.baseline is not None:
        yield baseline_gate(demands.baseline, document, allow_changed=demands.allow_changed)


def merged_gates(
    whole: Document, shards: Sequence[Document], conclusion: float | None, tolerance: float | None
) -> list[Gate]:
    """Judge the whole run by each gate that any shard had, so that merging drops none."""
    earlier = [gate for shard in shards for gate in shard["gates"]]
    kinds = {gate["kind"] for gate in earlier}

    def least(kind: str, given: float | None) -> float | None:
        values = [g["least"] for g in earlier if g["kind"] == kind and g["least"] is not None]
        return max(values, default=None) if given is None else given

    demands = Demands(
        strict="strict" in kinds,
        audit="audit" in kinds,
        fail_under=least("conclusion_rate", conclusion),
        fail_under_tolerance=least("tolerance_rate", tolerance),
    )
    gates = list(judge(whole, demands))
    if "baseline" in kinds:
        text = (
            "only a whole run can be compared with a baseline; run the shards without "
            "--synrd-baseline, and give the merged file to `synrd compare`"
        )
        gates.append(verdict("baseline", [notice("partial", text)]))
    return gates + [gate for gate in earlier if gate["kind"] == "unknown"]
