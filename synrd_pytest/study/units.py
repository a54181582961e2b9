"""The unit of privacy: whose rows belong together, and the checks of that on a real table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral
from types import EllipsisType
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Categorical, Date, Domain, Integer
from synrd_pytest.domains.schema import Schema, some
from synrd_pytest.errors import SynrdError

# The limit under which a study is evaluated while its `max_rows` is not stated.
PROVISIONAL_MAX_ROWS = 5


@dataclass(frozen=True)
class Unit:
    """The person or household that ε protects, where each has several rows.

    `id` names the column that tells them apart, which is not one of the study's `columns`.
    In a panel, `index` names the column of periods, and a person has at most one row for each.
    Without an index, `max_rows` is a public limit on the rows that synthesizers see of each.
    `max_rows=...` means that it is not stated yet. Evaluation then takes it to be 5, and a release
    is refused.
    `fixed` names the columns that have one value in all the rows of a person.
    `order` names the columns that sort a unit's rows, such as the relation to a household's head.
    "-age" puts the highest first. A unit that is too large keeps its first rows. `number` names a
    column outside `columns` that numbers a unit's rows from 1.

    >>> Unit("person", index="year", fixed=["sex"]).fixed
    ('sex',)
    >>> Unit("household", max_rows=6, order=["relation", "-age"], number="person").max_rows
    6
    """

    id: str
    _: KW_ONLY
    index: str | None = None
    fixed: Sequence[str] = ()
    max_rows: int | EllipsisType | None = None
    order: Sequence[str] = ()
    number: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id:
            raise SynrdError(f"Unit takes the name of the id column, not {self.id!r}")
        for key, name in (("index", self.index), ("number", self.number)):
            if not isinstance(name, str | None) or name in ("", self.id):
                raise SynrdError(f"Unit: {key}= takes the name of one other column, not {name!r}")
        for key, names in (("fixed", self.fixed), ("order", self.order)):
            if isinstance(names, str) or not isinstance(names, Iterable):
                raise SynrdError(f"Unit: {key}= takes a list of columns, as in {key}=[{names!r}]")
            object.__setattr__(self, key, tuple(dict.fromkeys(names)))
        if self.index is not None:
            if self.order or self.number:
                raise SynrdError(
                    "Unit takes order= and number= only with max_rows=: an index already sorts "
                    "the rows and tells them apart"
                )
            if self.max_rows is not None:
                raise SynrdError(
                    "Unit takes index= or max_rows=, not both: an index already allows one row "
                    "for each of its values"
                )
            if self.index in self.fixed:
                raise SynrdError(f"Unit: the index {self.index!r} cannot also be fixed")
        elif self.max_rows is None:
            raise SynrdError(
                f"Unit({self.id!r}) needs index=, the column of periods, or max_rows=, "
                "a public limit on the rows of each"
            )
        elif self.max_rows is ...:
            return
        elif not isinstance(self.max_rows, Integral) or self.max_rows < 1:
            raise SynrdError(
                f"Unit: max_rows= must be a whole number above 0, not {self.max_rows!r}"
            )
        else:
            object.__setattr__(self, "max_rows", int(self.max_rows))


def id_columns(unit: Unit | None) -> tuple[str, ...]:
    """The columns that are read beside the declared ones."""
    return () if unit is None else (unit.id,)


def order_column(entry: str, columns: Schema) -> str:
    """The column that an entry of `order=` names, with or without a minus sign."""
    return entry if entry in columns else str(entry).removeprefix("-")


def numbering(unit: Unit | None) -> dict[str, Callable[[pd.DataFrame], Any]]:
    """The formula of the column that numbers a unit's rows, if there is one."""
    return {unit.number: partial(_row_numbers, unit.id)} if unit and unit.number else {}


def _row_numbers(id: str, table: pd.DataFrame) -> Any:
    return table.groupby(id).cumcount() + 1


