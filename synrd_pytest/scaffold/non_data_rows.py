"""Rows that are not records. A declared domain refuses them, but a guessed one would take them."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from synrd_pytest.domains.schema import some
from synrd_pytest.domains.spelling import readings
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import is_word, means_missing
from synrd_pytest.files.numbers import read_numbers
from synrd_pytest.files.records import check_foot
from synrd_pytest.files.sheet import BadCell, Sheet, StoredColumn

# With fewer rows, an ordinary record can look like a second header or a sum by chance.
_FEWEST_ROWS = 8


def check_non_data_rows(
    sheet: Sheet, columns: Sequence[StoredColumn], row: Callable[[int], int]
) -> None:
    """Refuse a second header row, and a total or a note below the table."""
    check_foot(columns[0], columns[1:], sheet.source, row)
    rows = len(columns[0].cells)
    if rows < _FEWEST_ROWS:
        return
    if names := _second_header(columns):
        raise SynrdError(
            f"{sheet.source}: row {row(0)} ({some([name[:30] for name in names], 2)}) holds names, "
            "questions or units, not a record; keep only one row above the values"
        )
    if _ends_in_sums(columns, sheet.decimal):
        raise SynrdError(
            f"{sheet.source}: row {row(rows - 1)} holds the sums of the rows above it, "
            "not a record; remove it"
        )


def _second_header(columns: Sequence[StoredColumn]) -> list[str]:
    """The first row's words, if no record would have them: above numbers or categories."""
    filled = [(cell, c) for c in columns if _is_filled(cell := c.cells.iloc[0])]
    if not all(is_word(cell) for cell, _ in filled):
        return []
    odd = []
    for cell, column in filled:
        positions, cells = column.distinct()
        if (positions == 0).sum() > 1:
            return []
        below = list(filter(_is_filled, cells[1:]))
        if below and (len(below) <= len(positions) / 4 or all(map(readings, below))):
            odd.append(cell)
    return odd if len(odd) > 1 else []


def _is_filled(cell: object) -> bool:
    return cell is not None and not means_missing(cell)


def _ends_in_sums(columns: Sequence[StoredColumn], decimal: str | None) -> bool:
    """Whether each number of the last row, which has no words, is the sum of its column."""
    filled = [(cell, c) for c in columns if _is_filled(cell := c.cells.iloc[-1])]
    if any(is_word(cell) for cell, _ in filled):
        return False
    telling = False
    for _, column in filled:
        with suppress(BadCell):
            values = read_numbers(column, decimal)
            if not np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-4):
                return False
            # In a column of zeros and a few ones, a record can equal the sum.
            telling |= bool(values[-1] > 3 * np.fmax.reduce(np.abs(values[:-1])))
    return telling
