"""The combinations of codes that no row may have, and the codes that they leave for each column."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.methods.marginals import Codes, Columns

# An array of booleans. NumPy's own types cannot say that `any(axis=...)` gives one.
Truths: TypeAlias = Any

_MOST_JOINED_CELLS = 2_000_000


class Allowed(NamedTuple):
    """Which cells of the table over some columns may hold a row. It has an axis for each."""

    columns: Columns
    cells: Truths

    def holds_for(self, codes: Codes) -> Truths:
        """Whether each row lies in one of the cells."""
        return self.cells[tuple(codes[:, column] for column in self.columns)]


@dataclass(frozen=True, eq=False)
class Constraints:
    """What is known of every real row from the declarations alone.

    It lies in a cell of each of the `tables`, and has the code 1 in one of `presence`, if any.
    Each of `periods` says which code of some columns is "absent". A row has all of those or none,
    which `linked` puts in tables.
    """

    tables: tuple[Allowed, ...] = ()
    presence: Columns = ()
    periods: tuple[Mapping[int, Truths], ...] = ()

    def linked(self, order: Columns) -> "Constraints":
        """The same in tables alone, where a period follows its first column in this order."""
        tables = self.tables
        for period in self.periods:
            first, *later = sorted(period, key=order.index)
            tables += links_of(period, ((first, at) for at in later))
        return Constraints(tables, self.presence)

    def hold_for(self, codes: Codes) -> Truths:
        """Whether each row meets them all."""
        holds = codes[:, self.presence].any(axis=1) if self.presence else np.ones(len(codes), bool)
        for table in self.tables:
            holds &= table.holds_for(codes)
        return holds

    def cells_over(self, columns: Columns, shape: tuple[int, ...]) -> Truths:
        """Which cells of the table over some columns may hold a row, going by each table alone."""
        allowed = np.ones(shape, bool)
        for own, cells in self.tables:
            shared = [column for column in columns if column in own]
            leading = np.moveaxis(cells, [own.index(at) for at in shared], range(len(shared)))
            kept = leading.any(axis=tuple(range(len(shared), len(own))))
            allowed &= np.expand_dims(kept, [k for k, at in enumerate(columns) if at not in own])
        return allowed

    def digest(self) -> str:
        """A hash of the constraints."""
        parts = [(each.columns, each.cells.shape, each.cells.tobytes()) for each in self.tables]
        return hashlib.sha256(repr((parts, self.presence)).encode()).hexdigest()


def links_of(period: Mapping[int, Truths], pairs: Iterable[tuple[int, int]]) -> tuple[Allowed, ...]:
    """For some pairs of a period's columns, the tables in which both are absent or neither is."""
    return tuple(Allowed((a, b), period[a][:, None] == period[b]) for a, b in pairs)


class Choices:
    """The codes that a column may take once the columns before it in `order` are drawn.

    It looks ahead, so that no choice leaves a later column without one. For that it works on
    classes of the codes that all tables treat alike, such as the ages from 5 to 14.
    """

    def __init__(self, tables: Sequence[Allowed], sizes: Sequence[int], order: Columns) -> None:
        self._class_of = [_classes(tables, at, size) for at, size in enumerate(sizes)]
        examples = [np.unique(each, return_index=True)[1] for each in self._class_of]
        self._place = {column: place for place, column in enumerate(order)}
        self._last_of: dict[int, list[Allowed]] = {column: [] for column in order}
        for columns, cells in tables:
            self._add(Allowed(columns, cells[np.ix_(*(examples[at] for at in columns))]))
        for column in reversed(order):
            own = self._last_of[column]
            spanned = {at for table in own for at in table.columns}
            if len(own) > 1 and math.prod(len(examples[at]) for at in spanned) < _MOST_JOINED_CELLS:
                own = self._last_of[column] = [reduce(self._joined, own)]
            for columns, cells in own:
                self._add(Allowed(columns[:-1], cells.any(axis=-1)))

    def given(self, codes: Codes, column: int) -> tuple[Truths, NDArray[np.intp]]:
        """Some sets of the column's codes, as sets × codes, and the set that each row may take."""
        sets = np.ones((1, len(self._class_of[column])), bool)
        index = np.zeros(len(codes), np.intp)
        for columns, cells in self._last_of[column]:
            by_cell = cells.reshape(-1, cells.shape[-1])
            cell = np.zeros(len(codes), np.intp)
            for earlier, classes in zip(columns[:-1], cells.shape, strict=False):
                cell = cell * classes + self._class_of[earlier].take(codes[:, earlier])
            pairs, index = np.unique(index * len(by_cell) + cell, return_inverse=True)
            so_far, own = np.divmod(pairs, len(by_cell))
            sets = sets[so_far] & by_cell[own][:, self._class_of[column]]
        return sets, index

    def _add(self, table: Allowed) -> None:
        """File a table under its last column, with its axes in the order of drawing."""
        if table.columns and not table.cells.all():
            axes = np.argsort([self._place[column] for column in table.columns])
            columns = tuple(table.columns[axis] for axis in axes)
            self._last_of[columns[-1]].append(Allowed(columns, table.cells.transpose(axes)))

    def _joined(self, one: Allowed, other: Allowed) -> Allowed:
        columns = tuple(sorted({*one.columns, *other.columns}, key=self._place.__getitem__))
        first, second = (
            np.expand_dims(cells, [axis for axis, at in enumerate(columns) if at not in own])
            for own, cells in (one, other)
        )
        return Allowed(columns, first & second)


def _classes(tables: Sequence[Allowed], column: int, size: int) -> NDArray[np.intp]:
    slices = [
        np.moveaxis(cells, columns.index(column), 0).reshape(size, -1)
        for columns, cells in tables
        if column in columns
    ]
    classes: dict[bytes, int] = {}
    rows = np.hstack([np.empty((size, 0), bool), *slices])
    return np.array([classes.setdefault(row.tobytes(), len(classes)) for row in rows], np.intp)
