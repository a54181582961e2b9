"""The unit of privacy: whose rows belong together, and the checks of that on a real table."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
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
    Without an index, `max_rows` is a public limit: of a person with more rows, synthesizers see a
    random sample. `max_rows=...` means that it is not stated yet. Evaluation then takes it to be 5,
    and a release is refused.
    `fixed` names the columns that have one value in all the rows of a person.

    >>> Unit("person", index="year", fixed=["sex"]).fixed
    ('sex',)
    >>> Unit("household", max_rows=6).max_rows
    6
    """

    id: str
    _: KW_ONLY
    index: str | None = None
    fixed: Sequence[str] = ()
    max_rows: int | EllipsisType | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id:
            raise SynrdError(f"Unit takes the name of the id column, not {self.id!r}")
        if not isinstance(self.index, str | None):
            raise SynrdError(f"Unit: index= takes the name of one column, not {self.index!r}")
        if isinstance(self.fixed, str) or not isinstance(self.fixed, Iterable):
            raise SynrdError(f"Unit: fixed= takes a list of columns, as in fixed=[{self.fixed!r}]")
        object.__setattr__(self, "fixed", tuple(dict.fromkeys(self.fixed)))
        if self.index is not None:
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


def check_declaration(unit: Unit, columns: Schema) -> None:
    """Refuse a unit that does not fit the declared columns."""
    if not isinstance(unit, Unit):
        raise SynrdError(f"unit= takes a Unit, as in Unit('person', index='year'), not {unit!r}")
    if unit.id in columns:
        raise SynrdError(
            f"take the id {unit.id!r} out of columns=: ids are never given to a synthesizer"
        )
    named = unit.fixed if unit.index is None else (unit.index, *unit.fixed)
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


def check_rows(unit: Unit, table: pd.DataFrame, source: str) -> None:
    """Refuse a table with a row that has no id or period, a period twice, or a varying `fixed`."""
    keys = [unit.id] if unit.index is None else [unit.id, unit.index]
    for name in keys:
        if (absent := table[name].isna().to_numpy()).any():
            raise SynrdError(
                f"{source}: column {name!r}, row {absent.argmax() + 1}: a value is missing, "
                f"but the unit needs one in every row (rows without one: {absent.sum():,})"
            )
    if unit.index is not None and (repeated := table.duplicated(keys).to_numpy()).any():
        row = int(repeated.argmax())
        first = (table[keys] == table[keys].iloc[row]).all(axis=1).to_numpy().argmax()
        raise SynrdError(
            f"{source}: {_cell(table, unit.id, row)} has {_cell(table, unit.index, row)} twice, "
            f"in rows {first + 1} and {row + 1}. Remove the repeat, or give the unit max_rows= "
            "in place of index="
        )
    people = pd.factorize(table[unit.id])[0]
    first_row = first_rows(people)[people]
    for name in unit.fixed:
        values = pd.factorize(table[name])[0]
        if (differs := values != values[first_row]).any():
            row = int(differs.argmax())
            raise SynrdError(
                f"{source}: {name!r} is declared fixed, but {_cell(table, unit.id, row)} has "
                f"{_cell(table, name, first_row[row])} in row {first_row[row] + 1} and "
                f"{_cell(table, name, row)} in row {row + 1}. Correct it, or take it out of fixed="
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


def _cell(table: pd.DataFrame, name: str, row: int) -> str:
    value: Any = table[name].iloc[[row]].tolist()[0]
    if isinstance(value, pd.Timestamp):
        return f"{name} {value.date()}"
    return f"{name} {'missing' if pd.isna(value) else repr(value).removesuffix('.0')}"
