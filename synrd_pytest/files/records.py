"""Which rows of a grid are records, and which are gaps, repeated names, totals or notes."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import fold_name, is_blank, is_word
from synrd_pytest.files.conventions import BY_CELL
from synrd_pytest.files.sheet import Sheet, Spreadsheet, StoredColumn

_TOTALS = re.compile(
    r"((grand )?totals?|sum|mean|average|summe|gesamt|insgesamt|mittelwert|somme|moyenne|suma"
    r"|totaal|totale) ?:?"
)
_NOTE = re.compile(r"\s*[*†©]|[^\W\d]+ ?: ")
_MOST_NOTES = 20


def load_records(
    sheet: Sheet, positions: Sequence[int], *, may_be_empty: bool, by_cell: bool = False
) -> tuple[list[StoredColumn], Callable[[int], int]]:
    """Some columns without the rows that are not records, and the row number of each position.

    `may_be_empty` says that a record may lack a value in every one of these columns. `by_cell`
    refuses a layout that depends on the rows.
    """
    if not isinstance(sheet, Spreadsheet):
        return sheet.load(positions), sheet.row
    if by_cell and sheet.doubt:
        raise SynrdError(f"{sheet.source}: {sheet.doubt}")
    others = [at for at, name in enumerate(sheet.names) if name.strip() and at not in positions]
    # Totals and notes start in the first column. In a declared one, the domain refuses them.
    first = next((at for at in others[:1] if at < min(positions)), None)
    loaded = list(positions) if first is None else [*positions, first]
    columns = sheet.load(loaded)
    rows = len(columns[0].cells)
    empty = _empty_rows(columns, np.arange(rows))
    if len(empty) and others:
        empty = _empty_rows(sheet.load(others), empty)
    elif len(empty) and may_be_empty:
        _check_end(sheet, empty, rows)
        if by_cell and sheet.loses_last_gaps:
            raise SynrdError(
                f"{sheet.source}: row {sheet.row(int(empty[0]))} is empty, so it is a record only "
                f"if another follows, {BY_CELL}; remove it, or write NA in it"
            )
        empty = empty[:0]
    skipped = np.append(empty, _repeated_names(sheet, dict(zip(loaded, columns, strict=True))))
    row = sheet.row
    if len(skipped):
        kept = np.delete(np.arange(rows), skipped)
        columns = [replace(c, cells=c.cells.take(kept).reset_index(drop=True)) for c in columns]

        def row(at: int) -> int:
            return sheet.row(int(kept[at]))

    if first is not None:
        check_foot(columns.pop(), columns, sheet.source, row)
    return columns, row


def _empty_rows(columns: Iterable[StoredColumn], candidates: Array) -> Array:
    for column in columns:
        if not len(candidates):
            break
        cells = (
            column.cells if len(candidates) == len(column.cells) else column.cells.take(candidates)
        )
        if cells.dtype == object:
            blank = cells.map(is_blank)
        else:
            blank = cells.str.isspace() | (cells == "")
        candidates = candidates[blank.to_numpy(bool, na_value=False)]
    return candidates


def _repeated_names(sheet: Sheet, columns: dict[int, StoredColumn]) -> Array:
    """The rows that say the header again, as files do that were joined end to end."""
    # Not the first column, whose name may come again behind a byte-order mark.
    *rest, last = sorted(columns)
    if not rest or not is_word(sheet.names[last]):
        return np.arange(0)
    says_name = columns[last].cells == sheet.names[last]
    found = np.flatnonzero(says_name.to_numpy(bool, na_value=False))
    for at in rest:
        cells = columns[at].cells.take(found).to_numpy(object, na_value="")
        name = fold_name(sheet.names[at])
        found = found[[fold_name(str(cell)) == name for cell in cells]]
    return found


def _check_end(sheet: Sheet, empty: Array, rows: int) -> None:
    """Refuse a run of empty rows at the end alone: a spreadsheet's leftovers look the same."""
    if len(sheet.names) > 1 and 1 < len(empty) < rows and empty[0] == rows - len(empty):
        raise SynrdError(
            f"{sheet.source}: row {sheet.row(int(empty[0]))} and those after it hold only "
            "separators; remove them, or write NA in them if they are records with no answers"
        )


def check_foot(
    first: StoredColumn, rest: Sequence[StoredColumn], source: str, row: Callable[[int], int]
) -> None:
    """Refuse last rows that sum up the others or comment on them, going by their first cell."""
    end = top = len(first.cells)
    while top > max(end - _MOST_NOTES, 1) and _stands_out(first, top - 1):
        cell = first.cells.iloc[top - 1]
        if _TOTALS.fullmatch(fold_name(cell)) and top == end:
            raise SynrdError(
                f"{source}: row {row(top - 1)} ({cell!r}) is a total, not a record; remove it"
            )
        if not rest or not all(is_blank(column.cells.iloc[top - 1]) for column in rest):
            return
        top -= 1
        if _NOTE.match(cell) or (" " in cell.strip() and row(top) > row(top - 1) + 1):
            raise SynrdError(
                f"{source}: row {row(top)} ({cell[:40]!r}) is a note below the table, "
                "not a record; remove it"
            )


def _stands_out(column: StoredColumn, at: int) -> bool:
    cell = column.cells.iloc[at]
    return is_word(cell) and column.first(cell) == at
