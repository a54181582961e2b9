"""Columns of numbers: their declaration, and the check of values against it."""

import copy
import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd

from synrd_pytest.domains.base import Array, Domain, Missing, OutsideDomain, plain
from synrd_pytest.domains.bins import Bins, Range, without_gaps
from synrd_pytest.domains.grains import Grain, Steps, WholeNumbers
from synrd_pytest.domains.grid import grid_starts
from synrd_pytest.domains.spelling import is_spelled_as_code, sure_number
from synrd_pytest.errors import SynrdError

# A float gives back any number of 15 digits.
_MOST_EXACT = 10**15


class Numeric(Domain):
    """A range of numbers. Its codes are the bins, then the spikes, then "missing".

    With a `grain`, the range holds only that grain's points, and each edge is one of them.
    """

    whole: bool
    # How many times as wide as the other bins together a bin must be, to be taken for a gap.
    _gap_ratio = 1000
    _rounds = False
    # Whether 0 means "none", so that values may crowd towards it and heap on round numbers.
    has_zero = True
    _means: Array | None = None

    def __init__(
        self,
        low: float,
        high: float,
        *,
        step: float | None = None,
        bins: int | Sequence[float] | None = None,
        spikes: Sequence[float] = (),
        missing: Missing = False,
    ) -> None:
        self.low, self.high = self._number(low, "low"), self._number(high, "high")
        self.step = plain(step)
        self._declare_missing(missing)
        if self.low > self.high:
            raise SynrdError(f"{self!r}: low is above high")
        if not isinstance(spikes, Iterable):
            raise SynrdError(f"{self!r}: spikes= takes a list, as in spikes=[{spikes!r}]")
        self.spikes = tuple(sorted({self._number(spike, "a spike") for spike in spikes}))
        self._missing_numbers = [
            number for number in map(self._code_number, self.missing_codes) if number is not None
        ]
        if both := [spike for spike in self.spikes if spike in self._missing_numbers]:
            raise SynrdError(
                f"{self!r}: {self._show(both[0])} is in both spikes= and missing=; "
                "take it out of one"
            )
        self.grain = self._grain()
        self.has_given_edges = isinstance(bins, Iterable)
        self._gaps: list[tuple[float, float]] = []
        self.edges = self._given_edges(bins) if self.has_given_edges else self._even_edges(bins)
        if self.grain is not None and self._missing_numbers:
            first, end = self.span.positions()
            if len(self.span.points_among(self._missing_numbers)) == end - first:
                raise SynrdError(f"{self!r}: missing= lists every value of the range")
        self._lay_out_codes()
        self.has_open_bins = bins is None and self.has_bins

    def _number(self, value: Any, role: str) -> float:
        finite = isinstance(value, Real) and math.isfinite(value)
        if not finite or (self.whole and (value != int(value) or abs(value) >= 2**53)):
            wanted = "a whole number below 2^53" if self.whole else "a finite number"
            raise SynrdError(f"{type(self).__name__}: {role} must be {wanted}, not {value!r}")
        return int(value) if self.whole else plain(value)

    def _code_number(self, code: Any) -> float | None:
        """The number that a missing code would be as a value, if it could be one."""
        return sure_number(code)

    def _looks_like_code(self, number: float) -> bool:
        return is_spelled_as_code(number)

    def _grain(self) -> Grain | None:
        if self.step is None:
            return WholeNumbers() if self.whole else None
        self.step = self._number(self.step, "step")
        if self.step <= 0:
            raise SynrdError(f"{self!r}: step= takes a number above 0")
        grain = Steps(self.low, self.step)
        if grain.denominator >= _MOST_EXACT / max(abs(self.low), abs(self.high), self.step):
            raise SynrdError(
                f"{self!r}: its values would need more than 15 digits; "
                "round low and step, or leave step= out"
            )
        return grain

    @property
    def is_stepped(self) -> bool:
        """Whether the declaration names the points of the range that can occur."""
        return self.step is not None or not isinstance(self.grain, WholeNumbers | None)

    @property
    def span(self) -> Range:
        """The range, without the spikes."""
        return Range(self.low, self.high, self.grain)

    def _even_edges(self, bins: Any) -> Array:
        if bins is not None and (not isinstance(bins, Integral) or int(bins) < 1):
            raise SynrdError(f"{self!r}: bins= takes a count or a list of edges, not {bins!r}")
        return self.span.even_edges(None if bins is None else int(bins))

    def _given_edges(self, bins: Any) -> Array:
        edges = [self._number(edge, "an edge") for edge in bins]
        last_edges = (self.high, self.high + self.whole, self.span.end)
        spans = len(edges) > 1 and edges[0] == self.low and edges[-1] in last_edges
        if not spans or (np.diff(np.array(edges, float)) <= 0).any():
            raise SynrdError(f"{self!r}: the edges in bins= must rise from low to high")
        codes = [*filter(self._looks_like_code, self.spikes), *self._missing_numbers]
        kept = without_gaps([*edges[:-1], self.high], codes, self._gap_ratio)
        if kept[0] > self.low:
            self._gaps.append((self.low, kept[0]))
            self.low = kept[0]
        if kept[-1] < self.high:
            self._gaps.append((kept[-1] - self.whole, self.high))
            self.high = kept[-1] - self.whole
        return self.span.edges_from(kept[:-1])

    def _lay_out_codes(self) -> None:
        self._bins = Bins(
            self.span, self.edges, self.spikes, self._missing_numbers, missing=self.missing
        )
        self.edges = self._bins.edges

    @property
    def bins(self) -> Bins:
        """The map between packed values and codes."""
        return self._bins

    def with_bins(self, starts: Array) -> Self:
        """A copy whose bins start at `low` and at those of these numbers that are in the range."""
        inside = starts[(starts > self.low) & (starts <= self.high)]
        twin = copy.copy(self)
        twin.edges = self.span.edges_from(np.unique([self.low, *inside]).tolist())
        twin.has_open_bins, twin.is_grid, twin._means = False, False, None
        twin._lay_out_codes()
        return twin

    def with_means(self, means: Array) -> Self:
        """A copy whose `scale` has these amounts in place of the middles of its bins."""
        twin = copy.copy(self)
        twin._means = means
        return twin

    def grid(self) -> Self:
        """A copy in the fine cells that follow from the range."""
        return self.with_bins(grid_starts(self.span, has_zero=self.has_zero))

    def above_zero(self) -> Self:
        """A copy without its first bin, if that holds nothing but 0."""
        if not (self.has_zero and self.low == 0 and self._bins.are_points[0] and self.size > 1):
            return self
        twin = copy.copy(self)
        twin.low, twin.edges = plain(self.edges[1]), self.edges[1:]
        twin._lay_out_codes()
        return twin

    def on_grid(self) -> Self:
        if not self.has_open_bins:
            return self
        twin = self.grid()
        twin.is_grid = True
        return twin

    def is_in_a_bin(self, numbers: Array) -> Array:
        """Whether each packed number is a value of the range, and neither a spike nor missing."""
        holds = (numbers >= self.low) & (numbers <= self.high)
        if self.grain is not None:
            holds &= self.grain.point(self.grain.nearest(numbers)) == numbers
        return holds & ~np.isin(numbers, [*self.spikes, *self._missing_numbers])

    @property
    def size(self) -> int:
        return self._bins.size

    @property
    def holds_integers(self) -> bool:
        return self.whole

    @property
    def extent(self) -> tuple[float, float]:
        """The lowest and the highest of the range and the spikes."""
        return min([self.low, *self.spikes]), max([self.high, *self.spikes])

    def count_values(self) -> int:
        """How many values a domain with a grain holds."""
        first, end = self.span.positions()
        taken = self.span.points_among([*self.spikes, *self._missing_numbers])
        return end - first - len(taken) + len(self.spikes)

    def all_values(self) -> list[Any]:
        """The values of a domain with a grain, from the lowest."""
        assert self.grain is not None
        points = np.setdiff1d(
            self.grain.point(np.arange(*self.span.positions())), self._missing_numbers
        )
        values = np.union1d(points, self.spikes)
        return (values.astype(np.int64) if self.holds_integers else self._values(values)).tolist()

    def rounding(self) -> Self:
        twin = copy.copy(self)
        twin._rounds = self.is_stepped
        return twin

    def _numbers(self, column: pd.Series) -> Array:
        """The column as floats, with NaN for whatever is not a value of this kind."""
        if column.dtype.kind in "mM":
            return np.full(len(column), np.nan)
        if column.dtype.kind not in "iuf":
            column = pd.to_numeric(column, errors="coerce")
        return column.to_numpy(float, na_value=np.nan)

    def _checked(self, column: pd.Series) -> tuple[Array, Array]:
        """The values as the domain holds them, and for each whether it is outside."""
        values = numbers = self._numbers(column)
        allowed = (numbers >= self.low) & (numbers <= self.high)
        if self.is_stepped:
            assert self.grain is not None
            values = self.span.nearest(numbers)
            is_near = (numbers >= self.low) & (numbers < self.span.end)
            is_point = self.grain.point(self.grain.nearest(numbers)) == values
            allowed = (is_point & self.grain.holds(numbers)) | (is_near & self._rounds)
        elif self.whole:
            allowed &= numbers == np.floor(numbers)
        if self.spikes:
            at_spike = np.isin(numbers, self.spikes)
            values, allowed = np.where(at_spike, numbers, values), allowed | at_spike
        if self._missing_numbers:
            is_code = np.isin(np.where(allowed, values, numbers), self._missing_numbers)
            values, allowed = np.where(is_code, np.nan, values), allowed | is_code
        if self.missing:
            allowed |= column.isna().to_numpy()
        return values, ~allowed

    def outside(self, column: pd.Series) -> Array:
        return self._checked(column)[1]

    def pack(self, column: pd.Series) -> Array:
        values, outside = self._checked(column)
        if outside.any():
            raise OutsideDomain(column, outside)
        return values

    def hint(self, value: Any) -> str:
        number = self._numbers(pd.Series([value]))[0]
        for start, end in self._gaps:
            if start < number < end:
                return (
                    f"the bin between {self._show(start)} and {self._show(end)} is taken for an "
                    "empty gap beside a code. If it holds values, let the range end just past "
                    "them, and keep the code in spikes="
                )
        if not (self.is_stepped and self.low <= number <= self.high):
            return ""
        nearest = self._show(self.span.nearest(np.array([number]))[0])
        return f"the nearest value that it holds is {nearest}. {self._off_grain_remedy()}"

    def _off_grain_remedy(self) -> str:
        return "Steps are counted from low, so correct low or step=, or round the column"

    def clip(self, column: pd.Series) -> pd.Series:
        numbers = self._numbers(column)
        values = self.span.nearest(numbers)
        for kept in (*self.spikes, *self._missing_numbers):
            is_nearer = (abs(numbers - kept) < abs(numbers - values)) & (kept in self.spikes)
            values = np.where(is_nearer | (numbers == kept), kept, values)
        clipped = pd.Series(self._values(values), column.index, name=column.name)
        unreadable = np.isnan(values) & column.notna().to_numpy()
        return clipped.astype(object).mask(unreadable, column) if unreadable.any() else clipped

    def _values(self, numbers: Array) -> Array:
        """The reverse of `_numbers`."""
        return numbers

    def from_numbers(self, numbers: Array) -> Array:
        """The values of these numbers, where a code in `missing=` is a missing value."""
        return self._values(np.where(np.isin(numbers, self._missing_numbers), np.nan, numbers))

    def could_hold(self, number: float) -> bool:
        """Whether a number fits. The step has no say, or 1.234 could be read as 1234."""
        if number in self.spikes or number in self._missing_numbers:
            return True
        return self.low <= number <= self.high and (number % 1 == 0 or not self.whole)

    def unpack(self, packed: Array) -> Array:
        return packed.astype(np.int64 if self.whole and not self.missing else np.float64)

    def encode(self, column: pd.Series) -> Array:
        # Where values are far fewer than rows, coding each once is several times faster.
        is_plain = self.holds_integers and column.dtype == np.int64
        is_full = not self.is_stepped and not self._missing_numbers
        is_short = is_plain and is_full and self.high - self.low < len(column)
        if is_short and self.low <= column.min() and column.max() <= self.high:
            lookup = self._bins.codes_of(np.arange(self.low, self.high + 1))
            return lookup.take(column.to_numpy() - self.low)
        return self._bins.codes_of(self.pack(column))

    def decode(self, codes: Array, rng: np.random.Generator) -> Array:
        return self.unpack(self._bins.draw(codes, rng))

    def encode_packed(self, packed: Array) -> Array:
        return self._bins.codes_of(packed)

    def decode_packed(self, codes: Array, rng: np.random.Generator) -> Array:
        return self._bins.draw(codes, rng)

    def ends(self, codes: Array, upper: Array) -> Array:
        return self.unpack(self._bins.ends(codes, upper))

    @property
    def has_bins(self) -> bool:
        return self._bins.are_wide

    def _value_labels(self) -> list[str]:
        spans = zip(self.edges[:-1], self._bins.tops(), strict=True)
        return [
            f"value {self._show(low)}"
            if low == high
            else f"bin {self._show(low)} to {self._show(high)}"
            for low, high in [*spans, *((spike, spike) for spike in self.spikes)]
        ]

    def _show(self, number: float) -> str:
        return str(int(number)) if self.whole else f"{number:.10g}"

    def rising_codes(self) -> Array:
        return np.argsort(self.scale()[0], kind="stable")

    def scale(self) -> tuple[list[float], int]:
        middles = self._bins.middles()
        return [*(middles if self._means is None else self._means), *self.spikes], len(middles)

    def describe(self) -> dict[str, Any]:
        return {
            "type": "integer" if self.whole else "continuous",
            "low": self.low,
            "high": self.high,
            "edges": self.edges.astype(int if self.whole else float).tolist(),
            "spikes": list(self.spikes),
            **self._described_missing(),
            **({} if self.step is None else {"step": self.step}),
        }

    def __repr__(self) -> str:
        step = "" if self.step is None else f", step={self.step!r}"
        return f"{type(self).__name__}({self._bounds()}{step}{self._shown_missing()})"

    def _bounds(self) -> str:
        return f"{self.low}, {self.high}"


