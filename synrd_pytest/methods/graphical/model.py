"""A fitted distribution over all columns, and its marginals."""

import itertools
from collections.abc import Sequence

import numpy as np

from synrd_pytest.methods.graphical.inference import Beliefs
from synrd_pytest.methods.graphical.junction_tree import JunctionTree
from synrd_pytest.methods.marginals import Columns, Table, cells


class GraphicalModel:
    """A distribution that factors over a junction tree, scaled to `total` rows."""

    def __init__(self, tree: JunctionTree, beliefs: Beliefs, total: float) -> None:
        self.tree = tree
        self.total = total
        self._beliefs = beliefs
        self._offsets = [0, *itertools.accumulate(tree.clique_cells)]

    def joint(self, index: int) -> Table:
        """p(a clique's columns), with an axis for each."""
        return self._beliefs.joint[self._span(index)].reshape(self.tree.clique_shapes[index])

    def conditional(self, index: int) -> Table:
        """p(a clique's own columns | its separator), with a row for each separator value."""
        rows = cells(self.tree.sizes, self.tree.cliques[index].separator)
        return self._beliefs.conditional[self._span(index)].reshape(rows, -1)

    def marginal(self, columns: Columns) -> Table:
        """The expected counts over any columns, with an axis for each, in their order."""
        home = self.tree.home(columns)
        if home is None:
            return self.total * self._eliminate(columns)
        return self.total * _contract(
            [(self.joint(home), self.tree.cliques[home].columns)], columns
        )

    def _span(self, index: int) -> slice:
        return slice(self._offsets[index], self._offsets[index + 1])

    def _eliminate(self, wanted: Columns) -> Table:
        """Sum out all other columns from the leaves up, skipping branches with none wanted."""
        inbox: dict[int | None, list[tuple[Table, Columns]]] = {}
        for index, clique in reversed(list(enumerate(self.tree.cliques))):
            messages = inbox.pop(index, [])
            below = {column for _, columns in messages for column in columns}
            carried = [c for c in wanted if c in below.union(clique.own) - set(clique.separator)]
            if carried:
                table = self.conditional(index).reshape(self.tree.shape(clique.columns))
                kept = (*clique.separator, *carried)
                message = _contract([(table, clique.columns), *messages], kept)
                inbox.setdefault(clique.parent, []).append((message, kept))
        return _contract(inbox[None], wanted)


def _contract(factors: Sequence[tuple[Table, Columns]], kept: Columns) -> Table:
    """Multiply the factors and sum out every column that is not kept."""
    labels: dict[int, int] = {}
    operands: list[Table | list[int]] = []
    for table, columns in factors:
        operands += [table, [labels.setdefault(column, len(labels)) for column in columns]]
    return np.einsum(*operands, [labels[column] for column in kept])  # type: ignore[arg-type]
