"""PrivBayes (Zhang et al. 2017): a Bayesian network of θ-useful tables, under pure ε-DP.

A family is a column followed by its parents, and a network is a list of families in which every
parent comes before its child. The row count is public, since neighbours replace a row.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from synrd_pytest.errors import SynrdError
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.constrained import Step, table_step
from synrd_pytest.methods.denoising import denoised, sum_to
from synrd_pytest.methods.marginals import (
    Codes,
    Columns,
    Table,
    cell_index,
    cells,
    count,
    dependence,
    empty_codes,
)
from synrd_pytest.methods.measuring import require_counts, require_positive
from synrd_pytest.methods.rounding import fill_by_rounding

PRIVACY = "Pure ε-DP, for tables that differ by replacing one row, so the row count is public."
CLAIM = "dp"
NEIGHBOURS = "replace"

# θ-usefulness alone would allow tables of any size as ε grows.
_MOST_CELLS = 100_000
# Blocks that fit the processor's cache keep sampling linear in the number of rows.
_BLOCK_ROWS = 2**15


@dataclass(frozen=True)
class BayesianNetwork:
    """For each family, P(column | parents) with a row for each cell of the parents."""

    sizes: Sequence[int]
    families: Sequence[Columns]
    conditionals: Sequence[Table]
    spent: float

    def sample(self, rows: int, rng: np.random.Generator) -> Codes:
        """Independent rows."""
        codes = empty_codes(rows, self.sizes)
        for (column, *parents), conditional in zip(self.families, self.conditionals, strict=True):
            bounds = _upper_bounds(conditional)
            for start in range(0, rows, _BLOCK_ROWS):
                block = codes[start : start + _BLOCK_ROWS]
                block[:, column] = _draw(bounds, cell_index(block, self.sizes, parents), rng)
        return codes

    def sample_by_rounding(self, rows: int, rng: np.random.Generator) -> Codes:
        """Rows whose counts in each family are as near to the model's as whole numbers allow."""
        codes = empty_codes(rows, self.sizes)
        for (column, *parents), conditional in zip(self.families, self.conditionals, strict=True):
            fill_by_rounding(codes, self.sizes, [column], parents, conditional, rng)
        return codes

    def steps(self) -> list[Step]:
        pairs = zip(self.families, self.conditionals, strict=True)
        return [table_step(family[0], family[1:], self.sizes, table) for family, table in pairs]


def accountant_for(epsilon: float, delta: float, rng: np.random.Generator) -> Accountant:
    """A budget of pure DP, in which δ is not used."""
    return Accountant.pure(epsilon, rng)


