"""Columns that are computed from the declared ones, on real and synthetic tables alike."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.errors import SynrdError, describe

Formula = Callable[[pd.DataFrame], Any]


def declared_formulas(
    derived: Mapping[str, Formula] | None, taken: Collection[str]
) -> dict[str, Formula]:
    """A checked copy of what was given as `derived=`. `taken` holds the other columns' names."""
    if derived is None:
        return {}
    if not isinstance(derived, Mapping):
        raise SynrdError("derived= takes a dict from each column's name to a function of the table")
    for name, formula in derived.items():
        if not isinstance(name, str) or not name.strip() or not callable(formula):
            raise SynrdError(
                f"the derived column {name!r} needs a text name and a function of the table, "
                f"not {formula!r}"
            )
        if name in taken:
            raise SynrdError(f"{name!r} is derived, so take it out of columns= and of the unit")
    return dict(derived)


def with_derived(formulas: Mapping[str, Formula], table: pd.DataFrame) -> pd.DataFrame:
    """The table with its derived columns computed anew, at its end. Each may use earlier ones."""
    if not formulas:
        return table
    table = table.drop(columns=list(formulas), errors="ignore")
    for name, formula in formulas.items():
        table[name] = _values_of(name, formula, table).array
    return table


def _values_of(name: str, formula: Formula, table: pd.DataFrame) -> pd.Series:
    rows = pd.RangeIndex(len(table))
    try:
        # The formula gets a copy, so that it cannot change the other columns.
        values = formula(table.reset_index(drop=True))
    except Exception as error:
        raise SynrdError(f"the derived column {name!r} failed ({describe(error)})") from error
    wanted = f"the derived column {name!r} needs one value for each of the {len(rows):,} rows"
    if np.shape(values) != (len(rows),):
        raise SynrdError(f"{wanted}, not values of shape {np.shape(values)}")
    values = pd.Series(values)
    # A formula that sorts the table gives its values in another order.
    if not rows.isin(values.index).all():
        raise SynrdError(f"{wanted}, under the table's own index")
    return values.reindex(rows)
