"""The second round: measure the errors in the model's estimates, and reweight its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.marginals import Codes, Table
from synrd_pytest.methods.moments.scores import InfluenceQuery, shortened
from synrd_pytest.methods.raking import worth
from synrd_pytest.study.estimates import Coefficient

# A pool of k times the rows adds 1/k of the sampling variance to whatever is not measured again.
_POOL_PER_ROW, _LEAST_POOL_PER_ROW = 12, 6
_SMALLEST_POOL = 30_000
_POOL_BYTES = 300e6
# Each pass aims its query with the weights that the last one left. These are their budget shares.
_PASSES = (0.35, 0.65)
_CLIP = 0.8
# Weights follow vectors of up to this length, so that unusual rows move with their trend.
_LONGEST_DIRECTION = 4.0
# How many standard errors the model's estimates are expected to be off, before they are measured.
_DOUBT = 4.0
# This keeps the weights finite where no weights could give the measured answers.
_SLACK = 0.01
_CURVATURE_ROWS = 30_000
_STEPS = 15
_HALVINGS = 8
# Noise can put a target beyond every row, and the weight would then end up on the nearest one.
_LEAST_WORTH = 0.02
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class WeightedRows:
    """Weighted rows of a model, and the ρ that they cost."""

    codes: Codes
    weights: Table
    spent: float

    def sample(self, rows: int, rng: np.random.Generator) -> Codes:
        """Independent rows."""
        drawn = np.repeat(np.arange(len(self.weights)), rng.multinomial(rows, self.weights))
        return self.codes.T.take(rng.permutation(drawn), axis=1).T


def pool_size(rows: float, columns: int, estimates: int) -> int:
    """How many of the model's rows to weight, or 0 if enough of them would not fit in memory."""
    bytes_per_row = columns + 8 * len(_PASSES) * estimates + 40
    size = int(min(max(_POOL_PER_ROW * rows, _SMALLEST_POOL), _POOL_BYTES / bytes_per_row))
    return size if size >= _LEAST_POOL_PER_ROW * rows else 0


def calibrate(
    sample: Callable[[int, np.random.Generator], Codes],
    codes: Codes,
    estimates: Sequence[Coefficient],
    rows: float,
    accountant: Accountant,
    rng: np.random.Generator,
) -> WeightedRows:
    """Spend what is left of the budget on the estimates. `rows` is the noisy number of rows."""
    pool = sample(pool_size(rows, codes.shape[1], len(estimates)), rng)
    weights = np.full(len(pool), 1 / len(pool))
    vectors = directions = np.zeros((0, len(pool)), np.float32)
    targets = ridge = np.zeros(0)
    for rho in accountant.left * np.array(_PASSES):
        scores, sigma = InfluenceQuery(estimates, pool, weights, _CLIP), sigma_for(rho)
        sums = accountant.gaussian(scores.answer(codes), sensitivity=1, sigma=sigma)
        directions = np.vstack([directions, scores.of_model(pool, _LONGEST_DIRECTION)])
        fresh = shortened(directions[-len(sums) :], 1)
        vectors = np.vstack([vectors, fresh])
        targets = np.append(targets, sums / rows)
        ridge = np.append(ridge, _ridge(fresh, sums / rows, sigma / rows, rows))
        weights = tilted(vectors, directions, targets, ridge)
    return WeightedRows(pool, weights, accountant.spent)


def _ridge(vectors: NDArray[np.float32], means: Table, error: float, rows: float) -> Table:
    """How loosely to hold each noisy mean: less so where the model is clearly far from it."""
    variances = vectors.var(axis=1, dtype=np.float64) + 1e-12
    misses = (means - vectors.mean(axis=1, dtype=np.float64)) ** 2 - error**2
    expected = np.maximum(_DOUBT**2 * variances / rows, misses)
    return variances * error**2 / expected + _SLACK / len(means)


def tilted(
    vectors: NDArray[np.float32], directions: NDArray[np.float32], targets: Table, ridge: Table
) -> Table:
    """Weights near even ones, in relative entropy, whose mean vector is near `targets`.

    `vectors` and `directions` are quantities × rows, and log weights are linear in the directions.
    A miss of d in a quantity costs d² / (2 · its ridge).
    """

    def at(slopes: Table) -> _Tilt:
        logs = log_softmax((slopes.astype(np.float32) @ directions).astype(np.float64))
        weights = np.exp(logs)
        misses = vectors @ weights.astype(np.float32) - targets
        return _Tilt(slopes, weights, misses, weights @ logs + misses @ (misses / ridge) / 2)

    count, tilt = len(targets), at(np.zeros(len(targets)))
    few = np.vstack([vectors[:, :_CURVATURE_ROWS], directions[:, :_CURVATURE_ROWS]])
    for _ in range(_STEPS):
        # Gauss and Newton's step. The covariances are how the means move with the slopes.
        moves = np.cov(few, aweights=tilt.weights[:_CURVATURE_ROWS] + 1e-30, ddof=0)[:, count:]
        of_vectors, of_directions = moves[:count], moves[count:]
        gradient = of_directions @ tilt.slopes + of_vectors.T @ (tilt.misses / ridge)
        curvature = of_directions + of_vectors.T @ (of_vectors / ridge[:, None])
        step = np.linalg.solve(curvature + 1e-6 * np.eye(count), gradient)
        trials = (at(tilt.slopes - step / 2**halving) for halving in range(_HALVINGS))
        spread = (each for each in trials if worth(each.weights) > _LEAST_WORTH * len(each.weights))
        before, tilt = tilt, next((trial for trial in spread if trial.loss < tilt.loss), tilt)
        if before.loss - tilt.loss < _TOLERANCE:
            break
    return tilt.weights


class _Tilt(NamedTuple):
    slopes: Table
    weights: Table
    misses: Table
    loss: float
