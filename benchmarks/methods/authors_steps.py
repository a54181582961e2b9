"""Steps of PrivMRF and PrivBayes as their authors take them, to stand in for ours."""

import itertools
import math

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm

from synrd_pytest.methods.graphical.junction_tree import JunctionTree
from synrd_pytest.methods.marginals import cells, small_subsets

LAST_FIT_STEPS = 3000
STEPS_BETWEEN_CHECKS = 20


def exact_gaussian_rho(epsilon, delta):
    """Half of the ΣΔ²/σ² that the exact analysis of Gaussian noise allows."""

    def excess(u):
        return norm.cdf(u / 2 - epsilon / u) - math.exp(epsilon) * norm.cdf(-u / 2 - epsilon / u)

    return brentq(lambda u: excess(u) - delta, 1e-3, 1e3) ** 2 / 2


def attribute_graph(sizes, pairs, strength, clique_cells, model_cells):
    """Try every edge at every step, and add the one whose triangulated graph scores best."""

    def value(edges):
        tree = JunctionTree(sizes, edges)
        if tree.cells > model_cells or max(tree.clique_cells) > clique_cells:
            return -math.inf
        linked = {p for c in tree.cliques for p in itertools.combinations(sorted(c.columns), 2)}
        return sum(strength[pair] for pair in linked) - 1e-8 * tree.cells

    edges = []
    while trials := [(value([*edges, pair]), pair) for pair in pairs if pair not in edges]:
        score, pair = max(trials)
        if score == -math.inf:
            break
        edges.append(pair)
    return JunctionTree(sizes, edges)


def best_parents(child, placed, sizes, strength, max_cells):
    """Score every maximal set of parents."""
    room = max_cells / sizes[child]
    options = []
    for parents in small_subsets(sizes, placed, max_cells=room, max_columns=len(placed)):
        if all(p in parents or cells(sizes, (*parents, p)) > room for p in placed):
            overlap = len(parents) + sum(
                strength[a][b] for a, b in itertools.combinations(parents, 2)
            )
            merit = sum(strength[child][p] for p in parents) / math.sqrt(max(1, overlap))
            options.append((merit, (child, *parents)))
    return max(options, default=(0.0, (child,)))


def refit_to_the_noise(refit):
    """`refit`, run until the squared residuals are 1.2 times the noise's, or 0.7 in the last fit.

    The last fit is the one that is given LAST_FIT_STEPS, which is also the most that any takes.
    """

    def replacement(estimator, tree, steps):
        goal = 0.7 if steps == LAST_FIT_STEPS else 1.2
        terms = estimator._terms
        for _ in range(LAST_FIT_STEPS // STEPS_BETWEEN_CHECKS):
            model = refit(estimator, tree, STEPS_BETWEEN_CHECKS)
            squares = [
                term.precision * (model.marginal(columns).ravel() - term.counts) ** 2
                for columns, term in terms.items()
            ]
            if np.concatenate(squares).mean() < goal:
                break
        return model

    return replacement


def conditional(table):
    """P(first axis | the others), uniform where the parents have no rows."""
    by_parents = table.reshape(len(table), -1).T
    weights = np.where(by_parents.any(axis=1, keepdims=True), by_parents, 1)
    return weights / weights.sum(axis=1, keepdims=True)