class Integer(Numeric):
    """Whole numbers from `low` to `high`, both included.

    Up to 100 values each have a level of their own; more are cut into bins. `step`, `bins`,
    `spikes` and `missing` are those of `Continuous`.

    >>> Integer(18, 99, bins=[18, 65, 99]).code_labels()
    ['bin 18 to 64', 'bin 65 to 99']
    >>> Integer(0, 10, step=5).code_labels()
    ['value 0', 'value 5', 'value 10']
    """

    whole = True


class Continuous(Numeric):
    """Numbers from `low` to `high`, both included.

    With `step`, such as 0.01 for money, each value is a whole number of steps above `low`, and up
    to 100 such values each have a level of their own. Without `bins`, a built-in method chooses its
    own privately, and other synthesizers get 20 equal ones. `bins` is a count of equal bins or
    their edges, from `low` to `high`; a bin holds its left edge. Each of `spikes`, such as an
    income of exactly 0, has a level of its own and is reproduced exactly. It may lie outside the
    range. `missing=True` allows missing values, and `missing=["N", -9]` also reads those codes as
    missing.

    >>> Continuous(0, 20, bins=2, spikes=[0]).code_labels()
    ['bin 0 to 10', 'bin 10 to 20', 'value 0']
    >>> Continuous(0, 20, step=0.01, bins=2).code_labels()
    ['bin 0 to 9.99', 'bin 10 to 20']
    """

    whole = False