def fit(
    codes: Codes,
    sizes: Sequence[int],
    *,
    accountant: Accountant,
    rng: np.random.Generator,
    beta: float = 0.3,
    theta: float = 4.0,
    max_parents: int = 3,
    max_candidates: int = 10_000,
    denoise: bool = True,
) -> BayesianNetwork:
    """Spend `beta` of ε on the network and the rest on its tables.

    A table is allowed if its mean count is at least `theta` times the scale of its noise. `beta`
    and `theta` have the authors' defaults. The other options depart from the paper:

    - `max_parents`: the paper has no limit, and its search is exponential in the columns.
    - `max_candidates`: about how many families to score. Where there are more, the parent sets
      are drawn at random, without a look at the rows. Every pair that fits is still covered.
    - `denoise`: a table that lies inside another is summed from it and not paid for, and the
      noisy tables are made to agree with each other and with the row count. With False, negative
      counts are set to 0 as in the paper, which fills empty cells with noise.
    """
    require_positive("privbayes", beta=beta, theta=theta)
    require_counts("privbayes", max_parents=max_parents, max_candidates=max_candidates)
    if beta >= 1:
        raise SynrdError(f"privbayes.beta must be below 1, not {beta!r}")
    epsilon = accountant.left
    sizes = [int(size) for size in sizes]
    useful_cells = len(codes) * (1 - beta) * epsilon / (2 * len(sizes) * theta)
    search = ParentSearch(
        sizes,
        most_cells=int(min(useful_cells, _MOST_CELLS)),
        most_parents=max_parents,
        most_sets=max(1, max_candidates // max(1, math.comb(len(sizes), 2))),
    )
    families = _choose_network(codes, search, accountant, beta * epsilon, rng)
    tables = _noisy_tables(codes, sizes, families, accountant, denoise)
    return BayesianNetwork(sizes, families, [_conditional(t) for t in tables], accountant.spent)


@dataclass(frozen=True)
class ParentSearch:
    """Lists the maximal θ-useful parent sets. It never sees the rows, so it costs no privacy."""

    sizes: Sequence[int]
    most_cells: int
    most_parents: int
    most_sets: int

    def has_room(self, family: Columns, parent: int) -> bool:
        """Whether the family can take this parent. A column of one value tells it nothing."""
        room = self.most_cells // cells(self.sizes, family)
        return len(family) <= self.most_parents and 1 < self.sizes[parent] <= room

    def grow(
        self, families: Sequence[Columns], placed: Sequence[int], rng: np.random.Generator
    ) -> list[Columns]:
        """One column's candidate families, brought up to date with the last of `placed`."""
        column, newest = families[0][0], placed[-1]
        if self.sizes[column] == 1 or not self.has_room((column,), newest):
            return list(families)
        grown = [(*each, newest) if self.has_room(each, newest) else each for each in families]
        grown += self._completions((column, newest), placed[:-1], rng)
        return sorted({(column, *sorted(family[1:])) for family in grown})

    def _completions(
        self, start: Columns, placed: Sequence[int], rng: np.random.Generator
    ) -> list[Columns]:
        """Ways to add columns of `placed` to a family until no more fit."""
        room = self.most_cells // cells(self.sizes, start)
        others = [other for other in placed if 1 < self.sizes[other] <= room]
        lengths = range(min(self.most_parents - 1, len(others)) + 1)
        if sum(math.comb(len(others), k) for k in lengths) > self.most_sets:
            orders = rng.permuted(np.tile(others, (self.most_sets, 1)), axis=1)
            return [self._fill(start, order) for order in orders.tolist()]
        subsets = (subset for k in lengths for subset in itertools.combinations(others, k))
        return [
            family
            for family in (start + subset for subset in subsets)
            if cells(self.sizes, family) <= self.most_cells and self._fill(family, others) == family
        ]

    def _fill(self, family: Columns, others: Sequence[int]) -> Columns:
        """Add each of `others`, in order, that still fits."""
        room = self.most_cells // cells(self.sizes, family)
        for other in others:
            if len(family) > self.most_parents or room < 2:
                break
            if self.sizes[other] <= room and other not in family:
                family += (other,)
                room //= self.sizes[other]
        return family


def _choose_network(
    codes: Codes,
    search: ParentSearch,
    accountant: Accountant,
    epsilon: float,
    rng: np.random.Generator,
) -> list[Columns]:
    """Place the columns one by one, each with the parents that it most depends on.

    Where no two columns fit together, or there is only one candidate, nothing is spent.
    """
    sizes = search.sizes
    candidates: dict[int, list[Columns]] = {column: [(column,)] for column in range(len(sizes))}
    if not any(search.has_room((a,), b) for a, b in itertools.permutations(candidates, 2)):
        return [(column,) for column in candidates]
    scores: dict[Columns, float] = {(column,): 0.0 for column in candidates}
    network: list[Columns] = [(int(rng.integers(len(sizes))),)]
    while len(network) < len(sizes):
        placed = [family[0] for family in network]
        del candidates[placed[-1]]
        candidates = {x: search.grow(families, placed, rng) for x, families in candidates.items()}
        pool = list(itertools.chain.from_iterable(candidates.values()))
        if len(pool) == 1:
            return network + pool
        scores |= {f: dependence(count(codes, sizes, f)) for f in pool if f not in scores}
        choice = accountant.exponential(
            [scores[family] for family in pool],
            sensitivity=3 + 2 / len(codes),
            epsilon=epsilon / (len(sizes) - 1),
        )
        network.append(pool[choice])
    return network


def _noisy_tables(
    codes: Codes,
    sizes: Sequence[int],
    families: Sequence[Columns],
    accountant: Accountant,
    denoise: bool,
) -> list[Table]:
    """Each family's counts, none negative, for all of the budget that is left."""
    sources = [_source(family, families) if denoise else family for family in families]
    # Replacing a row takes 1 from one cell of each table and adds 1 to another.
    scale = 2 * len(set(sources)) / accountant.left
    noisy = {
        source: accountant.laplace(count(codes, sizes, source), sensitivity=2, scale=scale)
        for source in dict.fromkeys(sources)
    }
    if not denoise:
        return [np.maximum(noisy[family], 0) for family in families]
    tables = denoised(noisy, len(codes))
    return [sum_to(f, tables[source], source) for f, source in zip(families, sources, strict=True)]


def _source(family: Columns, families: Sequence[Columns]) -> Columns:
    """The widest of `families` that holds all of this one's columns."""
    return max(filter(set(family).issubset, families), key=len)


def _conditional(table: Table) -> Table:
    """P(first axis | the others). Parents with no rows get the column's overall distribution."""
    by_parents = table.reshape(len(table), -1).T
    overall = by_parents.sum(axis=0) if table.any() else np.ones(len(table))
    weights = np.where(by_parents.any(axis=1, keepdims=True), by_parents, overall)
    return weights / weights.sum(axis=1, keepdims=True)


def _upper_bounds(conditional: Table) -> Table:
    """Each row's cumulative probabilities, padded with ones to a power of two."""
    cumulative = conditional.cumsum(axis=1)
    levels = conditional.shape[1]
    bounds = np.ones((len(conditional), 1 << (levels - 1).bit_length()))
    bounds[:, :levels] = cumulative / cumulative[:, -1:]
    return bounds


def _draw(bounds: Table, groups: Codes, rng: np.random.Generator) -> Codes:
    """One value from each group's row of `bounds`, by bisecting all of them at once."""
    flat, width = bounds.ravel(), bounds.shape[1]
    uniform = rng.random(len(groups))
    position = groups.astype(np.intp) * width
    step = width
    while step := step // 2:
        position += (flat[step - 1 :].take(position) <= uniform) * step
    return position & (width - 1)
