"""Combining rules: one estimate and interval from m fits with one table each."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

from scipy import special

from synrd_pytest.parity.coverage import confidence
from synrd_pytest.parity.measurements import Combined

NORMALITY_LEVEL = 0.01
# The least confidence that rounds to 95%.
LEAST_CONFIDENCE = 0.945


def combine(
    estimates: Sequence[float],
    errors: Sequence[float],
    real: float,
    real_error: float,
    mean_of_all_tables: float | None = None,
) -> Combined:
    """Combine at least two estimates and their standard errors.

    `T` and `df` follow the rule for fully synthetic data, unclipped. That rule assumes posterior
    draws, which plug-in synthesizers do not make, so the interval follows the rule for partially
    synthetic data instead.

    Neither rule sees bias, so the interval is judged against the real table. It is judged again
    around `mean_of_all_tables`, in case the few tables that it uses were lucky.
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
    centres = [each for each in (estimate, mean_of_all_tables) if each is not None]
    level = min(confidence(centre, half, real, real_error) for centre in centres)
    warning = _normality_warning(estimates)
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
        "warning": warning,
        "confidence": level,
        "is_95_percent": level >= LEAST_CONFIDENCE and warning is None,
    }


def overlap(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The mean share of each interval that the other covers: 1 if equal, 0 if apart."""
    lengths = [high - low for low, high in (first, second)]
    shared = max(0.0, min(first[1], second[1]) - max(first[0], second[0]))
    return fmean(shared / length for length in lengths) if all(lengths) else None


def _square(value: float) -> float:
    return value * value  # overflows to infinity, where ** would raise


def _normality_warning(estimates: Sequence[float]) -> str | None:
    low, spread = min(estimates), max(estimates) - min(estimates)
    # Estimates that differ only by rounding have no shape to judge.
    if len(estimates) < 3 or spread <= 1e-12 * abs(low):
        return None
    from scipy import stats

    p = stats.shapiro([(estimate - low) / spread for estimate in estimates]).pvalue
    if p >= NORMALITY_LEVEL:
        return None
    return f"the fits' estimates are far from normal (Shapiro-Wilk p = {p:.1g})"
