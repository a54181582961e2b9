"""A table's columns as they are written: labels, levels that mean "missing", and plain types."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Categorical, Domain
from synrd_pytest.domains.spelling import fold, readings
from synrd_pytest.files.sheet import StoredColumn, Variable

# What pandas infers for a column, and its dtype if no value is missing and if one is.
_DTYPES = {
    "boolean": ("bool", "boolean"),
    "integer": ("int64", "Int64"),
    **dict.fromkeys(("floating", "mixed-integer-float", "decimal", "empty"), ("float64",) * 2),
}


def with_labels(table: pd.DataFrame, domains: Mapping[str, Domain]) -> pd.DataFrame:
    """Labelled and text columns as categories in their declared order, and whole numbers as such.

    >>> domains = {"sex": Categorical({2: "female", 1: "male"})}
    >>> with_labels(pd.DataFrame({"sex": [1, 2]}), domains).sex.tolist()
    ['male', 'female']
    """
    columns = dict(table.items())
    for name, domain in domains.items():
        if isinstance(domain, Categorical) and (domain.labels or has_text(domain)):
            categories = pd.CategoricalDtype(level_names(domain), domain.ordered)
            columns[name] = pd.Categorical.from_codes(
                places_of(table[name], domain), dtype=categories
            )
        elif domain.holds_integers and table[name].dtype.kind == "f":
            columns[name] = table[name].astype("Int64")
    return pd.DataFrame(columns)


def has_text(domain: Categorical) -> bool:
    return any(isinstance(value, str) for value in domain.values)


def places_of(column: pd.Series, domain: Categorical) -> Any:
    """Each value's place in the declaration, and -1 for a missing one."""
    codes = domain.encode(column).astype(np.int64)
    return np.where(codes < len(domain.values), codes, -1)


def level_names(domain: Categorical) -> list[str]:
    """Each level's label, unless one could be taken for another level; then each level's value."""
    values = [str(value) for value in domain.values]
    if len(set(values)) < len(values):
        values = [repr(value) for value in domain.values]
    labels, taken = list(domain.labels.values()), set(values)
    if len(set(labels)) < len(values):
        return values
    pairs = zip(labels, values, strict=True)
    return values if any(label != own and label in taken for label, own in pairs) else labels


def missing_places(domain: Categorical, variable: Variable) -> list[int]:
    """The places of the levels that the source file declares missing, by code or by label.

    >>> refusals = Variable(missing_ranges=((97, 99),), missing_labels={99: "Refused"})
    >>> missing_places(Categorical([1, 98]), refusals)
    [1]
    >>> missing_places(Categorical(["refused", "yes"]), refusals)
    [0]
    """
    source = StoredColumn(pd.Series(), missing_ranges=variable.missing_ranges)
    texts = [low for low, _ in variable.missing_ranges if isinstance(low, str)]
    labels = {fold(text) for text in (*variable.missing_labels.values(), *texts)}

    def is_missing(value: Any) -> bool:
        # The reader takes the number 7 for the text "007", and the other way round.
        codes = [value, *readings(value).values(), str(value)]
        named = [text for text in (value, domain.labels.get(value)) if isinstance(text, str)]
        return any(map(source.declares_missing, codes)) or any(fold(n) in labels for n in named)

    return [place for place, value in enumerate(domain.values) if is_missing(value)]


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
