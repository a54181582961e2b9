"""Audits of any model's predictions: individual rates, their spread, and (α, β)."""

import math
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

from .inputs import Bools, Floats, as_labels, as_probabilities, check_number, check_share

Rate: TypeAlias = Literal["error", "false_positive", "false_negative"]

# Rates that differ by no more than floating-point rounding count as equal.
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Audit:
    """How evenly a model treats people. Made by `audit`.

    A model is (α, β)-fair if, for some level γ, at most a share β of people have a rate further
    than α from γ. `alpha` gives the smallest α at a given β, and `beta` the reverse.
    The intervals are about the population. They hold only for people whom the model never saw.

    Attributes:
        rates: Each person's rate, averaged over the tasks.
        error: The share of all decisions that are wrong, whichever rate is audited.
        spread: The highest rate minus the lowest.
        standard_error: The standard error of `error`, with people as the independent units.

    >>> result = audit([[1, 0], [1, 0], [1, 1]], [[1, 0], [1, 0], [0, 1]])
    >>> result.rates.tolist(), result.alpha(beta=0), round(result.beta(alpha=0.1), 2)
    ([0.0, 0.0, 0.5], 0.25, 0.33)
    """

    rates: Floats = field(repr=False)
    error: float
    spread: float
    standard_error: float = field(default=math.nan, repr=False)

    def alpha(self, beta: float = 0.0) -> float:
        """Return the half-width of the narrowest band that leaves out at most a share `beta`."""
        check_number(beta, "beta", most=1, zero=True)
        low, high = narrowest_band(self.rates, beta)
        return (high - low) / 2

    def beta(self, alpha: float, *, gamma: float | None = None) -> float:
        """Return the share of people further than `alpha` from `gamma`, or from the best level."""
        return self._count_outside(alpha, gamma) / len(self.rates)

    def beta_interval(
        self, alpha: float, *, gamma: float | None = None, confidence: float = 0.95
    ) -> tuple[float, float]:
        """Return an exact binomial interval for the population's `beta(alpha, gamma=gamma)`.

        `gamma` must have been chosen without these people. With no `gamma`, the upper limit is
        higher, since the best band is picked from as many bands as there are people.

        >>> result = audit([[1, 0]] * 100, [[1, 0]] * 95 + [[0, 1]] * 5)
        >>> [round(limit, 3) for limit in result.beta_interval(0.1, gamma=0.0)]
        [0.016, 0.113]
        """
        check_share(confidence, "confidence")
        people, outside = len(self.rates), self._count_outside(alpha, gamma)
        risk = (1 - confidence) / 2
        if gamma is None:
            # The best band starts at somebody's rate, and the others are independent of that one.
            high = upper_limit(outside, people - 1, risk / people)
        else:
            high = upper_limit(outside, people, risk)
        return lower_limit(outside, people, risk), float(high)

    def error_interval(self, *, confidence: float = 0.95) -> tuple[float, float]:
        """Return Student's t interval for the population's error.

        >>> result = audit([[1, 0]] * 100, [[1, 0]] * 80 + [[0, 1]] * 20)
        >>> [round(limit, 2) for limit in result.error_interval()]
        [0.12, 0.28]
        """
        check_share(confidence, "confidence")
        margin = float(stdtrit(len(self.rates) - 1, (1 + confidence) / 2)) * self.standard_error
        if math.isnan(margin):
            return 0.0, 1.0
        return max(self.error - margin, 0.0), min(self.error + margin, 1.0)

    def _count_outside(self, alpha: float, gamma: float | None) -> int:
        check_number(alpha, "alpha", zero=True)
        if gamma is not None:
            check_number(gamma, "gamma", most=1 + ROUNDING, zero=True)
            return int(np.sum(np.abs(self.rates - gamma) > alpha + ROUNDING))
        ordered = np.sort(self.rates)
        band_ends = np.searchsorted(ordered, ordered + 2 * alpha + ROUNDING, side="right")
        return int(len(ordered) - np.max(band_ends - np.arange(len(ordered))))


def audit(Y: ArrayLike, predictions: ArrayLike, *, rate: Rate = "error") -> Audit:
    """Audit predictions against the true labels.

    Args:
        Y: True 0/1 labels, one row per person and one column per task. A person's rate leaves out
            the tasks whose label is missing (NaN).
        predictions: 0/1 decisions or probabilities of deciding 1, in the same shape, or the list
            that `MultiOutputClassifier.predict_proba` returns.
        rate: "error", "false_positive" or "false_negative".

    >>> audit([[1, 0], [1, 1]], [[1, 0], [0.5, 1]])
    Audit(error=0.125, spread=0.25)
    """
    labels = as_labels(Y)
    probabilities = as_probabilities(predictions, "predictions", labels.shape)
    require_defined(labels, rate)
    return measure(labels, probabilities, rate)


