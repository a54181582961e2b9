"""PrivMRF (Cai, Lei, Wei and Xiao 2021): marginals chosen inside a fixed attribute graph."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from synrd_pytest.methods import independent
from synrd_pytest.methods.accountant import ZCDP_CLAIM, Accountant, sigma_for
from synrd_pytest.methods.constraints import Constraints
from synrd_pytest.methods.graphical import junction_tree
from synrd_pytest.methods.graphical.estimation import Estimator
from synrd_pytest.methods.graphical.junction_tree import JunctionTree
from synrd_pytest.methods.graphical.model import GraphicalModel
from synrd_pytest.methods.graphical.sampling import Fitted
from synrd_pytest.methods.marginals import (
    Codes,
    Columns,
    Table,
    count,
    dependence,
    small_subsets,
)
from synrd_pytest.methods.measuring import measure, require_counts, require_positive
from synrd_pytest.methods.scoring import Scorer

PRIVACY = ZCDP_CLAIM
accountant_for = Accountant.zcdp

_ROWS_SHARE, _DEPENDENCE_SHARE, _REFINEMENT_SHARE, _MARGINALS_SHARE = 0.01, 0.09, 0.1, 0.8
_ADDED_PER_COLUMN = 0.8
_MOST_ROUNDS = 8
_MOST_CANDIDATE_COLUMNS = 6
_CANDIDATES_PER_ROUND = 400
# Trying an edge takes a triangulation, and the graph is full long before the weakest edges.
_EDGES_TRIED_PER_COLUMN = 10


def fit(
    codes: Codes,
    sizes: Sequence[int],
    *,
    accountant: Accountant,
    rng: np.random.Generator,
    constraints: Constraints | None = None,
    theta: float = 6.0,
    clique_cells: int = 30_000,
    model_cells: int = 150_000,
    steps: int = 100,
    final_steps: int = 1000,
) -> Fitted:
    """Build a graph from noisy pair scores, measure marginals in it, then add the worst fitted."""
    require_positive("privmrf", theta=theta)
    require_counts("privmrf", clique_cells=clique_cells, model_cells=model_cells)
    require_counts("privmrf", steps=steps, final_steps=final_steps)
    pairs = list(itertools.combinations([c for c, size in enumerate(sizes) if size > 1], 2))
    if not pairs:
        return independent.fit(codes, sizes, accountant=accountant, rng=rng)
    rho, width = accountant.left, len(sizes)

    noisy_rows = accountant.gaussian(len(codes), sensitivity=1, sigma=sigma_for(_ROWS_SHARE * rho))
    rows = max(1.0, float(noisy_rows))
    strength = _noisy_dependence(codes, sizes, pairs, accountant, _DEPENDENCE_SHARE * rho) / rows
    tree = attribute_graph(sizes, pairs, strength, clique_cells, model_cells)

    planned_sigma = sigma_for(_MARGINALS_SHARE * rho / ((1 + _ADDED_PER_COLUMN) * width))
    initial = initial_marginals(tree, strength, rows / (theta * planned_sigma), rng)
    additions = int(_ADDED_PER_COLUMN * width)
    sigma = sigma_for(_MARGINALS_SHARE * rho / (len(initial) + additions))
    estimator = Estimator(sizes, constraints)
    for columns in initial:
        estimator.add(measure(codes, sizes, columns, accountant, sigma))

    weights = candidate_weights(tree, rows / (theta * sigma * math.sqrt(2 / math.pi)))
    rounds = min(width // 2, _MOST_ROUNDS)
    for batch in np.array_split(range(additions), rounds):
        model = _refit(estimator, tree, steps)
        drawn = _draw_candidates(weights, rng)
        worst = _rank(codes, model, drawn, accountant, _REFINEMENT_SHARE * rho / rounds)
        for columns in worst[: len(batch)]:
            estimator.add(measure(codes, sizes, columns, accountant, sigma))
            del weights[columns]
    return Fitted(_refit(estimator, tree, final_steps), accountant.spent)


def dependence_scores(codes: Codes, sizes: Sequence[int], pairs: Sequence[Columns]) -> Table:
    """n·R for each pair. Each has sensitivity 2."""
    return np.array([dependence(count(codes, sizes, pair)) for pair in pairs])


def refinement_scores(codes: Codes, model: GraphicalModel, sets: Sequence[Columns]) -> Table:
    """Each set's L1 distance from the model. Each has sensitivity 1."""
    return Scorer(codes, model.tree.sizes, sets).distances(model)


def attribute_graph(
    sizes: Sequence[int],
    pairs: Sequence[Columns],
    strength: Table,
    clique_cells: int,
    model_cells: int,
) -> JunctionTree:
    """Add edges in falling order of strength, each if the triangulated graph stays small enough.

    A spanning tree's edges go first, so that one tight cluster cannot use up all the cells.
    """
    component = np.arange(len(sizes))
    spanning: list[Columns] = []
    others: list[Columns] = []
    for a, b in sorted(pairs, key=lambda pair: -strength[pair]):
        (others if component[a] == component[b] else spanning).append((a, b))
        component[component == component[a]] = component[b]
    graph = junction_tree.unlinked(len(sizes))
    edges: list[Columns] = []
    for edge in (spanning + others)[: _EDGES_TRIED_PER_COLUMN * len(sizes)]:
        trial = junction_tree.link(graph, [edge])
        if junction_tree.fits(sizes, trial, total_cells=model_cells, clique_cells=clique_cells):
            graph = trial
            edges.append(edge)
    return JunctionTree(sizes, edges)


