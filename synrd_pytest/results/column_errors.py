"""The errors of a study's columns, under the names that its author declared.

With a unit of privacy, synthesizers see a column once for each period or row of a person. Reports
name the declared column once, with the period or row in which it was furthest off.
"""

from statistics import fmean
from typing import Literal, NamedTuple

from synrd_pytest.parity.measurements import Fidelity, Slot
from synrd_pytest.parity.rates import grouped
from synrd_pytest.results.document import StudyRecord
from synrd_pytest.results.notices import percent
from synrd_pytest.study.wide import WideLayout


class ColumnError(NamedTuple):
    """A mean error over fits. `key` names the column in the records, and `where` is its slot."""

    key: str
    name: str
    where: str
    error: float

    @property
    def amount(self) -> str:
        return f"{percent(self.error)}{self.where}"

    def __str__(self) -> str:
        return f"{self.name} {self.amount}"


def column_errors(
    fits: list[Fidelity], study: StudyRecord | None, *, in_pairs: bool = False
) -> list[ColumnError]:
    """The errors of one study under one synthesizer and budget, from the largest down."""
    errors = []
    for key in fits[0]["columns"]:
        records = [fit["columns"][key] for fit in fits]
        values = (each["pair_error"] if in_pairs else each["error"] for each in records)
        if known := [value for value in values if value is not None]:
            errors.append(ColumnError(key, *_declared(key, study), fmean(known)))
    errors.sort(key=lambda each: -each.error)
    return [slots[0] for slots in grouped(errors, lambda each: each.name).values()]


def slot_of(layout: WideLayout | None, column: str) -> Slot | None:
    """The period or row that one of the columns that synthesizers see belongs to."""
    if layout is None or column not in layout.slot_labels:
        return None
    kind: Literal["period", "row"] = "row" if layout.unit.index is None else "period"
    return {"kind": kind, "label": layout.slot_labels[column]}


def _declared(key: str, study: StudyRecord | None) -> tuple[str, str]:
    """A column's declared name, and the words for its slot."""
    if study is None or not study["unit"] or key not in study["levels"]:
        return key, ""
    column, slot = study["levels"][key]["column"], study["levels"][key]["slot"]
    # Columns with no declared one behind them say which slots are filled.
    name = f"rows per {study['unit']}" if column is None else column
    return name, f" in {slot['kind']} {slot['label']}" if slot else ""
