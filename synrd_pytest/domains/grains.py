"""The points on which a column's values lie, such as whole cents or the 15th of each month.

Points are numbered by consecutive whole positions. Both are held as floats, so NaN passes through.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from synrd_pytest.domains.base import Array

_LONGEST_MONTH = 31
# Single precision keeps about seven digits.
_DUST = 1e-7


class Grain(ABC):
    """A rising series of points. `spacing` is about the distance between neighbours."""

    spacing: float

    @abstractmethod
    def point(self, positions: ArrayLike) -> Array:
        """The value at each position."""

    @abstractmethod
    def nearest(self, values: ArrayLike) -> Array:
        """The position of the point that is nearest to each value."""

    def holds(self, values: ArrayLike) -> Array:
        """Whether each value is a point."""
        return self.point(self.nearest(values)) == values

    def first_from(self, values: ArrayLike) -> Array:
        """The position of the first point that is not below each value."""
        positions = self.nearest(values)
        return positions + ((self.point(positions) < values) & ~self.holds(values))

    def last_up_to(self, values: ArrayLike) -> Array:
        """The position of the last point that is not above each value."""
        return self.first_from(values) - ~self.holds(values)


class WholeNumbers(Grain):
    """Every whole number, each of which is its own position."""

    spacing = 1

    def point(self, positions: ArrayLike) -> Array:
        return np.asarray(positions, float)

    def nearest(self, values: ArrayLike) -> Array:
        return np.round(np.asarray(values, float))


class Steps(Grain):
    """`origin`, and all that lies a whole number of steps from it.

    A point is a quotient of two whole numbers, so it is the very float that its digits spell.

    >>> Steps(0, 0.01).point([4994, 35]).tolist()
    [49.94, 0.35]
    """

    def __init__(self, origin: float, step: float) -> None:
        first, stride = _fraction(origin), _fraction(step)
        self.spacing = step
        self.denominator = math.lcm(first.denominator, stride.denominator)
        self._first, self._stride = first * self.denominator, stride * self.denominator
        self._origin = origin

    def point(self, positions: ArrayLike) -> Array:
        numerators = float(self._first) + float(self._stride) * np.asarray(positions, float)
        return numerators / float(self.denominator)

    def nearest(self, values: ArrayLike) -> Array:
        return np.round((np.asarray(values, float) - self._origin) / self.spacing)

    def holds(self, values: ArrayLike) -> Array:
        """A point may carry the dust of floating point, as 0.1 + 0.2 does."""
        points = self.point(self.nearest(values))
        dust = np.minimum(_DUST * (np.abs(points) + self.spacing), self.spacing / 1000)
        with np.errstate(invalid="ignore"):
            return np.abs(points - values) <= (dust if self.denominator > 1 else 0)


def _fraction(number: float) -> Fraction:
    """The fraction that a float stands for: 1/100 for 0.01, and 1/60 for 1 / 60."""
    spelled = Fraction(str(number))
    simple = spelled.limit_denominator(10_000)
    return simple if float(simple) == number else spelled


class Months(Grain):
    """The day `origin`, and the same day in every month that is a multiple of `months` from it.

    A month's last day stands for the last day of every month. A month that is too short for
    the day has its last.
    """

    def __init__(self, origin: float, months: int) -> None:
        self.spacing = 30 * months
        self._months = months
        self._first = float(_month_of(origin))
        is_at_end = _month_of(origin + 1) > self._first
        self._day = _LONGEST_MONTH if is_at_end else origin - _start_of(self._first) + 1

    def point(self, positions: ArrayLike) -> Array:
        months = self._first + self._months * np.asarray(positions, float)
        return np.minimum(_start_of(months) + self._day, _start_of(months + 1)) - 1

    def nearest(self, values: ArrayLike) -> Array:
        positions = np.floor((_month_of(values) - self._first) / self._months)
        before = positions - (self.point(positions) > values)
        return before + (self.point(before) + self.point(before + 1) < 2 * np.asarray(values))


def _month_of(days: ArrayLike) -> Array:
    return _converted(days, "datetime64[D]", "datetime64[M]")


def _start_of(months: ArrayLike) -> Array:
    return _converted(months, "datetime64[M]", "datetime64[D]")


def _converted(counts: ArrayLike, unit: str, new_unit: str) -> Array:
    moments = np.asarray(counts, float).astype(unit).astype(new_unit)
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64))


class ListedDays(Grain):
    """Days in rising order. One more position, for the day after the last, ends the last bin."""

    spacing = 1

    def __init__(self, days: Sequence[float]) -> None:
        self._points = np.array([*days, days[-1] + 1], float)

    def point(self, positions: ArrayLike) -> Array:
        return np.interp(np.asarray(positions), np.arange(len(self._points)), self._points)

    def nearest(self, values: ArrayLike) -> Array:
        return np.round(np.interp(np.asarray(values), self._points, np.arange(len(self._points))))
