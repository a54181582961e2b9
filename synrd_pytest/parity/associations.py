"""The test of each pair of columns: a rank correlation over the rows that have both.

Levels are in the order of their values, or as declared if they are text. A chi-square test would
not do, since with many cells it rejects on nearly every resampled table.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Domain
from synrd_pytest.domains.schema import Schema

CRITICAL_Z = 1.96
_VALUES_AT_ONCE = 2**20
# Bins can hide half of the variance of a column's ranks only if one of them has this share of rows.
_CROWDED = 0.7


class Associations(NamedTuple):
    """Each pair's correlation and z score. Both are 0 where they are undefined."""

    correlations: Array
    z: Array


class _Column(NamedTuple):
    """Each row's code, below `size`, and in order the codes before "missing", which is last."""

    codes: Array
    rising: Array
    size: int


class PairTests:
    """Tests the same pairs on a real table and on others like it.

    A table of more than `widest` columns is dealt into groups of at most so many, and only the
    pairs within a group are tested. They are a fair sample, whose time is linear in the columns.
    """

    def __init__(self, schema: Schema, real: pd.DataFrame, widest: int | None = None) -> None:
        self._schema, self._sizes = schema, schema.sizes
        self._rising = [domain.rising_codes() for domain in schema.values()]
        self._groups = _dealt(len(schema), widest or len(schema))
        self._within = [np.triu_indices(len(group), 1) for group in self._groups]
        groups = zip(self._groups, self._within, strict=True)
        self._pairs = np.hstack([group[np.array(within)] for group, within in groups])
        binned = self._binned(schema.encode(real).T)
        self._by_value = [
            (at, name)
            for at, (name, domain) in enumerate(schema.items())
            if _bins_hide_ranks(domain, real[name], binned[at])
        ]
        self._real_columns = self._with_values(binned, real)
        self.real = self._test(self._real_columns)

    def names(self, pair: int) -> list[str]:
        """The two columns of a pair."""
        return [list(self._schema)[at] for at in self._pairs[:, pair]]

    def of_table(self, table: pd.DataFrame, codes: Sequence[Array] | None = None) -> Associations:
        """The tests on a table. Giving the `codes` of its columns saves most of the time."""
        binned = self._binned(list(self._schema.encode(table).T) if codes is None else codes)
        return self._test(self._with_values(binned, table))

    def of_real_rows(self, rows: Array) -> Associations:
        """The tests on the real rows at these positions."""
        rows = rows.astype(np.intp)
        return self._test([c._replace(codes=c.codes.take(rows)) for c in self._real_columns])

    def _binned(self, codes: Sequence[Array] | Array) -> list[_Column]:
        return list(map(_Column, codes, self._rising, self._sizes))

    def _with_values(self, binned: list[_Column], table: pd.DataFrame) -> list[_Column]:
        for at, name in self._by_value:
            binned[at] = _by_value(self._schema[name], table[name])
        return binned

    def _test(self, columns: list[_Column]) -> Associations:
        correlations, counts = [], []
        for group, within in zip(self._groups, self._within, strict=True):
            matrix, rows = _correlations([columns[at] for at in group])
            correlations.append(matrix[within])
            counts.append(rows[within])
        joined = np.concatenate(correlations)
        return Associations(joined, joined * np.sqrt(np.concatenate(counts) - 1))


def _dealt(columns: int, widest: int) -> list[Array]:
    """Groups of columns. They are shuffled, since neighbours in a file are often alike."""
    shuffled = np.random.default_rng(0).permutation(columns)
    return [np.sort(group) for group in np.array_split(shuffled, math.ceil(columns / widest))]


def _by_value(domain: Domain, column: pd.Series) -> _Column:
    """A column of numbers with a code for each value that it holds."""
    values, codes = np.unique(domain.pack(column), return_inverse=True)
    return _Column(codes, np.flatnonzero(~np.isnan(values)), len(values))


def _bins_hide_ranks(domain: Domain, column: pd.Series, binned: _Column) -> bool:
    """Whether ranking by bins would lose over half of the variance of the ranks of the values."""
    counts = _counts(binned)
    if not domain.has_bins or counts.max() <= _CROWDED * counts.sum():
        return False
    return _rank_variance(counts) < _rank_variance(_counts(_by_value(domain, column))) / 2


def _rank_variance(counts: Array) -> float:
    """The variance of mid-ranks, as a share of what it is without ties."""
    return float(1 - ((counts / counts.sum()) ** 3).sum())


def _counts(column: _Column) -> Array:
    return np.bincount(column.codes, minlength=column.size)[column.rising]


def _centred_ranks(column: _Column) -> tuple[Array, bool]:
    """Each code's mid-rank less the mean, or 0 for "missing", and whether a value is missing."""
    counts, ranks = _counts(column), np.zeros(column.size)
    known = int(counts.sum())
    ranks[column.rising] = counts.cumsum() - (counts + known) / 2
    return ranks, known < len(column.codes)


def _correlations(columns: list[_Column]) -> tuple[Array, Array]:
    """For each two columns, the rank correlation and the number of rows that have both."""
    levels, has_gaps = zip(*map(_centred_ranks, columns), strict=True)
    gappy = np.flatnonzero(has_gaps)
    # All the complete columns share the first row of `present`.
    row_of = np.zeros(len(columns), int)
    row_of[gappy] = range(1, len(gappy) + 1)
    # At [i, j], over the rows that have both: their count, and sums of column i's ranks.
    counts, sums, squares, products = np.zeros((4, len(columns), len(columns)))
    length, step = len(columns[0].codes), _VALUES_AT_ONCE // len(columns)
    for start in range(0, length, step):
        rows = min(step, length - start)
        ranks, present = np.empty((len(columns), rows)), np.ones((len(gappy) + 1, rows))
        for at, column in enumerate(columns):
            codes = column.codes[start : start + step]
            levels[at].take(codes, out=ranks[at], mode="clip")  # The default mode copies.
            if has_gaps[at]:
                present[row_of[at]] = codes < len(column.rising)
        counts += (present @ present.T)[row_of][:, row_of]
        sums += (ranks @ present.T)[:, row_of]
        products += ranks @ ranks.T
        squares += (np.square(ranks, out=ranks) @ present.T)[:, row_of]
    counts = np.maximum(counts, 1)
    spreads = squares - sums**2 / counts
    # A column that is constant on those rows has no spread but that of rounding.
    spreads[spreads <= 1e-10 * squares] = np.inf
    return (products - sums * sums.T / counts) / np.sqrt(spreads * spreads.T), counts
