"""Noisy tables brought back to what real counts must satisfy. This spends no budget."""

import itertools
from collections.abc import Mapping

import numpy as np

from synrd_pytest.methods.marginals import Columns, Table

# Agreeing on margins brings back a few negative cells, so the two steps take turns.
_ROUNDS = 5


def denoised(noisy: Mapping[Columns, Table], rows: int) -> dict[Columns, Table]:
    """Tables that sum to `rows`, have no negative cell, and nearly agree on shared columns.

    Every cell of `noisy` is taken to have noise of the same variance.
    """
    tables = {columns: table.copy() for columns, table in noisy.items()}
    overlaps = {tuple(sorted({*a} & {*b})) for a, b in itertools.combinations(tables, 2)} - {()}
    # Settling a wider overlap leaves the narrower ones inside it as they were.
    holders = {
        shared: list(filter(set(shared).issubset, tables))
        for shared in sorted(overlaps, key=lambda shared: (len(shared), shared))
    }
    for _ in range(_ROUNDS):
        for shared, names in holders.items():
            _agree([_leading(shared, tables[name], name) for name in names], len(shared))
        tables = {columns: nearest_counts(table, rows) for columns, table in tables.items()}
    return tables


def nearest_counts(noisy: Table, rows: int) -> Table:
    """The nearest table, in L2, that has no negative cell and sums to `rows`."""
    # Counting down from the largest cell keeps `rows` from being lost in very large noise.
    shifted = noisy - noisy.max()
    falling = np.sort(shifted, axis=None)[::-1]
    threshold = np.max((falling.cumsum() - rows) / np.arange(1, falling.size + 1))
    return np.maximum(shifted - threshold, 0)


def sum_to(kept: Columns, table: Table, columns: Columns) -> Table:
    """The table over `kept`, from one over `columns`."""
    return _leading(kept, table, columns).sum(axis=tuple(range(len(kept), len(columns))))


def _leading(first: Columns, table: Table, columns: Columns) -> Table:
    """A view of a table over `columns`, with the axes of `first` in front."""
    return np.moveaxis(table, [columns.index(column) for column in first], range(len(first)))


def _agree(tables: list[Table], axes: int) -> None:
    """Shift the tables, in place, to the least-variance mean of their leading margins."""
    margins = [table.sum(axis=tuple(range(axes, table.ndim)), keepdims=True) for table in tables]
    weights = [1 / table.size for table in tables]
    mean = np.average([margin.ravel() for margin in margins], axis=0, weights=weights)
    for table, margin in zip(tables, margins, strict=True):
        table += (mean.reshape(margin.shape) - margin) * (margin.size / table.size)
