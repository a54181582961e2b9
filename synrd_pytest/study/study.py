"""A study: one table, its public domains, and where it was published."""

import copy
import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from synrd_pytest import files
from synrd_pytest.domains import Array, Domain
from synrd_pytest.domains.schema import Schema, some
from synrd_pytest.errors import SynrdError, TableMissing
from synrd_pytest.files.conventions import Conventions
from synrd_pytest.study import bundled
from synrd_pytest.study.derived import Formula, check_lookups, declared_formulas, with_derived
from synrd_pytest.study.linked import NAMES, Linked, check_names, household_columns, join
from synrd_pytest.study.rules import Rule, check_rules, declared_rules, obeying_rows
from synrd_pytest.study.sources import Download, read_download, table_path
from synrd_pytest.study.units import (
    Unit,
    check_declaration,
    check_rows,
    id_columns,
    numbering,
    whole_ids,
)
from synrd_pytest.study.watching import columns_read
from synrd_pytest.study.weights import public_totals
from synrd_pytest.study.wide import WideLayout

Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Callable[[], pd.DataFrame]
Data: TypeAlias = Table | Download | Mapping[str, Table] | Callable[[], Mapping[str, pd.DataFrame]]
Source: TypeAlias = Path | pd.DataFrame | Linked

_PROBE_ROWS = 200


