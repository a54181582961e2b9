"""The gates of a merged run: those that its shards were given, and any that are asked for now."""

from collections.abc import Sequence

from synrd_pytest.gates import Demands, judge
from synrd_pytest.gates.verdict import verdict
from synrd_pytest.results.notices import notice
from synrd_pytest.results.records import Document, Gate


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
