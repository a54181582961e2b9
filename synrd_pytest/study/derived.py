"""Columns that are computed from the declared ones, on real and synthetic tables alike."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Date, DaysBetween
from synrd_pytest.domains.schema import Schema, some
from synrd_pytest.errors import SynrdError, describe

Formula = Callable[[pd.DataFrame], Any]


def declared_formulas(
    derived: Mapping[str, Formula] | None, columns: Schema, ids: Collection[str]
) -> dict[str, Formula]:
    """The second date of each `DaysBetween`, and then what was given as `derived=`, checked."""
    derived = {} if derived is None else derived
    if not isinstance(derived, Mapping):
        raise SynrdError("derived= takes a dict from each column's name to a function of the table")
    for name, formula in derived.items():
        if not isinstance(name, str) or not name.strip() or not callable(formula):
            raise SynrdError(
                f"the derived column {name!r} needs a text name and a function of the table, "
                f"not {formula!r}"
            )
    formulas = {**_second_dates(columns), **derived}
    for name in formulas:
        if name in columns or name in ids:
            raise SynrdError(f"{name!r} is derived, so take it out of columns= and of the unit")
    return formulas


def _second_dates(columns: Schema) -> dict[str, Formula]:
    formulas: dict[str, Formula] = {}
    for name, domain in columns.items():
        if not isinstance(domain, DaysBetween):
            continue
        if not isinstance(columns.get(domain.start), Date):
            raise SynrdError(
                f"{name!r} counts the days from {domain.start!r}, so declare that as a Date"
            )
        if domain.end in formulas:
            raise SynrdError(f"two columns count the days to {domain.end!r}; keep one of them")
        formulas[domain.end] = partial(domain.end_dates, name=name)
    return formulas


def with_derived(formulas: Mapping[str, Formula], table: pd.DataFrame) -> pd.DataFrame:
    """The table with its derived columns computed anew, at its end. Each may use earlier ones."""
    if not formulas:
        return table
    table = table.drop(columns=list(formulas), errors="ignore")
    for name, formula in formulas.items():
        table[name] = values_of(name, formula, table).array
    return table


def values_of(name: str, formula: Formula, table: pd.DataFrame) -> pd.Series:
    """What a formula gives for each row, under an index from 0."""
    rows = pd.RangeIndex(len(table))
    if table.empty:
        return pd.Series(index=rows, dtype=float)
    try:
        # The formula gets a copy, so that it cannot change the other columns.
        values = formula(table.reset_index(drop=True))
    except Exception as error:
        raise SynrdError(f"the derived column {name!r} failed ({describe(error)})") from error
    wanted = f"the derived column {name!r} needs one value for each of the {len(rows):,} rows"
    shape = (len(values),) if isinstance(values, list) else np.shape(values)
    if shape != (len(rows),):
        raise SynrdError(f"{wanted}, not values of shape {shape}")
    values = pd.Series(values)
    # A formula that sorts the table gives its values in another order.
    if not rows.isin(values.index).all():
        raise SynrdError(f"{wanted}, under the table's own index")
    return values.reindex(rows)


def check_lookups(name: str, formula: Formula, table: pd.DataFrame) -> None:
    """Refuse a formula that gives no value for a level because `Series.map` does not find it.

    `table` holds invented rows with every level. An entry of None says that no value is meant.
    """
    unlisted: list[pd.Series] = []
    values = values_of(name, lambda rows: formula(_watched(rows, unlisted)), table)
    for keys in unlisted:
        if keys.name is None or not keys.index.isin(values.index).all():
            continue
        # A formula may go on to fill the gaps, as with `fillna`.
        filled = keys[values.loc[keys.index].notna().to_numpy()]
        if lost := keys[~keys.isin(filled)].drop_duplicates().tolist():
            raise SynrdError(
                f"the lookup of the derived column {name!r} has no entry for {some(lost)} of "
                f"{keys.name!r}; give each a value, or None if it has none"
            )


def _watched(table: pd.DataFrame, unlisted: list[pd.Series]) -> pd.DataFrame:
    """A table whose columns add to `unlisted` the values that they look up in vain."""

    class Column(pd.Series):  # type: ignore[misc]
        @property
        def _constructor(self) -> type:
            return Column

        def map(self, lookup: Any = None, *others: Any, **options: Any) -> Any:
            if isinstance(lookup, Mapping | pd.Series) and not hasattr(lookup, "__missing__"):
                keys, listed = pd.Series(self).dropna(), set(lookup.keys())
                unlisted.append(keys[np.array([key not in listed for key in keys], bool)])
            given = () if lookup is None else (lookup, *others)
            return super().map(*given, **options)

    class Table(pd.DataFrame):  # type: ignore[misc]
        _constructor_sliced = Column

        @property
        def _constructor(self) -> type:
            return Table

    return Table(table)