def initial_marginals(
    tree: JunctionTree, strength: Table, max_cells: float, rng: np.random.Generator
) -> list[Columns]:
    """About one set for each column: itself with the parents that best predict it."""
    families = [
        family
        for clique in tree.cliques
        for family in _families(clique.columns, tree.sizes, strength.tolist(), max_cells, rng)
    ]
    best = {family[0]: tuple(sorted(family)) for _, family in sorted(families)}
    kept = list(dict.fromkeys(best.values()))
    covered = {column for columns in kept for column in columns}
    kept += [(column,) for column in range(len(tree.sizes)) if column not in covered]
    for index in rng.permutation(len(families)):
        spare = set(families[index][1])
        if len(kept) < len(tree.sizes) and not any(spare.issubset(columns) for columns in kept):
            kept.append(tuple(sorted(spare)))
    return kept


def candidate_weights(tree: JunctionTree, max_cells: float) -> dict[Columns, float]:
    """The sets that refinement may add. A clique of k columns shares k² among those inside it."""
    weights: dict[Columns, float] = defaultdict(float)
    for clique in tree.cliques:
        useful = small_subsets(
            tree.sizes, clique.columns, max_cells=max_cells, max_columns=_MOST_CANDIDATE_COLUMNS
        )
        inside = dict.fromkeys([*useful, *[(column,) for column in clique.columns]])
        for columns in inside:
            weights[columns] += len(clique.columns) ** 2 / len(inside)
    return dict(weights)


def _noisy_dependence(
    codes: Codes, sizes: Sequence[int], pairs: Sequence[Columns], accountant: Accountant, rho: float
) -> Table:
    """The pairs' noisy n·R, as a symmetric matrix."""
    sensitivity = 2 * math.sqrt(len(pairs))
    sigma = sigma_for(rho, sensitivity)
    matrix = np.zeros((len(sizes), len(sizes)))
    matrix[tuple(np.transpose(pairs))] = accountant.gaussian(
        dependence_scores(codes, sizes, pairs), sensitivity=sensitivity, sigma=sigma
    )
    return matrix + matrix.T


def _families(
    clique: Columns,
    sizes: Sequence[int],
    strength: list[list[float]],
    max_cells: float,
    rng: np.random.Generator,
) -> Iterator[tuple[float, Columns]]:
    """Place a clique's columns one by one, yielding each one's merit and (itself, *its parents)."""
    unplaced = list(clique)
    placed = [unplaced.pop(rng.integers(len(unplaced)))]
    while True:
        options = [_best_parents(child, placed, sizes, strength, max_cells) for child in unplaced]
        options = [(merit, family) for merit, family in options if len(family) > 1]
        if not options:
            return
        merit, family = max(options)
        yield merit, family
        unplaced.remove(family[0])
        placed.append(family[0])


def _best_parents(
    child: int,
    placed: list[int],
    sizes: Sequence[int],
    strength: list[list[float]],
    max_cells: float,
) -> tuple[float, Columns]:
    """A maximal set of parents, grown greedily to be like the child and unlike each other."""
    parents: list[int] = []
    merit, relevance, redundancy, size = 0.0, 0.0, 0.0, sizes[child]
    while fitting := [p for p in placed if p not in parents and size * sizes[p] <= max_cells]:
        options = []
        for parent in fitting:
            gain = relevance + strength[child][parent]
            overlap = redundancy + 1 + sum([strength[parent][other] for other in parents])
            options.append((gain / math.sqrt(max(1, overlap)), gain, overlap, parent))
        merit, relevance, redundancy, parent = max(options)
        parents.append(parent)
        size *= sizes[parent]
    return merit, (child, *parents)


def _refit(estimator: Estimator, attribute_tree: JunctionTree, steps: int) -> GraphicalModel:
    """Fit on the smaller of two trees that give the same distribution."""
    measured_tree = JunctionTree(estimator.sizes, estimator.measured)
    estimator.use_tree(min(measured_tree, attribute_tree, key=lambda tree: tree.cells))
    return estimator.fit(steps)


def _draw_candidates(weights: dict[Columns, float], rng: np.random.Generator) -> list[Columns]:
    sets = list(weights)
    if len(sets) <= _CANDIDATES_PER_ROUND:
        return sets
    chances = np.array(list(weights.values()))
    drawn = rng.choice(len(sets), _CANDIDATES_PER_ROUND, p=chances / chances.sum())
    return [sets[index] for index in np.unique(drawn)]


def _rank(
    codes: Codes, model: GraphicalModel, sets: list[Columns], accountant: Accountant, rho: float
) -> list[Columns]:
    """The sets in falling order of their noisy distance from the model."""
    sensitivity = math.sqrt(len(sets))
    noisy = accountant.gaussian(
        refinement_scores(codes, model, sets),
        sensitivity=sensitivity,
        sigma=sigma_for(rho, sensitivity),
    )
    return [sets[index] for index in np.argsort(-noisy)]
