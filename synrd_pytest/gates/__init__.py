"""Every gate, as a function of results documents."""

from collections.abc import Iterator
from dataclasses import dataclass

from synrd_pytest.gates.audit import audit_gate
from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.gates.rates import rate_gate
from synrd_pytest.gates.strict import strict_gate
from synrd_pytest.results.records import Document, Gate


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
