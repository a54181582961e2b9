"""AIM (McKenna, Mullins, Sheldon and Miklau 2022): measure what the model gets most wrong."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from synrd_pytest.errors import SynrdError
from synrd_pytest.methods.accountant import (
    ZCDP_CLAIM,
    Accountant,
    selection_epsilon_for,
    sigma_for,
)
from synrd_pytest.methods.constraints import Constraints
from synrd_pytest.methods.graphical import junction_tree
from synrd_pytest.methods.graphical.estimation import Estimator
from synrd_pytest.methods.graphical.model import GraphicalModel
from synrd_pytest.methods.graphical.sampling import Fitted
from synrd_pytest.methods.marginals import (
    Codes,
    Columns,
    Table,
    cells,
    distance,
    small_subsets,
)
from synrd_pytest.methods.measuring import (
    measure,
    measure_each_column,
    require_counts,
    require_positive,
)
from synrd_pytest.methods.scoring import Scorer

PRIVACY = ZCDP_CLAIM
accountant_for = Accountant.zcdp

_MEASURING_SHARE = 0.9
_MEAN_ABSOLUTE_NORMAL = math.sqrt(2 / math.pi)


def fit(
    codes: Codes,
    sizes: Sequence[int],
    *,
    accountant: Accountant,
    rng: np.random.Generator,
    constraints: Constraints | None = None,
    workload: Mapping[Columns, float] | None = None,
    degree: int = 2,
    max_cells: int = 10_000,
    model_cells: int = 60_000,
    rounds_per_column: float = 16.0,
    steps: int = 15,
    final_steps: int = 1000,
) -> Fitted:
    """Fit for a workload of weighted column sets: by default, all sets of `degree` columns."""
    require_counts("aim", degree=degree, max_cells=max_cells, model_cells=model_cells)
    require_counts("aim", steps=steps, final_steps=final_steps)
    require_positive("aim", rounds_per_column=rounds_per_column)
    if rounds_per_column < 1:
        raise SynrdError(f"aim.rounds_per_column must be at least 1, not {rounds_per_column}")
    if workload is None:
        workload = default_workload(sizes, degree=degree, max_cells=max_cells)
    weights = candidate_weights(sizes, workload, max_cells=max_cells, max_columns=max(3, degree))

    round_rho = accountant.left / (rounds_per_column * len(sizes))
    estimator = Estimator(sizes, constraints)
    first_rho = _MEASURING_SHARE * round_rho * len(sizes)
    for measurement in measure_each_column(codes, sizes, accountant, first_rho):
        estimator.add(measurement)
    refine(
        codes,
        estimator,
        accountant,
        weights,
        round_rho=round_rho,
        model_cells=model_cells,
        steps=steps,
    )
    return Fitted(estimator.fit(final_steps), accountant.spent)


def default_workload(sizes: Sequence[int], *, degree: int, max_cells: int) -> dict[Columns, float]:
    """All sets of `degree` columns that are small enough, with equal weight."""
    varying = [column for column, size in enumerate(sizes) if size > 1]
    subsets = small_subsets(sizes, varying, max_cells=max_cells, max_columns=degree)
    degree = min(degree, max(map(len, subsets), default=0))
    return {columns: 1.0 for columns in subsets if len(columns) == degree}


def candidate_weights(
    sizes: Sequence[int], workload: Mapping[Columns, float], *, max_cells: int, max_columns: int
) -> dict[Columns, float]:
    """The small subsets of the workload's sets, each weighted by its overlap with all of them."""
    column_weights = np.zeros(len(sizes))
    candidates: list[Columns] = [(column,) for column in range(len(sizes))]
    for columns, weight in workload.items():
        if not set(columns) <= set(range(len(sizes))):
            raise SynrdError(f"the workload set {columns} is not among the {len(sizes)} columns")
        if not 0 < weight < math.inf:
            raise SynrdError(f"the workload set {columns} needs a weight above 0, not {weight}")
        varying = [column for column in set(columns) if sizes[column] > 1]
        column_weights[varying] += weight
        candidates += small_subsets(sizes, varying, max_cells=max_cells, max_columns=max_columns)
    if not column_weights.any():
        column_weights[:] = 1
    distinct = dict.fromkeys(candidates)
    weights = {columns: float(column_weights[list(columns)].sum()) for columns in distinct}
    return {columns: weight for columns, weight in weights.items() if weight > 0}


