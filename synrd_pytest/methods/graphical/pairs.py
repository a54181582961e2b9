"""A model's expected counts for all pairs of columns at once, in one pass up its tree."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from synrd_pytest.methods.graphical.junction_tree import JunctionTree
from synrd_pytest.methods.graphical.model import GraphicalModel
from synrd_pytest.methods.marginals import Codes, Columns, Table, cell_positions

# Below this, a dense table is quicker than setting up a sparse product.
_MOST_CELLS_SPREAD = 20_000
# A dense product does about this many steps in the time that a sparse one takes for one.
_DENSE_ADVANTAGE = 8
# Positions are kept for small tables only, where finding them is mostly overhead.
_MOST_CELLS_REMEMBERED = 2000
_remembered_positions = lru_cache(maxsize=4096)(cell_positions)


@dataclass(frozen=True)
class _Branch:
    """p(slot | the values of `given`), for the slots of all columns below a point of the tree."""

    given: Columns
    first_slot: int
    probabilities: Table


def fill_pairs(
    matrix: Table, model: GraphicalModel, columns: Collection[int]
) -> tuple[list[int], Table]:
    """Above the diagonal, write the expected count of every two slots of different columns.

    Each value of each column has a slot, which is a row and a column of the matrix. Returns the
    order in which the columns got their slots, and the expected count of each slot alone.

    Two branches that meet at a clique are independent given its cell, so their block of the
    matrix is one matrix product.
    """
    tree = model.tree
    order = _order_by_branch(tree, columns)
    first_slots = dict(
        zip(order, itertools.accumulate(tree.shape(tuple(order)), initial=0), strict=False)
    )
    inbox: dict[int | None, list[_Branch]] = {}
    for index, clique in reversed(list(enumerate(tree.cliques))):
        branches = inbox.pop(index, [])
        for column in clique.own:
            if column in first_slots:
                identity = _identity(tree.sizes[column])
                branches.append(_Branch((column,), first_slots[column], identity))
        if not branches:
            continue
        branches.sort(key=lambda branch: branch.first_slot)
        held, shape = clique.columns, tree.clique_shapes[index]
        is_small = tree.clique_cells[index] <= _MOST_CELLS_REMEMBERED
        positions = _remembered_positions if is_small else cell_positions
        rows = [positions(shape, tuple(map(held.index, each.given))) for each in branches]
        joint = model.total * model.joint(index).ravel()
        table = _meet(matrix, joint, model.conditional(index), branches, rows)
        joined = _Branch(clique.separator, branches[0].first_slot, table)
        inbox.setdefault(clique.parent, []).append(joined)

    roots = sorted(inbox[None], key=lambda branch: branch.first_slot)
    shares = np.concatenate([root.probabilities[0] for root in roots])
    counts = model.total * shares
    for root, later in itertools.pairwise(roots):
        start, stop = root.first_slot, later.first_slot
        np.multiply.outer(counts[start:stop], shares[stop:], out=matrix[start:stop, stop:])
    return order, counts


def _order_by_branch(tree: JunctionTree, columns: Collection[int]) -> list[int]:
    """The columns, with those of each branch side by side, and a clique's widest branch last."""
    inbox: dict[int | None, list[tuple[int, list[int]]]] = {}

    def joined(branches: list[tuple[int, list[int]]]) -> list[int]:
        return [column for _, below in sorted(branches) for column in below]

    for index, clique in reversed(list(enumerate(tree.cliques))):
        branches = inbox.pop(index, [])
        branches += [(tree.sizes[column], [column]) for column in clique.own if column in columns]
        width = sum([slots for slots, _ in branches])
        inbox.setdefault(clique.parent, []).append((width, joined(branches)))
    return joined(inbox[None])


@lru_cache(maxsize=32)
def _identity(size: int) -> Table:
    return np.eye(size)


def _meet(
    matrix: Table, joint: Table, conditional: Table, branches: list[_Branch], rows: Sequence[Codes]
) -> Table:
    """Fill in the blocks between the branches, and return them joined, by separator value.

    `rows` gives each branch's row for each cell of the clique. Spreading a branch over those cells
    is what takes time, so the last one, which is the widest, is spread only if it is small.
    """
    first = branches[0].first_slot
    by_cell = np.empty((len(joint), branches[-1].first_slot - first))
    joined = []
    for branch, row in zip(branches, rows, strict=True):
        table, start = branch.probabilities, branch.first_slot
        stop = start + table.shape[1]
        joined.append(_transition(conditional, row, table) @ table)
        if start > first:
            earlier, block = by_cell[:, : start - first], matrix[first:start, start:stop]
            if len(joint) * table.shape[1] > _MOST_CELLS_SPREAD:
                by_row = _sparse(joint[:, None], row, len(table)).T @ earlier
                np.matmul(by_row.T, table, out=block)
            else:
                np.matmul(earlier.T, table.take(row, axis=0) * joint[:, None], out=block)
        if branch is not branches[-1]:
            by_cell[:, start - first : stop - first] = table.take(row, axis=0)
    return joined[0] if len(joined) == 1 else np.concatenate(joined, axis=1)


def _transition(conditional: Table, row: Codes, table: Table) -> Table | csr_array:
    """p(a row of the branch's table | the separator), in the form that multiplies it faster."""
    size = len(conditional) * len(table)
    if size > _DENSE_ADVANTAGE * conditional.size and size * table.shape[1] > _MOST_CELLS_SPREAD:
        return _sparse(conditional, row, len(table))
    places = row.reshape(conditional.shape) + np.arange(0, size, len(table))[:, None]
    sums = np.bincount(places.ravel(), conditional.ravel(), size)
    return sums.astype(np.float64, copy=False).reshape(len(conditional), -1)


def _sparse(values: Table, places: Codes, width: int) -> csr_array:
    """A matrix with the rows of `values`, each value moved to its place. Those that meet add up."""
    bounds = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
    return csr_array((values.ravel(), places, bounds), shape=(len(values), width))
