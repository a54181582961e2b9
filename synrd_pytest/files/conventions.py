"""What a study declares about the spelling of its cells, and when other cells may stand in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.sheet import BadCell

BY_CELL = "and a release does not let other rows decide"


@dataclass(frozen=True)
class Conventions:
    """How cells with two readings are settled. `decimal` and `day_first` are those of `Study`.

    `by_cell` changes no value. It refuses each cell that was read in a way which does not follow
    from that cell, the header and the declarations. `usual_decimal` is the mark that goes with
    the header's separator.
    """

    decimal: str | None = None
    day_first: bool | None = None
    by_cell: bool = False
    usual_decimal: str = "."

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise SynrdError(f'decimal= takes "." or ",", not {self.decimal!r}')
        if not isinstance(self.day_first, bool | None):
            raise SynrdError(f"day_first= takes True or False, not {self.day_first!r}")


UNDECLARED = Conventions()


class Clash(BadCell):
    """A cell of one convention, in a column where `other` follows another, or may do so."""

    def __init__(self, cell: Any, has: str, other: Any, other_has: str, remedy: str) -> None:
        self.other = other
        self._start, self._end = f"{cell!r} {has}, but {other!r}", f"{other_has}; {remedy}"
        super().__init__(cell, f"{self._start} {self._end}")

    def naming_row(self, row: int) -> str:
        """The cause, with the row of the other cell."""
        return f"{self._start} in row {row} {self._end}"


def placed(fault: BadCell, row_of: Callable[[Any], int]) -> str:
    """A cell's row and why it cannot be read, given the first row that holds each cell."""
    cause = fault.naming_row(row_of(fault.other)) if isinstance(fault, Clash) else fault
    return f"row {row_of(fault.cell)}: {cause}"


def are_enough(showing: int, unsure: int) -> bool:
    """Whether the rows that show a convention are too many to be slips among the unsure ones.

    Of numbers that were rounded to three decimals, one in ten has fewer, and so shows its mark.
    """
    return showing >= max(2, unsure / 20)


def row_counts(positions: Array) -> Array:
    """How many rows hold each distinct cell, given the positions of `StoredColumn.distinct`."""
    return np.bincount(positions + 1)[1:]
