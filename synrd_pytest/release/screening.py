"""Refusing a study whose domains, rules or findings have had the real rows."""

import datetime
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.release.duplicate_tables import (
    content_of,
    is_copy,
    is_like_the_table,
    tables_near,
)
from synrd_pytest.release.holdings import (
    COLLECTIONS,
    MOST_VALUES,
    Holding,
    holdings_of,
    is_large,
    is_table,
    numbers_in,
)
from synrd_pytest.release.reads import Load, Read, ReadTarget, Watch, is_among
from synrd_pytest.release.resemblance import (
    formula_that_looks_up_ids,
    is_first_or_last_date,
    is_from_the_rows,
    quotes_the_rows,
    rule_that_lists_the_rows,
    sign_in_domain,
)
from synrd_pytest.release.summaries import Summaries
from synrd_pytest.run.collecting import Collected
from synrd_pytest.study.linked import Linked

WHAT_TO_WRITE = (
    "Give data= the table's path, or a function that reads it, and read it nowhere else. "
    "Type domains, rules and thresholds from the codebook, or compute a threshold from the "
    "`table` that a finding is given"
)
_WHAT_TO_DECLARE = (
    "Type the values if they are public, or declare the study in a findings file whose data= is "
    "a path, where code may read a public codebook"
)
_WHAT_TO_COMPUTE = (
    "Compute a statistic from the table that the function is given. If the numbers are public, "
    "type them in a findings file whose data= is a path"
)
_SOURCES = {
    "table": "loads the study's table",
    "network": "uses the network, as data= does to get the table",
    "database": "queries a database, as data= does to get the table",
    "program": "starts a program, which could read the table",
}


def _is_in_collection(holding: Holding) -> bool:
    return isinstance(holding.within, (Mapping, *COLLECTIONS))


def _has_a_file(places: Iterable[ReadTarget]) -> bool:
    return any(isinstance(each, Path) for each in places)


