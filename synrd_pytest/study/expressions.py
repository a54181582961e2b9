"""Arithmetic on a table's columns, written as data, so that no user's code need see the rows.

A row's value follows from that row alone, or from the rows of its own unit. No operation can
fail: where it has no result, the value is NaN.
"""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.domains.schema import Schema
from synrd_pytest.study.units import Unit

COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
LOGIC = ("logical_and", "logical_or", "logical_xor", "logical_not", "isnan", "isfinite")
ARITHMETIC = (
    *("add", "subtract", "multiply", "divide", "floor_divide", "remainder", "power", "negative"),
    *("absolute", "sign", "sqrt", "square", "exp", "expm1", "log", "log1p", "log2", "log10"),
    *("arcsinh", "floor", "ceil", "trunc", "rint", "minimum", "maximum", "fmin", "fmax"),
)
# Working out and pickling an expression take up to three of Python's 1,000 frames for each step.
MOST_STEPS = 200


class TooDeep(Exception):
    """An expression would rest on a chain of more than `MOST_STEPS` others."""


class Expression:
    """An operation on other expressions, with any plain values that it needs besides.

    Equal expressions are one object, which must not be changed. So comparing or hashing one never
    walks its operands, which can be shared many times over.

    >>> Expression("add", (column("age"), constant(1))).operands[1].settings
    (1.0,)
    """

    operation: str
    operands: tuple["Expression", ...]
    settings: tuple[Any, ...]
    _steps: int
    _hash: int
    _made: ClassVar["WeakValueDictionary[object, Expression]"] = WeakValueDictionary()

    def __new__(
        cls, operation: str, operands: tuple["Expression", ...] = (), settings: tuple[Any, ...] = ()
    ) -> "Expression":
        key = operation, operands, settings
        if (steps := 1 + _steps_in(key)) > MOST_STEPS:
            raise TooDeep(
                f"it is built in more than {MOST_STEPS} steps, each on the one before; "
                "recode with map, isin or clip in place of a loop"
            )
        fresh = super().__new__(cls)
        fresh.operation, fresh.operands, fresh.settings = key
        fresh._steps, fresh._hash = steps, hash(key)
        return cls._made.setdefault(key, fresh)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Expression, (self.operation, self.operands, self.settings)


def _steps_in(value: object) -> int:
    if isinstance(value, tuple | frozenset):
        return max(map(_steps_in, value), default=0)
    return value._steps if isinstance(value, Expression) else 0


def column(name: str) -> Expression:
    """A declared column, as `Schema.pack` holds it."""
    return Expression("column", settings=(name,))


def constant(number: float) -> Expression:
    """The same number in every row."""
    return Expression("constant", settings=listed([number]))


def applied(operation: str, *operands: Expression) -> Expression:
    """An operation that needs no settings."""
    return Expression(operation, operands)


def listed(numbers: Iterable[float]) -> tuple[float | None, ...]:
    """Numbers as settings. NaN becomes None, which is equal to itself, and -0 becomes 0."""
    return tuple(None if np.isnan(number) else float(number) + 0.0 for number in numbers)


def _position(values: Array, keys: Array) -> Array:
    """The place of each value among the keys, or the number of keys where it is not there."""
    places = pd.Index(keys).get_indexer(values)
    return np.where(places < 0, len(keys), places)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in (*COMPARISONS, *LOGIC, *ARITHMETIC)},
    "where": np.where,
}
_WITH_NUMBERS: dict[str, Callable[[Array, Array], Array]] = {
    "lookup": lambda places, numbers: numbers.take(places.astype(np.intp), mode="clip"),
    "position": _position,
    "edges_below": lambda values, edges: np.searchsorted(edges, values, side="left"),
    "edges_up_to": lambda values, edges: np.searchsorted(edges, values, side="right"),
}


class NumericTable:
    """A table on which expressions are worked out. `units` numbers each row's unit from 0."""

    def __init__(self, table: pd.DataFrame, columns: Schema, unit: Unit | None) -> None:
        self.units = np.arange(len(table)) if unit is None else pd.factorize(table[unit.id])[0]
        self.unit_count = int(self.units.max(initial=-1)) + 1
        packed = zip(columns, columns.pack(table, "the table"), strict=True)
        self._known = {column(name): values.astype(float) for name, values in packed}

    def values(self, expression: Expression) -> Array:
        """The expression's value in each row. True is 1, and false is 0."""
        if expression not in self._known:
            with np.errstate(all="ignore"):
                self._known[expression] = np.asarray(self._worked_out(expression), float)
        return self._known[expression]

    def where(self, conditions: Iterable[Expression]) -> Array:
        """Whether each row meets all the conditions."""
        meets = np.ones(len(self.units), bool)
        for condition in conditions:
            meets &= self.values(condition) == 1
        return meets

    def _worked_out(self, expression: Expression) -> Array:
        operation, operands = expression.operation, list(map(self.values, expression.operands))
        numbers = np.array(expression.settings, float)
        if operation == "constant":
            return np.broadcast_to(numbers, len(self.units))
        if operation == "unit_sum":
            return np.bincount(self.units, operands[0], self.unit_count)[self.units]
        if operation == "unit_sum_before":
            return pd.Series(operands[0]).groupby(self.units).cumsum().to_numpy() - operands[0]
        if operation in _WITH_NUMBERS:
            return _WITH_NUMBERS[operation](operands[0], numbers)
        return FUNCTIONS[operation](*operands)
