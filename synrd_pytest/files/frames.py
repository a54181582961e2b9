"""Typed columns, from a DataFrame or from Arrow, as the cells that a file would hold."""

import datetime
import decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from synrd_pytest.files.sheet import Column


def is_single_precision(series: pd.Series) -> bool:
    """Whether the numbers are floats of 32 bits."""
    return series.dtype.kind == "f" and series.dtype.itemsize == 4


def cells_of(series: pd.Series) -> pd.Series:
    """Numbers, text and nulls. A duration becomes seconds, and a date its ISO 8601 text."""
    series = series.reset_index(drop=True)
    if is_single_precision(series):
        return _through_text(pa.array(series.to_numpy("float32", na_value=np.nan)))
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return series
    positions, distinct = pd.factorize(series)
    if isinstance(series.dtype, pd.CategoricalDtype):
        distinct = distinct.astype(series.dtype.categories.dtype)
    if is_single_precision(distinct):
        distinct = cells_of(pd.Series(distinct))
    cells = np.array([*map(plain_cell, distinct), None], object)
    return pd.Series(cells[positions], dtype=object)


def plain_cell(value: Any) -> Any:
    """A number, text or None. Booleans become text, which keeps TRUE apart from 1."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) is int or isinstance(value, str):
        return value
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float | decimal.Decimal):
        return (
            int(value) if float(value).is_integer() and abs(float(value)) < 2**63 else float(value)
        )
    return str(value).removesuffix(" 00:00:00")


def column_of_arrow(cells: pa.ChunkedArray) -> Column:
    """An Arrow column, with the levels that it lists if they have an order."""
    if not pa.types.is_dictionary(cells.type):
        return Column(_cells_of_arrow(cells))
    column = _cells_of_arrow(cells.cast(cells.type.value_type))
    if not cells.type.ordered or not cells.num_chunks:
        return Column(column)
    levels = cells.unify_dictionaries().chunk(0).dictionary.to_pylist()
    return Column(column, levels=[plain_cell(level) for level in levels])


def _cells_of_arrow(cells: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_float32(cells.type) or pa.types.is_decimal(cells.type):
        return _through_text(cells)
    if pa.types.is_nested(cells.type):
        return pd.Series([plain_cell(cell) for cell in cells.to_pylist()], dtype=object)
    if pa.types.is_temporal(cells.type):
        return cells_of(cells.to_pandas())
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        numbers = cells.to_pandas()
        if pa.types.is_integer(cells.type) and cells.null_count and numbers.abs().max() >= 2**53:
            # With gaps, pandas holds integers as floats, which merge long codes.
            return pd.Series(cells.to_pylist(), dtype=object)
        return numbers
    return pd.Series(pd.arrays.ArrowExtensionArray(cells.cast(pa.string())))


def _through_text(numbers: Any) -> pd.Series:
    """Floats of the digits that are shown: a single-precision 0.1 is 0.1, not 0.10000000149."""
    return numbers.cast(pa.string()).cast(pa.float64()).to_pandas()
