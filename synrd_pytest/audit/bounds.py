"""Lower confidence bounds on ε and μ, from how often an event shows on each of two tables."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainccinv, lambertw, log_ndtr, ndtri

from synrd_pytest.domains import Array

_SPLITS = np.linspace(0, 1, 65)


class Counts(NamedTuple):
    """The fits that showed an event and all the fits, without the canary and with it."""

    hits_without: int
    fits_without: int
    hits_with: int
    fits_with: int

    def at_best(self) -> "Counts":
        """The counts of an event that tells the tables apart without a mistake."""
        return self._replace(hits_without=0, hits_with=self.fits_with)


def count(without: Array, with_canary: Array) -> Counts:
    """The counts of an event, from whether each fit shows it."""
    return Counts(int(without.sum()), len(without), int(with_canary.sum()), len(with_canary))


def epsilon_bound(counts: Counts, delta: float, risk: float) -> float:
    """A bound on the ε between the two tables, which is too high with probability below `risk`.

    >>> round(epsilon_bound(Counts(0, 100, 100, 100), delta=0, risk=0.05), 1)
    3.7
    """
    first, second = _error_limits(counts, risk)
    ratios = np.maximum((1 - delta - first) / second, (1 - delta - second) / first)
    return math.log(max(1.0, ratios.min()))


def mu_bound(counts: Counts, risk: float) -> float:
    """The same for the μ of Gaussian differential privacy.

    >>> round(mu_bound(Counts(160, 1000, 840, 1000), risk=0.05), 1)
    1.9
    """
    first, second = _error_limits(counts, risk)
    return max(0.0, float(-(ndtri(first) + ndtri(second)).max()))


def gaussian_mu(epsilon: float, delta: float) -> float:
    """The largest μ for which μ-GDP gives (ε, δ)-DP.

    >>> round(gaussian_mu(1, 1e-9), 3)
    0.182
    """

    def excess(log_mu: float) -> float:
        mu = math.exp(log_mu)
        first, second = log_ndtr([mu / 2 - epsilon / mu, -mu / 2 - epsilon / mu])
        return math.exp(first) - math.exp(min(0, epsilon + second)) - delta

    return math.exp(brentq(excess, -100, 100))


def group_delta(epsilon: float, delta: float, steps: int) -> float:
    """The δ that (ε, δ)-DP gives to tables that are `steps` apart."""
    return min(1.0, delta * sum(math.exp(min(step * epsilon, 700)) for step in range(steps)))


def best_threshold(lower: Array, higher: Array) -> tuple[float, float]:
    """A cautious guess of the ratio that the best threshold will show, and that threshold."""
    values = np.unique(np.concatenate([lower, higher]))
    thresholds = (values[1:] + values[:-1]) / 2 if len(values) > 1 else values
    false_hits = len(lower) - np.searchsorted(np.sort(lower), thresholds, side="right")
    misses = np.searchsorted(np.sort(higher), thresholds, side="right")
    first, second = _cautious_rate(false_hits, len(lower)), _cautious_rate(misses, len(higher))
    ratios = np.maximum((1 - first) / second, (1 - second) / first)
    return float(ratios.max()), float(thresholds[ratios.argmax()])


def _cautious_rate(errors: Array, fits: int) -> Array:
    """Wilson's upper limit, at two standard errors."""
    return (errors + 2 + 2 * np.sqrt(errors * (1 - errors / fits) + 1)) / (fits + 4)


def _error_limits(counts: Counts, risk: float) -> tuple[Array, Array]:
    """Pairs of upper limits on the two error rates. Both rates lie below one of the pairs.

    The rates have independent binomial p values, whose product falls below w with probability at
    most w·(1 − ln w). Each way to split that product gives a pair of Clopper–Pearson limits, and
    the splits are rounded outwards. With few fits this is far tighter than halving the risk.
    """
    product = -risk / lambertw(-risk / math.e, -1).real
    misses = counts.fits_with - counts.hits_with
    return (
        _upper_limit(counts.hits_without, counts.fits_without, product ** _SPLITS[1:]),
        _upper_limit(misses, counts.fits_with, product ** (1 - _SPLITS[:-1])),
    )


def _upper_limit(errors: int, fits: int, risks: Array) -> Array:
    return betainccinv(errors + 1, fits - errors, risks) if errors < fits else np.ones_like(risks)
