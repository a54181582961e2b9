"""Text files and workbooks, whose layout and encoding are partly worked out from their rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from synrd_pytest.files.conventions import BY_CELL
from synrd_pytest.files.sheet import BadCell, Sheet
from synrd_pytest.files.text import could_be_utf8


@dataclass(frozen=True)
class Grid(Sheet):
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


def check_letters(cells: Iterable[Any]) -> None:
    """Refuse text that was taken for Windows-1252 only because other rows are not UTF-8."""
    for cell in cells:
        if isinstance(cell, str) and could_be_utf8(cell):
            raise BadCell(
                cell, f"{cell!r} could be UTF-8 or Windows-1252, {BY_CELL}; save the file as UTF-8"
            )
