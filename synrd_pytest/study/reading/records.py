"""Which rows of a grid are records, and which are gaps or totals."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from synrd_pytest.errors import SynrdError
from synrd_pytest.study.domains import Array
from synrd_pytest.study.reading.sheet import Column, Sheet
from synrd_pytest.study.reading.spelling import fold_name, is_blank

_TOTALS = {"total", "totals", "grand total", "sum"}


def load_records(
    sheet: Sheet, positions: Sequence[int], *, may_be_empty: bool
) -> tuple[list[Column], Callable[[int], int]]:
    """Some columns without the empty rows, and the row number of each position left.

    `may_be_empty` says that a record may lack a value in every one of these columns.
    """
    if not sheet.grid:
        return sheet.load(positions), sheet.row
    others = [at for at, name in enumerate(sheet.names) if name.strip() and at not in positions]
    # The word "Total" stands in the first column. In a declared one, the domain refuses it.
    first = next((at for at in others[:1] if at < min(positions)), None)
    columns = sheet.load(positions if first is None else [*positions, first])
    empty = _empty_rows(columns, np.arange(len(columns[0].cells)))
    if len(empty) and others:
        empty = _empty_rows(sheet.load(others), empty)
    elif len(empty) and may_be_empty:
        _check_end(sheet, empty, len(columns[0].cells))
        empty = empty[:0]
    row = sheet.row
    if len(empty):
        kept = np.delete(np.arange(len(columns[0].cells)), empty)
        columns = [replace(c, cells=c.cells.take(kept).reset_index(drop=True)) for c in columns]

        def row(at: int) -> int:
            return sheet.row(int(kept[at]))

    if first is not None:
        check_totals(columns.pop(), sheet.source, row)
    return columns, row


def _empty_rows(columns: Iterable[Column], candidates: Array) -> Array:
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
        candidates = candidates[blank.to_numpy(bool)]
    return candidates


def _check_end(sheet: Sheet, empty: Array, rows: int) -> None:
    """Refuse a run of empty rows at the end alone: a spreadsheet's leftovers look the same."""
    if len(sheet.names) > 1 and 1 < len(empty) < rows and empty[0] == rows - len(empty):
        raise SynrdError(
            f"{sheet.source}: row {sheet.row(int(empty[0]))} and those after it hold only "
            "separators; remove them, or write NA in them if they are records with no answers"
        )


def check_totals(first: Column, source: str, row: Callable[[int], int]) -> None:
    """Refuse a last row that sums up the others."""
    last = len(first.cells) - 1
    cell = first.cells.iloc[last] if last > 0 else None
    if (
        isinstance(cell, str)
        and fold_name(cell).rstrip(":") in _TOTALS
        and first.first(cell) == last
    ):
        raise SynrdError(
            f"{source}: row {row(last)} ({cell!r}) is a total, not a record; remove it"
        )
