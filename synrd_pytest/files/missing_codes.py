"""The codes that a domain declares to mean "missing". Each cell is matched on its own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from synrd_pytest.files.sheet import Column
from synrd_pytest.files.spelling import fold, readings


def list_as_missing(cell: Any) -> str:
    """The remedy for a cell that cannot be read."""
    return f'declare missing=[{cell!r}] if it means "no answer"'


def sure_number(cell: Any) -> float | None:
    """The number in a cell, unless there is none or it depends on the decimal mark."""
    numbers = set(readings(cell).values())
    return numbers.pop() if len(numbers) == 1 else None


def matcher(codes: Sequence[Any]) -> Callable[[Any], bool]:
    """Tells whether a cell spells one of the codes.

    >>> [*map(matcher(["N", -9]), [" n", "-9,0", -9.0, 9, "No"])]
    [True, True, True, False, False]
    """
    texts = {fold(code) for code in codes if isinstance(code, str)}
    numbers = {sure_number(code) for code in codes} - {None}
    return lambda cell: (
        (isinstance(cell, str) and fold(cell) in texts)
        or (bool(numbers) and sure_number(cell) in numbers)
    )


def without_codes(column: Column, codes: Sequence[Any]) -> Column:
    """The column with a null for each cell that is one of the codes, or has one as its label."""
    if not codes:
        return column
    is_code = matcher(codes)
    words = matcher([code for code in codes if not readings(code)])
    positions, cells = column.distinct()
    found = [is_code(cell) or words(column.labels.get(cell)) for cell in cells]
    rows = np.array([*found, False])[positions]
    if not rows.any():
        return column
    # NumPy would hold integers with gaps as floats, which merge long codes.
    kept = column.cells.astype(object) if column.cells.dtype.kind in "iub" else column.cells
    numbers = None if column.numbers is None else column.numbers.mask(rows)
    return replace(column, cells=kept.mask(rows), numbers=numbers)
