"""The functions of a column that analyses are likely to read, from its domain and noisy counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded

from synrd_pytest.domains import Domain
from synrd_pytest.methods.marginals import Table

MOST_LEVELS = 40
# How likely an analysis is to read a scale's rank, its square, a threshold on it, or one of its
# levels, beside its value. The rank stands in for logarithms and other monotone transforms.
_RANK = 0.5
_SQUARE = 0.05
_THRESHOLD = 0.5
_LEVEL = 0.1
_MISSING = 0.3
# Values count up to this many standard deviations, since the far tails are mostly noise.
_FURTHEST = 5.0
# Prior scales: of a level's log count, and of its second difference along a scale.
_SPREAD = 3.0
_BEND = 0.5
_DEGREES = 4.0
# The second differences are expected to add up to minus this, so that tails fall ever faster.
_CONCAVE = 3.0
# A level that is lost in the noise is expected to hold this much of the noise.
_TYPICAL = 0.02
_STEPS = 25
# A share is padded by this part of its noise, and then some, so that no feature is huge.
_PADDING, _LEAST_SHARE = 0.1, 1e-4
# A scale's later features are flattened beyond this. Otherwise they would make the rows of its
# tails so long that the cut hides those rows from every other moment.
_TALLEST = 2.0


@dataclass(frozen=True)
class ModelColumn:
    """A column as the model sees it. Its codes are its levels, unless there are too many of them.

    `features` has a row for each level, and with a constant they span every function of the levels.
    Under `shares` they have mean 0, are nearly uncorrelated, and have variances up to 1.
    `relevance` falls from 1. `error` is the noise in each share.
    """

    level_of: NDArray[np.intp]
    code_shares: Table
    shares: Table
    error: Table
    features: Table
    relevance: Table


def describe(
    domain: Domain, noisy: Table, sigma: float, rows: float, most_levels: int = MOST_LEVELS
) -> ModelColumn:
    """A column's levels and features."""
    values, ordered = _scale(domain)
    code_shares = smoothed_shares(noisy, sigma, rows, ordered)
    level_of = _levels(values, code_shares, most_levels)
    shares = np.bincount(level_of, code_shares).astype(np.float64)
    error = sigma / rows * np.sqrt(np.bincount(level_of))
    values = np.bincount(level_of, code_shares * values) / shares
    padded = shares + np.minimum(_PADDING * error, 0.05) + _LEAST_SHARE
    padded /= padded.sum()
    features, relevance = _principal(_readings(values, shares, error), padded)
    if not np.isnan(values).all():
        features[:, 1:] = _TALLEST * np.arcsinh(features[:, 1:] / _TALLEST)
    features -= shares @ features
    return ModelColumn(level_of, code_shares, shares, error, features, relevance)


def _scale(domain: Domain) -> tuple[Table, int]:
    """The number that each code stands for, or NaN; and how many leading codes are in order."""
    values = np.full(domain.size, np.nan)
    known, ordered = domain.scale()
    if not known:
        return values, 0
    values[: len(known)] = known
    return values / (np.nanmax(np.abs(values)) or 1), ordered


def _levels(values: Table, shares: Table, most: int) -> NDArray[np.intp]:
    """Each code's level: runs of a long scale are merged, and so are the rarest of many names."""
    if len(values) <= most:
        return np.arange(len(values))
    if np.isnan(values).all():
        return np.minimum(np.argsort(np.argsort(-shares)), most - 1)
    # Half by rows and half by codes, so that the tails keep some levels of their own.
    mass = shares + 1 / len(shares)
    order = np.argsort(values)
    runs = np.empty(len(values), np.intp)
    runs[order] = (mass[order].cumsum() - mass[order] / 2) / 2 * (most - 1)
    runs[np.isnan(values)] = most
    return np.unique(runs, return_inverse=True)[1]


