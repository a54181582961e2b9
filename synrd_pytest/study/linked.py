"""A table of households and a table of their persons, and the one table that they make."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from synrd_pytest import files
from synrd_pytest.domains import Array, DaysBetween
from synrd_pytest.domains.schema import Schema, some
from synrd_pytest.domains.spelling import fold, readings
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import fold_name, unguarded
from synrd_pytest.files.conventions import UNDECLARED, Conventions
from synrd_pytest.files.sheet import StoredColumn
from synrd_pytest.study.units import Unit, cell_text, check_rows, numbering

HOUSEHOLDS, PERSONS = NAMES = ("households", "persons")


class Linked(NamedTuple):
    """Two files or DataFrames. They are the same object if one table holds both levels."""

    households: Path | pd.DataFrame
    persons: Path | pd.DataFrame

    @classmethod
    def of(cls, households: Path | pd.DataFrame, persons: Path | pd.DataFrame) -> "Linked":
        """The pair, in which two names of one file count as the same."""
        if isinstance(households, Path) and isinstance(persons, Path) and households.exists():
            is_one = persons.exists() and households.samefile(persons)
            return cls(persons if is_one else households, persons)
        return cls(households, persons)


def check_names(tables: Mapping[Any, Any], unit: Unit | None) -> None:
    """Refuse other tables than the two, and a pair that has no key."""
    if set(tables) != set(NAMES):
        raise SynrdError(
            f"linked tables are called {HOUSEHOLDS!r} and {PERSONS!r}, not {some(list(tables))}. "
            f"Whatever its units are, call the table with one row for each {HOUSEHOLDS!r}, and "
            "merge any third table into one of the two"
        )
    if unit is None:
        raise SynrdError(
            "linked tables need a unit whose id is the key that both have, "
            "as in unit=Unit('serial', max_rows=6)"
        )


def household_columns(linked: Linked, columns: Schema, unit: Unit) -> list[str]:
    """The declared columns that the household table has. They follow from the headers alone."""
    if linked.households is linked.persons:
        return []
    from synrd_pytest.files.table import stored_columns

    stored = stored_columns(columns)
    held = _Table(linked.households, f"the {HOUSEHOLDS} table", unit.id, stored).held

    def dates_or_itself(name: str) -> set[str]:
        domain = columns[name]
        return {domain.start, domain.end} if isinstance(domain, DaysBetween) else {name}

    found = [name for name in columns if dates_or_itself(name) <= set(held)]
    if unit.index in found:
        raise SynrdError(
            f"the {HOUSEHOLDS} table has the index {unit.index!r}, but it may have only one row "
            f"for each {unit.id}; leave that column to the {PERSONS} table"
        )
    return found


class _Table:
    """One of the two tables. `held` lists those of the `stored` columns that its header has."""

    def __init__(
        self, source: Path | pd.DataFrame, frame_name: str, key: str, stored: Collection[str]
    ) -> None:
        self._source, self._key, self._stored = source, key, stored
        self._read: list[str] = []
        self.name = str(source) if isinstance(source, Path) else frame_name

    @cached_property
    def header(self) -> list[str]:
        if isinstance(self._source, pd.DataFrame):
            return [
                *map(str, self._source.columns),
                *map(str, filter(None, self._source.index.names)),
            ]
        from synrd_pytest.files.formats import open_sheet

        with open_sheet(self._source, [self._key, *self._stored]) as sheet:
            return list(sheet.names)

    @cached_property
    def held(self) -> list[str]:
        return self.among(self._stored)

    def among(self, names: Collection[str]) -> list[str]:
        """Those that the header has. A column that spells one exactly stands for no other."""
        loose = {fold_name(unguarded(name)) for name in self.header if name not in names}
        return [name for name in names if name in self.header or fold_name(name) in loose]

    def read(self, stored: Schema, keys: Sequence[str], conventions: Conventions) -> pd.DataFrame:
        """Its keys and the columns that it holds, which are not yet checked against domains."""
        self._read = [*keys, *self.held]
        if not self.held:
            from synrd_pytest.files.values import identifiers

            columns, _ = self._records(conventions.by_cell)
            return pd.DataFrame(dict(zip(keys, map(identifiers, columns), strict=True)))
        own = Schema({name: stored[name] for name in self.held})
        given: dict[str, Any] = {"keep": keys, "check": False, "conventions": conventions}
        if isinstance(self._source, Path):
            return files.read_table(self._source, own, **given)
        return files.read_frame(self._source, own, self.name, **given)

    def row(self, position: int) -> int:
        """The number under which the user sees a row that was read. It is slow, for messages."""
        return self._records(by_cell=False)[1](int(position))

    def _records(self, by_cell: bool) -> tuple[list[StoredColumn], Callable[[int], int]]:
        from synrd_pytest.files.formats import open_sheet
        from synrd_pytest.files.header import locate
        from synrd_pytest.files.records import load_records

        if isinstance(frame := self._source, pd.DataFrame):
            levels = [frame.index.get_level_values(name) for name in frame.index.names if name]
            cells = [*(each for _, each in frame.items()), *map(pd.Series, levels)]
            places = locate(self._read, self.header, self.name)
            return [StoredColumn(cells[at]) for at in places], lambda at: at + 1
        with open_sheet(frame, self._read) as sheet:
            places = locate(self._read, sheet.names, sheet.source)
            return load_records(sheet, places, may_be_empty=False, by_cell=by_cell)


@dataclass(frozen=True)
class Joined:
    """A row for each person, in the order of their table, with the columns of their household.

    `place` names the rows of the sources that hold some columns of the row at a position.
    """

    table: pd.DataFrame
    place: Callable[[int, Collection[str]], str]


def join(
    linked: Linked,
    columns: Schema,
    unit: Unit,
    owner: str,
    conventions: Conventions = UNDECLARED,
    *,
    is_real: bool = True,
) -> Joined:
    """Read and check both tables. `owner` starts the name of a DataFrame in messages.

    A household with no persons is left out with a warning, and its values are not checked.
    """
    from synrd_pytest.files.table import stored_columns, with_lengths

    def tables(stored: Collection[str]) -> list[_Table]:
        pairs = zip(linked, NAMES, strict=True)
        return [_Table(each, f"{owner}: the {name} table", unit.id, stored) for each, name in pairs]

    stored = stored_columns(columns)
    if not is_real:
        headers = (each.header for each in tables([*columns, *stored]))
        stored = stored_columns(columns, [name for header in headers for name in header])
    households, persons = tables(stored)
    is_one = linked.households is linked.persons
    above = [] if is_one else households.held
    if absent := [name for name in stored if name not in (*above, *persons.held)]:
        others = "" if is_one else f", nor has {households.name} ({some(households.header)})"
        raise SynrdError(
            f"{persons.name} has no column {some(absent)} among its own "
            f"({some(persons.header)}){others}"
        )
    keys = [unit.id, *persons.among(numbering(unit))]
    try:
        table = persons.read(stored, keys, conventions)
        _check_keys_present(table, unit.id, persons)
        table = _conformed(table, stored, persons, np.arange(len(table)))
    except SynrdError as error:
        for name in above:
            # Its domain is that of the household's column, which may be another thing.
            if str(error).startswith(f"{persons.name}: column {name!r}"):
                raise SynrdError(f"{error}. {both_have(name, households.name)}") from None
        raise
    homes = np.arange(len(table))
    if not is_one:
        upper = households.read(stored, [unit.id], conventions)
        homes = _homes(table, upper, unit.id, persons, households)
        occupied, places = np.unique(homes, return_inverse=True)
        _warn_of_vacancies(occupied, len(upper), households)
        upper = _conformed(upper.take(occupied), stored, households, occupied)
        upper = upper.take(places).reset_index(drop=True)
        for name in above:
            if name in persons.held:
                _check_agreement(name, table, upper, persons, households, homes)
        table = table.assign(**{name: upper[name] for name in above})
    declared = with_lengths(table[list(stored)], columns, persons.name, persons.row)
    if list(stored) != list(columns):
        declared = columns.conform(declared, persons.name, persons.row)
    table = pd.concat([table[keys], declared], axis=1)
    check_rows(unit, table, persons.name, persons.row)

    def place(position: int, names: Collection[str]) -> str:
        person = f"{persons.name}: row {persons.row(position)}"
        if not set(names) & set(above):
            return person
        household = f"{households.name}: row {households.row(homes[position])}"
        return household if set(names) <= set(above) else f"{person}, with {household}"

    return Joined(table, place)


def _conformed(table: pd.DataFrame, stored: Schema, source: _Table, rows: Array) -> pd.DataFrame:
    """Some rows of a source with their domains' dtypes. `rows` are their positions in it."""
    table = table.reset_index(drop=True)
    if not source.held:
        return table
    own = Schema({name: stored[name] for name in source.held})
    checked = own.conform(table, source.name, lambda at: source.row(rows[at]))
    return pd.concat([table.drop(columns=source.held), checked], axis=1)


