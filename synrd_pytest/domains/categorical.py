"""Columns of listed values."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sized
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains.base import Array, Domain, Missing, OutsideDomain, Value, plain
from synrd_pytest.domains.limits import check_levels
from synrd_pytest.domains.spelling import matcher
from synrd_pytest.errors import SynrdError

_TOO_MANY_VALUES = "Group the rare values, or leave the column out"
# More unlabelled whole numbers than this are amounts, and fewer may be codes.
_MOST_CODES = 10


class Categorical(Domain):
    """A column of listed values: numbers, text or booleans.

    With a mapping, the keys are the values and the labels are names for them, which a data file
    may use in their place. `missing=True` allows missing values, and `missing=["N", -9]` also
    reads those codes as missing. `ordered=True` says that the values are listed from the lowest to
    the highest, so that findings can compare and sort them.

    >>> often = Categorical(["never", "rarely", "always"], ordered=True)
    >>> (often.conform(pd.Series(["always", "never"])) >= "rarely").tolist()
    [True, False]
    """

    def __init__(
        self,
        values: Iterable[Value] | Mapping[Any, str],
        *,
        missing: Missing = False,
        ordered: bool = False,
    ) -> None:
        if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
            raise SynrdError(f"Categorical takes a list or a dict of values, not {values!r}")
        if isinstance(values, Sized):
            check_levels(len(values), _TOO_MANY_VALUES)
        self.values: tuple[Value, ...] = tuple(plain(value) for value in values)
        labels = values.items() if isinstance(values, Mapping) else ()
        self.labels: dict[Value, str] = {plain(value): str(label) for value, label in labels}
        # A person types a list or a dict, and pandas gives an array.
        self.is_from_array = hasattr(values, "dtype")
        self._declare_missing(missing)
        self.ordered = ordered
        self._check_values()
        self._codes = {value: code for code, value in enumerate(self.values)}
        self._lay_out_codes()

    def _lay_out_codes(self) -> None:
        values = [*self.values, None] if self.missing else self.values
        levels = pd.Series(values, dtype=self._dtype())
        self._levels = levels.to_numpy() if isinstance(levels.dtype, np.dtype) else levels.array

    def _check_values(self) -> None:
        if not self.values and not self.missing:
            raise SynrdError("Categorical needs at least one value, or missing=True")
        check_levels(len(self.values), _TOO_MANY_VALUES)
        for value, count in Counter(self.values).items():
            if not isinstance(value, Value) or value != value:
                raise SynrdError(
                    f"Categorical values must be numbers, text or booleans, not {value!r}; "
                    "missing=True allows missing values"
                )
            if count > 1:
                raise SynrdError(f"Categorical lists {value!r} more than once")
        if self.missing_codes:
            self._check_missing_codes()

    def _check_missing_codes(self) -> None:
        for value in filter(matcher(self.missing_codes), (*self.values, *self.labels.values())):
            raise SynrdError(
                f"Categorical has {value!r} both among its values and in missing=; "
                "take it out of one"
            )

    def _dtype(self) -> Any:
        types = {type(value) for value in self.values}
        if self.ordered and not self._rises():
            # Numbers that rise already compare rightly, and stay numbers so that they have a mean.
            # By the name, the analysis helpers tell a declared order from one that pandas made.
            categories = pd.Index(list(self.values), name=self.values)
            return pd.CategoricalDtype(categories, ordered=True)
        if types == {bool}:
            return "boolean" if self.missing else bool
        if any(type(value) is int and abs(value) > 2**53 for value in self.values):
            # Floats would merge neighbouring codes of this size.
            if types != {int} or any(abs(int(value)) >= 2**63 for value in self.values):
                return object
            return "Int64" if self.missing else np.int64
        if types == {int} and not self.missing:
            return np.int64
        if types <= {int, float}:
            return np.float64
        return None if types == {str} else object

    def _rises(self) -> bool:
        numbers = self._numbers()
        return len(numbers) == len(self.values) and numbers == sorted(numbers)

    def _numbers(self) -> list[float]:
        return [value for value in self.values if not isinstance(value, str)]

    @property
    def holds_integers(self) -> bool:
        return {type(value) for value in self.values} == {int}

    @property
    def size(self) -> int:
        return len(self.values) + self.missing

    def _codes_of(self, column: pd.Series) -> Array:
        """Each row's code, or -1 where it has none."""
        positions, distinct = pd.factorize(column)
        # factorize marks a missing value with -1, which picks the last entry.
        lookup = [self._codes.get(value, -1) for value in distinct]
        return np.array([*lookup, len(self.values) if self.missing else -1], np.int16)[positions]

    def outside(self, column: pd.Series) -> Array:
        return self._codes_of(column) < 0

    def encode(self, column: pd.Series) -> Array:
        codes = self._codes_of(column)
        if (outside := codes < 0).any():
            raise OutsideDomain(column, outside)
        return codes.astype(np.min_scalar_type(self.size))

    def pack(self, column: pd.Series) -> Array:
        return self.encode(column)

    def unpack(self, packed: Array) -> Any:
        return self._levels.take(packed.astype(np.intp))

    def decode(self, codes: Array, rng: np.random.Generator) -> Any:
        return self.unpack(codes)

    def ends(self, codes: Array, upper: Array) -> Any:
        return self.unpack(codes)

    @property
    def has_bins(self) -> bool:
        return False

    def _value_labels(self) -> list[str]:
        return [f"level {self.labels.get(value, value)!r}" for value in self.values]

    def rising_codes(self) -> Array:
        if self.ordered or len(self._numbers()) < len(self.values):
            return np.arange(len(self.values))
        return np.argsort(self.values)

    def scale(self) -> tuple[list[float], int]:
        numbers = [number for number in self._numbers() if abs(number) < 1e300]
        count = len(self.values)
        if self.ordered:
            return (numbers if self._rises() and len(numbers) == count else [*range(count)]), count
        if self.labels or len(numbers) < count:
            return [], 0
        if count <= _MOST_CODES and not any(number % 1 for number in numbers):
            return [], 0
        return numbers, count if self._rises() else 0

    def describe(self) -> dict[str, Any]:
        described = {
            "type": "categorical",
            "values": list(self.values),
            **self._described_missing(),
        }
        return {**described, "ordered": True} if self.ordered else described

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self.values[:12]))
        if len(self.values) > 12:
            shown += ", ..."
        ordered = ", ordered=True" if self.ordered else ""
        return f"Categorical([{shown}]{self._shown_missing()}{ordered})"
