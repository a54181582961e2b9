"""Public domains of columns, and the map between their values and integer codes.

A domain with k levels uses the codes 0..k-1, and "missing", if allowed, is the last of them.
A column's dtype follows from its domain alone, so real and synthetic tables always agree.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from synrd_pytest.errors import SynrdError
from synrd_pytest.study.limits import check_levels

Array = NDArray[Any]
Value = str | int | float | bool

DEFAULT_BINS = 20
MOST_UNBINNED_INTEGERS = 100
_TOO_MANY_VALUES = "Group the rare values, or leave the column out"


class OutsideDomain(SynrdError):
    """A value that its column's domain does not hold, at a 0-based `position`."""

    def __init__(self, column: pd.Series, outside: Array) -> None:
        self.position = int(np.argmax(outside))
        self.count = int(outside.sum())
        self.value = _plain(column.iloc[self.position])
        super().__init__(f"{self.value!r} is outside the domain")


class Domain(ABC):
    """What a column may hold. The methods here are internal to the package."""

    missing: bool

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of codes."""

    @abstractmethod
    def pack(self, column: pd.Series) -> Array:
        """Check the values, and hold them without loss in a plain numeric array."""

    @abstractmethod
    def unpack(self, packed: Array) -> Any:
        """Turn the result of `pack` into values of the domain's dtype."""

    @abstractmethod
    def encode(self, column: pd.Series) -> Array:
        """Check the values, and give the code of each."""

    @abstractmethod
    def decode(self, codes: Array, rng: np.random.Generator) -> Any:
        """Give a value for each code, drawn uniformly where the code is a bin."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The domain in JSON types."""


class Categorical(Domain):
    """A column of listed values: numbers, text or booleans.

    With a mapping, the keys are the values and the labels are names for them, which a data file
    may use in their place. `missing=True` allows missing values.
    """

    def __init__(
        self, values: Iterable[Value] | Mapping[Any, str], *, missing: bool = False
    ) -> None:
        if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
            raise SynrdError(f"Categorical takes a list or a dict of values, not {values!r}")
        if isinstance(values, Sized):
            check_levels(len(values), _TOO_MANY_VALUES)
        self.values: tuple[Value, ...] = tuple(_plain(value) for value in values)
        labels = values.items() if isinstance(values, Mapping) else ()
        self.labels: dict[Value, str] = {_plain(value): str(label) for value, label in labels}
        self.missing = missing
        self._check_values()
        self._codes = {value: code for code, value in enumerate(self.values)}
        levels = pd.Series([*self.values, *[None] * missing], dtype=self._dtype())
        self._levels = levels.to_numpy() if isinstance(levels.dtype, np.dtype) else levels.array

    def _check_values(self) -> None:
        if not self.values and not self.missing:
            raise SynrdError("Categorical needs at least one value, or missing=True")
        check_levels(len(self.values), _TOO_MANY_VALUES)
        for value, count in Counter(self.values).items():
            if not isinstance(value, Value) or value != value:
                raise SynrdError(
                    f"Categorical values are numbers, text or booleans, not {value!r}; "
                    "missing=True allows missing values"
                )
            if count > 1:
                raise SynrdError(f"Categorical lists {value!r} more than once")

    def _dtype(self) -> Any:
        types = {type(value) for value in self.values}
        if types == {bool}:
            return "boolean" if self.missing else bool
        if types == {int} and not self.missing:
            return np.int64
        if types <= {int, float}:
            return np.float64
        return None if types == {str} else object

    @property
    def size(self) -> int:
        return len(self.values) + self.missing

    def encode(self, column: pd.Series) -> Array:
        positions, distinct = pd.factorize(column)
        # factorize marks a missing value with -1, which picks the last entry.
        lookup = [self._codes.get(value, -1) for value in distinct]
        codes = np.array([*lookup, len(self.values) if self.missing else -1], np.int16)[positions]
        if (outside := codes < 0).any():
            raise OutsideDomain(column, outside)
        return codes.astype(np.min_scalar_type(self.size))

    def pack(self, column: pd.Series) -> Array:
        return self.encode(column)

    def unpack(self, packed: Array) -> Any:
        return self._levels.take(packed.astype(np.intp))

    def decode(self, codes: Array, rng: np.random.Generator) -> Any:
        return self.unpack(codes)

    def describe(self) -> dict[str, Any]:
        return {"type": "categorical", "values": list(self.values), "missing": self.missing}

    def __repr__(self) -> str:
        shown = ", ".join([*map(repr, self.values[:12]), *["..."] * (len(self.values) > 12)])
        return f"Categorical([{shown}]{', missing=True' * self.missing})"


class Numeric(Domain):
    """A range of numbers. Its codes are the bins, then the spikes, then "missing"."""

    whole: bool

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
            raise SynrdError(f"{self!r}: spikes {list(self.spikes)} lie outside the range")
        given = isinstance(bins, Iterable)
        self.edges = self._given_edges(bins) if given else self._even_edges(bins)
        check_levels(len(self.edges) - 1, "Lower bins=")
        others = [*self.spikes, *[np.nan] * missing]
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
        return int(value) if self.whole else _plain(value)

    def _even_edges(self, bins: Any) -> Array:
        span = self._end - self.low
        if bins is None:
            bins = int(span) if self.whole and span <= MOST_UNBINNED_INTEGERS else DEFAULT_BINS
        if not isinstance(bins, Integral) or int(bins) < 1:
            raise SynrdError(f"{self!r}: bins is a count or a list of edges, not {bins!r}")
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

    def pack(self, column: pd.Series) -> Array:
        if column.dtype.kind in "mM":
            raise OutsideDomain(column, np.ones(len(column), bool))
        values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        allowed = (values >= self.low) & (values <= self.high)
        if self.whole:
            allowed &= values == np.floor(values)
        if self.missing:
            allowed |= column.isna().to_numpy()
        if not allowed.all():
            raise OutsideDomain(column, ~allowed)
        return values

    def unpack(self, packed: Array) -> Array:
        return packed.astype(np.int64 if self.whole and not self.missing else np.float64)

    def encode(self, column: pd.Series) -> Array:
        # Where values are far fewer than rows, coding each once is several times faster.
        is_short = self.whole and column.dtype == np.int64 and self.high - self.low < len(column)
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
        values = self._starts[index]
        if self._widths.max() > self.whole:
            offsets = rng.random(len(index)) * self._widths[index]
            values = np.minimum(values + (np.floor(offsets) if self.whole else offsets), self.high)
        for code, spike in self._stepped_over:
            values += (index == code) & (values >= spike)
        return self.unpack(values)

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
        return f"{type(self).__name__}({self.low}, {self.high}{', missing=True' * self.missing})"


class Integer(Numeric):
    """Whole numbers from `low` to `high`, both included.

    Up to 100 values each have a level of their own; more are cut into 20 bins. `bins`, `spikes`
    and `missing` are those of `Continuous`.
    """

    whole = True


class Continuous(Numeric):
    """Numbers from `low` to `high`, both included.

    `bins` is a count of equal bins (20 by default) or their edges, from `low` to `high`; a bin
    holds its left edge. Each of `spikes`, such as an income of exactly 0, has a level of its own
    and is reproduced exactly. `missing=True` allows missing values.
    """

    whole = False


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