def _check_keys_present(table: pd.DataFrame, key: str, source: _Table) -> None:
    if table.empty:
        raise SynrdError(f"{source.name} has no rows")
    if (absent := table[key].isna().to_numpy()).any():
        raise SynrdError(
            f"{source.name}: column {key!r}, row {source.row(absent.argmax())}: the key is "
            f"missing, but every row needs one (rows without one: {absent.sum():,})"
        )


def _homes(
    lower: pd.DataFrame, upper: pd.DataFrame, key: str, persons: _Table, households: _Table
) -> Array:
    """The position of each person's household."""
    _check_keys_present(upper, key, households)
    # As objects, long whole numbers in one table are not rounded to the floats of the other.
    known, wanted = (pd.Index(each[key].astype(object), dtype=object) for each in (upper, lower))
    if (repeated := known.duplicated()).any():
        row = int(repeated.argmax())
        first = int((known == known[row]).argmax())
        raise SynrdError(
            f"{households.name}: {cell_text(upper, key, row)} is in rows {households.row(first)} "
            f"and {households.row(row)}, but each household has one row (rows that repeat a key: "
            f"{repeated.sum():,}). Remove the repeat, or use a key that tells them apart"
        )
    homes = known.get_indexer(wanted)
    if (is_orphan := homes < 0).any():
        row = int(is_orphan.argmax())
        spellings = _readings(wanted[row])
        alike = np.flatnonzero([bool(spellings & _readings(each)) for each in known])
        remedy = "Add the household, or remove the person"
        if len(alike):
            remedy = (
                f"Its row {households.row(alike[0])} has {cell_text(upper, key, int(alike[0]))}, "
                "so spell the keys alike in both"
            )
        raise SynrdError(
            f"{persons.name}: row {persons.row(row)} has {cell_text(lower, key, row)}, which is no "
            f"household of {households.name} (persons without one: {is_orphan.sum():,}). {remedy}"
        )
    return np.asarray(homes)


