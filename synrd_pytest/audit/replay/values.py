"""Arguments and results of any usual type, as numbers that can be compared and changed."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array

# Sums that are taken in another order differ by about this much.
PRECISION = 1e-9


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The arrays of numbers in a value, and its `form`: their shapes, its keys and its text."""

    arrays: tuple[Array, ...]
    form: tuple[str, ...]

    @cached_property
    def numbers(self) -> Array:
        return np.concatenate([np.zeros(0), *(each.ravel() for each in self.arrays)])

    def matches(self, other: "Snapshot") -> bool:
        return self.form == other.form and are_equal(self.numbers, other.numbers)

    def numbers_like(self, other: "Snapshot") -> Array | None:
        """The part that is as large as `other`, as noisy counts are that come with their σ."""
        parts = (self.numbers, *self.arrays)
        return next((each.ravel() for each in parts if each.size == other.numbers.size), None)


def are_equal(first: Array, second: Array) -> bool:
    """Whether two arrays agree, but for rounding."""
    if first.shape != second.shape:
        return False
    return np.allclose(first, second, rtol=PRECISION, atol=PRECISION**2, equal_nan=True)


def value_of(anything: Any) -> Snapshot:
    """What can be compared of anything. Of an object of an unknown class, that is its type.

    >>> value_of({"b": [1, 2], "a": 0.5}).numbers.tolist()
    [0.5, 1.0, 2.0]
    """
    arrays: list[Array] = []
    form: list[str] = []

    def note(array: Array) -> Array:
        arrays.append(array.astype(float))
        form.append(str(array.shape))
        return array

    _visit(anything, note, form.append)
    return Snapshot(tuple(arrays), tuple(form))


def with_numbers(anything: Any, numbers: Array) -> Any:
    """A copy that holds these numbers, which are in the order of `value_of`.

    >>> with_numbers({"b": [1, 2], "a": 0.5}, np.array([7.0, 8.0, 9.0]))
    {'b': [8, 9], 'a': 7.0}
    """
    used = 0

    def replaced(array: Array) -> Array:
        nonlocal used
        new = numbers[used : (used := used + array.size)].reshape(array.shape)
        return new.astype(int if array.dtype.kind != "f" and is_whole(new) else float)

    return _visit(anything, replaced, lambda _: None)


def is_whole(numbers: Array) -> bool:
    return bool((numbers == numbers.round()).all())


def _visit(value: Any, on_array: Callable[[Array], Array], on_text: Callable[[str], None]) -> Any:
    """Rebuild a value from what `on_array` gives. Keys and labels are visited in sorted order."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biuf":
            return on_array(value)
        on_text(repr(value.tolist()))
    elif isinstance(value, Real | np.bool_):
        return on_array(np.array(value if isinstance(value, int | np.generic) else float(value)))[
            ()
        ]
    elif isinstance(value, pd.Series | pd.DataFrame):
        return _visit_labelled(value, on_array, on_text)
    elif isinstance(value, Mapping):
        on_text(repr(keys := sorted(value, key=repr)))
        new = {key: _visit(value[key], on_array, on_text) for key in keys}
        return {key: new[key] for key in value}
    elif isinstance(value, list | tuple):
        if all(isinstance(each, int | float | np.number) for each in value):
            items = _visit(np.array(value), on_array, on_text).tolist()
        else:
            items = [_visit(each, on_array, on_text) for each in value]
        return getattr(value, "_make", type(value))(items)
    elif is_dataclass(value) and not isinstance(value, type):
        value = copy.copy(value)
        for name in (field.name for field in fields(value)):
            object.__setattr__(value, name, _visit(getattr(value, name), on_array, on_text))
    elif isinstance(value, set | frozenset):
        on_text(repr(sorted(map(repr, value))))
    else:
        on_text(repr(value if isinstance(value, str | bytes | None) else type(value)))
    return value


def _visit_labelled(
    value: pd.Series | pd.DataFrame,
    on_array: Callable[[Array], Array],
    on_text: Callable[[str], None],
) -> Any:
    labels = np.array([repr(label) for label in value.index.tolist()])
    order = np.argsort(labels, kind="stable")
    on_text(repr([labels[order].tolist(), list(getattr(value, "columns", ()))]))
    cells = _visit(value.to_numpy()[order], on_array, on_text)[np.argsort(order)]
    if isinstance(value, pd.Series):
        return pd.Series(cells, value.index, name=value.name)
    return pd.DataFrame(cells, value.index, value.columns)