def refine(
    codes: Codes,
    estimator: Estimator,
    accountant: Accountant,
    weights: Mapping[Columns, float],
    *,
    round_rho: float,
    model_cells: int,
    steps: int,
) -> None:
    """Select, measure and refit until the budget is gone, starting at `round_rho` a round.

    The estimator must hold at least one measurement, and is left holding all of them.
    """
    # Small sets go first among equals, which shortens the search for the heaviest that is allowed.
    ranked = sorted(
        weights, key=lambda columns: (-weights[columns], cells(estimator.sizes, columns))
    )
    scorer = Scorer(codes, estimator.sizes, ranked)
    candidates = Candidates(scorer, np.array([weights[columns] for columns in ranked]))
    model = estimator.fit(steps)
    is_last = False
    while not is_last:
        if is_last := accountant.left < 2 * round_rho:
            round_rho = accountant.left
        sigma = sigma_for(_MEASURING_SHARE * round_rho)
        limit = model_cells * (accountant.spent + round_rho) / accountant.budget
        columns = _select(
            candidates.scores(model, sigma),
            candidates,
            _SizeLimit(model, estimator.measured, limit),
            accountant,
            (1 - _MEASURING_SHARE) * round_rho,
        )
        before = model.marginal(columns)
        estimator.add(measure(codes, estimator.sizes, columns, accountant, sigma))
        model = estimator.fit(steps)
        if distance(model.marginal(columns), before) <= _MEAN_ABSOLUTE_NORMAL * sigma * before.size:
            round_rho *= 4  # Nothing was learnt at this level of noise, so halve it.


@dataclass(frozen=True)
class Candidates:
    """The sets that may be measured, in falling order of weight, with their true counts."""

    scorer: Scorer
    weights: Table

    def scores(self, model: GraphicalModel, sigma: float) -> Table:
        """The error that measuring each set would remove. Its sensitivity is the set's weight."""
        noise = _MEAN_ABSOLUTE_NORMAL * sigma * self.scorer.cells
        return self.weights * (self.scorer.distances(model) - noise)


class _SizeLimit:
    """Which sets can be measured without the junction tree passing a number of cells.

    A refusal must not be remembered for a later round. Which sets get asked about depends on the
    private scores, and a greedy triangulation can shrink when the graph grows.
    """

    def __init__(self, model: GraphicalModel, measured: list[Columns], limit: float) -> None:
        self._tree = model.tree
        self._graph = junction_tree.link(junction_tree.unlinked(len(model.tree.sizes)), measured)
        self._limit = limit

    def allows(self, columns: Columns) -> bool:
        if self._tree.home(columns) is not None:
            return True
        graph = junction_tree.link(self._graph, [columns])
        return junction_tree.fits(
            self._tree.sizes, graph, total_cells=self._limit, clique_cells=self._limit
        )


def _select(
    scores: Table, candidates: Candidates, limit: _SizeLimit, accountant: Accountant, rho: float
) -> Columns:
    """The exponential mechanism over the candidates that keep the model within its limit."""
    sets = candidates.scorer.column_sets
    heaviest = next(index for index, columns in enumerate(sets) if limit.allows(columns))
    choice = accountant.exponential(
        scores[heaviest:],
        sensitivity=candidates.weights[heaviest],
        epsilon=selection_epsilon_for(rho),
        allowed=lambda index: limit.allows(sets[heaviest + index]),
    )
    return sets[heaviest + choice]
