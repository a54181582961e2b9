"""Columns with no domain, such as derived ones, in the few types that every format holds.

Their values are known only once the budget is spent, so none of them is ever refused.
"""

from typing import Any

import numpy as np
import pandas as pd

# What pandas infers for a column, and its dtype if no value is missing and if one is.
_DTYPES = {
    "boolean": ("bool", "boolean"),
    "integer": ("int64", "Int64"),
    **dict.fromkeys(("floating", "mixed-integer-float", "decimal", "empty"), ("float64",) * 2),
}


def plain_column(column: pd.Series) -> pd.Series:
    """The column as booleans, numbers, dates, categories of text, or text.

    An infinite number is missing, a duration is a number of days, and anything else is its text.

    >>> plain_column(pd.Series(pd.to_timedelta(["36h", None]))).tolist()
    [1.5, nan]
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = plain_column(pd.Series(column.cat.categories))
        if levels.dtype == object and levels.is_unique:
            return column.cat.rename_categories(levels.tolist())
        column = column.astype(object)
    if column.dtype == object:
        column = column.where(column.notna(), None)
    kind = pd.api.types.infer_dtype(column)
    try:
        if kind in _DTYPES:
            return _numbers(column.astype(_DTYPES[kind][column.hasnans]))
        if kind in ("date", "datetime", "datetime64"):
            return pd.to_datetime(column).dt.tz_localize(None).dt.as_unit("us")
        if kind in ("timedelta", "timedelta64"):
            return pd.to_timedelta(column) / pd.Timedelta(days=1)
    except (OverflowError, TypeError, ValueError):
        pass  # Text holds what these types cannot, such as a number of twenty digits.
    return as_text(column)


def as_text(column: pd.Series) -> pd.Series:
    """Each value's text, and None for a missing one."""
    pairs = zip(column.astype(object), column.isna(), strict=True)
    return pd.Series([None if gap else str(value) for value, gap in pairs], column.index, object)


def _numbers(column: Any) -> pd.Series:
    return column.mask(np.isinf(column)) if column.dtype.kind == "f" else column