class Screen:
    """Knows where a study's table is, and judges what the study's other code does.

    `watch` saw the study being declared, if a findings file did that, and then `data=` at work.
    """

    def __init__(self, collected: Collected, watch: Watch, *, is_from_file: bool) -> None:
        assert watch.source is not None
        self._collected, self._watch, self.source = collected, watch, watch.source
        self._is_from_file = is_from_file
        # What the code was allowed to read, with each file's content.
        self._read: dict[ReadTarget, object] = {}

    @cached_property
    def table(self) -> pd.DataFrame:
        """The real table, read as a release reads it."""
        return self._collected.study.table_from(self.source, by_cell=True)

    @cached_property
    def forbidden(self) -> list[ReadTarget]:
        """Where the table is, and the ways to it that cannot be followed."""
        return [*self._places, "table", "program"]

    @cached_property
    def _places(self) -> list[ReadTarget]:
        return list(dict.fromkeys(each for _, places in self._origins for each in places))

    @cached_property
    def _origins(self) -> list[tuple[object, list[ReadTarget]]]:
        """Each value of `data=`, of which linked tables have two, with where its table is."""
        data, loads = self._collected.study.data, self._watch.loads
        return [
            (each, self._places_of(each, [load for load in loads if load.data is each]))
            for each in (data.values() if isinstance(data, Mapping) else [data])
        ]

    def _places_of(self, data: object, loads: list[Load]) -> list[ReadTarget]:
        if paths := [load.found.resolve() for load in loads if isinstance(load.found, Path)]:
            return [*paths]
        opened: list[ReadTarget] = [
            each for load in loads for each in load.opened if each != "program"
        ]
        # A library that opens files in C is not seen, but the function names the file for it.
        return opened or list(self._named_files(list(holdings_of(data, "data"))))

    def _named_files(self, holdings: list[Holding]) -> Iterator[Path]:
        folders = [Path.cwd()]
        if declared_in := self._collected.study.declared_in:
            folders.append(declared_in.parent)
        folders += [each.value for each in holdings if isinstance(each.value, Path)]
        for holding in holdings:
            if isinstance(holding.value, str | Path):
                # A query has the file's name between quotes.
                for name in re.split("['\"]", os.path.expanduser(holding.value)):  # noqa: PTH111
                    paths = (folder / name for folder in folders if name and name[-3:] != ".py")
                    yield from (each.resolve() for each in paths if os.path.isfile(each))  # noqa: PTH113

    @property
    def is_table_in_a_file(self) -> bool:
        """Whether a file is known to hold each table, so that a process can be kept from it."""
        return not self.loaders

    @property
    def loaders(self) -> list[object]:
        """What `data=` holds, if only calling it shows that code reaches for the table."""
        return [data for data, places in self._origins if not _has_a_file(places)]

    def check_declaration(self) -> None:
        """Refuse what the findings file read as it was imported."""
        reads = list(self._watch.reads)
        self.check_reads(reads)
        held = (each for data, at in self._origins if not at for each in holdings_of(data, "data"))
        if reads and any(is_table(each.value) for each in held):
            likeliest = max(reads, key=lambda read: read.rows)
            raise self._refusal(likeliest, "which may be the table that data= holds")

    def check_reads(self, reads: Iterable[Read]) -> None:
        """Refuse code that read the table, or another table with the same people in it."""
        for read in reads:
            if is_among(read.target, self.forbidden):
                raise self._refusal(read, self._why_forbidden(read))
            is_refused = any(
                is_like_the_table(read.columns, read.rows, each) for each in self._parts
            )
            if read.target not in self._read and not is_refused:
                content = content_of(read.target) if isinstance(read.target, Path) else None
                is_refused = isinstance(content, pd.DataFrame) and any(
                    is_copy(content, each) for each in self._parts
                )
                self._read[read.target] = content
            if is_refused:
                self._read.pop(read.target, None)
                raise self._refusal(read, "which has the rows or the columns of the study's table")

    def unread_tables(self) -> set[Path]:
        """The tables near the study and its data that its code was not seen to read."""
        known = [*self._places, self._collected.study.declared_in]
        folders = {Path.cwd(), *(each.parent for each in known if isinstance(each, Path))}
        return set(tables_near(folders)) - self._read.keys()

    @cached_property
    def _levels(self) -> list[pd.DataFrame]:
        """The table, and the households of linked tables, which have statistics of their own."""
        unit = self._collected.study.unit
        if not (unit and isinstance(self.source, Linked)):
            return [self.table]
        return [self.table, self.table.drop_duplicates(unit.id)[list(unit.fixed)]]

    @cached_property
    def _declared(self) -> list[pd.DataFrame]:
        columns = self._collected.study.columns
        return [each[[name for name in columns if name in each]] for each in self._levels]

    @cached_property
    def _parts(self) -> list[pd.DataFrame]:
        """The tables that another file may be a copy of."""
        whole, *households = self._declared
        return [whole, *households, *(whole.drop(columns=each.columns) for each in households)]

    @cached_property
    def _summaries(self) -> list[Summaries]:
        columns = self._collected.study.columns
        return [
            Summaries(each, {name: columns[name] for name in columns if name in each})
            for each in self._levels
        ]

    @cached_property
    def _amounts(self) -> list[pd.DataFrame]:
        return [each.amounts for each in self._summaries]

    def check_values(self, *, uses_findings: bool = False) -> None:
        """Where the code may have had the rows by an unseen way, refuse the signs of that.

        `uses_findings` says that the findings will steer a fit, or be answered.
        """
        study = self._collected.study
        is_within_reach = not (self._is_from_file and self.is_table_in_a_file)
        if is_within_reach or self._read:
            for name, values in (pair for each in self._declared for pair in each.items()):
                domain = study.columns[name]
                if sign := sign_in_domain(domain, values, may_be_read=not is_within_reach):
                    raise SynrdError(
                        f"the domain of {name!r} came from the rows, and would be published: "
                        f"{sign}. Type the range or the list that the codebook gives"
                    )
            for name in study.rules:
                if any(quotes_the_rows(name, each) for each in self._amounts):
                    raise SynrdError(
                        f"the name of the rule {name!r} has a real value, and would be published"
                    )
            self._check_holdings(is_within_reach, has_findings=is_within_reach or uses_findings)
        if rule := rule_that_lists_the_rows(study, *self._levels):
            raise SynrdError(
                f"the rule {rule!r} allows just the values that occur, so it would copy real rows. "
                "Write only rules that the questionnaire or the codebook states"
            )
        if derived := formula_that_looks_up_ids(study):
            raise SynrdError(
                f"the derived column {derived!r} looks up the unit's id, so it would give the new "
                "ids real people's values. Put the column in the table, and declare it in columns="
            )

    def _check_holdings(self, is_within_reach: bool, *, has_findings: bool) -> None:
        files = {at.name: content for at, content in self._read.items() if isinstance(at, Path)}
        checked: set[int] = set()
        for owner, holding in self._holdings(has_findings):
            value, place = holding.value, f" ({holding.place})" if holding.place else ""
            if is_within_reach and (what := self._why_not_public(holding)):
                raise SynrdError(f"{owner} holds {holding.name}, {what}{place}. {_WHAT_TO_DECLARE}")
            name = holding.name
            # A function that reads a file as it runs holds only the file's name.
            if isinstance(value, str | Path) and Path(value).name in files:
                name, value = Path(value).name, files[Path(value).name]
            # A number in a collection is judged together with the others.
            elif _is_in_collection(holding) and np.isscalar(value):
                continue
            parts = (
                [each for _, each in value.items()] if isinstance(value, pd.DataFrame) else [value]
            )
            found = (
                of.are_among(each) for each in map(numbers_in, parts) for of in self._summaries
            )
            if id(value) not in checked and any(found):
                raise SynrdError(
                    f"{owner} holds {name}, which has values or statistics of the real rows"
                    f"{place}. {_WHAT_TO_COMPUTE}"
                )
            checked.add(id(value))

    def _holdings(self, has_findings: bool) -> Iterator[tuple[str, Holding]]:
        for name, rule in self._collected.study.rules.items():
            yield from ((f"the rule {name!r}", each) for each in holdings_of(rule, "its function"))
        for name, formula in self._collected.study.derived.items():
            held = holdings_of(formula, "its function")
            yield from ((f"the derived column {name!r}", each) for each in held)
        for finding in self._collected.findings if has_findings else ():
            shared = dict.fromkeys(["a per_table value"], finding.values)
            parts = {"its function": finding.function, **shared, **finding.parameters}
            for name, part in parts.items():
                yield from ((f"the finding {finding.id}", each) for each in holdings_of(part, name))

    def _why_not_public(self, holding: Holding) -> str | None:
        value = holding.value
        if is_table(value):
            return "a table that may have come from the real rows"
        if is_large(value) or (isinstance(value, str) and value.count(",") > MOST_VALUES):
            return f"more than {MOST_VALUES} values that may have come from the real rows"
        if isinstance(value, datetime.date | np.datetime64):
            is_real = is_first_or_last_date(value, self.table)
            return "a date that may have been computed from the real rows" if is_real else None
        # The NumPy integers in a list are most often a range.
        is_count = isinstance(holding.within, COLLECTIONS) and isinstance(value, np.integer)
        is_computed = isinstance(value, np.integer | np.floating) and not is_count
        is_lone_number = isinstance(value, int | float) and not _is_in_collection(holding)
        tables = self._declared if is_computed else self._amounts
        if (is_computed or is_lone_number) and any(
            is_from_the_rows(value, each) for each in tables
        ):
            return "a number that may have been computed from the real rows"
        return None

    def _why_forbidden(self, read: Read) -> str:
        if all(len(set(places)) == 1 for _, places in self._origins):
            return "which data= reads for the study's table"
        return (
            "which data= reads too (if it is a public codebook, read it once at the top of the "
            "file, and not inside that function)"
        )

    def _refusal(self, read: Read, why: str) -> SynrdError:
        if isinstance(read.target, Path):
            deed = f"reads {read.target.name}, {why}"
        else:
            deed = f"reads a table {why}" if read.rows else _SOURCES[read.target]
        return SynrdError(
            f"{read.place or 'an imported package'} {deed}, so real values could reach the "
            f"published files. {WHAT_TO_WRITE}"
        )
