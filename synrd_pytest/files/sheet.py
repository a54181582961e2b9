"""A table as its file stores it, before any cell is given a meaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.errors import SynrdError


@dataclass(frozen=True)
class Variable:
    """One column's entry. It has no width or storage type, since programs fit those to the rows.

    `missing_ranges` hold the codes that are declared to mean "missing", and `missing_labels` the
    value labels of those codes. `style` is the name of a number format, as SPSS spells it.
    """

    label: str = ""
    missing_ranges: tuple[tuple[Any, Any], ...] = ()
    missing_labels: Mapping[Any, str] = field(default_factory=dict)
    style: str = "F"
    decimals: int | None = None


Dictionary = Mapping[str, Variable]


class BadCell(SynrdError):
    """Why `cell` cannot be read. Whoever knows the file and the column adds them."""

    def __init__(self, cell: Any, cause: str) -> None:
        super().__init__(cause)
        self.cell = cell


@dataclass(frozen=True)
class StoredColumn:
    """Cells (text, numbers, booleans or nulls) and what the file says about them.

    `labels` names some codes, and `missing_ranges` holds the codes declared to mean "missing".
    `levels` are the categories from lowest to highest, if the file gives them an order.
    `numbers` are what a statistics package stores for cells that it shows as dates.
    `notes` tell what reading the column has changed.
    """

    cells: pd.Series
    labels: Mapping[Any, str] = field(default_factory=dict)
    missing_ranges: Sequence[tuple[Any, Any]] = ()
    levels: Sequence[Any] = ()
    numbers: pd.Series | None = None
    notes: Sequence[str] = ()

    def distinct(self) -> tuple[Array, list[Any]]:
        """Each cell's position among the distinct cells (-1 for a null), and those cells."""
        positions, cells = pd.factorize(self.cells)
        if cells.dtype.kind == "f":
            # Statistics packages keep their codes as floats, but show 9 and not 9.0.
            return positions, [int(c) if c.is_integer() else c for c in cells.tolist()]
        return positions, cells.tolist()

    def declares_missing(self, cell: Any) -> bool:
        """Whether the file says that this code stands for a missing value."""
        return any(
            isinstance(cell, str) == isinstance(low, str) and low <= cell <= high
            for low, high in self.missing_ranges
        )

    def first(self, cell: Any) -> int:
        """The position of the first row that holds `cell`."""
        return int(np.argmax((self.cells == cell).to_numpy(bool, na_value=False)))


@dataclass(frozen=True)
class Sheet:
    """The names of a file's columns, and a way to load some of them by position.

    `row` gives the number under which the user sees a 0-based position. `decimal` is the decimal
    mark that the first rows show, if they show one. `notes` are guesses worth telling.
    `variable` gives what the header says of the column at a position.
    """

    source: str
    names: Sequence[str]
    load: Callable[[Sequence[int]], list[StoredColumn]]
    row: Callable[[int], int] = lambda at: at + 1
    decimal: str | None = None
    notes: Sequence[str] = ()
    variable: Callable[[int], Variable] = lambda at: Variable()


@dataclass(frozen=True)
class Spreadsheet(Sheet):
    """A sheet that is laid out freely.

    `usual_decimal` is the mark that goes with the separator. With `is_na_unclear`, the header does
    not show whether quotes set the text "NA" apart from a bare NA, which is then loaded as a null
    in a column that has both. With `loses_last_gaps`, empty rows leave no trace unless a record
    follows them. `doubt` says what the rows, and not the header, have decided about the layout.
    With `is_windows_text`, the file was read as Windows-1252 because some row is not UTF-8.
    """

    is_windows_text: bool = False
    usual_decimal: str = "."
    is_na_unclear: bool = False
    loses_last_gaps: bool = False
    doubt: str | None = None
