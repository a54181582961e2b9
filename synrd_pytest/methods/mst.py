"""MST (McKenna, Miklau and Sheldon 2021): the one-way marginals and a spanning tree of pairs."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from synrd_pytest.methods.accountant import (
    ZCDP_CLAIM,
    Accountant,
    selection_epsilon_for,
    sigma_for,
)
from synrd_pytest.methods.constrained import Step
from synrd_pytest.methods.constraints import Allowed, Constraints, Truths
from synrd_pytest.methods.graphical.estimation import Estimator, Measurement
from synrd_pytest.methods.graphical.model import GraphicalModel
from synrd_pytest.methods.graphical.sampling import sample, steps_from, steps_of
from synrd_pytest.methods.marginals import (
    Codes,
    Columns,
    Table,
    count_pairs,
    distance,
    empty_codes,
)
from synrd_pytest.methods.measuring import measure, measure_each_column, require_counts

PRIVACY = ZCDP_CLAIM
accountant_for = Accountant.zcdp

_RARE_BELOW_SIGMAS = 3


class Compression:
    """A column's recoding, in which the values with a low noisy count share the last code."""

    def __init__(self, one_way: Measurement) -> None:
        is_rare = one_way.counts < _RARE_BELOW_SIGMAS * one_way.sigma
        self._common, self._rare = np.flatnonzero(~is_rare), np.flatnonzero(is_rare)
        self._recoding = np.where(is_rare, len(self._common), np.cumsum(~is_rare) - 1)
        self.size = int(self._recoding.max()) + 1
        self.measurement = Measurement(
            one_way.columns,
            np.bincount(self._recoding, weights=one_way.counts).astype(np.float64),
            one_way.sigma * np.sqrt(np.bincount(self._recoding)),
        )

    def compress(self, values: Codes) -> Codes:
        """The compressed code of each value."""
        return self._recoding.astype(values.dtype).take(values) if self._rare.size else values

    def merge(self, cells: Truths, axis: int) -> Truths:
        """A table of allowed cells with this column's axis compressed."""
        merged = np.zeros((self.size, *np.delete(cells.shape, axis)), bool)
        np.logical_or.at(merged, self._recoding, np.moveaxis(cells, axis, 0))
        return np.moveaxis(merged, 0, axis)

    def spread(self, chances: Table) -> Table:
        """Chances of the compressed codes as those of the values, along the last axis."""
        return chances[..., self._recoding] / np.bincount(self._recoding)[self._recoding]

    def expand(self, compressed: Codes, rng: np.random.Generator) -> Codes:
        """The value of each code, with the shared code spread evenly over the rare values."""
        if not self._rare.size:
            return compressed
        originals = np.append(self._common, 0).astype(np.min_scalar_type(len(self._recoding)))
        values = originals[compressed]
        merged = np.flatnonzero(compressed == len(self._common))
        values[merged] = rng.choice(self._rare, len(merged))
        return values


@dataclass(frozen=True)
class FittedTree:
    """A model of the compressed columns, the way back from them, and the ρ that it cost.

    In a panel with gaps, the `presence` columns are drawn first, since they bind all the others.
    """

    model: GraphicalModel
    compressions: Sequence[Compression]
    sizes: Sequence[int]
    spent: float
    presence: Columns = ()

    def sample(self, rows: int, rng: np.random.Generator) -> Codes:
        compressed = sample(self.model, rows, rng)
        codes = empty_codes(rows, self.sizes)
        for column, compression in enumerate(self.compressions):
            codes[:, column] = compression.expand(compressed[:, column], rng)
        return codes

    sample_by_rounding = sample

    def steps(self) -> list[Step]:
        steps = steps_from(self.model, self.presence) if self.presence else steps_of(self.model)
        return [Step(step.column, partial(self._chances, step)) for step in steps]

    def _chances(self, step: Step, codes: Codes) -> tuple[Table, Codes]:
        pairs = zip(self.compressions, codes.T, strict=True)
        chances, groups = step.chances(np.array([each.compress(own) for each, own in pairs]).T)
        return self.compressions[step.column].spread(chances), groups


