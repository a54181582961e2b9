"""Cells as the values of a `Categorical`, written as those values or as their labels."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Categorical, Value
from synrd_pytest.domains.spelling import fold, readings
from synrd_pytest.files.cells import MISSING_WORDS, TRUTHS, means_missing, unguarded
from synrd_pytest.files.conventions import BY_CELL, Clash, Conventions, are_enough, row_counts
from synrd_pytest.files.numbers import parse_numbers
from synrd_pytest.files.sheet import BadCell, StoredColumn

_ANSWERS = {**TRUTHS, "t": True, "f": False, "yes": True, "no": False, "y": True, "n": False}
# Files store a time as a count of seconds.
_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d)")
_PADDED = re.compile(r"\s*0\d")
_ONE_KIND = "write the whole column as values or as labels"
_LIST_LABELS = (
    "if the column holds labels, list them as the values, as in Categorical([label, ...])"
)


class _Spellings:
    """Finds the values that a cell may stand for, given one spelling of each."""

    def __init__(self, pairs: Iterable[tuple[Value, Value]]) -> None:
        self.spelled: dict[Value, Value] = {}
        self._index: dict[tuple[str, Any], list[Value]] = {}
        for value, spelling in pairs:
            self.spelled[value] = spelling
            keys: list[tuple[str, Any]] = [("exact", spelling), ("exact", str(spelling))]
            if not isinstance(spelling, str):
                keys.append(("number", spelling))
            else:
                keys.append(("folded", fold(spelling)))
                if "." in (numbers := readings(spelling)):
                    keys.append(("digits", numbers["."]))
                elif clock := _CLOCK.fullmatch(spelling):
                    hours, minutes, seconds = map(int, clock.groups())
                    keys.append(("digits", 3600 * hours + 60 * minutes + seconds))
            for key in dict.fromkeys(keys):
                self._index.setdefault(key, []).append(value)
        all_truths = all(isinstance(spelling, bool) for spelling in self.spelled.values())
        self._truths = _ANSWERS if all_truths else TRUTHS

    def as_text(self, cell: Any) -> list[Value]:
        """The values of the closest kind of match that does not read the cell as a number."""
        if found := self._index.get(("exact", cell)):
            # The text "1" is the value "1" before it is the value 1.
            return [value for value in found if self.spelled[value] == cell] or found
        if not isinstance(cell, str):
            return []
        return (
            self._index.get(("exact", unguarded(cell)))
            or self._index.get(("exact", cell.strip()))
            or self._index.get(("folded", fold(cell)))
            or self.as_number(self._truths.get(fold(cell)))
        )

    def as_number(self, number: float | None) -> list[Value]:
        """The values that equal a number, or else whose text does."""
        return self._index.get(("number", number)) or self._index.get(("digits", number), [])

    def find(
        self, cells: list[Any], rows: Array, decimal: str | None, conventions: Conventions
    ) -> list[list[Value]]:
        """The values that each of a column's distinct cells may stand for."""
        found = [self.as_text(cell) for cell in cells]
        if all(found):
            return found
        rest = [None if values else cell for cell, values in zip(cells, found, strict=True)]
        numbers = parse_numbers(rest, rows, decimal, lambda n: bool(self.as_number(n)), conventions)
        present = set(cells)
        for at, number in enumerate(numbers):
            if number is not None:
                found[at] = self.as_number(number)
                for value in found[at]:
                    _check_zeros(cells[at], self.spelled[value], present)
        return found


def _check_zeros(cell: Any, spelling: Value, present: set[Any]) -> None:
    """A spreadsheet turns every 007 into 7, so a column with both means two codes."""
    padded = _PADDED.match(str(spelling)) or _PADDED.match(str(cell))
    if isinstance(spelling, str) and spelling in present and padded:
        remedy = "write them alike, or declare both if they are two codes"
        raise Clash(cell, "is outside the domain", spelling, "differs only in zeros", remedy)


