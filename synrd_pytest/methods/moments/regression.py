"""A column given the earlier ones: the multinomial regression that explains its noisy moments."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.methods.marginals import Codes, Table
from synrd_pytest.methods.moments.design import MomentQuery
from synrd_pytest.methods.moments.features import ModelColumn

# Coefficients have Student's t as their prior, so that a strong effect is hardly shrunk.
_DEGREES = 3.0
_INTERCEPT_PRIOR = 3.0
# A share that is lost in the noise is held to its smoothed value, to within this part of itself.
_TAIL = 0.5
# The direction of a step needs far fewer rows than the moments do.
_SLOPE_ROWS = 3000
_STEPS = 20
_HALVINGS = 6
_TOLERANCE = 0.5


@dataclass(frozen=True)
class Population:
    """The model's distribution over the columns fitted so far, as rows whose weights sum to 1.

    It holds every possible row while they are few, and then a stratified sample.
    """

    levels: Codes
    weights: Table

    @classmethod
    def blank(cls, columns: int) -> Self:
        return cls(np.zeros((1, columns), np.uint8), np.ones(1))

    def extended(
        self, column: int, probabilities: Table, most: int, rng: np.random.Generator
    ) -> Self:
        """At most `most` rows with one more column, whose `probabilities` are levels × rows."""
        kept, weights = thinned((probabilities * self.weights).T.ravel(), most, rng)
        rows, level = np.divmod(kept, len(probabilities))
        levels = self.levels.T.take(rows, axis=1).T
        levels[:, column] = level
        return type(self)(levels, weights)


def thinned(weights: Table, most: int, rng: np.random.Generator) -> tuple[NDArray[np.intp], Table]:
    """At most `most` positions, and weights for them that leave any weighted sum unbiased."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    cumulative = weights.cumsum()
    # One offset for all strata would give every row of equal weight the same level.
    points = (np.arange(most) + rng.random(most)) * (cumulative[-1] / most)
    kept, copies = np.unique(np.searchsorted(cumulative[:-1], points), return_counts=True)
    return kept, copies / most


@dataclass(frozen=True)
class Regression:
    """log p(level | earlier columns) = intercept + slopes · predictors, up to a constant."""

    design: MomentQuery
    intercepts: Table
    slopes: Table

    def probabilities(self, levels: Codes) -> Table:
        """Levels × rows."""
        return _softmax(self.intercepts, self.slopes, self.design.predictors(levels))


def regress(
    design: MomentQuery,
    column: ModelColumn,
    population: Population,
    means: Table,
    error: float,
    rng: np.random.Generator,
) -> Regression:
    """The likeliest regression, given the query's noisy `means` and the column's noisy shares."""
    if not len(means):
        return Regression(design, np.log(column.shares), np.zeros((len(column.shares), 0)))
    levels, index = design.distinct(population.levels)
    weights = np.bincount(index, population.weights).astype(np.float64)
    posterior = _Posterior(design, column, design.predictors(levels), weights, means, error, rng)
    point = posterior.at(np.zeros(len(means) + len(column.shares)))
    for _ in range(_STEPS):
        step = posterior.step(point)
        trials = (posterior.at(point.parameters - step / 2**k) for k in range(_HALVINGS))
        before, point = point, next((t for t in trials if t.loss < point.loss), point)
        if before.loss - point.loss < _TOLERANCE:
            break
    return Regression(design, *posterior.unpack(point.parameters))


@dataclass(frozen=True)
class _Iterate:
    parameters: Table
    probabilities: Table
    residuals: Table
    loss: float


class _Posterior:
    """Parameters and residuals both hold one entry for each moment, then one for each level.

    The model's rows are shortened just as the real ones were, so shortening does not bias a
    regression of the right form.
    """

    def __init__(
        self,
        design: MomentQuery,
        column: ModelColumn,
        predictors: Table,
        weights: Table,
        means: Table,
        error: float,
        rng: np.random.Generator,
    ) -> None:
        self._design, self._predictors, self._weights = design, predictors, weights
        self._shortening = design.shortening(predictors)
        self._base = np.log(column.shares)
        self._targets = np.concatenate([means, column.shares])
        share_errors = np.minimum(column.error, _TAIL * column.shares)
        self._errors = np.concatenate([np.full(len(means), error), share_errors]).clip(1e-6)
        intercepts = np.full(len(column.shares), _INTERCEPT_PRIOR)
        self._spreads = _DEGREES * np.concatenate([design.prior, intercepts]) ** 2
        self._few, self._few_weights = thinned(weights, _SLOPE_ROWS, rng)

    def unpack(self, parameters: Table) -> tuple[Table, Table]:
        coefficients, shifts = np.split(parameters, [len(self._design.scale)])
        return self._base + shifts, self._design.features @ self._design.matrix(coefficients)

    def at(self, parameters: Table) -> _Iterate:
        probabilities = _softmax(*self.unpack(parameters), self._predictors)
        mass = probabilities * self._weights
        means = self._design.sums(self._predictors, mass * self._shortening)
        residuals = (np.concatenate([means, mass.sum(axis=1)]) - self._targets) / self._errors
        penalty = (_DEGREES + 1) * np.log1p(parameters**2 / self._spreads).sum()
        return _Iterate(parameters, probabilities, residuals, (residuals @ residuals + penalty) / 2)

    def step(self, point: _Iterate) -> Table:
        """Gauss and Newton's step, with the prior as the normal that touches it here."""
        jacobian = self._jacobian(point.probabilities[:, self._few]) / self._errors[:, None]
        ridge = (_DEGREES + 1) / (self._spreads + point.parameters**2)
        curvature = jacobian.T @ jacobian
        curvature += np.diag(ridge + 1e-12 * curvature.diagonal())
        return np.linalg.solve(curvature, jacobian.T @ point.residuals + ridge * point.parameters)

    def _jacobian(self, probabilities: Table) -> Table:
        """The covariance, given the earlier columns, of what is measured with what is fitted."""
        design, features = self._design, self._design.features
        predictors = self._predictors[:, self._few].astype(np.float32)[design.predictor_of]
        weighted = predictors * self._few_weights.astype(np.float32)
        shortened = probabilities * self._shortening[:, self._few]
        fitted, measured = features.T @ probabilities, features.T @ shortened
        count = len(design.scale)
        jacobian = np.empty((count + len(features),) * 2)
        for feature in np.unique(design.feature_of):
            (own,) = np.nonzero(design.feature_of == feature)
            moved = features[:, feature, None] * shortened - measured[feature] * probabilities
            covariances = (features.T @ moved).astype(np.float32)[design.feature_of]
            jacobian[own, :count] = weighted[own] @ (covariances * predictors).T
            jacobian[own, count:] = weighted[own] @ moved.T
            deviations = features[:, feature, None] - fitted[feature]
            jacobian[count:, own] = (probabilities * deviations) @ weighted[own].T
        jacobian[:count] *= design.scale[:, None]
        mass = probabilities * self._few_weights
        jacobian[count:, count:] = np.diag(mass.sum(axis=1)) - mass @ probabilities.T
        return jacobian


def _softmax(intercepts: Table, slopes: Table, predictors: Table) -> Table:
    values = slopes @ predictors
    values += intercepts[:, None]
    values -= values.max(axis=0)
    # Anything smaller counts for nothing, and its products underflow, which is slow.
    np.exp(np.maximum(values, -40, out=values), out=values)
    values /= values.sum(axis=0)
    return values
