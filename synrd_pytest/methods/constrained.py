"""A model that gives no chance to forbidden combinations, and keeps each column's shares.

Dropping the rows that break a constraint would lose the groups that the model draws badly. So each
column is drawn from the model's own chances, but only among the codes that the earlier columns
allow, and with a weight for each code that restores its share. This spends no budget.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import bmat, csr_array
from scipy.sparse.csgraph import connected_components

from synrd_pytest.methods.constraints import Allowed, Choices, Constraints
from synrd_pytest.methods.marginals import Codes, Table, cell_index, empty_codes
from synrd_pytest.methods.raking import chosen_evenly, raked, shares_of, worth
from synrd_pytest.methods.rounding import round_counts, shuffle_within_groups

_BLOCK_CELLS, _BLOCK_ROWS = 2**23, 2**15
# Where the model gives all the allowed codes next to no chance, they follow the column's shares.
_FLOOR = 1e-4
_SCALING_WORK, _SCALING_ROUNDS = 5e7, (20, 300)
_SCALING_TOLERANCE = 1e-4
_LARGEST_WEIGHT = 1e9
# Rows are reweighted as well if more than these shares are unusable, or are in the wrong codes.
_MOST_UNUSABLE, _MOST_MISPLACED = 1e-3, 0.02
_MOST_POOL_PER_ROW, _LARGEST_POOL = 20, 2**19
# Every code is taken to have the same noise, unless its share is so small that it cannot.
_SMALL_SHARE = 0.002
_MOST_EQUATIONS = 1_000


class Step(NamedTuple):
    """How a model draws one column, given the rows' codes in the columns of the earlier steps.

    `chances` gives a table of groups × codes, and the group of each row.
    """

    column: int
    chances: Callable[[Codes], tuple[Table, Codes]]


@runtime_checkable
class Stepwise(Protocol):
    """A model that can be drawn one column at a time."""

    @property
    def spent(self) -> float: ...

    def steps(self) -> list[Step]: ...


def table_step(column: int, parents: Sequence[int], sizes: Sequence[int], table: Table) -> Step:
    """The step of a table that has a row of chances for each cell of the parents."""
    return Step(column, lambda codes: (table, cell_index(codes, sizes, parents)))


@dataclass(frozen=True)
class Uniform:
    """The model under which every code is as likely as any other."""

    sizes: Sequence[int]
    spent: float = 0.0

    def steps(self) -> list[Step]:
        tables = (np.full((1, size), 1 / size) for size in self.sizes)
        return [table_step(at, (), self.sizes, table) for at, table in enumerate(tables)]


class Constrained:
    """A stepwise model under constraints. A row that could not meet them is rare, but possible."""

    def __init__(
        self,
        model: Stepwise,
        sizes: Sequence[int],
        constraints: Constraints,
        rng: np.random.Generator,
    ) -> None:
        self.spent = model.spent
        self._steps, self._sizes = model.steps(), sizes
        order = tuple(step.column for step in self._steps)
        self._constraints = constraints = constraints.linked(order)
        self._block = min(_BLOCK_ROWS, _BLOCK_CELLS // max(sizes))
        self._choices = Choices(constraints.tables, sizes, order)
        self._shares = reconciled(self._own_shares(rng), constraints.tables)
        self._weights: dict[int, Table] = {}
        # The first block that is drawn fits the weights.
        trial = self._drawn(self._block, rng)
        self._pool_per_row = self._pool_needed(trial)

    def sample(self, rows: int, rng: np.random.Generator) -> Codes:
        """Rows whose counts are near the model's, as far as the constraints let them be."""
        if self._pool_per_row is None:
            return self._drawn(rows, rng)
        size = max(min(self._pool_per_row * rows, _LARGEST_POOL), 2 * rows, self._block)
        pool = self._drawn(int(size), rng)
        if (is_usable := self._constraints.hold_for(pool)).any():
            pool = np.asfortranarray(pool[is_usable])
        weights = raked(pool, np.ones(len(pool)), self._shares)
        return pool[chosen_evenly(pool, weights, rows, rng)]

    sample_by_rounding = sample

    def _own_shares(self, rng: np.random.Generator) -> list[Table]:
        """Each column's shares under the model as it was fitted."""
        codes, shares = self._blank(self._block), {}
        for column, chances_of in self._steps:
            chances, groups = _used(*chances_of(codes))
            shares[column] = np.bincount(groups) @ chances / len(codes)
            deal(codes[:, column], chances, groups, rng)
        return [shares[column] for column in range(len(self._sizes))]

    def _drawn(self, rows: int, rng: np.random.Generator) -> Codes:
        codes = self._blank(rows)
        for start in range(0, rows, self._block):
            block = codes[start : start + self._block]
            for step in self._steps:
                chances, groups = self._allowed_chances(step, block)
                if step.column not in self._weights:
                    sizes = np.bincount(groups) / len(block)
                    self._weights[step.column] = _scaling(chances, sizes, self._shares[step.column])
                deal(block[:, step.column], chances * self._weights[step.column], groups, rng)
        return codes

    def _allowed_chances(self, step: Step, codes: Codes) -> tuple[Table, NDArray[np.intp]]:
        chances, model_groups = step.chances(codes)
        sets, set_of_row = self._choices.given(codes, step.column)
        # A row with no choice left is drawn freely, and is dropped later.
        sets[~sets.any(axis=1)] = True
        keys = model_groups.astype(np.intp) * len(sets) + set_of_row
        pairs, groups = np.unique(keys, return_inverse=True)
        floor = _FLOOR * self._shares[step.column] + 1e-30
        return (chances[pairs // len(sets)] + floor) * sets[pairs % len(sets)], groups

    def _pool_needed(self, trial: Codes) -> float | None:
        """How many rows to draw for each that is wanted, or None if the rows can stay as drawn."""
        is_usable = self._constraints.hold_for(trial)
        pairs = zip(shares_of(trial, self._sizes), self._shares, strict=True)
        misplaced = max(
            # Sampling alone misplaces about this share of the rows.
            abs(drawn - own).sum() / 2 - np.sqrt(own / (2 * np.pi * len(trial))).sum()
            for drawn, own in pairs
        )
        if 1 - is_usable.mean() <= _MOST_UNUSABLE and misplaced <= _MOST_MISPLACED:
            return None
        if not is_usable.any():
            return _MOST_POOL_PER_ROW
        weights = raked(trial[is_usable], np.ones(is_usable.sum()), self._shares)
        return min(2 * len(trial) / worth(weights), _MOST_POOL_PER_ROW)

    def _blank(self, rows: int) -> Codes:
        codes = empty_codes(rows, self._sizes)
        codes[:] = 0
        return codes


def _used(chances: Table, groups: Codes) -> tuple[Table, NDArray[np.intp]]:
    """The chances of those groups that have a row."""
    used, index = np.unique(groups, return_inverse=True)
    return chances[used], index


def deal(column: Codes, chances: Table, groups: NDArray[np.intp], rng: np.random.Generator) -> None:
    """Fill in a column, as near to each group's row of chances as whole numbers allow."""
    counts = round_counts(np.bincount(groups), chances, rng)
    places, values = np.nonzero(counts)
    column[shuffle_within_groups(groups, rng)] = values.repeat(counts[places, values])


def _scaling(chances: Table, groups: Table, target: Table) -> Table:
    """A weight for each code, under which groups of these shares draw the target (Sinkhorn)."""
    weights = np.ones(len(target))
    for _ in range(int(np.clip(_SCALING_WORK / chances.size, *_SCALING_ROUNDS))):
        shares = (groups / (chances @ weights)) @ chances * weights
        if abs(shares - target).sum() < _SCALING_TOLERANCE:
            break
        weights *= np.divide(target, shares, out=np.ones(len(target)), where=shares > 0)
        weights = weights.clip(1 / _LARGEST_WEIGHT, _LARGEST_WEIGHT)
    return weights


def reconciled(shares: Sequence[Table], tables: Sequence[Allowed]) -> list[Table]:
    """The nearest shares, by least squares, that agree wherever two columns count one group.

    If marital status is missing just for those under 15, then the two columns measure the same
    number. The one missing code has less noise than the sum of fifteen ages, so it corrects them.
    """
    starts = np.cumsum([0, *map(len, shares)])
    equations = [row for table in tables for row in _equations(table, starts)][:_MOST_EQUATIONS]
    if not equations:
        return list(shares)
    # Each column's shares must still add up to what they did.
    totals = np.eye(len(shares)).repeat(np.diff(starts), axis=1)
    matrix, flat = np.vstack([equations, totals]), np.concatenate(shares)
    gaps = np.concatenate([np.array(equations) @ flat, np.zeros(len(shares))])
    moves = matrix * (flat / (flat + _SMALL_SHARE))
    flat = (flat - np.linalg.lstsq(moves @ matrix.T, gaps, rcond=None)[0] @ moves).clip(0)
    return [each / each.sum() for each in np.split(flat, starts[1:-1])]


def _equations(table: Allowed, starts: NDArray[np.intp]) -> Iterator[Table]:
    """For each group of codes that only go together: its share in one column less the other."""
    if len(table.columns) != 2:
        return
    cells = csr_array(table.cells)
    count, groups = connected_components(bmat([[None, cells], [cells.T, None]]))
    first, second = (np.arange(starts[at], starts[at + 1]) for at in table.columns)
    signs = np.repeat([1.0, -1.0], table.cells.shape)
    for group in range(1, count):
        row = np.zeros(starts[-1])
        row[np.concatenate([first, second])] = signs * (groups == group)
        yield row
