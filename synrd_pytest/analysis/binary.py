"""Logit and probit models, fitted by Newton's method.

statsmodels, which the tests compare them with, adds a fixed ridge to each step and stops at a fixed
change in the coefficients. Whether it converges then depends on the units of columns and weights.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, special

from synrd_pytest.analysis.columns import Array, flags
from synrd_pytest.analysis.fit import Fit
from synrd_pytest.analysis.sample import Errors, Sample, inverse_of_square, triangle
from synrd_pytest.analysis.stand_ins import accepts_stand_ins
from synrd_pytest.analysis.terms import parse
from synrd_pytest.errors import SynrdError

_MOST_STEPS = 100
_MOST_HALVINGS = 30
# The fit ends with a step that moves no row's linear predictor by more than this share of it.
_TOLERANCE = 1e-7


@dataclass(frozen=True)
class _Link:
    """A distribution function, and its logarithm with the slope and negated curvature of that."""

    probability: Callable[[Array], Array]
    log_likelihood: Callable[[Array], tuple[Array, Array, Array]]


def _logistic_likelihood(margins: Array) -> tuple[Array, Array, Array]:
    logs, slopes = special.log_expit(margins), special.expit(-margins)
    return logs, slopes, slopes * np.exp(logs)


def _normal_likelihood(margins: Array) -> tuple[Array, Array, Array]:
    logs = special.log_ndtr(margins)
    slopes = np.exp(-(margins**2) / 2 - logs) / math.sqrt(2 * math.pi)
    return logs, slopes, slopes * (slopes + margins)


LINKS = {
    "logit": _Link(special.expit, _logistic_likelihood),
    "probit": _Link(special.ndtr, _normal_likelihood),
}


@accepts_stand_ins
def logit(
    table: pd.DataFrame,
    outcome: str,
    terms: Iterable[str],
    *,
    weights: str | None = None,
    errors: Errors = "classical",
    clusters: str | None = None,
    strata: str | None = None,
) -> Fit:
    """An unpenalised logit of a column of 0 and 1. The arguments are those of `ols`.

    Classical errors count a weight as that many rows, so sampling weights need robust errors.

    >>> table = pd.DataFrame({"x": [0, 0, 1, 1, 1], "y": [0, 1, 0, 1, 1]})
    >>> float(np.exp(logit(table, "y", ["x"]).params["x"]).round(2))
    2.0
    """
    return _fit(LINKS["logit"], table, outcome, terms, weights, errors, clusters, strata)


@accepts_stand_ins
def probit(
    table: pd.DataFrame,
    outcome: str,
    terms: Iterable[str],
    *,
    weights: str | None = None,
    errors: Errors = "classical",
    clusters: str | None = None,
    strata: str | None = None,
) -> Fit:
    """As `logit`, with the normal distribution for its link.

    >>> table = pd.DataFrame({"x": [0, 0, 1, 1, 1], "y": [0, 1, 0, 1, 1]})
    >>> probit(table, "y", ["x"]).predict(table).round(2).tolist()
    [0.5, 0.5, 0.67, 0.67, 0.67]
    """
    return _fit(LINKS["probit"], table, outcome, terms, weights, errors, clusters, strata)


def _fit(
    link: _Link,
    table: pd.DataFrame,
    outcome: str,
    terms: Iterable[str],
    weights: str | None,
    errors: Errors,
    clusters: str | None,
    strata: str | None,
) -> Fit:
    parsed = parse(terms, table)
    sample = Sample(table, outcome, parsed, weights, errors, clusters, strata)
    ones = flags(sample.outcome, f"the outcome {outcome!r}")
    design, matrix = sample.design(*sample.coded(parsed))
    triangle(matrix, design.names)
    # With the rows of the zeros negated, each row's likelihood rises with its linear predictor.
    matrix *= np.where(ones, 1.0, -1.0)[:, None]
    weight = np.ones(sample.size) if sample.weights is None else sample.weights
    try:
        coefficients, upper, slopes = _maximise(link, matrix, weight, design.names)
    except SynrdError:
        raise SynrdError(
            f"the model of {outcome!r} does not converge; its terms may predict some rows perfectly"
        ) from None
    covariance = inverse_of_square(upper)
    if not sample.classical:
        covariance = sample.sandwich(covariance, matrix * (weight * slopes)[:, None])
    return Fit(
        design,
        coefficients,
        covariance,
        nobs=sample.size,
        df=sample.design_df,
        link=link.probability,
    )


def _maximise(
    link: _Link, matrix: Array, weights: Array, names: list[str]
) -> tuple[Array, Array, Array]:
    """The best coefficients, the R whose square is the information there, and each row's slope.

    Under separation the likelihood has no maximum. Either the steps never end, or the rows that
    still matter become collinear.
    """
    coefficients, margins = np.zeros(len(names)), np.zeros(len(matrix))
    logs, slopes, curvatures = link.log_likelihood(margins)
    converged = False
    for _ in range(_MOST_STEPS):
        upper = triangle(matrix * np.sqrt(weights * curvatures)[:, None], names)
        if converged:
            return coefficients, upper, slopes
        step = linalg.cho_solve((upper, False), (weights * slopes) @ matrix, check_finite=False)
        change = matrix @ step
        converged = bool((np.abs(change) <= _TOLERANCE * (1 + np.abs(margins))).all())
        # A step that overshoots is halved. The allowance is for rounding.
        floor = (weights @ logs) * (1 + 1e-10)
        for _ in range(_MOST_HALVINGS):
            with np.errstate(all="ignore"):
                logs, slopes, curvatures = link.log_likelihood(margins + change)
            if weights @ logs >= floor:
                break
            step, change = step / 2, change / 2
        else:
            break
        coefficients, margins = coefficients + step, margins + change
    raise SynrdError("the likelihood has no maximum")
