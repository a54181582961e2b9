"""The check that a derived column's lookup has an entry for every declared level."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains.schema import some
from synrd_pytest.errors import SynrdError
from synrd_pytest.study.derived import Formula, values_of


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
