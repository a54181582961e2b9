"""Cells as numbers, under the decimal mark that is declared, or else that the file shows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from synrd_pytest.domains import Array
from synrd_pytest.domains.spelling import fold, readings
from synrd_pytest.files.cells import (
    MISSING_WORDS,
    TRUTHS,
    list_as_missing,
    means_missing,
    shown_decimal,
)
from synrd_pytest.files.conventions import (
    BY_CELL,
    UNDECLARED,
    Clash,
    Conventions,
    are_enough,
    row_counts,
)
from synrd_pytest.files.sheet import BadCell, StoredColumn

Readings = dict[str, float]

_HAS = {".": "has a decimal point", ",": "has a decimal comma"}
_PLAIN_AND_UNSURE = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_ONE_MARK = "write the whole column with one decimal mark"
_DECLARE = (
    'declare the decimal mark with Study(decimal=",") or Study(decimal="."), '
    "or save the numbers without thousands separators and with four decimals"
)


def parse_numbers(
    cells: Sequence[Any],
    rows: Array,
    shown: str | None,
    allowed: Callable[[float], bool],
    conventions: Conventions,
) -> list[float | None]:
    """The number in each of a column's distinct cells, or None where there is none.

    `rows` counts the rows of each cell. A cell such as 1,234 follows the declared mark, then the
    column's other cells, then the mark that the file has `shown`, then the one mark under which
    every such cell is `allowed`.
    """
    numbers = [readings(cell) for cell in cells]
    own, showing = _own_mark(cells, numbers, rows, conventions.decimal)
    unsure = [at for at, n in enumerate(numbers) if len(n) == 2 and abs(n["."] - n[","]) > 0]
    mark = conventions.decimal
    if unsure and mark is None:
        mark = _settled(own, rows[showing].sum(), rows[unsure].sum(), shown)
        if mark is None:
            fitting = [mark for mark in ".," if all(allowed(numbers[at][mark]) for at in unsure)]
            if len(fitting) != 1 or own not in (None, fitting[0]):
                cell, either = cells[unsure[0]], _either(numbers[unsure[0]])
                if own is None:
                    raise BadCell(cell, f"{cell!r} {either}; {_DECLARE}")
                remedy = f"if the first is a slip, correct it, and {_DECLARE}"
                raise Clash(cells[showing[0]], _HAS[own], cell, either, remedy)
            mark = fitting[0]
        for at in unsure if conventions.by_cell else ():
            if _mark_alone(numbers[at], allowed, conventions.usual_decimal) not in (None, mark):
                cause = f"{cells[at]!r} {_either(numbers[at])}, {BY_CELL}"
                raise BadCell(cells[at], f"{cause}; {_DECLARE}")
    return [n.get(mark or ".", next(iter(n.values()))) if n else None for n in numbers]


def _own_mark(
    cells: Sequence[Any], numbers: list[Readings], rows: Array, declared: str | None
) -> tuple[str | None, list[int]]:
    """The one mark that a column's cells show, if any, and the positions of those that do."""
    showing: dict[str, list[int]] = {}
    for at, number in enumerate(numbers):
        if mark := shown_decimal(number):
            showing.setdefault(mark, []).append(at)
    first = {mark: cells[found[0]] for mark, found in showing.items()}
    for mark, cell in first.items():
        if declared not in (None, mark):
            cause = f'{cell!r} {_HAS[mark]}, but the study declares decimal="{declared}"'
            raise BadCell(cell, f"{cause}; correct the cell or the declaration")
    if len(showing) > 1:
        common, rare = sorted(showing, key=lambda mark: -rows[showing[mark]].sum())
        raise Clash(first[rare], _HAS[rare], first[common], _HAS[common], _ONE_MARK)
    return next(iter(showing.items()), (None, []))


def _settled(own: str | None, showing: int, unsure: int, shown: str | None) -> str | None:
    """The column's `own` mark if enough rows show it, or else the file's if none denies that."""
    if are_enough(showing, unsure):
        return own
    return shown if not showing or own == shown else None


def _mark_alone(number: Readings, allowed: Callable[[float], bool], usual: str) -> str | None:
    """The mark of a cell with two readings, going by the domain and the header alone."""
    fitting = [mark for mark in ".," if allowed(number[mark])]
    return usual if len(fitting) == 2 else next(iter(fitting), None)


def _either(number: Readings) -> str:
    small, large = sorted(number.values(), key=abs)
    return f"could be the fraction {small:g} or the whole number {large:g}"


def read_numbers(
    column: StoredColumn,
    decimal: str | None,
    allowed: Callable[[float], bool] = lambda number: True,
    *,
    is_flag: bool = False,
    conventions: Conventions = UNDECLARED,
) -> Array:
    """The column as floats, with NaN where a value is missing. The range is not checked.

    `decimal` is the mark that the file's first rows show, and `allowed` tells what the domain
    holds. In a flag, TRUE and FALSE stand for 1 and 0.
    """
    if column.numbers is not None:
        column = replace(column, cells=column.numbers)
    plain = None if column.missing_ranges else _plain_numbers(column.cells, decimal, conventions)
    if plain is not None:
        return plain
    positions, cells = column.distinct()
    numbers = parse_numbers(cells, row_counts(positions), decimal, allowed, conventions)
    for at, cell in enumerate(cells):
        if column.declares_missing(cell) or (numbers[at] is None and means_missing(cell)):
            numbers[at] = np.nan
        elif numbers[at] is None and is_flag and fold(cell) in TRUTHS:
            numbers[at] = TRUTHS[fold(cell)]
        elif numbers[at] is None:
            raise BadCell(cell, f"{cell!r} is not a number; correct it, or {list_as_missing(cell)}")
    return np.array([*numbers, np.nan], float)[positions]


def _plain_numbers(cells: pd.Series, shown: str | None, conventions: Conventions) -> Array | None:
    """The fast way, for a column that a program wrote: None if any cell needs a closer look."""
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(float)
    if not isinstance(cells.dtype, pd.ArrowDtype):
        return None
    text = pa.array(cells)
    text = pc.if_else(pc.is_in(text, pa.array(MISSING_WORDS)), pa.scalar(None, pa.string()), text)
    # A column with both marks fails to be cast.
    mark = "." if _count(pc.match_substring(text, ".")) else ","
    if not _is_plain_mark(text, mark, shown, conventions):
        return None
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    try:
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _is_plain_mark(text: Any, mark: str, shown: str | None, conventions: Conventions) -> bool:
    """Whether `parse_numbers` would take the only mark in a column for its decimal mark."""
    may_follow_rows = not conventions.by_cell or mark == conventions.usual_decimal
    if conventions.decimal == mark or (
        not conventions.decimal and may_follow_rows and shown == mark
    ):
        return True
    if not (marked := _count(pc.match_substring(text, mark))):
        return True
    if conventions.decimal:
        return False
    unsure = _count(pc.match_substring_regex(text, _PLAIN_AND_UNSURE))
    return not unsure or (may_follow_rows and are_enough(marked - unsure, unsure))


def _count(matches: Any) -> int:
    return pc.sum(matches).as_py() or 0