def fit(
    codes: Codes,
    sizes: Sequence[int],
    *,
    accountant: Accountant,
    rng: np.random.Generator,
    constraints: Constraints | None = None,
    model_cells: int = 2_000_000,
    steps: int = 1000,
) -> FittedTree:
    """Spend a third of the budget each on the columns, on choosing pairs and on measuring them."""
    require_counts("mst", model_cells=model_cells, steps=steps)
    share = accountant.left / 3 if len(sizes) > 1 else accountant.left

    compressions = [Compression(m) for m in measure_each_column(codes, sizes, accountant, share)]
    compressed_sizes = [compression.size for compression in compressions]
    compressed = empty_codes(len(codes), compressed_sizes)
    known = _compressed(constraints or Constraints(), compressions)
    estimator = Estimator(compressed_sizes, constraints and known)
    for column, compression in enumerate(compressions):
        compressed[:, column] = compression.compress(codes[:, column])
        estimator.add(compression.measurement)
    model = estimator.fit(steps)

    if pairs := _small_pairs(compressed_sizes, model_cells):
        # The smallest column pairs with every column that any does, so one tree spans them.
        edges = len({column for pair in pairs for column in pair}) - 1
        scores = pair_scores(compressed, model, pairs, known)
        for pair in _select_tree(len(sizes), pairs, scores, accountant, share / edges):
            sigma = sigma_for(share / edges)
            estimator.add(measure(compressed, compressed_sizes, pair, accountant, sigma))
        model = estimator.fit(steps)
    return FittedTree(
        model, compressions, sizes, accountant.spent, known.presence if known.periods else ()
    )


def _compressed(constraints: Constraints, compressions: Sequence[Compression]) -> Constraints:
    tables = []
    for columns, cells in constraints.tables:
        for axis, column in enumerate(columns):
            cells = compressions[column].merge(cells, axis)
        tables.append(Allowed(columns, cells))
    periods = tuple(
        {at: ~compressions[at].merge(~is_absent, 0) for at, is_absent in period.items()}
        for period in constraints.periods
    )
    return Constraints(tuple(tables), constraints.presence, periods)


def pair_scores(
    codes: Codes, model: GraphicalModel, pairs: Sequence[Columns], known: Constraints
) -> Table:
    """How far each pair is from a model of independent columns. Each has sensitivity 1.

    In a panel with gaps, values are compared among the people who have them, or the tree would be
    spent on which columns are absent together. A person then moves the estimate too, by 1.
    The presence columns are joined first, so that the pattern of periods rests on no value.
    """
    is_absent = {at: own for period in known.periods for at, own in period.items()}
    values = is_absent.keys() - known.presence
    sizes = model.tree.sizes
    one_way = [model.marginal((column,)) for column in range(len(sizes))]
    shares = [counts / model.total for counts in one_way]
    scores = np.empty(len(pairs))
    for index, counts in count_pairs(codes, sizes, pairs):
        a, b = pairs[index]
        estimate = one_way[a][:, None] * shares[b]
        if a in values or b in values:
            kept = np.ix_(*(~is_absent.get(at, np.zeros(sizes[at], bool)) for at in (a, b)))
            counts, estimate = counts[kept], estimate[kept]
            estimate *= counts.sum() / (estimate.sum() or 1)
        is_pattern = bool(values) and a in known.presence and b in known.presence
        scores[index] = distance(counts, estimate) + is_pattern * 2 * model.total
    return scores / 2 if values else scores


def _small_pairs(sizes: Sequence[int], model_cells: int) -> list[Columns]:
    """The pairs within an equal share of the cells, so that any tree of them is within all."""
    pairs = itertools.combinations(range(len(sizes)), 2)
    return [(a, b) for a, b in pairs if sizes[a] * sizes[b] * (len(sizes) - 1) <= model_cells]


def _select_tree(
    columns: int,
    pairs: Sequence[Columns],
    scores: Table,
    accountant: Accountant,
    rho_per_edge: float,
) -> list[Columns]:
    """Kruskal's algorithm, with each edge chosen by the exponential mechanism."""
    component = np.arange(columns)
    first, second = np.transpose(pairs)
    epsilon = selection_epsilon_for(rho_per_edge)
    chosen: list[Columns] = []
    while (joining := np.flatnonzero(component[first] != component[second])).size:
        a, b = pairs[
            joining[accountant.exponential(scores[joining], sensitivity=1, epsilon=epsilon)]
        ]
        component[component == component[a]] = component[b]
        chosen.append((a, b))
    return chosen