def check_declaration(unit: Unit, columns: Schema) -> None:
    """Refuse a unit that does not fit the declared columns."""
    if not isinstance(unit, Unit):
        raise SynrdError(f"unit= takes a Unit, as in Unit('person', index='year'), not {unit!r}")
    if unit.id in columns:
        raise SynrdError(
            f"take the id {unit.id!r} out of columns=: ids are never given to a synthesizer"
        )
    if unit.number in columns:
        raise SynrdError(f"take {unit.number!r} out of columns=: number= makes that column itself")
    named = [*filter(None, [unit.index]), *unit.fixed]
    named += [order_column(each, columns) for each in unit.order]
    if absent := [name for name in named if name not in columns]:
        raise SynrdError(f"the unit names {some(absent)}, which columns= does not declare")
    if unit.index is not None and not _has_periods(columns[unit.index]):
        raise SynrdError(
            f"the index {unit.index!r} must be Categorical or Integer, or a Date with step= or "
            f"days=, with one value for each period, not {columns[unit.index]!r}"
        )


def _has_periods(domain: Domain) -> bool:
    if isinstance(domain, Date):
        return domain.is_stepped or not domain.has_bins
    return isinstance(domain, Categorical | Integer)


def check_rows(
    unit: Unit, table: pd.DataFrame, source: str, number: Callable[[int], int] = lambda at: at + 1
) -> None:
    """Refuse a table with a row that lacks a key, a key that repeats, or a varying `fixed`.

    The keys are the id, and the period or any number that the table has. Errors name `source`,
    and the `number` of the row at a position.
    """
    within = unit.number if unit.number in table else unit.index
    keys = [unit.id] if within is None else [unit.id, within]
    for name in keys:
        if (absent := table[name].isna().to_numpy()).any():
            raise SynrdError(
                f"{source}: column {name!r}, row {number(absent.argmax())}: a value is missing, "
                f"but the unit needs one in every row (rows without one: {absent.sum():,})"
            )
    if within is not None and (repeated := table.duplicated(keys).to_numpy()).any():
        row = int(repeated.argmax())
        first = (table[keys] == table[keys].iloc[row]).all(axis=1).to_numpy().argmax()
        remedy = "give the unit max_rows= in place of index=" if unit.index else "number it anew"
        raise SynrdError(
            f"{source}: {cell_text(table, unit.id, row)} has {cell_text(table, within, row)} "
            f"twice, in rows {number(first)} and {number(row)}. Remove the repeat, or {remedy}"
        )
    people = pd.factorize(table[unit.id])[0]
    first_row = first_rows(people)[people]
    for name in unit.fixed:
        values = pd.factorize(table[name])[0]
        if (differs := values != values[first_row]).any():
            row = int(differs.argmax())
            raise SynrdError(
                f"{source}: {name!r} is declared fixed, but {cell_text(table, unit.id, row)} has "
                f"{cell_text(table, name, first_row[row])} in row {number(first_row[row])} and "
                f"{cell_text(table, name, row)} in row {number(row)}. "
                "Correct it, or take it out of fixed="
            )


def first_rows(people: Array) -> Array:
    """The position of each person's first row, given each row's person as 0, 1, 2, ..."""
    return np.unique(people, return_index=True)[1]


def whole_ids(ids: pd.Series) -> Array:
    """Ids as int64, like those of synthetic tables.

    Unless each is a whole number of its own (007 and 7 are not), they are numbered from 1.
    """
    people, distinct = pd.factorize(ids)
    numbers = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce")
    if numbers.dtype.kind == "f":
        are_whole = ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all()
    else:
        are_whole = numbers.dtype.kind == "i"
    if are_whole and numbers.is_unique:
        return numbers.to_numpy(np.int64)[people]
    return people.astype(np.int64) + 1


def cell_text(table: pd.DataFrame, name: str, row: int) -> str:
    """A column's name and its value at a position, for a message."""
    value: Any = table[name].iloc[[row]].tolist()[0]
    if isinstance(value, pd.Timestamp):
        return f"{name} {value.date()}"
    return f"{name} {'missing' if pd.isna(value) else repr(value).removesuffix('.0')}"
