"""Finding that a person or household has several rows."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.domains.spelling import readings
from synrd_pytest.files.cells import MISSING_WORDS, fold_name
from synrd_pytest.files.dates import day_readings
from synrd_pytest.files.sheet import StoredColumn
from synrd_pytest.files.values import identifiers
from synrd_pytest.scaffold.code import literal
from synrd_pytest.study.names import named_as
from synrd_pytest.study.units import first_rows

_MOST_PERIODS = 60
# Fewer values than these are categories, such as a kind of household.
_FEWEST_IDS = 5
_FEWEST_OTHERS = 20
# An id under any name stands near the start of a file, and keeps each person's rows together.
_LEADING_COLUMNS = 12
_FEWEST_RUNS = 100
_LONGEST_MEAN_RUN = 20
_CODE = re.compile(r"\w[\w./-]*")
_CELLS_TRIED = 200
# In a smaller share, repeats are a few people's own and not the table's design.
_LEAST_REPEATS = 0.05


@dataclass(frozen=True)
class Repeats:
    """An id that several rows share: each row's person from 0, and the column of periods if any."""

    id: str
    people: Array
    index: str | None = None

    @property
    def is_common(self) -> bool:
        """Whether enough ids come again for it to be the table's design."""
        rows = np.bincount(self.people[self.people >= 0])
        return bool((rows > 1).sum() >= max(_FEWEST_IDS, _LEAST_REPEATS * len(rows)))

    def choice(self) -> str:
        """What the author of a study with no unit has to decide, and how to write each answer."""
        first = "give every row an id and " if self.people.min() < 0 else ""
        return (
            f"{self.id!r} has the same value in several rows, so a release needs a unit of "
            f"privacy. If each value is a person or a household, {first}write "
            f"unit=Unit({literal(self.id)}, max_rows=N), where N is a public limit on the rows of "
            'each. If ε is to protect single rows, write unit="row"'
        )

    def is_fixed(self, column: pd.Series) -> bool:
        """Whether a column has one value in all the rows of each person."""
        values = pd.factorize(column)[0]
        return bool((values == values[first_rows(self.people)][self.people]).all())


def may_hold_people(name: str, position: int) -> bool:
    """Whether a column is one of those that `repeating_ids` should be given."""
    return _is_named_as_people(name) or (position < _LEADING_COLUMNS and _may_be_any_id(name))


def _is_named_as_people(name: str) -> bool:
    return named_as(name, "person", "household", "other id")


def _may_be_any_id(name: str) -> bool:
    others = ("period", "weight", "amount", "stratum", "cluster", "postal code", "code", "thing")
    return bool(name.strip()) and not named_as(name, *others)


def _is_shaped_as_people(column: StoredColumn) -> bool:
    """Whether a column has many numbers or codes, but not days, each in one short run of rows."""
    people = pd.factorize(column.cells.mask(column.cells.isin(MISSING_WORDS)))[0]
    people = people[people >= 0]
    runs = 1 + np.count_nonzero(np.diff(people))
    if not _FEWEST_RUNS <= people.max(initial=0) + 1 == runs >= len(people) / _LONGEST_MEAN_RUN:
        return False
    cells = [str(cell).strip() for cell in _first_cells(column)]
    return all(map(_CODE.fullmatch, cells)) and not all(map(day_readings, cells))


def _first_cells(column: StoredColumn) -> list[Any]:
    cells = pd.Series(column.cells.dropna().unique()[:_CELLS_TRIED])
    return cells[~cells.isin(MISSING_WORDS)].tolist()


def _holds_fractions(name: str, column: StoredColumn) -> bool:
    """Whether a column holds shares or measures. One that is called an id may count 7.1, 7.2."""
    numbers = [readings(cell).values() for cell in _first_cells(column)]
    fractions = [min(each) for each in numbers if each and all(number % 1 for number in each)]
    if len(fractions) <= len(numbers) / 4:
        return False
    is_called_id = fold_name(name).endswith("id") and _is_named_as_people(name)
    return not (is_called_id and min(fractions) > 1)


def repeating_ids(columns: Mapping[str, StoredColumn]) -> list[Repeats]:
    """The columns named or shaped like ids of people, if any value repeats. Likeliest first."""

    def likelihood(each: Repeats) -> tuple[bool, bool, int]:
        return named_as(each.id, "person", "household"), each.is_common, each.people.max()

    named = {
        name: column
        for name, column in columns.items()
        if _is_named_as_people(name) or (_may_be_any_id(name) and _is_shaped_as_people(column))
        if not _is_plainly_unique(column)
    }
    found = (Repeats(name, people) for name, people in _candidates(named, set()))
    return sorted(found, key=likelihood, reverse=True)


def find_panel(columns: Mapping[str, StoredColumn], amounts: set[str]) -> Repeats | None:
    """The likeliest id whose rows a period tells apart. Only a name makes an id of an amount."""
    periods = {
        name: codes
        for name, column in columns.items()
        if named_as(name, "period") and (codes := _codes(column)).min() >= 0
        if 0 < codes.max() < _MOST_PERIODS
    }
    if not periods:
        return None
    for name, people in _candidates(columns, amounts):
        # Among few repeats, any column may happen to differ.
        least_rows = 1.05 if named_as(name, "person", "household") else 1.8
        if people.min() < 0 or len(people) < least_rows * (people.max() + 1):
            continue
        for index in sorted(periods, key=lambda index: periods[index].max()):
            if index != name and _is_key(people, periods[index]):
                return Repeats(name, people, index)
    return None


def _candidates(
    columns: Mapping[str, StoredColumn], amounts: set[str]
) -> Iterator[tuple[str, Array]]:
    def rank(name: str) -> list[bool]:
        roles = ("person", "household", "other id", "identifier")
        return [not named_as(name, role) for role in roles]

    for name in sorted(columns, key=rank):
        is_named = not all(rank(name))
        if not is_named and (name in amounts or named_as(name, "period", "weight", "amount")):
            continue
        if _holds_fractions(name, columns[name]):
            continue
        people = _codes(columns[name])
        count, rows = people.max(initial=-1) + 1, (people >= 0).sum()
        if count < rows and _is_fine_enough(name, count, rows):
            yield name, people


def _is_fine_enough(name: str, count: int, rows: int) -> bool:
    """Whether so many values are ids, and not categories or numbers within a household."""
    is_person = named_as(name, "person", "household")
    if named_as(name, "certain id") or (is_person and count >= _FEWEST_OTHERS):
        return True
    fewest = _FEWEST_IDS if is_person and named_as(name, "identifier") else _FEWEST_OTHERS
    return count >= fewest and rows / count <= max(_MOST_PERIODS, count)


def _is_plainly_unique(column: StoredColumn) -> bool:
    """A quick answer for most files: ids of letters and digits alone have only one spelling."""
    text = column.cells.astype("string")
    return bool(text.is_unique and text.str.isalnum().all())


def _codes(column: StoredColumn) -> Array:
    """Each row's value as a number from 0, or -1 where it is missing."""
    return pd.factorize(identifiers(column))[0]


def _is_key(people: Array, periods: Array) -> bool:
    return len(np.unique(people * _MOST_PERIODS + periods)) == len(people)
