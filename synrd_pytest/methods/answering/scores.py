"""The last rounds: each unit's influence on every formula, measured as one clipped vector.

The mean influence is the error that is left in the formula's value, to first order, and errors in
the rest of the model hardly move it. So only this measurement needs to be precise.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.answering import shapes
from synrd_pytest.methods.answering.belief import Belief
from synrd_pytest.methods.answering.rows import ModelRows

Gradients = Mapping[Belief, Array]

# The shares of these rounds' budget that go to the influences' sizes, variances and means.
_SIZES, _VARIANCES, _MEANS = 0.05, 0.11, 0.84
# Each real unit's influence is taken to differ from a released one's by about this share.
_UNIT_DOUBT = 0.25


class Score(NamedTuple):
    """A formula's mean influence, and an error that counts sampling, noise and clipping."""

    mean: float
    error: float


class ScoreRounds:
    """The rounds that spend `rho` on the formulas with some gradients. `units` is the noisy count.

    Each round corrects the `picture` of the influences, which sets the next one's clip. The picture
    starts from the released table. Only `exact` comes from the real rows.
    """

    def __init__(
        self,
        gradients: Sequence[Gradients],
        importance: Array,
        real: Mapping[Belief, ModelRows],
        units: float,
        rho: float,
        accountant: Accountant,
        rng: np.random.Generator,
    ) -> None:
        self._importance, self._units, self._rho = importance, units, rho
        self._accountant = accountant
        released = {b: (b.reference.rows, b.reference.vectors) for b in real}
        possible = {b: (b.reference.rows, b.possible_vectors()[0]) for b in real}
        exact = {b: (rows, rows.vectors(b.basis, b.slopes)) for b, rows in real.items()}
        self._picture, self._possible, self._exact = (
            _influences(gradients, each) for each in (released, possible, exact)
        )
        self._picture *= rng.lognormal(-(_UNIT_DOUBT**2), _UNIT_DOUBT, self._picture.shape[1])
        self._scales = np.ones(len(gradients))
        self._aim(self._picture)

    def measure(self) -> list[Score]:
        """The score of each formula."""
        self._measure_sizes()
        return self._measure_means(self._measure_variances())

    def _aim(self, picture: Array) -> None:
        """Take a new picture, and choose by it the formulas' scales and the clip."""
        picture = shapes.with_rare_units(picture, self._possible)
        factors = shapes.scales_for(picture, self._importance, self._units)
        self._picture, self._scales = picture * factors, self._scales * factors[:, 0]
        self._possible, self._exact = self._possible * factors, self._exact * factors
        sigma = sigma_for(self._rho * _MEANS)
        self._clip = shapes.best_clip(self._picture, self._importance, self._units, sigma)

    def _noisy_mean(self, vectors: Array, longest: float, share: float) -> tuple[Array, float]:
        """The mean of vectors that are no longer than `longest`, and its noise."""
        sigma = sigma_for(self._rho * share)
        sums = self._accountant.gaussian(vectors.sum(axis=1) / longest, sensitivity=1, sigma=sigma)
        return sums * longest / self._units, sigma * longest / self._units

    def _clipped_squares(self) -> Array:
        return (shapes.clipped(self._picture, self._clip) ** 2).mean(axis=1)

    def _measure_sizes(self) -> None:
        clip = self._clip
        sizes, noise = self._noisy_mean(abs(shapes.clipped(self._exact, clip)), clip, _SIZES)
        self._aim(shapes.with_sizes(self._picture, clip, sizes, noise))

    def _measure_variances(self) -> Array:
        """Returns the real variances, as multiples of the corrected picture's."""
        clip, squares = self._clip, shapes.clipped(self._exact, self._clip) ** 2
        measured, noise = self._noisy_mean(squares, clip**2, _VARIANCES)
        variances = shapes.variances_of(self._picture, clip, measured, noise)
        picture = shapes.with_tails(self._picture, clip, variances)
        self._picture = shapes.with_rare_units(picture, self._possible)
        ratios = variances / self._clipped_squares()
        self._aim(picture)
        return ratios

    def _measure_means(self, variance_ratios: Array) -> list[Score]:
        clip = self._clip
        means, noise = self._noisy_mean(shapes.clipped(self._exact, clip), clip, _MEANS)
        sampling = variance_ratios * self._clipped_squares() / self._units
        errors = np.sqrt(sampling + noise**2 + shapes.biases(self._picture, clip) ** 2)
        return list(map(Score, means / self._scales, errors / self._scales))


def _influences(
    gradients: Sequence[Gradients], tables: Mapping[Belief, tuple[ModelRows, Array]]
) -> Array:
    """Formulas × units."""

    def part(belief: Belief, gradient: Array) -> Array:
        rows, vectors = tables[belief]
        tails = vectors[:, belief.tail]
        return rows.by_unit(np.einsum("ij,ij->i", tails @ gradient, tails))

    return np.array([sum(part(*pair) for pair in each.items()) for each in gradients])