class Study:
    """The table that a module's findings are about. Bind it to the name `study`.

    `data` is a path relative to the declaring file, a DataFrame, a function that returns one, or a
    `Download`. For linked tables it is `{"households": ..., "persons": ...}`, and the unit's id
    joins them. `columns` maps each name to its public domain; other columns are dropped.
    `unit` says whose rows belong together; without it, ε protects one row. `unit="row"` says that
    one row is meant even though the table has an id that repeats. `rules` maps names to
    functions of the table that give true for each row that obeys them.
    `derived` maps the names of further columns to functions that compute them from the table. They
    cost no budget, and findings, rules and releases have them.
    `breakdowns` lists the columns, such as an area, by which analysts will break everything down.
    `decimal` ("." or ",") and `day_first` say how the table writes numbers and dates as text, for
    cells with two readings such as 1.234 and 01/02/2020.
    `domains_checked=False` says that the domains were guessed from the rows, and `verified=False`
    that the findings have never been run on the real table. Nothing is read until it is needed.
    Its one public method is `load`.

    >>> from synrd_pytest import Categorical, Integer
    >>> study = Study(
    ...     "panel",
    ...     data=pd.DataFrame({"person": [7, 7, 9], "year": [1, 2, 1], "works": [0, 1, 1]}),
    ...     unit=Unit("person", index="year"),
    ...     columns={"year": Integer(1, 2), "works": Categorical([0, 1])},
    ... )
    >>> study.load()
       person  year  works
    0       7     1      0
    1       7     2      1
    2       9     1      1
    """

    def __init__(
        self,
        id: str,
        *,
        data: Data,
        columns: Mapping[str, Domain],
        unit: Unit | Literal["row"] | None = None,
        rules: Mapping[str, Rule] | None = None,
        derived: Mapping[str, Formula] | None = None,
        breakdowns: Sequence[str] = (),
        decimal: Literal[".", ","] | None = None,
        day_first: bool | None = None,
        citation: str = "",
        survey: str = "",
        domains_checked: bool = True,
        verified: bool = True,
    ) -> None:
        if not isinstance(id, str) or not re.fullmatch(r"\w[\w.-]*", id):
            raise SynrdError(
                f"a study's id may hold only letters, digits, '_', '-' and '.', not {id!r}"
            )
        self.id = id
        self.columns = Schema(columns)
        self.unit = self._declared_unit = None if unit == "row" else unit
        self.is_unit_chosen = unit is not None
        self.is_linked = isinstance(data, Mapping)
        try:
            self.data = _declared_data(data, self.unit)
            self.conventions = Conventions(decimal, day_first)
            self.rules = declared_rules(rules)
            if self.unit and self.is_linked:
                # The other checks wait for the headers, which say what is fixed.
                check_declaration(self.unit, self.columns)
            else:
                self._lay_out()
            keys = [*id_columns(self.unit), *numbering(self.unit)]
            self.derived = numbering(self.unit) | declared_formulas(derived, self.columns, keys)
            public_totals(self.columns, None if self.is_linked else self.unit)
            self.breakdowns = self._declared_breakdowns(breakdowns)
        except SynrdError as error:
            raise SynrdError(f"study {id}: {error}") from None
        self.citation = citation
        self.survey = survey
        self.domains_checked = domains_checked
        self.verified = verified
        self._folder = _declaring_folder()
        self.declared_in = _module_being_imported()

    def _declared_breakdowns(self, breakdowns: Sequence[str]) -> tuple[str, ...]:
        if isinstance(breakdowns, str) or not isinstance(breakdowns, Iterable):
            raise SynrdError(
                f"breakdowns= takes a list of columns, as in breakdowns=[{breakdowns!r}]"
            )
        names = list(breakdowns)
        for name in names:
            if not isinstance(name, str):
                raise SynrdError(f"breakdowns= lists the names of single columns, not {name!r}")
            if name in self.derived:
                raise SynrdError(
                    f"breakdowns= names the derived column {name!r}, which no method sees; "
                    "name the columns that it is computed from"
                )
            if name not in self.columns:
                raise SynrdError(
                    f"breakdowns= names {name!r}, which columns= does not declare; "
                    f"its columns are {some(list(self.columns))}"
                )
        return tuple(dict.fromkeys(names))

    @cached_property
    def layout(self) -> WideLayout | None:
        """The wide columns, if there is a unit. Those of linked tables are settled by `link`."""
        return None if self.unit is None else WideLayout(self.unit, self.columns)

    def _lay_out(self) -> None:
        vars(self)["layout"] = None if self.unit is None else WideLayout(self.unit, self.columns)

    def link(self, fixed: Sequence[str]) -> None:
        """Take the study to be of linked tables, whose household table has these columns.

        `source` calls this. A process that cannot read the tables must be told.
        """
        assert self._declared_unit is not None
        self.unit = replace(self._declared_unit, fixed=[*self._declared_unit.fixed, *fixed])
        self.is_linked = True
        self._lay_out()
        public_totals(self.columns, self.unit)

    def __repr__(self) -> str:
        return f"Study({self.id!r})"

    def load(self, folder: str | os.PathLike[str] | None = None) -> pd.DataFrame:
        """Read and check the real table. `folder` is where downloaded tables are kept.

        With a unit, its id is the first column, and any `number` the second.
        """
        return self.table_from(self.source(folder))

    def source(self, folder: str | os.PathLike[str] | None = None) -> Source:
        """The file, the DataFrame or the pair that `data=` stands for. A function is called for it.

        The header of a household table is read, to learn which columns are fixed.
        """
        if isinstance(self.data, Mapping):
            tables = {id(each): each for each in self.data.values()}
            found = {key: self.source_of(each) for key, each in tables.items()}
            source = {name: found[id(each)] for name, each in self.data.items()}
        elif not isinstance(source := self.source_of(self.data, folder), Mapping):
            return self._checked(source, self.data)
        try:
            check_names(source, self.unit)
        except SynrdError as error:
            raise SynrdError(f"study {self.id}: {error}") from None
        given = self.data if isinstance(self.data, Mapping) else dict.fromkeys(NAMES, self.data)
        linked = Linked.of(*(self._checked(source[name], given[name]) for name in NAMES))
        assert self.unit is not None
        try:
            self.link(household_columns(linked, self.columns, self.unit))
        except SynrdError as error:
            raise SynrdError(f"study {self.id}: {error}") from error.__cause__
        return linked

    def source_of(self, data: Any, folder: str | os.PathLike[str] | None = None) -> Any:
        """The path that one value of `data=` stands for, or else what it holds or returns."""
        if isinstance(data, str | os.PathLike):
            return self._folder / Path(data).expanduser()
        if isinstance(data, Download):
            if not (path := table_path(self.id, folder)).exists():
                raise TableMissing("its table is not downloaded")
            return path
        return data if isinstance(data, pd.DataFrame) else data()

    def _checked(self, found: Any, data: object) -> Path | pd.DataFrame:
        if not isinstance(found, pd.DataFrame) and callable(data):
            raise SynrdError(f"study {self.id}: expected a DataFrame, got {type(found).__name__}")
        return found

    def table_from(self, source: Source, *, by_cell: bool = False) -> pd.DataFrame:
        """The checked table in what `source` gave.

        With `by_cell`, as in a release, a cell's meaning follows from it, the header and the
        declarations. The table is the same as without, or else it is refused.
        """
        name, conventions = f"study {self.id}", replace(self.conventions, by_cell=by_cell)
        place: Callable[[int, Sequence[str]], str] | None = None
        if isinstance(source, Linked):
            assert self.unit is not None
            joined = join(source, self.columns, self.unit, name, conventions)
            table = joined.table

            def place(position: int, names: Sequence[str]) -> str:
                return joined.place(position, self.declared_behind(names))

        elif (table := self._read(source, name, conventions)).empty:
            raise SynrdError(f"{name}: the table has no rows")
        elif self.unit:
            check_rows(self.unit, table, name)
        if self.unit and self.layout:
            table[self.unit.id] = whole_ids(table[self.unit.id])
            table = self.layout.in_order(table)
        try:
            table = self.with_derived(table)
            self._check_formulas()
        except SynrdError as error:
            raise SynrdError(f"{name}: {error}") from error.__cause__
        check_rules(self.rules, table, name, place)
        return table.reset_index(drop=True)

    def _check_formulas(self) -> None:
        """Try the formulas on invented rows, which have every level that synthetic ones may."""
        if not self.derived:
            return
        rng, rows = np.random.default_rng(0), max(_PROBE_ROWS, *self.columns.sizes)
        codes = [rng.permutation(rows) % size for size in self.columns.sizes]
        table = self.columns.decode(codes, rng)
        if self.unit:
            table.insert(0, self.unit.id, np.arange(1, rows + 1))
        try:
            for name, formula in self.derived.items():
                check_lookups(name, formula, table)
                table = with_derived({name: formula}, table)
        except SynrdError as error:
            raise SynrdError(f"on rows that the domains allow, {error}") from error.__cause__

    def _read(
        self, source: Path | pd.DataFrame, name: str, conventions: Conventions
    ) -> pd.DataFrame:
        keep, number = id_columns(self.unit), list(numbering(self.unit))
        given: dict[str, Any] = {"keep": keep, "if_present": number, "conventions": conventions}
        if isinstance(source, pd.DataFrame):
            return files.read_frame(source, self.columns, name, **given)
        if not isinstance(self.data, Download):
            return files.read_table(source, self.columns, **given, is_real=True)
        try:
            return read_download(self.data, source, self.columns, str(source), keep, conventions)
        except SynrdError as error:
            remedy = (
                "pytest with --synrd-download replaces a damaged file, "
                f"and so does `synrd fetch {self.id}` if the study is bundled"
            )
            raise SynrdError(f"{error}; {remedy}") from error.__cause__

    @property
    def unit_columns(self) -> Schema:
        """The columns that synthesizers see. They follow from the declaration alone."""
        return self.layout.columns if self.layout else self.columns

    def with_columns(self, columns: Schema) -> "Study":
        """The same study with other bins, for trying its rules and findings on invented rows."""
        twin = copy.copy(self)
        twin.columns = columns
        twin._lay_out()
        return twin

    def on_grid(self) -> "Study":
        """The study in which each column with open bins has the cells of its public grid."""
        return self.with_columns(self.columns.on_grid()) if self.columns.has_open_bins else self

    @property
    def unit_breakdowns(self) -> tuple[str, ...]:
        """Those of `unit_columns` that hold a column of `breakdowns`."""
        pairs = ((name, wide) for name in self.breakdowns for wide in self.unit_columns)
        return tuple(wide for name, wide in pairs if self.long_column(wide) == name)

    def to_units(self, table: pd.DataFrame, rng: np.random.Generator | None = None) -> pd.DataFrame:
        """A loaded table as synthesizers see it, with one row for each unit.

        `rng` chooses the rows that a unit keeps under `max_rows`. The default has a fixed seed.
        """
        if self.layout:
            return self.layout.to_wide(table, rng)
        return table[list(self.columns)] if self.derived else table

    def from_units(self, wide: pd.DataFrame) -> pd.DataFrame:
        """A table of `unit_columns` as findings see it: long, with new ids and derived columns."""
        return self.with_derived(self.layout.to_long(wide) if self.layout else wide)

    def with_derived(self, table: pd.DataFrame) -> pd.DataFrame:
        """A long table whose derived columns follow from its declared ones."""
        table = with_derived(self.derived, table)
        for name in numbering(self.unit):
            table.insert(1, name, table.pop(name))
        return table

    def declared_behind(self, names: Iterable[str]) -> tuple[str, ...]:
        """The declared columns among these names, with those that the derived ones come from."""
        found: list[str] = []
        for name in names:
            if name in self.derived:
                found += self.declared_behind(self._formula_columns[name])
            elif name in self.columns:
                found.append(name)
        return tuple(dict.fromkeys(found))

    @cached_property
    def _formula_columns(self) -> dict[str, tuple[str, ...]]:
        table, names = self.probe_table(_PROBE_ROWS), list(self.derived)
        return {
            name: columns_read(self.derived[name], table.drop(columns=names[at:]))
            for at, name in enumerate(names)
        }

    def rows_cut(self, table: pd.DataFrame) -> int:
        """How many rows `to_units` leaves out, because they are beyond the unit's `max_rows`."""
        return self.layout.rows_cut(table) if self.layout else 0

    def unit_workload(self, sets: Sequence[tuple[str, ...]]) -> Sequence[tuple[str, ...]]:
        """Sets of columns that are analysed together, the outcome first, in `unit_columns`."""
        return self.layout.workload(sets) if self.layout else sets

    def long_column(self, wide_name: str) -> str | None:
        """The declared column that one of `unit_columns` holds, if it holds one."""
        if self.layout:
            return self.layout.long_names.get(wide_name)
        return wide_name if wide_name in self.columns else None

    def broken_rules(self, table: pd.DataFrame) -> dict[str, float]:
        """The share of the rows of a long table that break each rule."""
        return {
            name: float((~obeying_rows(name, rule, table)).sum() / max(len(table), 1))
            for name, rule in self.rules.items()
        }

    def obeys_rules(self, table: pd.DataFrame) -> Array:
        """Whether each row of a long table obeys every rule."""
        obeys = np.ones(len(table), bool)
        for name, rule in self.rules.items():
            obeys &= obeying_rows(name, rule, table)
        return obeys

    @cached_property
    def rule_columns(self) -> dict[str, tuple[str, ...]]:
        """The declared columns that each rule reads. The real table plays no part."""
        table = self.probe_table(_PROBE_ROWS) if self.rules else None
        read = {name: columns_read(rule, table) for name, rule in self.rules.items()}
        return {name: self.declared_behind(columns) for name, columns in read.items()}

    def probe_table(self, rows: int, seed: int = 0) -> pd.DataFrame:
        """A long table of `rows` rows, drawn evenly from the public domains alone."""
        rng = np.random.default_rng(seed)
        columns = self.unit_columns
        # A person drawn at random may have no period, so some are drawn to spare.
        people = 3 * rows + 50 if self.unit else rows
        codes = [rng.integers(size, size=people) for size in columns.sizes]
        return self.from_units(columns.decode(codes, rng)).iloc[:rows].copy()


