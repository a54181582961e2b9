"""One wide row for each person, and the way back to long rows.

A person has a slot for each period of the index, or for each row up to `max_rows`. The wide row
holds the fixed columns once, which slots are filled, and every other column once for each slot.
The layout follows from the declaration alone, and a wide row from that person's rows alone.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Categorical, Domain, Integer, Numeric
from synrd_pytest.domains.limits import MAX_COLUMNS
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.study.ordering import sort_keys, sortable, sorted_positions
from synrd_pytest.study.units import PROVISIONAL_MAX_ROWS, Unit, check_declaration, first_rows

ColumnSets = tuple[tuple[str, ...], ...]

# A column is analysed with its values in this many earlier slots.
_EARLIER_SLOTS = 8


class WideLayout:
    """The wide columns of a study that has a unit. `columns` is their schema."""

    def __init__(self, unit: Unit, long_columns: Schema) -> None:
        check_declaration(unit, long_columns)
        self.unit = unit
        self.long_columns = long_columns
        varying = [name for name in long_columns if name not in (unit.index, *unit.fixed)]
        self._check_width(len(varying))
        self._slots = _slot_values(unit, long_columns)
        self.sort_keys = sort_keys(unit, long_columns)

        self._domains = {name: long_columns[name] for name in long_columns if name in unit.fixed}
        self.long_names = {name: name for name in self._domains}
        # The label of the slot that each wide column belongs to, if it belongs to one.
        self.slot_labels: dict[str, str] = {}
        self._presence: list[str] = []
        self._copies: dict[str, list[str]] = {name: [] for name in varying}
        if unit.index is None:
            self._presence.append(
                self._add("row_count", Integer(1, self.most_rows, bins=self.most_rows))
            )
        for label in _labels(self._slots):
            if unit.index is not None:
                self._presence.append(self._add(f"has_row.{label}", Categorical([0, 1])))
                self.slot_labels[self._presence[-1]] = label
            for name in varying:
                wide_name = self._add(f"{name}.{label}", long_columns[name])
                self._copies[name].append(wide_name)
                self.long_names[wide_name] = name
                self.slot_labels[wide_name] = label
        self.columns = Schema(self._domains)

    @property
    def most_rows(self) -> int:
        """The public limit on a person's rows."""
        return len(self._slots)

    def _check_width(self, varying: int) -> None:
        periods = None if self.unit.index is None else self.long_columns[self.unit.index]
        if isinstance(periods, Numeric):
            # They are counted before they are listed, since a range may hold billions.
            slots = periods.count_values()
        else:
            slots = len(_slot_values(self.unit, self.long_columns))
        presence = 1 if self.unit.index is None else slots
        if (width := len(self.unit.fixed) + presence + varying * slots) > MAX_COLUMNS:
            raise SynrdError(
                f"{slots:,} rows for each {self.unit.id}, with {varying:,} columns that vary, "
                f"make {width:,} columns; the limit is {MAX_COLUMNS:,}. Declare fewer columns or "
                "rows, or list in fixed= the columns that do not vary"
            )

    def _add(self, name: str, domain: Domain) -> str:
        while name in self._domains:
            name += "_"
        self._domains[name] = domain
        return name

    @property
    def keeps_first_rows(self) -> bool:
        """Whether a unit's rows have an order, so that one with too many loses its last ones."""
        return bool(self.sort_keys or self.unit.number)

    @property
    def size_column(self) -> str:
        """Under `max_rows`, the wide column whose code is the number of a unit's rows less 1."""
        return self._presence[0]

    @property
    def member_columns(self) -> list[list[str]]:
        """Under `max_rows`, the copies of each column that varies, in the order of the slots."""
        return [] if self.unit.index or self.most_rows == 1 else list(self._copies.values())

    @property
    def period_columns(self) -> list[list[str]]:
        """With an index, the `has_row` columns, and then the copies of each column that varies."""
        return [self._presence, *self._copies.values()] if self.unit.index else []

    def in_order(self, table: pd.DataFrame) -> pd.DataFrame:
        """A real table with each unit's rows in order, under their old index.

        Without `order=`, the table's own numbers go before what its columns' names suggest.
        """
        numbers, keys = None, self.sort_keys
        if self.unit.number in table:
            numbers, keys = sortable(table[self.unit.number]), keys if self.unit.order else []
        elif not keys:
            return table
        return table.take(sorted_positions(table, self.unit, self.long_columns, keys, numbers))

    def to_wide(self, table: pd.DataFrame, rng: np.random.Generator | None = None) -> pd.DataFrame:
        """One row for each person, in the order in which they first appear.

        Under `max_rows`, rows that have an order are cut from the end. Of any others, `rng` chooses
        those that are kept. The default has a fixed seed.
        """
        people = pd.factorize(table[self.unit.id])[0]
        first_row = first_rows(people)
        if (index := self.unit.index) is None:
            if self.keeps_first_rows:
                kept = np.flatnonzero(_count_within(people) < len(self._slots))
            else:
                kept = _sample_rows(people, len(self._slots), rng or np.random.default_rng(0))
            slots = _count_within(people[kept])
        else:
            kept = np.arange(len(table))
            periods = self.long_columns[index].pack(table[index])
            slots = np.searchsorted(self._packed_periods(index), periods)
        rows = np.full((len(first_row), len(self._slots)), -1)
        rows[people[kept], slots] = kept
        present = rows >= 0
        rows = np.take_along_axis(rows, filling(present), axis=1)

        packed = dict(
            zip(self.long_columns, self.long_columns.pack(table, "the table"), strict=True)
        )
        wide = {name: packed[name][first_row] for name in self.unit.fixed}
        presence = [present.sum(axis=1)] if self.unit.index is None else present.T
        wide.update(zip(self._presence, presence, strict=True))
        for name, copies in self._copies.items():
            wide.update(zip(copies, packed[name][rows.T], strict=True))
        return self.columns.unpack([wide[name] for name in self.columns])

    def to_long(self, wide: pd.DataFrame) -> pd.DataFrame:
        """The rows of each person in turn, with ids from 1. One with no period has no rows."""
        return self.by_slot(wide).reset_index(drop=True)

    def by_slot(self, wide: pd.DataFrame) -> pd.DataFrame:
        """The same, with an index that numbers the filled slots, which `order=` may rearrange."""
        packed = dict(zip(self.columns, self.columns.pack(wide, "the wide table"), strict=True))
        present = np.column_stack([packed[name] for name in self._presence])
        if self.unit.index is None:
            present = np.arange(len(self._slots)) < present
        people, slots = np.nonzero(present)

        long = {name: packed[name][people] for name in self.unit.fixed}
        if self.unit.index is not None:
            long[self.unit.index] = self._packed_periods(self.unit.index)[slots]
        for name, copies in self._copies.items():
            long[name] = np.stack([packed[each] for each in copies])[slots, people]
        table = self.long_columns.unpack([long[name] for name in self.long_columns])
        table.insert(0, self.unit.id, np.cumsum(present.any(axis=1), dtype=np.int64)[people])
        if not self.unit.order:
            return table
        return table.take(sorted_positions(table, self.unit, self.long_columns, self.sort_keys))

    def rows_cut(self, table: pd.DataFrame) -> int:
        """How many rows have no slot, because they are beyond `max_rows`."""
        return int((table[self.unit.id].value_counts() - len(self._slots)).clip(lower=0).sum())

    def _packed_periods(self, index: str) -> Array:
        return self.long_columns[index].pack(pd.Series(list(self._slots), dtype=object))

    def workload(self, sets: Iterable[Sequence[str]]) -> ColumnSets:
        """Sets of wide columns that hold what each set of long columns is about.

        They are the set's columns within each slot, and each of them beside its own earlier slots.
        """
        return tuple(wide for names in sets for wide in self._wide_sets(names) if wide)

    def _wide_sets(self, names: Sequence[str]) -> list[tuple[str, ...]]:
        names = [name for name in names if name in self._copies or name in self.unit.fixed]
        varying = [name for name in names if name in self._copies]
        if not varying:
            return [(*names, presence) for presence in self._presence]
        sets = []
        for slot in range(len(self._slots)):
            presence = self._presence[0 if self.unit.index is None else slot]
            same_row = [self._copies[name][slot] if name in varying else name for name in names]
            sets.append((*same_row, presence))
            if slot > 0:
                for name in varying:
                    sets.append(tuple(self._copies[name][slot::-1][: 1 + _EARLIER_SLOTS]))
        return sets


