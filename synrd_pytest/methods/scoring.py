"""How far a model is from the true counts of many column sets, as a method needs to choose one."""

import itertools
from collections.abc import Sequence

import numpy as np

from synrd_pytest.methods.graphical.model import GraphicalModel
from synrd_pytest.methods.graphical.pairs import fill_pairs
from synrd_pytest.methods.marginals import (
    Codes,
    Columns,
    Table,
    cells,
    count,
    count_pairs,
    distance,
)

# All pairs are scored together unless the working tables would have more cells than this for each
# pair, or would be both large in themselves and many times the size of the pairs' own counts.
_MOST_CELLS_PER_PAIR = 100_000
_MOST_CELLS = 2**25
_MOST_TIMES_THE_COUNTS = 32
# The true and the expected counts of this many columns are compared while they are in the cache.
_BLOCK_COLUMNS = 8


class Scorer:
    """A fixed list of column sets, with their true counts."""

    def __init__(self, codes: Codes, sizes: Sequence[int], column_sets: Sequence[Columns]) -> None:
        self.column_sets = list(column_sets)
        self.cells = np.array([cells(sizes, columns) for columns in column_sets])
        self._codes, self._sizes = codes, sizes
        self._counts: dict[int, Table] = {}
        self._matrix: _PairMatrix | None = None

        self._pairs = [columns for columns in column_sets if len(columns) == 2]
        self._paired = {column for pair in self._pairs for column in pair}
        self._width = sum(sizes[column] for column in self._paired)
        in_matrix = np.array([len(s) <= 2 and self._paired.issuperset(s) for s in column_sets])
        self._in_matrix, self._others = np.flatnonzero(in_matrix), np.flatnonzero(~in_matrix)
        self._ends = np.array([(s[0], s[-1]) for s in itertools.compress(column_sets, in_matrix)])
        self._most_cells = min(
            _MOST_CELLS_PER_PAIR * len(self._pairs),
            max(_MOST_CELLS, _MOST_TIMES_THE_COUNTS * int(self.cells[in_matrix].sum())),
        )

    def distances(self, model: GraphicalModel) -> Table:
        """Each set's L1 distance between its counts and the model's. Each has sensitivity 1."""
        distances = np.empty(len(self.column_sets))
        singly: Sequence[int] = range(len(self.column_sets))
        if 0 < self._width * (self._width + max(model.tree.clique_cells)) <= self._most_cells:
            if self._matrix is None:
                self._matrix = _PairMatrix(self._codes, self._sizes, self._pairs)
            distances[self._in_matrix] = self._matrix.distances(model, self._ends)
            singly = self._others.tolist()
        for index in singly:
            columns = self.column_sets[index]
            if index not in self._counts:
                self._counts[index] = count(self._codes, self._sizes, columns)
            distances[index] = distance(self._counts[index], model.marginal(columns))
        return distances


class _PairMatrix:
    """The true counts of some pairs, in a matrix with a row and a column for each value."""

    def __init__(self, codes: Codes, sizes: Sequence[int], pairs: Sequence[Columns]) -> None:
        self._sizes = np.array(sizes)
        columns = sorted({column for pair in pairs for column in pair})
        bounds = list(itertools.accumulate((sizes[column] for column in columns), initial=0))
        spans = {
            c: slice(*span) for c, span in zip(columns, itertools.pairwise(bounds), strict=True)
        }
        self._slots = {column: np.arange(span.start, span.stop) for column, span in spans.items()}
        self._one_way = np.concatenate([count(codes, sizes, (column,)) for column in columns])
        self._counts = np.zeros((bounds[-1], bounds[-1]), np.min_scalar_type(len(codes)))
        for index, table in count_pairs(codes, sizes, pairs):
            a, b = pairs[index]
            self._counts[spans[a], spans[b]] = table
            self._counts[spans[b], spans[a]] = table.T
        self._expected = np.zeros(self._counts.shape)

    def distances(self, model: GraphicalModel, ends: Codes) -> Table:
        """The distance of each pair in `ends`. A column paired with itself stands for it alone."""
        order, one_way = fill_pairs(self._expected, model, self._slots)
        slots = np.concatenate([self._slots[column] for column in order])
        bounds = np.append(0, self._sizes[order].cumsum())
        column_of_slot = np.arange(len(order)).repeat(self._sizes[order])
        by_pair = np.empty((len(order), len(order)))
        for first in range(0, len(order), _BLOCK_COLUMNS):
            last = min(first + _BLOCK_COLUMNS, len(order))
            start, stop = bounds[first], bounds[last]
            # Every slot is in range: "clip" only spares the check.
            counts = self._counts[slots[start:stop]].take(slots[start:], axis=1, mode="clip")
            gaps = counts.astype(np.float64)
            gaps -= self._expected[start:stop, start:]
            belongs = column_of_slot[start:stop] == np.arange(first, last)[:, None]
            by_column = belongs.astype(np.float64) @ np.abs(gaps, out=gaps)
            by_pair[first:last, first:] = np.add.reduceat(
                by_column, bounds[first:-1] - start, axis=1
            )
        gaps = np.abs(one_way - self._one_way[slots])
        np.fill_diagonal(by_pair, np.add.reduceat(gaps, bounds[:-1]))

        place = np.empty(len(self._sizes), np.intp)
        place[order] = np.arange(len(order))
        a, b = place[ends[:, 0]], place[ends[:, 1]]
        return by_pair.take(np.minimum(a, b) * len(order) + np.maximum(a, b))