def _declared_data(data: Data, unit: Unit | None) -> Data:
    """What was given as `data=`, checked, with a copy of each DataFrame."""
    if isinstance(data, Download):
        return data
    if not isinstance(data, Mapping):
        return _declared_table(data, "data=")
    check_names(data, unit)
    # A table that is given under both names stays one table.
    tables = {id(data[name]): _declared_table(data[name], f"{name!r} in data=") for name in NAMES}
    return {name: tables[id(data[name])] for name in NAMES}


def _declared_table(table: Any, name: str) -> Any:
    if not (isinstance(table, str | os.PathLike | pd.DataFrame) or callable(table)):
        raise SynrdError(
            f"{name} takes a path, a DataFrame or a function that returns one, "
            f"not a {type(table).__name__}"
        )
    return table.copy() if isinstance(table, pd.DataFrame) else table


def _declaring_folder() -> Path:
    frame = inspect.currentframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    file = frame.f_globals.get("__file__") if frame else None
    return Path(file).resolve().parent if file else Path.cwd()


def _module_being_imported() -> Path | None:
    """The file whose import declares a study, or the script that declares it at its top level."""
    frame = inspect.currentframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    declaring = frame
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    # The main script of a program, such as pytest's, has no part in what its functions declare.
    if frame is None or (frame is not declaring and frame.f_globals.get("__name__") == "__main__"):
        return None
    # Code that was given to `exec`, such as a notebook's cell, has no file of its own.
    file = frame.f_globals.get("__file__")
    return Path(file).resolve() if file and Path(frame.f_code.co_filename).is_file() else None


def is_own(study: Study) -> bool:
    """Whether a study is anything but the one that a bundled findings file declares.

    An id proves nothing, since any study can take that of a bundled one, and a copy of a bundled
    study can be given other data.
    """
    file = bundled.paths().get(study.id)
    if file is None or study.declared_in != file.resolve():
        return True
    loader_file = getattr(study.data, "__globals__", {}).get("__file__", "")
    return not isinstance(study.data, Download) and Path(loader_file).resolve() != file.resolve()
