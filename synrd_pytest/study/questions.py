"""A statistic as a question that can be put to the real table, and its answer."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from synrd_pytest.study.expressions import Expression


class Model(NamedTuple):
    """A regression on the rows that meet the conditions in `rows` and have all its values.

    `instruments` stand in for the regressors at the positions in `endogenous`.
    """

    outcome: Expression
    regressors: tuple[Expression, ...]
    rows: frozenset[Expression]
    weight: Expression
    link: Literal["linear", "logit", "probit"] = "linear"
    endogenous: tuple[int, ...] = ()
    instruments: tuple[Expression, ...] = ()


def coefficient(model: Model, position: int) -> Expression:
    """The coefficient of one regressor. With a constant for the only one, it is a mean."""
    return Expression("coefficient", settings=(model, position))


def correlation(model: Model) -> Expression:
    """Pearson's correlation of the outcome with the regressor that follows the constant."""
    return Expression("correlation", settings=(model, 1))


def quantile(model: Model, share: float) -> Expression:
    """The value of the outcome below which this share of the rows lie."""
    return Expression("quantile", settings=(model, share))


def estimates_in(formula: Expression) -> Iterator[Expression]:
    """The coefficients, correlations and quantiles that a formula combines."""
    if formula.operation in ("coefficient", "correlation", "quantile"):
        yield formula
    for operand in formula.operands:
        yield from estimates_in(operand)


class Question(NamedTuple):
    """A formula of estimates, and the limits that its value cannot pass."""

    formula: Expression
    limits: tuple[float, float] = (-math.inf, math.inf)


class Answer(NamedTuple):
    """An estimate, and its 95% interval."""

    estimate: float
    low: float
    high: float


class Unsupported(NamedTuple):
    """Why a statistic gets no number."""

    reason: str
