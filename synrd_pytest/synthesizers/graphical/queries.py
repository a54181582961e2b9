"""Many marginals of a model at once, as a method needs to score its candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.synthesizers.graphical.model import GraphicalModel
from synrd_pytest.synthesizers.marginals import Codes, Columns, Table, cell_index, cells, count

# All pairs are found together unless the working tables would be larger than this, in all or for
# each pair that is wanted.
_MOST_CELLS = 2**25
_MOST_CELLS_PER_PAIR = 100_000


class Queries:
    """A fixed list of column sets, whose tables are laid end to end in one vector."""

    def __init__(self, sizes: Sequence[int], column_sets: Sequence[Columns]) -> None:
        self.column_sets = list(column_sets)
        self.cells = np.array([cells(sizes, columns) for columns in column_sets])
        self._sizes = sizes
        self._starts = self.cells.cumsum() - self.cells
        is_pair = np.array([len(columns) == 2 for columns in column_sets])
        self._others = np.flatnonzero(~is_pair).tolist()
        self._in_pair = is_pair.repeat(self.cells)
        pairs = [columns for columns in column_sets if len(columns) == 2]
        self._most_cells = min(_MOST_CELLS, _MOST_CELLS_PER_PAIR * len(pairs))

        # Each value of each paired column has a slot: a row and a column of the matrix of pairs.
        self._slots: dict[int, NDArray[np.intp]] = {}
        self._width = 0
        for column in sorted({column for pair in pairs for column in pair}):
            self._slots[column] = self._width + np.arange(sizes[column])
            self._width += sizes[column]
        places = [np.add.outer(self._slots[a] * self._width, self._slots[b]) for a, b in pairs]
        self._places = np.concatenate([np.empty(0, np.intp), *places], axis=None)

    def count(self, codes: Codes) -> Table:
        """The true counts."""
        return np.concatenate([count(codes, self._sizes, s) for s in self.column_sets], axis=None)

    def expect(self, model: GraphicalModel) -> Table:
        """The model's counts."""
        answers = np.empty(len(self._in_pair))
        singly: Sequence[int] = range(len(self.column_sets))
        if 0 < self._width * (self._width + max(model.tree.clique_cells)) <= self._most_cells:
            matrix = _all_pairs(model, self._slots, self._width)
            answers[self._in_pair] = model.total * matrix.take(self._places)
            singly = self._others
        for index in singly:
            table = model.marginal(self.column_sets[index])
            answers[self._starts[index] :][: table.size] = table.ravel()
        return answers

    def distances(self, counts: Table, model: GraphicalModel) -> Table:
        """Each set's L1 distance between `counts` and the model. Each has sensitivity 1."""
        return np.add.reduceat(np.abs(counts - self.expect(model)), self._starts)


@dataclass(frozen=True)
class _Branch:
    """p(slot | the values of `given`), for the slots of all columns below a point of the tree."""

    given: Columns
    slots: NDArray[np.intp]
    probabilities: Table


def _all_pairs(model: GraphicalModel, slots: dict[int, NDArray[np.intp]], width: int) -> Table:
    """p(two slots together), for all slots of different columns, in one pass up the tree.

    Two branches that meet at a clique are independent given its cell, so their block of the
    matrix is one matrix product.
    """
    tree = model.tree
    matrix = np.zeros((width, width))
    inbox: dict[int | None, list[_Branch]] = {}
    for index, clique in reversed(list(enumerate(tree.cliques))):
        branches = inbox.pop(index, [])
        branches += [
            _Branch((c,), slots[c], np.eye(tree.sizes[c])) for c in clique.own if c in slots
        ]
        if not branches:
            continue
        shape = tree.shape(clique.columns)
        grid = np.indices(shape).reshape(len(shape), -1).T
        rows = [
            cell_index(grid, shape, [clique.columns.index(c) for c in b.given]) for b in branches
        ]
        below, by_cell = _meet(matrix, model.joint(index).ravel(), branches, rows)
        conditional = model.conditional(index)
        by_separator = conditional[:, None, :] @ by_cell.reshape(*conditional.shape, -1)
        branch = _Branch(clique.separator, below, by_separator[:, 0])
        inbox.setdefault(clique.parent, []).append(branch)
    _meet(matrix, np.ones(1), inbox[None], [np.zeros(1, np.intp)] * len(inbox[None]))
    return matrix + matrix.T


def _meet(
    matrix: Table, joint: Table, branches: list[_Branch], rows: Sequence[Codes]
) -> tuple[NDArray[np.intp], Table]:
    """Fill in one side of the blocks between branches, and return them joined, by clique cell."""
    slots = np.concatenate([branch.slots for branch in branches])
    tables = [b.probabilities.take(row, axis=0) for b, row in zip(branches, rows, strict=True)]
    by_cell = np.concatenate(tables, axis=1)
    done = len(branches[0].slots)
    for branch, table in zip(branches[1:], tables[1:], strict=True):
        matrix[branch.slots[:, None], slots[:done]] = (table.T * joint) @ by_cell[:, :done]
        done += len(branch.slots)
    return slots, by_cell
