"""What the errors of columns and pairs cannot show: small groups, values in bins, repeated rows.

A group is the rows with one level of one column. The errors of pairs weigh each row alike, so they
hardly move when a group of a few percent loses all its structure.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Domain
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.measurements import BinnedValues

MOST_GROUPS, MOST_COLUMNS, FEWEST_ROWS = 48, 64, 30
_CLASSES = 4
# About this many rows of a group are read, if it has as many.
_ROWS_OF_A_GROUP = 2000
# A real correlation counts if it is this strong, and this many standard errors from 0.
_LEAST_CORRELATION, _LEAST_ERRORS = 0.15, 3.0
# Values inside bins and repeated rows are measured on at most this many rows.
_MOST_ROWS = 2000
_SLICES = 32
_PLACES = 3


class _Group(NamedTuple):
    column: int
    level: int
    # How many synthetic rows to search, to find enough of the group's.
    reach: int
    # Positions in the flat matrix of correlations between classes, and the real values there.
    cells: Array
    real: Array


class GroupMeter:
    """Compares the correlations inside groups with those of one real table.

    Each column is cut into a few classes, and the correlations are those of their indicators, so
    that an association counts whether or not its columns have an order.
    """

    def __init__(self, schema: Schema, real: Sequence[Array]) -> None:
        self._names, self._sizes = list(schema), schema.sizes
        # Minorities are mostly levels of short columns. The declared order must not matter.
        ranked = sorted(range(len(schema)), key=lambda at: (self._sizes[at], self._names[at]))
        self._columns = ranked[:MOST_COLUMNS]
        counts = {at: np.bincount(real[at], minlength=self._sizes[at]) for at in self._columns}
        self._indicators = [_indicators(counts[at]) for at in self._columns]
        self._groups = list(islice(self._groups_of(real, counts), MOST_GROUPS))

    def measure(self, codes: Sequence[Array]) -> dict[str, list[float | None]]:
        """By column and level: the slope of a group's correlations on its real ones.

        That is 1 if they are all kept and 0 if none is. A level that is no group has None, and so
        does one with too few synthetic rows to tell.
        """
        kept: dict[str, list[float | None]] = {}
        for column, level, reach, cells, real in self._groups:
            levels = kept.setdefault(self._names[column], [None] * self._sizes[column])
            rows = np.flatnonzero(codes[column][:reach] == level)
            if len(rows) >= FEWEST_ROWS:
                synthetic = self._correlations(codes, rows).take(cells)
                levels[level] = round(float(synthetic @ real / (real @ real)), 2)
        return kept

    def _groups_of(self, real: Sequence[Array], counts: dict[int, Array]) -> Iterator[_Group]:
        owners = np.repeat(self._columns, _CLASSES)
        are_apart = np.triu(owners[:, None] != owners)
        for column, sizes in counts.items():
            is_small = (sizes >= FEWEST_ROWS) & (sizes <= sizes.sum() / 2)
            for level in np.flatnonzero(is_small).tolist():
                rows = np.flatnonzero(real[column] == level)
                rows = rows[:: -(-len(rows) // _ROWS_OF_A_GROUP)]
                correlations = self._correlations(real, rows)
                least = max(_LEAST_CORRELATION, _LEAST_ERRORS / np.sqrt(len(rows)))
                cells = np.flatnonzero(are_apart & (abs(correlations) >= least))
                if len(cells):
                    reach = int(_ROWS_OF_A_GROUP * sizes.sum() / sizes[level])
                    yield _Group(column, level, reach, cells, correlations.take(cells))

    def _correlations(self, codes: Sequence[Array], rows: Array) -> Array:
        """Between all classes, over some rows. A class that does not vary has 0."""
        pairs = zip(self._columns, self._indicators, strict=True)
        words = np.stack([each.take(codes[at].take(rows)) for at, each in pairs], axis=1)
        table = words.view(np.uint8).astype(np.float32)
        together = (table.T @ table).astype(float) / len(rows)
        shares = together.diagonal()
        spreads = np.sqrt(np.maximum(shares * (1 - shares), 1e-12))
        return (together - np.outer(shares, shares)) / np.outer(spreads, spreads)


def _indicators(counts: Array) -> Array:
    """For each level, a word with a byte for each of four classes, which is 1 for its own.

    The classes of a longer column are runs of levels with about equal counts.
    """
    classes = np.arange(len(counts))
    if len(counts) > _CLASSES:
        middles = (counts.cumsum() - counts / 2) / counts.sum()
        classes = np.minimum((middles * _CLASSES).astype(int), _CLASSES - 1)
    return np.eye(_CLASSES, dtype=np.uint8).view(np.uint32).ravel()[classes]


class VarietyMeter:
    """Compares the first rows of a shuffled draw with as many random rows of the real table."""

    def __init__(self, schema: Schema, real: pd.DataFrame, codes: Sequence[Array]) -> None:
        rows = np.random.default_rng(0).permutation(len(real))[:_MOST_ROWS]
        self._schema = schema
        self._real_rows = _hashes([column[rows] for column in codes])
        self._columns = {
            name: _Column(domain, domain.pack(real[name].iloc[rows]), column[rows])
            for (name, domain), column in zip(schema.items(), codes, strict=True)
            if domain.has_bins
        }

    def measure(
        self, table: pd.DataFrame, codes: Sequence[Array]
    ) -> tuple[dict[str, BinnedValues], float]:
        """The record of each column with bins, and the distinct rows for each distinct real one.

        `codes` holds the draw that `table` is the start of. Rows are told apart by their levels.
        """
        table = table.iloc[: len(self._real_rows)]
        codes = [column[: len(table)] for column in codes]
        values = {
            name: self._columns[name].measure(domain.pack(table[name]), column)
            for (name, domain), column in zip(self._schema.items(), codes, strict=True)
            if domain.has_bins
        }
        distinct = len(pd.unique(_hashes(codes))) / len(pd.unique(self._real_rows[: len(table)]))
        return values, round(distinct, _PLACES)


class _Column:
    """A column whose bins are sliced further, at quantiles of its real values."""

    def __init__(self, domain: Domain, real: Array, codes: Array) -> None:
        self._size, self._real = domain.size, real
        present = np.sort(real[~np.isnan(real)])
        self._cuts = np.unique(present[:: max(1, len(present) // _SLICES)])
        counts = self._counts(real, codes)
        self._real_shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def measure(self, values: Array, codes: Array) -> BinnedValues:
        # A bin without real rows has no right shape, and its share is the column's own error.
        counts = self._counts(values, codes) * self._real_shares.any(axis=1, keepdims=True)
        expected = self._real_shares * counts.sum(axis=1, keepdims=True)
        return {
            "distinct": len(pd.unique(values)),
            "real_distinct": len(pd.unique(self._real[: len(values)])),
            "error": round(float(abs(counts - expected).sum() / 2 / len(values)), _PLACES),
        }

    def _counts(self, values: Array, codes: Array) -> Array:
        """Levels × slices."""
        slices = len(self._cuts) + 1
        cells = codes.astype(np.intp) * slices + np.searchsorted(self._cuts, values, side="right")
        return np.bincount(cells, minlength=self._size * slices).reshape(self._size, slices)


def _hashes(codes: Sequence[Array]) -> Array:
    """A random linear hash of each row."""
    weights = np.random.default_rng(0).integers(2**63, size=len(codes), dtype=np.uint64)
    return weights @ np.array(codes, np.uint64)
