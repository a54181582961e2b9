"""Estimates, and the arithmetic on them that keeps an interval valid."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import numpy as np

from synrd_pytest.study.expressions import Expression, applied, constant
from synrd_pytest.study.questions import Question, estimates_in
from synrd_pytest.workload.tracing.unknown import Traced, Unknown, Untraceable, behind, or_unknown

NO_ESTIMATE = Unknown("it is a standard error, a test, a count or a measure of fit")

_SMOOTH = ("add", "subtract", "multiply", "divide", "negative", "exp", "expm1", "log", "log1p")
_THROUGH_MATH = (
    "it is computed from a plain number, such as float() or one of math's functions gives; "
    "leave float() out, and use NumPy's functions"
)
_MOST_TERMS = 200


class TracedNumber(Traced):
    """A formula of estimates. The `se` of a mean is no estimate."""

    se = NO_ESTIMATE

    def __init__(self, formula: Expression, *limits: float) -> None:
        self.question = Question(formula, (limits[0], limits[1])) if limits else Question(formula)

    def operate(self, operation: str, *operands: Any) -> Any:
        return _combined(operation, *map(behind, operands))

    def item(self) -> Self:
        """The number itself, as NumPy's numbers give it."""
        return self

    def __round__(self, digits: int | None = None) -> Unknown:
        return Unknown("it is rounded")


@or_unknown
def _combined(operation: str, *operands: Any) -> TracedNumber:
    formulas = [question_of(operand).formula for operand in operands]
    estimates = [list(estimates_in(formula)) for formula in formulas]
    if sum(map(len, estimates)) > _MOST_TERMS:
        raise Untraceable(f"its formula uses estimates more than {_MOST_TERMS} times")
    is_square = operation == "multiply" and not set(estimates[0]).isdisjoint(estimates[1])
    if operation not in _SMOOTH or is_square:
        # No interval around a square or an absolute value could hold a true value of 0.
        raise Untraceable(f"it applies {'a square' if is_square else operation} to an estimate")
    if any(each.operation == "quantile" for found in estimates for each in found):
        raise Untraceable("it is computed from a quantile; record each quantile by itself")
    return TracedNumber(applied(operation, *formulas))


def question_of(value: Any) -> Question:
    """The question that a number stands for. A plain number is a constant."""
    value = behind(value)
    if isinstance(value, TracedNumber):
        return value.question
    if isinstance(value, Unknown):
        raise Untraceable(value.reason)
    if not isinstance(value, Real):
        raise Untraceable("it combines each row with an estimate from all the rows")
    if math.isnan(value):
        raise Untraceable(_THROUGH_MATH)
    return Question(constant(float(value)))


class NumbersByName(Traced):
    """A Series of numbers, such as coefficients, that is only ever looked up by its labels."""

    def __init__(self, number_of: Callable[[Any], Any]) -> None:
        self._number_of = number_of

    @property
    def loc(self) -> Self:
        """The same lookup."""
        return self

    @or_unknown
    def __getitem__(self, label: Any) -> Any:
        if not isinstance(label, list):
            return self._number_of(label)
        numbers = np.empty(len(label), object)
        for position, each in enumerate(label):
            numbers[position] = self._number_of(each)
        return numbers

    def get(self, label: Any, default: Any = None) -> Any:
        """The same lookup. A number that the released table lacks is not answered."""
        return self[label]

    def operate(self, operation: str, *operands: Any) -> Any:
        def number_of(label: Any) -> Any:
            own = [each[label] if isinstance(each, NumbersByName) else each for each in operands]
            return _combined(operation, *own)

        return NumbersByName(number_of)