def _readings(values: Table, shares: Table, error: Table) -> Table:
    """A column for each function of the levels, scaled by how likely it is to be read."""
    known = ~np.isnan(values)
    seen = shares**2 / (shares**2 + error**2)
    indicators = _standard(np.eye(len(shares)), shares, shares) * np.sqrt(seen)
    if not known.any():
        return indicators * shares**0.25  # Common names are read more often than rare ones.
    mass = shares * known
    below = (values[:, None] <= values).astype(float)
    rank = mass @ below - mass / 2
    value = _standard(np.nan_to_num(values)[:, None], mass, shares).clip(-_FURTHEST, _FURTHEST)
    on_scale = [
        value,
        _standard(value**2, mass, shares).clip(-_FURTHEST, _FURTHEST) * np.sqrt(_SQUARE),
        _standard(rank[:, None], mass, shares) * np.sqrt(_RANK),
        _standard(below, mass, shares) * np.sqrt(_THRESHOLD * mass),
    ]
    likelihood = np.where(known, _LEVEL * shares, _MISSING)
    return np.hstack([*on_scale, indicators * np.sqrt(likelihood)])


def _standard(functions: Table, mass: Table, shares: Table) -> Table:
    """Functions with mean 0 and variance 1. They are 0 at levels without mass, or if constant."""
    centred = (functions - mass @ functions / mass.sum()) * (mass > 0)[:, None]
    spread = np.sqrt(shares @ centred**2)
    standard: Table = centred / np.where(spread > 1e-9, spread, np.inf)
    return standard


def _principal(readings: Table, shares: Table) -> tuple[Table, Table]:
    """The principal components of the readings, and their variances relative to the first."""
    root = np.sqrt(shares)[:, None]
    centred = (readings - shares @ readings) * root
    # The constant gets the variance -1, and so is the one component that is left out.
    variances, vectors = np.linalg.eigh(centred @ centred.T - root @ root.T)
    features, variances = vectors[:, :0:-1] / root, variances[:0:-1].clip(1e-12)
    return features, (variances / variances.max(initial=0)).clip(1e-6)


def smoothed_shares(noisy: Table, sigma: float, rows: float, ordered: int) -> Table:
    """The likeliest positive shares, if log counts change smoothly over the first `ordered` levels.

    Noise in an empty tail bin would otherwise pass for rows, and move a mean by far more than it
    moves the distribution. Counts well above the noise stay as they are.
    """
    sigma = max(sigma, 0.1)
    typical = np.log(min(rows / len(noisy), sigma) * _TYPICAL)
    logs = np.log(np.maximum(noisy, np.exp(typical)))
    for _ in range(_STEPS):
        counts = np.exp(logs)
        gradient, curvature = _roughness(logs, ordered)
        gradient += counts * (counts - noisy) / sigma**2 + (logs - typical) / _SPREAD**2
        curvature[0] += counts * np.maximum(counts, 2 * counts - noisy) / sigma**2 + _SPREAD**-2
        sides = np.column_stack([gradient, counts])
        step, lift = solveh_banded(curvature[: len(noisy)], sides, lower=True).T
        # Lagrange's multiplier holds the total at `rows`.
        step += lift * (counts.sum() - rows - counts @ step) / (counts @ lift)
        logs -= step.clip(-1, 1)
    shares: Table = np.exp(logs - logs.max()) + 1e-12
    return shares / float(shares.sum())


def _roughness(logs: Table, ordered: int) -> tuple[Table, Table]:
    """The gradient of the penalty on bends, and the three lower bands of its curvature.

    Bends follow Student's t, so that a peak that the counts clearly show is not flattened.
    """
    gradient, bands = np.zeros(len(logs)), np.zeros((3, len(logs)))
    if ordered > 2:
        stencil = np.array([1.0, -2.0, 1.0])
        bends = np.diff(logs[:ordered], 2) + _CONCAVE / ordered
        stiffness = (_DEGREES + 1) / (_DEGREES * _BEND**2 + bends**2)
        gradient[:ordered] = np.convolve(stiffness * bends, stencil)
        for lag in range(3):
            bands[lag, : ordered - lag] = np.convolve(stiffness, stencil[: 3 - lag] * stencil[lag:])
    return gradient, bands
