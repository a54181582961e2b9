"""Which notices a reader must see, and which a view may fold away."""

from typing import NamedTuple

from synrd_pytest.audit.records import FAILING_VERDICTS, AuditRecord
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report.grid import Grid
from synrd_pytest.results.document import Document, Notice, Skipped

# Any other kind stays in sight. That holds for those about privacy, and for the warnings of
# version 0.1.0, which do not say what they are about.
_ROUTINE = frozenset(
    {
        *("large error", "rule", "standard error", "rows cut", "unverified"),
        *("fragile", "narrow alpha", "costly bins", "no association"),
    }
)


class Cautions(NamedTuple):
    """A run's warnings and skips. `unscored` is what it was meant to score, and did not."""

    serious: list[Notice]
    routine: list[Notice]
    unscored: list[Skipped]
    skipped: list[Skipped]


def cautions_of(document: Document) -> Cautions:
    """Sort the warnings and skips by how much they matter."""
    warnings, skips = document["warning_details"], document["skipped"]
    return Cautions(
        serious=[each for each in warnings if each["kind"] not in _ROUTINE],
        routine=[each for each in warnings if each["kind"] in _ROUTINE],
        unscored=[each for each in skips if each["required"]],
        skipped=[each for each in skips if not each["required"]],
    )


def is_alarm(audit: AuditRecord) -> bool:
    """Whether an audit found a violation, was inconclusive or could not be finished."""
    return audit["verdict"] in FAILING_VERDICTS


def audit_groups(grid: Grid) -> list[tuple[str, AuditRecord]]:
    """Each different outcome of an audit with its runs, alarms first, less the quiet controls."""
    judged = grid.without_controls(grid.audits)
    audits = [each for run, each in grid.audits.items() if run in judged or is_alarm(each)]
    audits.sort(key=lambda each: not is_alarm(each))
    alike = grouped(audits, lambda each: (each["verdict"], each["summary"], bool(each["warnings"])))
    return [(grid.labels(map(SynthesizerRun.of, same)), same[0]) for same in alike.values()]
