"""Adding up what a fit's noise costs between two tables, by the kindest sound accounting."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_ndtr

from synrd_pytest.domains import Array

_GRID_STEPS = 4_000
# Above this many Laplace cells, their total loss is as good as Gaussian.
_MOST_EXACT_CELLS = 200
_LARGEST_EPSILON = 1e6


class Cost(NamedTuple):
    """The μ of Gaussian noise, the ε of Laplace noise in one cell, or the ε of a selection.

    `error` is the relative standard error of `size`.
    """

    kind: Literal["gaussian", "laplace", "selection"]
    size: float
    error: float


def epsilon_of(costs: Sequence[Cost], delta: float, standard_errors: float = 0) -> float:
    """The ε that these costs give at δ, once they are lowered by so many standard errors.

    Gaussian and Laplace noise compose exactly. A selection of ε adds ε, or else counts as Gaussian
    noise with μ = ε / 2, as it does in zCDP.

    >>> round(epsilon_of([Cost("laplace", 0.25, 0)] * 2 + [Cost("selection", 0.5, 0)], 1e-9), 2)
    1.0
    >>> round(epsilon_of([Cost("gaussian", 0.182 / 2, 0)] * 4, 1e-9), 2)
    1.0
    """
    sizes = np.array([cost.size for cost in costs])
    if not np.isfinite(sizes).all():
        return math.inf
    if not sizes.any():
        return 0.0
    sizes *= max(0, 1 - standard_errors * _relative_error(sizes, [cost.error for cost in costs]))
    kinds = np.array([cost.kind for cost in costs])
    mu, cells = math.hypot(*sizes[kinds == "gaussian"]), sizes[kinds == "laplace"]
    selections = sizes[kinds == "selection"]
    as_gaussian = math.hypot(mu, *selections / 2)
    return min(_composed(cells, mu, delta) + selections.sum(), _composed(cells, as_gaussian, delta))


def _relative_error(sizes: Array, errors: Sequence[float]) -> float:
    """That of the total, whether the sizes add up or their squares do."""
    shares = (sizes**power / (sizes**power).sum() for power in (1, 2))
    return max(float(np.linalg.norm(each * errors)) for each in shares)


def _composed(cells: Array, mu: float, delta: float) -> float:
    """The ε at δ of Laplace cells and Gaussian noise, from the distribution of their loss."""
    if not delta:
        return math.inf if mu else float(cells.sum())
    cells = np.sort(cells)[::-1]
    mu, cells = math.hypot(mu, *cells[_MOST_EXACT_CELLS:]), cells[:_MOST_EXACT_CELLS]
    losses, chances = _losses(cells)

    def excess(epsilon: float) -> float:
        rest = epsilon - losses
        if not mu:
            return float(chances @ -np.expm1(np.minimum(rest, 0))) - delta
        above, below = log_ndtr(mu / 2 - rest / mu), rest + log_ndtr(-mu / 2 - rest / mu)
        return float(chances @ (np.exp(above) - np.exp(np.minimum(below, 0)))) - delta

    if excess(0) <= 0:
        return 0.0
    return math.inf if excess(_LARGEST_EPSILON) > 0 else brentq(excess, 0, _LARGEST_EPSILON)


def _losses(cells: Array) -> tuple[Array, Array]:
    """The total privacy losses on a grid, and their chances. Each cell loses ε or gains it."""
    step = cells.sum() / _GRID_STEPS or 1.0
    chances = np.ones(1)
    for size in cells:
        gap = np.zeros(round(size / step))
        gains, loses = chances * expit(-size), chances * expit(size)
        chances = np.concatenate([gains, gap]) + np.concatenate([gap, loses])
    return step * (2 * np.arange(len(chances)) - (len(chances) - 1)), chances
