"""A column given the earlier ones: a multinomial regression, and how it is moved to new moments."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy  # It loads scipy.optimize on first use, which most runs can do without.
from numpy.typing import NDArray

from synrd_pytest.methods.marginals import Table
from synrd_pytest.methods.moments.features import ModelColumn
from synrd_pytest.methods.moments.terms import Floats, Predictors, Whitening

_STEPS = 20
_LEAST_CURVATURE = 0.05
_RAKING_STEPS, _RAKING_TOLERANCE = 30, 2e-4


class Move(NamedTuple):
    """How far each free moment is to change, as features × terms, and to within what `tolerance`.

    Noise can ask for moments that no model has. So a moment falls short by its `ridge` times the
    change in its coefficient, and the precise ones are met first.
    """

    changes: Table
    is_free: NDArray[np.bool_]
    ridge: Table
    tolerance: float


@dataclass(frozen=True)
class Regression:
    """log p(level | earlier columns) = log share + features · coefficients · predictors + c.

    `coefficients` is features × terms, and the first term is the constant. The methods take the
    `values` of the predictors on some rows, and `weights` for those rows that sum to 1.
    """

    at: int
    column: ModelColumn
    predictors: Predictors
    coefficients: Table

    def probabilities(self, values: Floats) -> Floats:
        """Levels × rows."""
        return _softmax(self._logits(values))[0]

    def _logits(self, values: Floats) -> Floats:
        logits = (self.column.features @ self.coefficients).astype(values.dtype) @ values
        logits += np.log(self.column.shares).astype(values.dtype)[:, None]
        return logits

    def on(self, predictors: Predictors) -> Self:
        """The same regression, written with predictors that include its own."""
        position = {term: at for at, term in enumerate(predictors.terms)}
        coefficients = np.zeros((len(self.coefficients), len(position)))
        coefficients[:, [position[term] for term in self.predictors.terms]] = self.coefficients
        return replace(self, predictors=predictors, coefficients=coefficients)

    def raked(self, chances: Floats, weights: Floats, shares: Table) -> tuple[Self, Floats]:
        """The regression whose intercepts give rows with these chances these shares of levels.

        The rows' new chances are returned too.
        """
        factors = np.ones(len(shares), np.float32)
        for _ in range(_RAKING_STEPS):
            found = chances @ (weights / (factors @ chances)) * factors
            factors *= ((shares + 1e-9) / (found + 1e-9)).clip(0.2, 5)
            if abs(found - shares).sum() < _RAKING_TOLERANCE:
                break
        basis = np.column_stack([np.ones(len(shares)), self.column.features])
        coefficients = self.coefficients.copy()
        coefficients[:, 0] += np.linalg.lstsq(basis, np.log(factors), rcond=None)[0][1:]
        raked = chances * factors[:, None] / (factors @ chances)
        return replace(self, coefficients=coefficients), raked

    def moved(
        self, values: Floats, weights: Floats, whitening: Whitening, move: Move
    ) -> tuple[Self, Table]:
        """The nearest regression in which the moments have moved, and the changes that it reaches.

        A moment is the mean of a feature times a whitened predictor. The problem is convex.
        """
        if not move.is_free.any():
            return self, np.zeros(move.changes.shape)
        features = self.column.features.astype(np.float32)
        offset, white = self._logits(values), whitening.of(values)
        before, start = _softmax(offset.copy())
        moments = features.T.astype(np.float64) @ ((before * weights) @ white.T)
        variances = (features**2).T @ before - (features.T @ before) ** 2
        curvature = ((variances * weights) @ (white**2).T).clip(0) + move.ridge
        # In these units each moment has about the same curvature, so few steps are needed.
        units = (curvature[move.is_free] + _LEAST_CURVATURE) ** -0.5

        def laid_out(free: Table) -> Table:
            table = np.zeros(move.changes.shape)
            table[move.is_free] = free
            return table

        def loss(point: Table) -> tuple[float, Table]:
            steps = laid_out(point * units)
            after, logs = _softmax((features @ steps.astype(np.float32)) @ white + offset)
            after -= before
            after *= weights
            misses = features.T @ (after @ white.T) - move.changes + move.ridge * steps
            value = np.dot((logs - start).astype(np.float64), weights)
            value += (steps * (move.ridge * steps / 2 - move.changes - moments)).sum()
            return value, misses[move.is_free] * units

        limits = {"maxiter": _STEPS, "maxfun": 2 * _STEPS, "gtol": move.tolerance, "ftol": 0}
        found = scipy.optimize.minimize(
            loss, np.zeros(len(units)), jac=True, method="L-BFGS-B", options=limits
        )
        steps = laid_out(found.x * units)
        reached = (move.changes - move.ridge * steps) * move.is_free + laid_out(found.jac / units)
        return replace(self, coefficients=self.coefficients + steps @ whitening.matrix), reached


def _softmax(logits: Floats) -> tuple[Floats, Floats]:
    """Each row's probabilities, in place of its logits, and the log of their divisor."""
    highest = logits.max(axis=0)
    logits -= highest
    # Anything smaller counts for nothing, and its products underflow, which is slow.
    np.exp(np.maximum(logits, -30, out=logits), out=logits)
    totals = logits.sum(axis=0)
    logits /= totals
    return logits, highest + np.log(totals)