def filling(present: Array) -> Array:
    """People × slots: the slot whose row each holds, which is the last so far or else the first."""
    slots = np.where(present, np.arange(present.shape[1]), present.argmax(axis=1)[:, None])
    return np.maximum.accumulate(slots, axis=1)


def _sample_rows(people: Array, limit: int, rng: np.random.Generator) -> Array:
    """The rising positions of the rows that are kept: a uniform sample of each person's own."""
    beyond_limit = np.flatnonzero(np.bincount(people)[people] > limit)
    shuffled = rng.permutation(beyond_limit)
    cut = shuffled[_count_within(people[shuffled]) >= limit]
    return np.delete(np.arange(len(people)), cut)


def _count_within(people: Array) -> Array:
    """How many earlier rows each row's person has."""
    return pd.Series(people).groupby(people).cumcount().to_numpy()


def _slot_values(unit: Unit, columns: Schema) -> Sequence[Any]:
    """The periods of the index, or the numbers of the rows from 1."""
    if unit.index is None:
        assert unit.max_rows is not None
        return range(1, (PROVISIONAL_MAX_ROWS if unit.max_rows is ... else unit.max_rows) + 1)
    domain = columns[unit.index]
    if isinstance(domain, Numeric):
        return domain.all_values()
    assert isinstance(domain, Categorical)
    return domain.values


def _labels(slots: Sequence[Any]) -> list[str]:
    """A suffix for each slot, of letters and digits only, which any program leaves as it is."""
    labels = [str(value) for value in slots]
    if all(label.isascii() and label.isalnum() for label in labels):
        return labels
    return [str(number) for number in range(1, len(slots) + 1)]
