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
_SIZES, _VARIANCES, _MEANS = 0.05, 0.15, 0.8
# Each real unit's influence is taken to differ from a released one's by about this share.
_UNIT_DOUBT = 0.25


class Score(NamedTuple):
    """A formula's mean influence, and an error that counts sampling, noise and clipping."""

    mean: float
    error: float


def measure_scores(
    gradients: Sequence[Gradients],
    importance: Array,
    real: Mapping[Belief, ModelRows],
    units: float,
    rho: float,
    accountant: Accountant,
    rng: np.random.Generator,
) -> list[Score]:
    """Spend `rho` on the formulas that have these gradients. `units` is the noisy count."""
    picture = _influences(gradients, {b: (b.reference.rows, b.reference.vectors) for b in real})
    picture *= rng.lognormal(-(_UNIT_DOUBT**2), _UNIT_DOUBT, picture.shape[1])
    exact = _influences(gradients, {b: (r, r.vectors(b.basis, b.slopes)) for b, r in real.items()})
    scales = shapes.scales_for(picture, importance, units)
    picture, exact = picture * scales, exact * scales

    def noisy_mean(vectors: Array, longest: float, share: float) -> tuple[Array, float]:
        """The mean of vectors that are no longer than `longest`, and its noise."""
        sigma = sigma_for(rho * share)
        sums = accountant.gaussian(vectors.sum(axis=1) / longest, sensitivity=1, sigma=sigma)
        return sums * longest / units, sigma * longest / units

    def best_clip() -> float:
        return shapes.best_clip(picture, importance, units, sigma_for(rho * _MEANS))

    clip = best_clip()
    sizes, noise = noisy_mean(abs(shapes.clipped(exact, clip)), clip, _SIZES)
    picture = shapes.with_sizes(picture, clip, sizes, noise)

    clip = best_clip()
    squares, noise = noisy_mean(shapes.clipped(exact, clip) ** 2, clip**2, _VARIANCES)
    variances = shapes.variances_of(picture, clip, squares, noise)
    picture = shapes.with_tails(picture, clip, variances)
    variances /= (shapes.clipped(picture, clip) ** 2).mean(axis=1)

    again = shapes.scales_for(picture, importance, units)
    picture, exact, scales = picture * again, exact * again, (scales * again)[:, 0]
    clip = best_clip()
    means, noise = noisy_mean(shapes.clipped(exact, clip), clip, _MEANS)
    variances *= (shapes.clipped(picture, clip) ** 2).mean(axis=1)
    errors = np.sqrt(variances / units + noise**2 + shapes.biases(picture, clip) ** 2)
    return [Score(*each) for each in zip(means / scales, errors / scales, strict=True)]


def _influences(
    gradients: Sequence[Gradients], tables: Mapping[Belief, tuple[ModelRows, Array]]
) -> Array:
    """Formulas × units."""

    def part(belief: Belief, gradient: Array) -> Array:
        rows, vectors = tables[belief]
        tails = vectors[:, belief.tail]
        return rows.by_unit(np.einsum("ij,ij->i", tails @ gradient, tails))

    return np.array([sum(part(*pair) for pair in each.items()) for each in gradients])