def individual_rates(Y: ArrayLike, predictions: ArrayLike, *, rate: Rate = "error") -> Floats:
    """Return each person's rate over the tasks. The arguments are those of `audit`.

    >>> individual_rates([[1, 0], [1, 1]], [[1, 0], [0.5, 1]]).tolist()
    [0.0, 0.25]
    """
    return audit(Y, predictions, rate=rate).rates


def spread(Y: ArrayLike, predictions: ArrayLike, *, rate: Rate = "error") -> float:
    """Return the highest individual rate minus the lowest. The arguments are those of `audit`.

    >>> spread([[1, 0], [1, 1]], [[1, 0], [0.5, 1]])
    0.25
    """
    return audit(Y, predictions, rate=rate).spread


def assert_fair(
    Y: ArrayLike, predictions: ArrayLike, *, alpha: float, beta: float = 0.0, rate: Rate = "error"
) -> None:
    """Fail unless all but a share `beta` of people have a rate within `alpha` of one level.

    >>> assert_fair([[1, 0], [1, 1]], [[1, 0], [0.5, 1]], alpha=0.125)
    """
    __tracebackhide__ = True
    result = audit(Y, predictions, rate=rate)
    needed, outside = result.alpha(beta), result.beta(alpha)
    if outside > beta + ROUNDING:
        rates = result.rates
        raise AssertionError(
            f"not ({alpha:g}, {beta:g})-fair: individual {rate} rates run from {rates.min():.3f} "
            f"(row {rates.argmin()}) to {rates.max():.3f} (row {rates.argmax()}); it would take "
            f"alpha={needed:.4g} or beta={outside:.4g}"
        )


def narrowest_band(rates: Floats, beta: float) -> tuple[float, float]:
    """Return the ends of the narrowest band that leaves out at most a share `beta` of the rates."""
    ordered = np.sort(rates)
    left_out = min(math.floor(beta * len(ordered) + ROUNDING), len(ordered) - 1)
    lows, highs = ordered[: left_out + 1], ordered[-left_out - 1 :]
    best = np.argmin(highs - lows)
    return float(lows[best]), float(highs[best])


def check_rate(rate: Rate) -> None:
    """Refuse a name that is not one of the three rates."""
    if rate not in get_args(Rate):
        raise ValueError(f"rate must be one of {', '.join(get_args(Rate))}, not {rate!r}")


def counted_cells(labels: Floats, rate: Rate) -> Bools:
    """Mark the decisions that a rate averages over: all with a label, the 0s or the 1s."""
    check_rate(rate)
    if rate == "error":
        return ~np.isnan(labels)
    return labels == (1 if rate == "false_negative" else 0)


def require_defined(labels: Floats, rate: Rate) -> None:
    """Refuse labels on which somebody's rate would be 0/0."""
    undefined = np.flatnonzero(~counted_cells(labels, rate).any(axis=1))
    if not undefined.size:
        return
    remedy = f"drop such rows ({undefined.size} in all)"
    if rate == "error":
        raise ValueError(f"row {undefined[0]} of Y has only missing values (NaN); {remedy}")
    kind = "negative (0)" if rate == "false_positive" else "positive (1)"
    raise ValueError(
        f"row {undefined[0]} of Y has no {kind} labels, so its {rate} rate is undefined; "
        f"{remedy} or use rate='error'"
    )


def expected_mistakes(labels: Floats, probabilities: Floats) -> Floats:
    """Return the probability that each decision is wrong, which is 0 where there is no label."""
    return np.where(np.isnan(labels), 0.0, np.abs(probabilities - labels))


def measure(labels: Floats, probabilities: Floats, rate: Rate) -> Audit:
    """Audit matrices that are already checked. An undefined rate is NaN, and not in the spread."""
    mistakes = expected_mistakes(labels, probabilities)
    counted = counted_cells(labels, rate)
    labelled = counted_cells(labels, "error").sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        rates = (mistakes * counted).sum(axis=1) / counted.sum(axis=1)
        error = mistakes.sum() / labelled.sum()
        # The error is a ratio of two sums over people, who may have different numbers of labels.
        residuals = (mistakes.sum(axis=1) - error * labelled) / labelled.mean()
        variance = np.sum(residuals**2) / (len(labels) * (len(labels) - 1))
    width = np.fmax.reduce(rates) - np.fmin.reduce(rates)
    return Audit(rates, float(error), float(width), math.sqrt(variance))


def upper_limit(count: ArrayLike, people: int, risk: float) -> Floats:
    """Return an upper limit on a share of the population, seen in `count` of `people`.

    The limit is exact (Clopper and Pearson), and `risk` is the chance that it fails.
    """
    count = np.asarray(count)
    return np.where(count < people, betaincinv(count + 1, people - count, 1 - risk), 1.0)


def lower_limit(count: int, people: int, risk: float) -> float:
    """Return a lower limit on a share of the population, seen in `count` of `people`."""
    return 1 - float(upper_limit(people - count, people, risk))


def fewest_people(share: float, risk: float) -> int:
    """Return the fewest people for whom a count of zero has an upper limit below `share`."""
    return math.floor(math.log(risk) / math.log1p(-share)) + 1
