"""The files that hold a release's rows: one, or two for linked tables."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from synrd_pytest.files.formats import read_dictionary
from synrd_pytest.files.sheet import Dictionary
from synrd_pytest.files.writing import write_table
from synrd_pytest.study.linked import Linked, paths_for
from synrd_pytest.study.study import Source, Study
from synrd_pytest.study.units import numbering

_PROBE_ROWS = 2_000


def dictionary_of(source: Source, names: Collection[str]) -> Dictionary:
    """What the headers say of these columns. Of two, the household table's has the last word."""
    sources = reversed(source) if isinstance(source, Linked) else [source]
    return {name: each for table in sources for name, each in read_dictionary(table, names).items()}


def household_names(study: Study) -> list[str]:
    """The fixed columns, and the derived ones that are alike for all the members of a household.

    They are told from invented rows, so the real ones play no part.
    """
    assert study.unit and study.layout
    table, unit = study.probe_table(_PROBE_ROWS), study.unit
    has_members = study.layout.most_rows > 1

    def is_shared(name: str) -> bool:
        if name in numbering(unit) or _varies_within(table, name, unit.id):
            return False
        # A flag that no invented row has shows nothing by being the same for all members.
        is_shown = has_members and table[name].astype(str).nunique() > 1
        return is_shown or set(study.declared_behind([name])) <= set(unit.fixed)

    return [*unit.fixed, *filter(is_shared, study.derived)]


def _varies_within(table: pd.DataFrame, name: str, key: str) -> bool:
    return bool(table[name].astype(str).groupby(table[key]).nunique(dropna=False).max() > 1)


@dataclass(frozen=True)
class OutputTables:
    """How a table is written under the name `output`. `of_households` is None for one file."""

    output: Path
    study: Study
    of_households: Sequence[str] | None
    dictionary: Dictionary

    @property
    def paths(self) -> list[Path]:
        """The files, with the households first."""
        return [self.output] if self.of_households is None else paths_for(self.output)

    def write(self, drafts: Sequence[Path], table: pd.DataFrame) -> None:
        """Write the draft of each of the `paths`."""
        for draft, path, part in zip(drafts, self.paths, self._parts(table), strict=True):
            domains = {name: each for name, each in self.study.columns.items() if name in part}
            dictionary = {name: each for name, each in self.dictionary.items() if name in part}
            write_table(draft, part, domains, name=path, dictionary=dictionary)

    def _parts(self, table: pd.DataFrame) -> list[pd.DataFrame]:
        if self.of_households is None or self.study.unit is None:
            return [table]
        key, fixed = self.study.unit.id, self.study.unit.fixed
        # A formula may tell members apart only for values that no invented row had.
        shared = [
            name
            for name in table
            if name in self.of_households
            and (name in fixed or not _varies_within(table, name, key))
        ]
        households = table[[key, *shared]].drop_duplicates(key).reset_index(drop=True)
        return [households, table.drop(columns=shared)]
