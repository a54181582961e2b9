"""Rows from a graphical model, by randomised rounding."""

from dataclasses import dataclass

import numpy as np

from synrd_pytest.methods.constrained import Step, table_step
from synrd_pytest.methods.graphical.model import GraphicalModel
from synrd_pytest.methods.marginals import Codes, Columns, empty_codes
from synrd_pytest.methods.rounding import fill_by_rounding

# Blocks that fit the processor's cache keep the time linear in the number of rows.
_BLOCK_ROWS = 2**17


@dataclass(frozen=True)
class Fitted:
    """What a method returns: a model to draw from, and the ρ that it cost."""

    model: GraphicalModel
    spent: float

    def sample(self, rows: int, rng: np.random.Generator) -> Codes:
        return sample(self.model, rows, rng)

    sample_by_rounding = sample

    def steps(self) -> list[Step]:
        return steps_of(self.model)


def sample(model: GraphicalModel, rows: int, rng: np.random.Generator) -> Codes:
    """Draw rows whose counts in each clique are as near to the model's as whole numbers allow."""
    codes = empty_codes(rows, model.tree.sizes)
    for start in range(0, rows, _BLOCK_ROWS):
        for index in range(len(model.tree.cliques)):
            _fill_clique(codes[start : start + _BLOCK_ROWS], model, index, rng)
    return codes


def _fill_clique(codes: Codes, model: GraphicalModel, index: int, rng: np.random.Generator) -> None:
    """Fill in a clique's own columns, given its separator's."""
    clique = model.tree.cliques[index]
    conditional = model.conditional(index)
    fill_by_rounding(codes, model.tree.sizes, clique.own, clique.separator, conditional, rng)


def steps_of(model: GraphicalModel) -> list[Step]:
    """Each clique's own columns in turn, given its separator and those before them."""
    sizes, steps = model.tree.sizes, []
    for index, clique in enumerate(model.tree.cliques):
        table = model.conditional(index).reshape(model.tree.shape(clique.columns))
        for place in range(len(clique.separator), len(clique.columns)):
            column, later = clique.columns[place], range(place + 1, len(clique.columns))
            counts = table.sum(axis=tuple(later)).reshape(-1, sizes[column])
            chances = counts / counts.sum(axis=1, keepdims=True)
            steps.append(table_step(column, clique.columns[:place], sizes, chances))
    return steps


def steps_from(model: GraphicalModel, first: Columns) -> list[Step]:
    """The steps of a tree of pairs, which reach the columns `first` as early as the tree allows."""
    sizes, steps = model.tree.sizes, []
    waiting, parents = set(range(len(sizes))), dict[int, Columns]()
    while waiting:
        column = min(waiting, key=lambda at: (at not in parents, at not in first, at))
        waiting.remove(column)
        given = parents.get(column, ())
        counts = model.marginal((*given, column)).reshape(-1, sizes[column]) + 1e-30
        steps.append(table_step(column, given, sizes, counts / counts.sum(axis=1, keepdims=True)))
        for clique in model.tree.cliques:
            parents |= dict.fromkeys(clique.columns, (column,)) if column in clique.columns else {}
    return steps
