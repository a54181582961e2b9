"""Whether intervals that are computed from synthetic tables hold what they claim to."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

from scipy import special

from synrd_pytest.parity.measurements import Coverage, Result
from synrd_pytest.parity.observe import Statistic
from synrd_pytest.parity.rates import counted, grouped, interval_over_fits, mean_of_known

_Z = float(special.ndtri(0.975))


def coverage_of(
    real: Statistic, fits: Sequence[Sequence[Statistic]], tables: Sequence[int]
) -> Coverage:
    """How often value ± 1.96 se on one synthetic table holds the real table's value.

    `fits` has the statistic on each fit's defined tables, and `tables` counts all of each fit's.
    A table that gives no interval is a miss, as an undefined one is for both rates, so that a
    synthesizer gains nothing by failing.
    """
    if not _has_interval(real):
        return {"coverage": None, "coverage_interval": None, "no_interval_rate": None}
    held, absent = [], []
    for fit, count in zip(fits, tables, strict=True):
        usable = list(filter(_has_interval, fit))
        held.append(sum(_holds(each, real.value) for each in usable) / count)
        absent.append((count - len(usable)) / count)
    return {
        "coverage": fmean(held),
        "coverage_interval": interval_over_fits(held),
        "no_interval_rate": fmean(absent),
    }


def mean_coverage(results: Iterable[Result]) -> float | None:
    """The mean over studies, of that over findings, of that over the statistics with an se."""
    studies = grouped(counted(results), lambda result: result["study"])
    return mean_of_known(mean_of_known(map(_of_finding, own)) for own in studies.values())


def confidence(centre: float, half_width: float, real: float, real_error: float) -> float:
    """The chance that an interval holds the population's value, as the real table tells it.

    That value is taken to be normal around the real one. Synthetic tables know nothing of the
    population that the real table does not, so this holds however they were made.
    """
    distance = abs(centre - real)
    if not real_error:
        return float(distance <= half_width + _rounding(real))
    near, far = ((side * half_width - distance) / real_error for side in (1, -1))
    return float(special.ndtr(near) - special.ndtr(far))


def _of_finding(result: Result) -> float | None:
    return mean_of_known(each["coverage"] for each in result["statistics"].values())


def _has_interval(statistic: Statistic) -> bool:
    return statistic.se is not None and 0 <= statistic.se < math.inf


def _holds(statistic: Statistic, value: float) -> bool:
    return abs(statistic.value - value) <= _Z * (statistic.se or 0.0) + _rounding(value)


def _rounding(value: float) -> float:
    """Slack for an interval with no width, whose value was summed in another order."""
    return 1e-12 * abs(value)
