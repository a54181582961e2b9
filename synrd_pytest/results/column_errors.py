"""The errors of a study's columns, under the names that its author declared.

With a unit of privacy, synthesizers see a column once for each period or row of a person. Reports
name the declared column once, with the period or row in which it was furthest off.
"""

from statistics import fmean
from typing import NamedTuple

from synrd_pytest.parity.measurements import Fidelity
from synrd_pytest.parity.rates import grouped
from synrd_pytest.results.document import StudyRecord
from synrd_pytest.results.notices import percent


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


def _declared(key: str, study: StudyRecord | None) -> tuple[str, str]:
    """The name and the slot of a column that `WideLayout` made."""
    if study is None or not study["unit"] or key not in study["levels"]:
        return key, ""
    column = study["levels"][key]["column"]
    if column == key:
        return key, ""
    # Columns with no declared one behind them say which slots are filled. Periods have one each.
    presence = [name for name, each in study["levels"].items() if each["column"] is None]
    has_periods = all("." in name for name in presence)
    slot = key.rpartition(".")[2].rstrip("_")
    if column is None:
        return f"rows per {study['unit']}", f" in period {slot}" if has_periods else ""
    return column, f" in {'period' if has_periods else 'row'} {slot}"
