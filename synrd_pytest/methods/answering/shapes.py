"""The released table's influences, as a picture of the real ones that measurements can correct.

An array here is formulas × units, and a unit's vector is one column of it.
"""

import numpy as np

from synrd_pytest.domains import Array

# A few units must not set the clip for all formulas. This many may pass a formula's allowance.
_FEW_UNITS = 10
_ALLOWANCE = 4.0
# This share of what clipping takes from the picture is counted as one standard error of bias.
_BIAS = 0.8
# How far the picture's sizes and variances are expected to be off, as logarithms.
_DOUBT = 0.5
_FACTORS = np.geomspace(1 / 8, 8, 49)
_POWERS = np.linspace(1, 1.8, 9)
_MOST_SAMPLED = 2000
# The clip is never so low that the noise is below this share of the sampling error.
_HARMLESS_NOISE = 0.3
_TAIL_SHARE = 0.1
# A variance that is smaller still may be the noise's doing, so it thins the tail no further.
_MOST_THINNING = 10


def scales_for(picture: Array, importance: Array, units: float) -> Array:
    """A column of factors that give each formula its share of a vector's length."""
    spreads = np.sqrt((picture**2).mean(axis=1))
    tops = np.quantile(abs(picture), 1 - min(_FEW_UNITS / units, 0.5), axis=1)
    longest = _ALLOWANCE + np.sqrt(importance.sum())
    return 1 / np.maximum(spreads / np.sqrt(importance), tops / longest)[:, None]


def lengths_of(vectors: Array) -> Array:
    """The length of each unit's vector."""
    return np.sqrt(np.einsum("ij,ij->j", vectors, vectors))


def clipped(vectors: Array, clip: float) -> Array:
    """The vectors, with any that is longer cut to this length."""
    return vectors * (clip / np.maximum(lengths_of(vectors), clip))


def biases(picture: Array, clip: float) -> Array:
    """An allowance for what clipping takes, with one unit more than the picture shows."""
    return _biases(picture, clip, picture.shape[1])


def _biases(vectors: Array, clip: float, units: int) -> Array:
    lost = abs(vectors) @ (1 - clip / np.maximum(lengths_of(vectors), clip))
    return _BIAS * (lost + clip) / units


def best_clip(picture: Array, importance: Array, units: float, sigma: float) -> float:
    """The clip that would give the narrowest intervals."""
    lengths, variances = lengths_of(picture), (picture**2).mean(axis=1) / units
    low = np.quantile(lengths[lengths > 0], 0.97)
    longest = picture[:, lengths > low]

    def cost(clip: float) -> float:
        allowance = _biases(longest, clip, len(lengths))
        return importance @ np.log(variances + (sigma * clip / units) ** 2 + allowance**2)

    harmless = _HARMLESS_NOISE * units * np.sqrt(variances.min()) / np.hypot(sigma, _BIAS)
    return float(max(min(np.geomspace(low, lengths.max(), 24), key=cost), harmless))


def with_rare_units(picture: Array, possible: Array) -> Array:
    """The picture, with a tail that is no shorter than that of the `possible` influences.

    Less variance may mean fewer large influences, and not smaller ones, as with a rare event. So
    the possible ones keep their sizes, and are thinned until they have the picture's variance.
    """
    count = int(_TAIL_SHARE * picture.shape[1])
    raised = abs(picture)
    for own, others in zip(raised, possible, strict=True):
        thinning = np.clip((others @ others) / max(own @ own, 1e-300), 1, _MOST_THINNING)
        ranks = ((np.arange(count) + 0.5) * thinning).astype(np.intp)
        largest = np.argsort(-own)[:count]
        own[largest] = np.maximum(own[largest], np.sort(abs(others))[::-1][ranks])
    return raised


def with_sizes(picture: Array, clip: float, sizes: Array, noise: float) -> Array:
    """The picture, stretched until its clipped mean sizes are the measured ones."""
    sample = abs(picture[:, :: 1 + picture.shape[1] // _MOST_SAMPLED])
    sample *= (abs(picture).mean(axis=1) / np.maximum(sample.mean(axis=1), 1e-300))[:, None]
    others = np.maximum(lengths_of(sample) ** 2 - sample**2, 0)
    possible = []
    for own, rest in zip(sample, others, strict=True):
        stretched = np.outer(_FACTORS, own)
        kept = clip / np.sqrt(np.maximum(stretched**2 + rest, clip**2))
        possible.append((stretched * kept).mean(axis=1))
    return picture * (_chances(np.array(possible), sizes, noise) @ _FACTORS)[:, None]


def variances_of(picture: Array, clip: float, squares: Array, noise: float) -> Array:
    """The clipped variances, between the picture's and the measured ones."""
    possible = np.outer((clipped(picture, clip) ** 2).mean(axis=1), _FACTORS)
    return (_chances(possible, squares, noise) * possible).sum(axis=1)


def with_tails(picture: Array, clip: float, variances: Array) -> Array:
    """The picture with the same mean sizes, and tails heavy enough to give these variances."""

    def raised(powers: Array) -> Array:
        sizes = abs(picture) ** powers[:, None]
        return sizes * (abs(picture).mean(axis=1) / sizes.mean(axis=1))[:, None]

    others = np.maximum(lengths_of(picture) ** 2 - picture**2, 0)
    powers = np.ones(len(picture))
    for higher in _POWERS[1:]:
        squares = raised(powers) ** 2
        is_light = (squares * clip**2 / np.maximum(squares + others, clip**2)).mean(
            axis=1
        ) < variances
        if not is_light.any():
            break
        powers[is_light] = higher
    return raised(powers)


def _chances(possible: Array, measured: Array, noise: float) -> Array:
    """For each formula, how likely each of `_FACTORS` is, if it would give the `possible` value."""
    misses = (possible - measured[:, None]) / np.hypot(noise, 0.05 * possible)
    logs = -(misses**2 + (np.log(_FACTORS) / _DOUBT) ** 2) / 2
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)
