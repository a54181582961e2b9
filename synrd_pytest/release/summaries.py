"""Signs that some numbers summarise the real rows, such as the mean income of each area."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from synrd_pytest.domains import Array, Categorical, Domain
from synrd_pytest.release.resemblance import (
    EXACT_DECIMALS,
    NEIGHBOURS,
    RARE_CHANCE,
    are_from_the_rows,
    digits_of,
    present,
)

_MOST_GROUPS = 1_000
_DECIMALS = (0, 1, 2, 3, 4, EXACT_DECIMALS)
# A summary may leave out a few groups, or be a little older than the table.
_LEAST_SHARE = 0.8
_SHORT_LIST = 100
# Numbers that fill more of their range than this would hold any statistic.
_MOST_DENSITY = 0.5


class Summaries:
    """The statistics of a table's `declared` columns, as a whole and by any other one column."""

    def __init__(self, table: pd.DataFrame, declared: Mapping[str, Domain]) -> None:
        self._table = table
        # A code is public once it is declared, however few rows have it.
        self.amounts = table[[n for n, of in declared.items() if not isinstance(of, Categorical)]]
        self._numbers = table[list(declared)].select_dtypes(["number", "bool"]).astype(float)

    def are_among(self, numbers: Array) -> bool:
        """Whether the numbers hold real values or statistics more often than chance explains."""
        numbers = np.unique(numbers[np.isfinite(numbers)].round(EXACT_DECIMALS))
        if all(digits_of(number)[0] == 1 for number in numbers):
            return False
        if len(numbers) <= _SHORT_LIST and are_from_the_rows(numbers, self.amounts):
            return True
        rare = RARE_CHANCE * len(_DECIMALS) / sum(map(len, self._statistics.values()))
        for name, statistics in self._statistics.items():
            values = present(self._numbers[name].drop_duplicates()) if name else numbers[:0]
            # A codebook lists a column's codes, and so holds each group's median or last code.
            is_listed = np.isin(values.round(EXACT_DECIMALS), numbers).sum() > len(values) / 2
            others = np.setdiff1d(numbers, values.round(EXACT_DECIMALS)) if is_listed else numbers
            if any(_chance_of_holding(others, each) < rare for each in statistics):
                return True
        return False

    @cached_property
    def _statistics(self) -> dict[str, list[Array]]:
        """For each column, the sets of statistics that one line of pandas gives, in each rounding.

        The counts of rows are under "".
        """
        table = self._table
        # A derived column may hold values that cannot be hashed.
        columns = (each.astype(str) if each.dtype == object else each for _, each in table.items())
        keys = [column for column in columns if 1 < column.nunique() <= _MOST_GROUPS]
        counts = [key.value_counts().to_numpy(float) for key in keys]
        sizes = [np.array([len(table)], float), *counts, *(each / each.sum() for each in counts)]
        own = {name: _statistics_of(column, keys) for name, column in self._numbers.items()}
        return {
            name: [np.setdiff1d(each.round(decimals), 0) for each in sets for decimals in _DECIMALS]
            for name, sets in {"": sizes, **own}.items()
        }


def _statistics_of(column: pd.Series, keys: list[pd.Series]) -> Iterator[Array]:
    yield from (np.array([each]) for each in (column.mean(), column.std(), column.sum()))
    rows_with = column.value_counts()
    # An extreme that many rows share is a top code, which may differ by area and be public.
    shared = rows_with.index[rows_with > NEIGHBOURS]
    for key in keys:
        if key.name != column.name:
            groups = column.groupby(key, observed=True)
            yield from (present(each) for each in (groups.mean(), groups.median(), groups.sum()))
            yield from (present(each[~each.isin(shared)]) for each in (groups.min(), groups.max()))


def _chance_of_holding(numbers: Array, statistics: Array) -> float:
    """The chance that public numbers, as dense as these sorted ones, hold the statistics too."""
    if not 0 < _LEAST_SHARE * len(statistics) <= len(numbers):
        return 1
    held = statistics[numbers.take(numbers.searchsorted(statistics), mode="clip") == statistics]
    if len(held) < _LEAST_SHARE * len(statistics):
        return 1
    reach, units = abs(held) / 10, np.array([digits_of(each)[1] for each in held])
    near = numbers.searchsorted(held + reach, "right") - numbers.searchsorted(held - reach)
    density = np.minimum(near * units / (2 * reach), 1).mean()
    return float(bdtrc(len(held) - 1, len(statistics), density)) if density <= _MOST_DENSITY else 1
