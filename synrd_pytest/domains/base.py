"""What every kind of domain offers, so that no other module need ask which kind it has."""

import copy
import datetime
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from synrd_pytest.errors import SynrdError

Array = NDArray[Any]
Value = str | int | float | bool
Missing = bool | Sequence[str | float | datetime.date]


class OutsideDomain(SynrdError):
    """A value that its column's domain does not hold, at a 0-based `position`."""

    def __init__(self, column: pd.Series, outside: Array) -> None:
        self.position = int(np.argmax(outside))
        self.count = int(outside.sum())
        self.value = plain(column.iloc[self.position])
        super().__init__(f"{self.value!r} is outside the domain")


class Domain(ABC):
    """What a column may hold. The methods here are internal to the package."""

    missing: bool
    # What a file or a DataFrame may hold in place of a missing value.
    missing_codes: tuple[str | float, ...] = ()
    # Whether it is a wide range with no `bins=`, for which a built-in method chooses its own.
    has_open_bins = False
    # Whether it is what `on_grid` made of such a range.
    is_grid = False
    is_weight = False

    def _declare_missing(self, missing: Any) -> None:
        kind = type(self).__name__
        if not isinstance(missing, Iterable) and missing in (True, False, None):
            self.missing = bool(missing)
            return
        if isinstance(missing, str | Mapping) or not isinstance(missing, Iterable):
            example = [*missing] if isinstance(missing, Mapping) else [missing]
            raise SynrdError(f"{kind}: missing= takes True or a list, as in missing={example!r}")
        codes = [str(c) if isinstance(c, datetime.date) else c for c in map(plain, missing)]
        for code in codes:
            is_number = type(code) is int or (type(code) is float and math.isfinite(code))
            if not is_number and not isinstance(code, str):
                raise SynrdError(
                    f"{kind}: the codes in missing= must be text or numbers, not {code!r}; "
                    "an empty cell is missing without being listed"
                )
        self.missing, self.missing_codes = True, tuple(sorted(set(codes), key=repr))

    def _described_missing(self) -> dict[str, Any]:
        codes = {"missing_codes": list(self.missing_codes)} if self.missing_codes else {}
        return {"missing": self.missing, **codes}

    def _shown_missing(self) -> str:
        return f", missing={list(self.missing_codes) or True}" if self.missing else ""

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

    def encode_packed(self, packed: Array) -> Array:
        """The code of each value in the result of `pack`."""
        return packed

    def decode_packed(self, codes: Array, rng: np.random.Generator) -> Array:
        """The values of `decode`, as `pack` holds them."""
        return codes.astype(np.min_scalar_type(self.size))

    @abstractmethod
    def ends(self, codes: Array, upper: Array) -> Any:
        """Like `decode`, but give each bin's lowest value, or its highest where `upper` is true."""

    @property
    @abstractmethod
    def has_bins(self) -> bool:
        """Whether any code stands for more than one value."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The domain in JSON types."""

    @abstractmethod
    def outside(self, column: pd.Series) -> Array:
        """For each row, whether the domain does not hold its value."""

    def clip(self, column: pd.Series) -> pd.Series:
        """The column with each value moved to the nearest in the range, where there is a range.

        What has no nearest value, such as an unknown category or a missing value, stays as it is.
        """
        return column

    def rounding(self) -> Self:
        """The same domain, except that it moves a value between two steps to the nearer one."""
        return self

    def on_grid(self) -> Self:
        """The domain as rules and findings are tried on it: in fine cells, if its bins are open."""
        return self

    def hint(self, value: Any) -> str:
        """Why a value is outside and what to do, where the domain's own text does not show it."""
        return ""

    def conform(self, column: pd.Series) -> pd.Series:
        """The column, checked and in the domain's dtype."""
        return pd.Series(self.unpack(self.pack(column)), column.index, name=column.name)

    def with_missing(self) -> Self:
        """A copy that allows missing values. Every other value keeps its code."""
        twin = copy.copy(self)
        twin.missing = True
        twin._lay_out_codes()
        return twin

    @abstractmethod
    def _lay_out_codes(self) -> None:
        """Work out whatever depends on `missing`."""

    def code_labels(self) -> list[str]:
        """Each code in words, such as "level 'male'", "bin 10 to 20" or "level 'missing'"."""
        labels = self._value_labels()
        return [*labels, "level 'missing'"] if self.missing else labels

    @abstractmethod
    def _value_labels(self) -> list[str]:
        """The codes other than "missing", in words."""

    @abstractmethod
    def rising_codes(self) -> Array:
        """The codes other than "missing", from the lowest value to the highest.

        Text without an order keeps the order in which it was declared.
        """

    @abstractmethod
    def scale(self) -> tuple[list[float], int]:
        """The amount that each code other than "missing" stands for, and how many lead in order.

        The list is empty where the values are names or codes, and not amounts or ranks.
        """

    @property
    @abstractmethod
    def holds_integers(self) -> bool:
        """Whether every value is a whole number, to be written as 3 and not as 3.0."""


def plain(value: Any) -> Any:
    """A NumPy scalar as the Python value that it holds."""
    return value.item() if isinstance(value, np.generic) else value
