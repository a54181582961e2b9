"""Trying a study's rules on wide rows, and drawing values within their bins until they obey."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Domain, Numeric
from synrd_pytest.errors import SynrdError
from synrd_pytest.methods.constraints import Truths
from synrd_pytest.methods.marginals import Codes, Columns
from synrd_pytest.study.derived import with_derived
from synrd_pytest.study.rules import obeying_rows
from synrd_pytest.study.study import Study

_REDRAWS = 40
# After this many tries, a value may also be an end of its bin, as a rule such as `pay == 0` needs.
_REDRAWS_INSIDE = 16
# Values that follow a measured shape first get so many tries that follow it too.
_REDRAWS_BY_SHAPE = 32


class WideRows:
    """The wide rows of a study, as its rules see them. A study with no unit has one slot.

    Values are held as `Schema.pack` holds them, with an array for each wide column. Where a
    column's bins are open, its codes are the cells of its grid.
    """

    def __init__(self, study: Study) -> None:
        self.study = study = study.on_grid()
        self.schema = study.unit_columns
        self.domains = list(self.schema.values())
        self._places: dict[str | None, list[int]] = {}
        for at, name in enumerate(self.schema):
            self._places.setdefault(study.long_column(name), []).append(at)
        self.has_index = bool(study.unit and study.unit.index)
        self.presence: Columns = tuple(self._places.get(None, ()))
        self.slots = len(self.presence) or 1
        if study.unit and not self.has_index:
            self.slots = self.schema.sizes[self.presence[0]]

    def columns_in(self, rule: str, slots: Sequence[int]) -> Columns:
        """The wide columns that hold what a rule reads in some slots."""
        places = [self._places.get(name, []) for name in self.study.rule_columns[rule]]
        found = (each[slot % len(each)] for slot in slots for each in places if each)
        return tuple(dict.fromkeys(found))

    def is_present(self, codes: Codes) -> Truths:
        """Units × slots: whether the slot has a row."""
        if self.has_index:
            return codes[:, self.presence] > 0
        last = codes[:, self.presence] if self.presence else np.zeros((len(codes), 1))
        return np.arange(self.slots) <= last

    def set_present(self, codes: Codes, is_present: Truths) -> None:
        """Give units rows in these slots. Without an index, those are the first so many."""
        if self.has_index:
            codes[:, self.presence] = is_present
        elif self.presence:
            codes[:, self.presence[0]] = is_present.sum(axis=-1) - 1

    def values_in(
        self, column: int, codes: Array, at_end: Array, rng: np.random.Generator
    ) -> Array:
        """A value for each code: its bin's lowest at -1, its highest at 1, and any one at 0."""
        domain = self.domains[column]
        values = domain.pack(pd.Series(domain.decode(codes, rng))).copy()
        if domain.has_bins and at_end.any():
            ends = domain.pack(pd.Series(domain.ends(codes, at_end > 0)))
            return np.where(at_end == 0, values, ends)
        return values

    def values_of(self, codes: Codes, rng: np.random.Generator) -> list[Array]:
        """Values that are drawn evenly within their bins."""
        inside = np.zeros(len(codes), int)
        return [self.values_in(at, column, inside, rng) for at, column in enumerate(codes.T)]

    def declared_table(self, values: Sequence[Array]) -> pd.DataFrame:
        """The long table of some units, less derived columns. Its index numbers filled slots."""
        wide = self.schema.unpack(values)
        return self.study.layout.by_slot(wide) if self.study.layout else wide

    def breaches(
        self, codes: Codes, values: Sequence[Array], rules: Collection[str]
    ) -> Iterator[tuple[str, Truths]]:
        """For each rule, units × slots: whether that row breaks it."""
        if not rules:
            return
        (table, failures), is_present = self._trial_table(values), self.is_present(codes)
        for rule in rules:
            breaks = np.zeros(is_present.shape, bool)
            try:
                obeys = obeying_rows(rule, self.study.rules[rule], table)
            except SynrdError as error:
                if not failures:
                    raise
                raise SynrdError(
                    f"the rule {rule!r} is tried on a few units at a time, where {failures[0]}. "
                    "A formula that a rule reads may use only the rows of one unit"
                ) from error
            breaks[is_present] = ~obeys[np.argsort(table.index)]
            yield rule, breaks

    def _trial_table(self, values: Sequence[Array]) -> tuple[pd.DataFrame, list[SynrdError]]:
        """The long table, less the derived columns that need a whole table, as `pd.qcut` does."""
        table, failures = self.declared_table(values), []
        for name, formula in self.study.derived.items():
            try:
                table = with_derived({name: formula}, table)
            except SynrdError as error:
                failures.append(error)
        return table, failures

    def obeying_values(
        self, codes: Codes, rng: np.random.Generator, drawn: Sequence[Array] = ()
    ) -> tuple[list[Array], Truths]:
        """Values in the bins of these codes, and whether each unit has rows and obeys the rules.

        Values that were `drawn` already are kept wherever they obey. Elsewhere values like those of
        the other units in the bin are tried first, since most of a wide bin may be empty.
        """
        values = [each.copy() for each in drawn] if drawn else self.values_of(codes, rng)
        rules = list(self.study.rules)
        is_usable, waiting = self.is_present(codes).any(axis=1), np.arange(len(codes))
        shape_of = cache(lambda at: _Shape(self.domains[at], codes[:, at], drawn[at]))
        for attempt in range(-_REDRAWS_BY_SHAPE if drawn else 0, _REDRAWS + 1):
            found = dict(self.breaches(codes[waiting], [each[waiting] for each in values], rules))
            redrawn = np.zeros((len(waiting), len(values)), bool)
            for rule, breaks in found.items():
                binned = self._binned_in_slots(rule)
                if attempt == _REDRAWS or not any(binned):
                    is_usable[waiting[breaks.any(axis=1)]] = False
                for slot, columns in enumerate(binned):
                    redrawn[:, columns] |= breaks[:, [slot]]
            goes_on = redrawn.any(axis=1) & is_usable[waiting]
            waiting, redrawn = waiting[goes_on], redrawn[goes_on]
            if not len(waiting):
                break
            for column in np.flatnonzero(redrawn.any(axis=0)).tolist():
                rows = waiting[redrawn[:, column]]
                if attempt < 0:
                    values[column][rows] = shape_of(column).values_in(codes[rows, column], rng)
                else:
                    at_end = rng.integers(-1, 2, len(rows)) * (attempt >= _REDRAWS_INSIDE)
                    values[column][rows] = self.values_in(column, codes[rows, column], at_end, rng)
        return values, is_usable

    def _binned_in_slots(self, rule: str) -> list[list[int]]:
        by_slot = (self.columns_in(rule, [slot]) for slot in range(self.slots))
        return [[at for at in columns if self.domains[at].has_bins] for columns in by_slot]


class _Shape:
    """The spread of a column's drawn values within each of their bins."""

    def __init__(self, domain: Domain, codes: Array, values: Array) -> None:
        order = np.lexsort([values, codes])
        self._codes, self._values = codes[order], values[order]
        self._is_continuous = isinstance(domain, Numeric) and domain.grain is None

    def values_in(self, codes: Array, rng: np.random.Generator) -> Array:
        """One of the values of each code, or a number between two where a copy would be a tie."""
        first = np.searchsorted(self._codes, codes, "left")
        last = np.searchsorted(self._codes, codes, "right") - 1
        if not self._is_continuous:
            return self._values.take(rng.integers(first, last + 1))
        at = rng.integers(first, np.maximum(last, first + 1))
        low, high = self._values[at], self._values[np.minimum(at + 1, last)]
        between: Array = low + (high - low) * rng.random(len(codes))
        return between
