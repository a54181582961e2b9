"""Columns of numbers in a range, cut into bins."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.study.domains.base import Array, Domain, OutsideDomain, plain
from synrd_pytest.study.limits import check_levels

if TYPE_CHECKING:
    from synrd_pytest.files.conventions import Conventions
    from synrd_pytest.files.sheet import Column

DEFAULT_BINS = 20
MOST_UNBINNED_INTEGERS = 100


class Numeric(Domain):
    """A range of numbers. Its codes are the bins, then the spikes, then "missing"."""

    whole: bool
    parses_text = True

    def __init__(
        self,
        low: float,
        high: float,
        *,
        bins: int | Sequence[float] | None = None,
        spikes: Sequence[float] = (),
        missing: bool = False,
    ) -> None:
        self.low, self.high = self._number(low, "low"), self._number(high, "high")
        self.missing = missing
        if self.low > self.high:
            raise SynrdError(f"{self!r}: low is above high")
        if not isinstance(spikes, Iterable):
            raise SynrdError(f"{self!r}: spikes= takes a list, as in spikes=[{spikes!r}]")
        self.spikes = tuple(sorted({self._number(spike, "a spike") for spike in spikes}))
        if not all(self.low <= spike <= self.high for spike in self.spikes):
            raise SynrdError(f"{self!r}: spikes [{self._shown(self.spikes)}] lie outside the range")
        given = isinstance(bins, Iterable)
        self.edges = self._given_edges(bins) if given else self._even_edges(bins)
        check_levels(len(self.edges) - 1, "Lower bins=")
        self._lay_out_codes()

    def _lay_out_codes(self) -> None:
        others = [*self.spikes, np.nan] if self.missing else self.spikes
        self._starts = np.array([*self.edges[:-1], *others])
        self._widths = np.array([*np.diff(self.edges), *[0.0] * len(others)])
        self._stepped_over = self._clear_spikes() if self.whole else []

    def _clear_spikes(self) -> list[tuple[int, float]]:
        """Narrow each bin of whole numbers by the spikes in it, and list them as (bin, spike).

        A bin's rows are not at a spike, so its draws must not be. A bin of spikes alone stays.
        """
        bins = np.searchsorted(self.edges[1:-1], self.spikes, side="right")
        counts = np.bincount(bins, minlength=self.size)
        counts[counts == self._widths] = 0
        self._widths -= counts
        return [(at, spike) for at, spike in zip(bins, self.spikes, strict=True) if counts[at]]

    @property
    def _end(self) -> float:
        """The last edge. Bins hold their left edge, so whole numbers end one past `high`."""
        return self.high + self.whole

    def _number(self, value: Any, role: str) -> float:
        finite = isinstance(value, Real) and math.isfinite(value)
        if not finite or (self.whole and (value != int(value) or abs(value) >= 2**53)):
            wanted = "a whole number below 2^53" if self.whole else "a finite number"
            raise SynrdError(f"{type(self).__name__}: {role} must be {wanted}, not {value!r}")
        return int(value) if self.whole else plain(value)

    def _even_edges(self, bins: Any) -> Array:
        span = self._end - self.low
        if bins is None:
            bins = int(span) if self.whole and span <= MOST_UNBINNED_INTEGERS else DEFAULT_BINS
        if not isinstance(bins, Integral) or int(bins) < 1:
            raise SynrdError(f"{self!r}: bins= takes a count or a list of edges, not {bins!r}")
        count = int(min(int(bins), span) if self.whole else bins) if span else 1
        check_levels(count, "Lower bins=")
        edges = np.linspace(self.low, self._end, count + 1)
        return np.round(edges) if self.whole else edges

    def _given_edges(self, bins: Any) -> Array:
        edges = np.array([self._number(edge, "an edge") for edge in bins], float)
        spans = len(edges) > 1 and edges[0] == self.low and edges[-1] in (self.high, self._end)
        if not spans or (np.diff(edges) <= 0).any():
            raise SynrdError(f"{self!r}: the edges in bins= must rise from low to high")
        edges[-1] = self._end
        return edges

    @property
    def size(self) -> int:
        return len(self._starts)

    @property
    def holds_integers(self) -> bool:
        return self.whole

    def _numbers(self, column: pd.Series) -> Array:
        """The column as floats, with NaN for whatever is not a value of this kind."""
        if column.dtype.kind in "mM":
            return np.full(len(column), np.nan)
        return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)

    def _outside(self, column: pd.Series, values: Array) -> Array:
        allowed = (values >= self.low) & (values <= self.high)
        if self.whole:
            allowed &= values == np.floor(values)
        if self.missing:
            allowed |= column.isna().to_numpy()
        return ~allowed

    def outside(self, column: pd.Series) -> Array:
        return self._outside(column, self._numbers(column))

    def pack(self, column: pd.Series) -> Array:
        values = self._numbers(column)
        if (outside := self._outside(column, values)).any():
            raise OutsideDomain(column, outside)
        return values

    def clip(self, column: pd.Series) -> pd.Series:
        values = np.clip(self._numbers(column), self.low, self.high)
        nearest = self._values(np.round(values) if self.whole else values)
        clipped = pd.Series(nearest, column.index, name=column.name)
        unreadable = np.isnan(values) & column.notna().to_numpy()
        return clipped.astype(object).mask(unreadable, column) if unreadable.any() else clipped

    def _values(self, numbers: Array) -> Array:
        """The reverse of `_numbers`."""
        return numbers

    def read(self, column: "Column", decimal: str | None, conventions: "Conventions") -> Array:
        from synrd_pytest.files.numbers import read_numbers

        is_flag = (self.low, self.high) == (0, 1)
        return read_numbers(column, decimal, self._holds, is_flag=is_flag, conventions=conventions)

    def _holds(self, number: float) -> bool:
        return self.low <= number <= self.high and (number % 1 == 0 or not self.whole)

    def unpack(self, packed: Array) -> Array:
        return packed.astype(np.int64 if self.whole and not self.missing else np.float64)

    def encode(self, column: pd.Series) -> Array:
        # Where values are far fewer than rows, coding each once is several times faster.
        is_plain = self.holds_integers and column.dtype == np.int64
        is_short = is_plain and self.high - self.low < len(column)
        if is_short and self.low <= column.min() and column.max() <= self.high:
            lookup = self._codes_of(np.arange(self.low, self.high + 1))
            return lookup.take(column.to_numpy() - self.low)
        return self._codes_of(self.pack(column))

    def _codes_of(self, values: Array) -> Array:
        codes = np.searchsorted(self.edges[1:-1], values, side="right")
        for code, spike in enumerate(self.spikes, start=len(self.edges) - 1):
            codes[values == spike] = code
        codes[np.isnan(values)] = self.size - 1
        return codes.astype(np.min_scalar_type(self.size))

    def decode(self, codes: Array, rng: np.random.Generator) -> Array:
        index = codes.astype(np.intp)
        offsets = rng.random(len(index)) * self._widths[index] if self.has_bins else 0.0
        return self._at(index, np.floor(offsets) if self.whole else offsets)

    def ends(self, codes: Array, upper: Array) -> Array:
        index = codes.astype(np.intp)
        if self.whole:
            return self._at(index, np.maximum(self._widths[index] - 1, 0) * upper)
        # A bin does not hold its right edge, unless it is the last, and it holds no spike.
        bins = len(self.edges) - 1
        lowest, highest = self._starts.copy(), self._starts.copy()
        highest[:bins] = [*np.nextafter(self.edges[1:-1], -np.inf), self.high]
        for values, inward in ((lowest[:bins], np.inf), (highest[:bins], -np.inf)):
            at_spike = np.isin(values, self.spikes) & (self._widths[:bins] > 0)
            values[at_spike] = np.nextafter(values[at_spike], inward)
        return np.where(upper, highest[index], lowest[index])

    @property
    def has_bins(self) -> bool:
        return bool(self._widths.max() > self.whole)

    def _at(self, index: Array, offsets: Array | float) -> Array:
        """The values that lie this far into the bins with these codes."""
        values = np.minimum(self._starts[index] + offsets, self.high)
        for code, spike in self._stepped_over:
            values += (index == code) & (values >= spike)
        return self.unpack(values)

    def _value_labels(self) -> list[str]:
        spans = zip(self.edges[:-1], self.edges[1:] - self.whole, strict=True)
        return [
            f"value {self._show(low)}"
            if low == high
            else f"bin {self._show(low)} to {self._show(high)}"
            for low, high in [*spans, *((spike, spike) for spike in self.spikes)]
        ]

    def _show(self, number: float) -> str:
        return str(int(number)) if self.whole else f"{number:.10g}"

    def _shown(self, numbers: Iterable[float]) -> str:
        return ", ".join(map(self._show, numbers))

    def rising_codes(self) -> Array:
        return np.argsort(self.scale()[0], kind="stable")

    def scale(self) -> tuple[list[float], int]:
        middles = self.edges[:-1] / 2 + (self.edges[1:] - self.whole) / 2
        return [*middles, *self.spikes], len(middles)

    def describe(self) -> dict[str, Any]:
        return {
            "type": "integer" if self.whole else "continuous",
            "low": self.low,
            "high": self.high,
            "edges": self.edges.astype(int if self.whole else float).tolist(),
            "spikes": list(self.spikes),
            "missing": self.missing,
        }

    def __repr__(self) -> str:
        missing = ", missing=True" if self.missing else ""
        return f"{type(self).__name__}({self._bounds()}{missing})"

    def _bounds(self) -> str:
        return f"{self.low}, {self.high}"


class Integer(Numeric):
    """Whole numbers from `low` to `high`, both included.

    Up to 100 values each have a level of their own; more are cut into 20 bins. `bins`, `spikes`
    and `missing` are those of `Continuous`.

    >>> Integer(18, 99, bins=[18, 65, 99]).code_labels()
    ['bin 18 to 64', 'bin 65 to 99']
    """

    whole = True


class Continuous(Numeric):
    """Numbers from `low` to `high`, both included.

    `bins` is a count of equal bins (20 by default) or their edges, from `low` to `high`; a bin
    holds its left edge. Each of `spikes`, such as an income of exactly 0, has a level of its own
    and is reproduced exactly. `missing=True` allows missing values.

    >>> Continuous(0, 20, bins=2, spikes=[0]).code_labels()
    ['bin 0 to 10', 'bin 10 to 20', 'value 0']
    """

    whole = False