def _readings(key: object) -> set[object]:
    """What a key may have been before a program padded, grouped or recased it."""
    text = fold(str(key))
    return {text, *readings(text).values()}


def _warn_of_vacancies(occupied: Array, count: int, households: _Table) -> None:
    if len(vacant := np.setdiff1d(np.arange(count), occupied)):
        warnings.warn(
            f"{households.name}: households with no persons are left out ({len(vacant):,} of "
            f"{count:,}, the first in row {households.row(vacant[0])})",
            stacklevel=1,
        )


def _check_agreement(
    name: str,
    lower: pd.DataFrame,
    upper: pd.DataFrame,
    persons: _Table,
    households: _Table,
    homes: Array,
) -> None:
    own, shared = np.split(pd.factorize(pd.concat([lower[name], upper[name]]))[0], 2)
    if (differs := own != shared).any():
        row = int(differs.argmax())
        raise SynrdError(
            f"{persons.name}: row {persons.row(row)} has {cell_text(lower, name, row)}, but its "
            f"household has {cell_text(upper, name, row)} in row {households.row(homes[row])} of "
            f"{households.name}. {both_have(name, households.name)}"
        )


def both_have(name: str, households: str) -> str:
    """What to do about a name that both tables have. A released pair is read as one table too."""
    return (
        f"Both tables have {name!r}, and findings see them as one table, so the two must agree. "
        f"If they are different things, rename the column to {f'household_{name}'!r} in "
        f"{households}; a release then has both names"
    )


def paths_for(output: Path) -> list[Path]:
    """The two files that are written for one name.

    >>> [path.name for path in paths_for(Path("out.csv"))]
    ['out.households.csv', 'out.persons.csv']
    """
    return [output.with_name(f"{output.stem}.{name}{output.suffix}") for name in NAMES]


def released_pair(path: Path) -> Linked | None:
    """The two files that lie under a release's name, or that the named file is one of."""
    for own, other in (NAMES, NAMES[::-1]):
        before, found, after = path.name.rpartition(f".{own}.")
        if found and (sibling := path.with_name(f"{before}.{other}.{after}")).exists():
            return Linked(**{own: path, other: sibling})
    pair = paths_for(path) if path.name and not path.exists() else []
    return Linked(*pair) if any(each.exists() for each in pair) else None
