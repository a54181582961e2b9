"""What a column's cells mean in its domain. The values are not yet checked against it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Categorical, Date, Domain, Numeric
from synrd_pytest.domains.spelling import matcher, readings
from synrd_pytest.files.categories import read_categories
from synrd_pytest.files.cells import cells_of, is_single_precision, means_missing
from synrd_pytest.files.conventions import UNDECLARED, Conventions
from synrd_pytest.files.dates import read_days
from synrd_pytest.files.numbers import read_numbers
from synrd_pytest.files.sheet import StoredColumn

_WITH_TEXT = ("string", "mixed", "mixed-integer")


# Waves that were saved by different programs may have the same id as 7, "7" and 7.0.
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})([.,]0{1,2})?")


def read_column(
    column: StoredColumn, domain: Domain, decimal: str | None, conventions: Conventions
) -> Any:
    """A file's column as values. `decimal` is the mark that the file's first rows show, if any."""
    column = without_codes(column, domain.missing_codes)
    if isinstance(domain, Categorical):
        return read_categories(column, domain, decimal, conventions)
    assert isinstance(domain, Numeric)
    if isinstance(domain, Date):
        numbers = read_days(column, domain.could_hold, conventions)
    else:
        is_flag = (domain.low, domain.high) == (0, 1)
        numbers = read_numbers(
            column, decimal, domain.could_hold, is_flag=is_flag, conventions=conventions
        )
    return domain.from_numbers(numbers)


def read_series(series: pd.Series, domain: Domain, conventions: Conventions = UNDECLARED) -> Any:
    """A DataFrame's column as values, by the same rules as a file's."""
    values = series.cat.categories if isinstance(series.dtype, pd.CategoricalDtype) else series
    if is_single_precision(values):
        # A domain may have been declared with the long form of a single-precision number.
        short, long = cells_of(series), series.astype(float).to_numpy()
        series = short.astype(float).mask(
            domain.outside(short) & ~domain.outside(pd.Series(long)), long
        )
    # pandas would take the point of every 1.234 for a decimal point.
    is_unread = isinstance(domain, Numeric) and pd.api.types.infer_dtype(values) in _WITH_TEXT
    if not is_unread and not domain.missing_codes and not domain.outside(series).any():
        return series.array
    return read_column(StoredColumn(cells_of(series)), domain, None, conventions)


def without_codes(column: StoredColumn, codes: Sequence[Any]) -> StoredColumn:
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


def identifiers(column: StoredColumn) -> pd.Series:
    """Each row's id in one spelling, so that no person counts as two. 007 and 7 do stay apart."""
    positions, cells = column.distinct()
    for at, cell in enumerate(cells):
        if column.declares_missing(cell) or means_missing(cell):
            cells[at] = None
        elif isinstance(cell, str):
            whole = _WHOLE_NUMBER.fullmatch(cell.strip())
            cells[at] = int(whole[1]) if whole else cell.strip()
    ids = pd.Series(np.array([*cells, None], object)[positions], dtype=object)
    # Beside one fraction, whole numbers would become floats, which merge long ids.
    return ids if ids.hasnans or len(set(map(type, cells))) > 1 else ids.infer_objects()
