"""Exact belief propagation.

All clique tables lie end to end in one vector, and all cliques of one depth are handled in one
step. The tables are small, so it is the number of NumPy calls that sets the speed.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from synrd_pytest.methods.graphical.junction_tree import JunctionTree
from synrd_pytest.methods.marginals import Columns, Table, cells

# Up to this many entries, a map is applied sooner than SciPy has checked its arguments.
_MOST_ENTRIES_GATHERED = 2000
# The order of the cells is kept for small tables only, where finding it is mostly overhead.
_MOST_CELLS_REMEMBERED = 2000
# Anything smaller counts for nothing, and products of such numbers underflow, which is slow.
_LOWEST_LOG = np.array(-60.0)


class Projection:
    """The linear map from a run of clique tables to some of their marginals, laid end to end."""

    def __init__(
        self, tree: JunctionTree, cliques: range, targets: Sequence[tuple[int, Columns]]
    ) -> None:
        """Each target is the index of a clique in `cliques` and the columns to keep of it."""
        offsets = [0, *itertools.accumulate(tree.clique_cells[cliques.start : cliques.stop])]
        sources, starts, entries, lengths = [], [], [], []
        for index, columns in targets:
            size, held = tree.clique_cells[index], tree.cliques[index].columns
            order = _remembered_order if size <= _MOST_CELLS_REMEMBERED else _cell_order
            sources.append(order(tree.clique_shapes[index], tuple(map(held.index, columns))))
            starts.append(offsets[index - cliques.start])
            entries.append(size)
            lengths.append(cells(tree.sizes, columns))
        indices = np.concatenate(sources)
        indices += np.array(starts, np.int32).repeat(entries)
        run_lengths = np.floor_divide(entries, lengths).repeat(lengths)
        self._width = offsets[-1]
        self._matrix: csr_array | None = None
        if len(indices) <= _MOST_ENTRIES_GATHERED:
            self._sources = indices.astype(np.intp)
            self._targets = np.arange(len(run_lengths)).repeat(run_lengths)
        else:
            bounds = np.zeros(len(run_lengths) + 1, dtype=np.int32)
            np.cumsum(run_lengths, out=bounds[1:])
            shape = len(run_lengths), self._width
            self._matrix = csr_array((np.ones(len(indices)), indices, bounds), shape=shape)
            self._transposed = self._matrix.T

    # Both forms add the same numbers in the same order, so they agree to the last bit.

    def marginalise(self, tables: Table) -> Table:
        """Sum the clique tables down to the targets."""
        if self._matrix is None:
            return np.bincount(self._targets, tables[self._sources])  # type: ignore[return-value]
        return self._matrix @ tables

    def broadcast(self, marginals: Table) -> Table:
        """Spread each target's table over its clique, adding those that share one."""
        if self._matrix is None:
            spread = marginals[self._targets]
            return np.bincount(self._sources, spread, self._width)  # type: ignore[return-value]
        return self._transposed @ marginals


def _cell_order(shape: tuple[int, ...], leading: tuple[int, ...]) -> NDArray[np.int32]:
    """The positions of a table's cells, in the order that they have with some axes put first."""
    axes = [*leading, *[axis for axis in range(len(shape)) if axis not in leading]]
    return np.arange(math.prod(shape), dtype=np.int32).reshape(shape).transpose(axes).ravel()


_remembered_order = lru_cache(maxsize=4096)(_cell_order)


@dataclass(frozen=True)
class _Level:
    """The cliques of one depth. A run is the cells of a clique that share a separator value."""

    span: slice
    run_starts: NDArray[np.intp]
    run_of_cell: NDArray[np.intp]


@dataclass(slots=True)
class Beliefs:
    """For every clique, end to end: p(its columns) and p(its own columns | its separator)."""

    joint: Table
    conditional: Table


class Propagation:
    """Belief propagation on one tree, with the index arithmetic done once."""

    def __init__(self, tree: JunctionTree) -> None:
        self.tree = tree
        depths = [clique.depth for clique in tree.cliques]
        bounds = np.searchsorted(depths, range(depths[-1] + 2)).tolist()
        by_depth = [range(*pair) for pair in itertools.pairwise(bounds)]
        self._levels = [self._level(cliques) for cliques in by_depth]
        links = [self._link(*pair) for pair in itertools.pairwise(by_depth)]
        self._steps = list(zip(self._levels, links, self._levels[1:], strict=False))

    def onto(self, column_sets: Sequence[Columns]) -> Projection:
        """The map from all clique tables to these marginals, which must lie inside cliques."""
        targets = []
        for columns in column_sets:
            home = self.tree.home(columns)
            if home is None:
                raise ValueError(f"no clique holds the columns {columns}")
            targets.append((home, columns))
        return Projection(self.tree, range(len(self.tree.cliques)), targets)

    def beliefs(self, potentials: Table) -> Beliefs:
        """The beliefs of p ∝ exp(sum of the cliques' log potentials)."""
        tables = potentials.copy()
        for above, link, level in reversed(self._steps):
            parents = tables[above.span]
            parents += link.broadcast(_normalise_runs(tables, level))
        _normalise_runs(tables, self._levels[0])
        joint = tables.copy()
        for above, link, level in self._steps:
            children = joint[level.span]
            children *= link.marginalise(joint[above.span])[level.run_of_cell]
        return Beliefs(joint, tables)

    def _level(self, indices: range) -> _Level:
        tree = self.tree
        cliques = tree.cliques[indices.start : indices.stop]
        lengths = np.repeat(
            [cells(tree.sizes, clique.own) for clique in cliques],
            [cells(tree.sizes, clique.separator) for clique in cliques],
        )
        span = slice(
            sum(tree.clique_cells[: indices.start]), sum(tree.clique_cells[: indices.stop])
        )
        return _Level(span, lengths.cumsum() - lengths, np.arange(len(lengths)).repeat(lengths))

    def _link(self, parents: range, children: range) -> Projection:
        cliques = self.tree.cliques[children.start : children.stop]
        targets = [(each.parent, each.separator) for each in cliques if each.parent is not None]
        return Projection(self.tree, parents, targets)


def _normalise_runs(tables: Table, level: _Level) -> Table:
    """Turn each run of the level into its softmax, in place, and return the runs' logsumexp."""
    values = tables[level.span]
    peaks = np.maximum.reduceat(values, level.run_starts)
    values -= peaks[level.run_of_cell]
    np.maximum(values, _LOWEST_LOG, out=values)
    np.exp(values, out=values)
    sums = np.add.reduceat(values, level.run_starts)
    values /= sums[level.run_of_cell]
    return peaks + np.log(sums)
