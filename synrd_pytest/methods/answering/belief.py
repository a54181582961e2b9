"""What is known of a model's real moments so far, as draws from a posterior."""

import numpy as np
from scipy import linalg

from synrd_pytest.domains import Array
from synrd_pytest.methods.answering.reference import Reference, slopes_in

DRAWS = 800
# How far the released table's moments are expected to be off: as correlations, and variances.
_DOUBT, _VARIANCE_DOUBT = 0.2, 0.25
# A column's ties to the others are together off by no more than this many such errors.
_MOST_MISSED = 2.5
# A measurement this many errors from what was expected shows that the doubt was too small.
_SURPRISE, _CERTAINTY = 2.5, 4.5
# Short of certainty, a surprise is taken to be no larger than a strong correlation.
_LARGEST_SURPRISE = 0.5
# No round makes the variance of a combination of entries smaller than this share of what it was.
_LEAST_VARIANCE = 0.1
# Newton's step for a logit or probit leaves errors of about this share of the step's own effect.
NEWTON_ERROR = 0.15


class Belief:
    """`draws` holds possible moments of the real vectors in `basis`, in which they average to I.

    The vectors of a logit or probit are those at `slopes`.
    """

    def __init__(self, reference: Reference, rng: np.random.Generator) -> None:
        self.reference, self.tail = reference, reference.arrangement.tail
        self.basis, self.slopes = reference.basis, reference.slopes
        self._rng = rng
        self._likeness = reference.likeness
        self.draws = np.eye(len(self.basis)) + self._first_errors()

    def possible_vectors(self) -> tuple[Array, Array]:
        """The reference's `possible_vectors` in the present basis."""
        return self.reference.possible_vectors(self.basis, self.slopes)

    def _first_errors(self) -> Array:
        """How the real moments may differ from the released ones, before any is measured."""
        size, controls = len(self._likeness), self.tail.start
        # The other columns together cannot explain more than all of a column's variance.
        crowding = np.sqrt(np.minimum(1, _MOST_MISSED / (self._likeness**2).sum(axis=1)))
        sizes = _DOUBT * self._likeness * np.minimum.outer(crowding, crowding)
        np.fill_diagonal(sizes, _VARIANCE_DOUBT)
        errors = self.errors(sizes)
        # A release that misses a control's tie to a target tends to miss that to the outcome too.
        missed = np.tile(abs(self._rng.standard_normal((DRAWS // 2, controls))), (2, 1))
        errors[:, :controls, controls:size] *= missed[:, :, None]
        errors[:, controls:size, :controls] *= missed[:, None, :]
        return errors

    def errors(self, sizes: Array) -> Array:
        """For each draw, a symmetric matrix of normal errors with these standard deviations."""
        rows, columns = np.triu_indices(len(sizes))
        places = np.zeros(sizes.shape, np.intp)
        places[rows, columns] = places[columns, rows] = np.arange(len(rows))
        half = self._rng.standard_normal((DRAWS // 2, len(rows))) * sizes[rows, columns]
        # Errors come in opposite pairs, so that they move no mean.
        return np.concatenate([half, -half])[:, places]

    def learn(self, measured: Array, noise: Array, biases: Array) -> None:
        """Take in a measurement of each moment, and move to the basis that it suggests.

        It is Kalman's update of each moment by itself: every draw moves by the `gain` towards the
        measurement, and gets `fresh` errors for what that carries. A surprise first adds `more`
        to the variance that was believed. Every round has much the same `biases`, so they are not
        averaged away as noise is.
        """
        expected, variances = self.draws.mean(axis=0), self.draws.var(axis=0)
        misses = (measured - expected) ** 2
        scores = np.sqrt(misses / (variances + noise**2))
        likely = np.minimum(misses, (_LARGEST_SURPRISE * self._likeness) ** 2)
        more = np.select([scores > _CERTAINTY, scores > _SURPRISE], [misses, likely])
        gain = (variances + more) / (variances + more + noise**2)
        fresh = (gain * noise) ** 2 + gain * (2 - gain) * biases**2 + (1 - gain) ** 2 * more
        self.draws += gain * (measured - self.draws) + self.errors(np.sqrt(fresh))
        self._whiten()

    def _whiten(self) -> None:
        sizes, directions = np.linalg.eigh(self.draws.mean(axis=0))
        doubts = (directions**2).T @ self.draws.var(axis=0) @ directions**2
        sizes = np.maximum(sizes, np.maximum(_LEAST_VARIANCE, np.sqrt(2 * doubts.diagonal())))
        lower = np.linalg.cholesky(directions * sizes @ directions.T)
        change = linalg.solve_triangular(lower, np.eye(len(lower)), lower=True)
        self.basis, self.draws = change @ self.basis, change @ self.draws @ change.T
        if bend := self.reference.bend:
            self.slopes = slopes_in(self.basis)
            step = float(np.linalg.norm(change[-1, :-1] / change[-1, -1]))
            stale = NEWTON_ERROR * bend * step * self._likeness
            stale[-1] = stale[:, -1] = stale[-1] * step
            self.draws += self.errors(stale)

    def allow_for_sampling(self, units: float) -> None:
        """Widen the draws from the moments of the real table to those of its population."""
        squares = self.reference.vectors**2
        variances = squares.T @ squares / self.reference.rows.unit_count
        self.draws += self.errors(np.sqrt(variances / units))

    def tail_draws(self) -> tuple[Array, Array]:
        """The draws of the tail's own moments, and of the part that the controls explain."""
        across = self.draws[:, self.tail, : self.tail.start]
        return self.draws[:, self.tail, self.tail], across @ across.transpose(0, 2, 1)

    def in_own_units(self, tail_moments: Array) -> Array:
        """A stack of the tail's moments, in the units of its columns."""
        lower = np.linalg.inv(self.basis[self.tail, self.tail])
        return lower @ tail_moments @ lower.T
