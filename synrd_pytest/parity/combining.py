"""Combining rules: one estimate and interval from m fits with one table each."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from synrd_pytest.domains import Array
from synrd_pytest.parity.measurements import Combined

NORMALITY_LEVEL = 0.01
# Royston's polynomials in 1/√n, which correct the weights of the outermost two pairs of values.
_OUTER_WEIGHTS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def combine(
    estimates: Sequence[float], errors: Sequence[float], real: float, real_error: float
) -> Combined:
    """Combine at least two estimates and their standard errors.

    `T` and `df` follow the rule for fully synthetic data, unclipped. That rule assumes posterior
    draws, which plug-in synthesizers do not make, so the interval follows the rule for partially
    synthetic data instead.
    """
    m = len(estimates)
    estimate, between = fmean(estimates), variance(estimates)
    within = fmean(error**2 for error in errors)
    inflated = (1 + 1 / m) * between
    error = math.sqrt(within + between / m)
    partial_df = (m - 1) * _square(1 + m * within / between) if between else math.inf
    full_df = (m - 1) * _square(1 - within / inflated) if between else math.inf
    half = float(special.stdtrit(min(partial_df, 1e9), 0.975)) * error
    real_half = float(special.ndtri(0.975)) * real_error
    interval = [estimate - half, estimate + half]
    real_interval = [real - real_half, real + real_half]
    return {
        "m": m,
        "estimate": estimate,
        "within": within,
        "between": between,
        "T": inflated - within,
        "df": full_df if math.isfinite(full_df) else None,
        "se": error,
        "interval": interval,
        "real_interval": real_interval,
        "overlap": overlap(interval, real_interval),
        "warning": _normality_warning(estimates),
    }


def overlap(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The mean share of each interval that the other covers: 1 if equal, 0 if apart."""
    lengths = [high - low for low, high in (first, second)]
    shared = max(0.0, min(first[1], second[1]) - max(first[0], second[0]))
    return fmean(shared / length for length in lengths) if all(lengths) else None


def shapiro_wilk(values: Sequence[float]) -> float:
    """The p value of the Shapiro-Wilk test of three or more values, by Royston's approximation.

    It is that of `scipy.stats.shapiro`, whose import takes 4% of a run on the bundled studies.
    """
    n = len(values)
    w = float(np.corrcoef(_shapiro_weights(n), np.sort(values))[0, 1]) ** 2
    if n == 3:
        return max(0.0, 1 - 6 / math.pi * math.acos(math.sqrt(w)))
    if w >= 1:
        return 1.0
    # The misfit is made about normal, with a known mean and spread.
    misfit = math.log(1 - w)
    if n <= 11:
        misfit = -math.log(0.459 * n - 2.273 - misfit)
        mean = polyval(n, (0.544, -0.39978, 0.025054, -0.0006714))
        log_spread = polyval(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        mean = polyval(math.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_spread = polyval(math.log(n), (-0.4803, -0.082676, 0.0030302))
    return float(special.ndtr((mean - misfit) / math.exp(log_spread)))


def _shapiro_weights(n: int) -> Array:
    """The weights of the sorted values: normal scores of length 1, corrected at both ends."""
    scores = special.ndtri((np.arange(n) + 0.625) / (n + 0.25))
    weights = scores / np.linalg.norm(scores)
    if n == 3:
        return weights
    ends = 2 if n > 5 else 1
    for at, coefficients in enumerate(_OUTER_WEIGHTS[:ends]):
        weights[at] -= polyval(n**-0.5, coefficients)
        weights[-1 - at] = -weights[at]
    inner = weights[ends:-ends]
    inner *= math.sqrt(1 - 2 * np.square(weights[:ends]).sum()) / np.linalg.norm(inner)
    return weights


def _square(value: float) -> float:
    return value * value  # overflows to infinity, where ** would raise


def _normality_warning(estimates: Sequence[float]) -> str | None:
    low, spread = min(estimates), max(estimates) - min(estimates)
    # Estimates that differ only by rounding have no shape to judge.
    if len(estimates) < 3 or spread <= 1e-12 * abs(low):
        return None
    p = shapiro_wilk([(estimate - low) / spread for estimate in estimates])
    if p >= NORMALITY_LEVEL:
        return None
    return f"the fits' estimates are far from normal (Shapiro-Wilk p = {p:.1g})"