def read_categories(
    column: StoredColumn, domain: Categorical, decimal: str | None, conventions: Conventions
) -> pd.Categorical:
    """The column in the domain's values. A cell that matches none is kept as it is."""
    positions, cells = column.distinct()
    candidates = _candidates(column, cells, row_counts(positions), domain, decimal, conventions)
    codes = {value: code for code, value in enumerate(domain.values)}
    found = []
    for cell, values in zip(cells, candidates, strict=True):
        _check_certain(cell, values, domain)
        if not values and (means_missing(cell) or column.declares_missing(cell)):
            found.append(-1)
        else:
            found.append(codes.setdefault(values[0] if values else cell, len(codes)))
    lookup = np.array([*found, -1], np.min_scalar_type(-len(codes) - 1))
    return pd.Categorical.from_codes(lookup[positions], pd.Index(list(codes), dtype=object))


def _candidates(
    column: StoredColumn,
    cells: list[Any],
    rows: Array,
    domain: Categorical,
    decimal: str | None,
    conventions: Conventions,
) -> list[list[Value]]:
    values = _Spellings((value, value) for value in domain.values)
    labels = _Spellings(domain.labels.items())
    by_value = values.find(cells, rows, decimal, conventions)
    if column.labels:
        names = [column.labels.get(cell) for cell in cells]
        return [
            coded if name is None else _labelled(cell, name, coded, values, labels)
            for cell, name, coded in zip(cells, names, by_value, strict=True)
        ]
    if not domain.labels or all(by_value):
        return by_value
    by_label = labels.find(cells, rows, decimal, conventions)
    pairs = list(zip(by_value, by_label, strict=True))
    if _holds_labels(cells, rows, pairs, by_cell=conventions.by_cell):
        return [as_label or as_value for as_value, as_label in pairs]
    return [as_value or as_label for as_value, as_label in pairs]


def _holds_labels(
    cells: list[Any], rows: Array, pairs: list[tuple[list[Value], list[Value]]], *, by_cell: bool
) -> bool:
    """Whether a column holds labels, given what each cell means as a value and as a label.

    That matters where a label such as "2" is another level's value.
    """
    values, labels, unsure = [], [], []
    for at, (as_value, as_label) in enumerate(pairs):
        if as_value and not as_label:
            values.append(at)
        elif as_label and not as_value and not means_missing(cells[at]):
            labels.append(at)
        elif as_value and as_value != as_label:
            unsure.append(at)
    if not labels:
        return False
    label = cells[labels[0]]
    if values:
        raise Clash(label, "is a label", cells[values[0]], "is a value", _ONE_KIND)
    if unsure and (by_cell or not are_enough(rows[labels].sum(), rows[unsure].sum())):
        as_value, as_label = pairs[unsure[0]]
        either = f"could be the value {as_value[0]!r} or the label of {as_label[0]!r}"
        if by_cell:
            either += f", {BY_CELL}"
        remedy = f"{_LIST_LABELS}, and else write this label as its value"
        raise Clash(label, "is a label", cells[unsure[0]], either, remedy)
    return True


def _labelled(
    code: Any, label: str, coded: list[Value], values: _Spellings, labels: _Spellings
) -> list[Value]:
    """The values meant by a code that has a label in the file."""
    named = labels.as_text(label) or values.as_text(label)
    if agreed := [value for value in coded if value in named]:
        return agreed
    if named and coded and not isinstance(named[0], str):
        raise BadCell(
            code,
            f"the file labels {code!r} as {label!r}, which is {named[0]!r} in the domain; "
            "declare the file's own codes and labels, as in Categorical({code: label})",
        )
    return named or coded


def _check_certain(cell: Any, values: list[Value], domain: Categorical) -> None:
    if len(values) > 1:
        raise BadCell(
            cell, f"{cell!r} could be {values[0]!r} or {values[1]!r}; write it as it is declared"
        )
    if not (values and domain.missing and cell in MISSING_WORDS):
        return
    if cell not in (values[0], domain.labels.get(values[0])):
        raise BadCell(
            cell,
            f"{cell!r} could be {values[0]!r} or a missing value; "
            "write it as it is declared, or leave the cell empty",
        )
