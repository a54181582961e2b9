"""Audits of any model's predictions: individual rates, their spread, and (α, β)."""

import math
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Bools, Floats, as_labels, as_probabilities, check_number

Rate: TypeAlias = Literal["error", "false_positive", "false_negative"]

# Rates that differ by no more than floating-point rounding count as equal.
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Audit:
    """How evenly a model treats people. Made by `audit`.

    A model is (α, β)-fair if, for some level γ, at most a share β of people have a rate further
    than α from γ. `alpha` and `beta` each give the least value of one for a choice of the other.

    Attributes:
        rates: Each person's rate, averaged over the tasks.
        error: The share of all decisions that are wrong, whichever rate is audited.
        spread: The highest rate minus the lowest.
    """

    rates: Floats = field(repr=False)
    error: float
    spread: float

    def alpha(self, beta: float = 0.0) -> float:
        """Return the half-width of the narrowest band that leaves out at most a share `beta`."""
        check_number(beta, "beta", most=1, zero=True)
        ordered = np.sort(self.rates)
        left_out = min(math.floor(beta * len(ordered) + ROUNDING), len(ordered) - 1)
        return float(np.min(ordered[-left_out - 1 :] - ordered[: left_out + 1]) / 2)

    def beta(self, alpha: float) -> float:
        """Return the share of people left out by the best band of half-width `alpha`."""
        check_number(alpha, "alpha", zero=True)
        ordered = np.sort(self.rates)
        people = len(ordered)
        band_ends = np.searchsorted(ordered, ordered + 2 * alpha + ROUNDING, side="right")
        return float(people - np.max(band_ends - np.arange(people))) / people


def audit(Y: ArrayLike, predictions: ArrayLike, *, rate: Rate = "error") -> Audit:
    """Audit predictions against the true labels.

    Args:
        Y: True 0/1 labels, one row a person and one column a task.
        predictions: 0/1 decisions or probabilities of deciding 1, in the same shape.
        rate: "error", "false_positive" or "false_negative".
    """
    labels = as_labels(Y)
    probabilities = as_probabilities(predictions, "predictions")
    if probabilities.shape != labels.shape:
        raise ValueError(f"Y has shape {labels.shape} but predictions has {probabilities.shape}")
    require_defined(labels, rate)
    return measure(labels, probabilities, rate)


def individual_rates(Y: ArrayLike, predictions: ArrayLike, *, rate: Rate = "error") -> Floats:
    """Return each person's rate over the tasks. The arguments are those of `audit`."""
    return audit(Y, predictions, rate=rate).rates


def spread(Y: ArrayLike, predictions: ArrayLike, *, rate: Rate = "error") -> float:
    """Return the highest individual rate minus the lowest. The arguments are those of `audit`."""
    return audit(Y, predictions, rate=rate).spread


def assert_fair(
    Y: ArrayLike, predictions: ArrayLike, *, alpha: float, beta: float = 0.0, rate: Rate = "error"
) -> None:
    """Fail unless all but a share `beta` of people have a rate within `alpha` of one level."""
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


def counted_cells(labels: Bools, rate: Rate) -> Bools:
    """Mark the decisions that a rate averages over: all, the true 0s or the true 1s."""
    if rate not in get_args(Rate):
        raise ValueError(f"rate must be one of {', '.join(get_args(Rate))}, not {rate!r}")
    if rate == "error":
        return np.ones_like(labels)
    return labels if rate == "false_negative" else ~labels


def require_defined(labels: Bools, rate: Rate) -> None:
    """Refuse labels on which somebody's rate would be 0/0."""
    undefined = np.flatnonzero(~counted_cells(labels, rate).any(axis=1))
    if undefined.size:
        kind = "negative (0)" if rate == "false_positive" else "positive (1)"
        raise ValueError(
            f"row {undefined[0]} of Y has no {kind} labels, so its {rate} rate is undefined; "
            f"drop such rows ({undefined.size} in all) or use rate='error'"
        )


def measure(labels: Bools, probabilities: Floats, rate: Rate) -> Audit:
    """Audit matrices that are already checked. An undefined rate is NaN, and not in the spread."""
    mistakes = np.abs(probabilities - labels)
    counted = counted_cells(labels, rate)
    with np.errstate(invalid="ignore"):
        rates = (mistakes * counted).sum(axis=1) / counted.sum(axis=1)
    return Audit(
        rates, float(mistakes.mean()), float(np.fmax.reduce(rates) - np.fmin.reduce(rates))
    )
