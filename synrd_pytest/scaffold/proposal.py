"""What `synrd init` proposes: a domain for each column, and perhaps a unit of privacy."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from synrd_pytest.domains import Array, Categorical, Continuous, Date, Domain, Integer, Weight
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files.codebooks.entries import Entry
from synrd_pytest.study.units import Unit

# The advice for values that cannot be used as they stand. `template.RECODING` says how.
RECODE = "recode it"


class LeftOut(Exception):
    """Why a column gets no domain."""


@dataclass
class Guess:
    """A domain as the call that makes it, and what its author should check.

    `entry` is what a codebook says of the column. A domain that `is_settled` follows from that
    alone, and its `conflict` tells of a row that lies outside it. `presumed_missing` are the
    numbers in its `missing=` that neither the file nor a codebook declares so.
    """

    kind: type[Categorical | Integer | Continuous | Date]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    entry: Entry | None = None
    is_settled: bool = False
    conflict: str = ""
    presumed_missing: list[float] = field(default_factory=list)

    def domain(self) -> Domain:
        """The domain itself."""
        return self.kind(*self.arguments, **self.keywords)


@dataclass(frozen=True)
class SkipPattern:
    """A column that is always missing where the column `after` has one of the `answers`."""

    column: str
    after: str
    answers: list[Any]


@dataclass(frozen=True)
class Branch:
    """A codebook's rule for a column, as pieces of code of which one must hold in each row."""

    column: str
    alternatives: list[str]
    conflict: str


@dataclass(frozen=True)
class Lookup:
    """A column's value at each level of the column `source`. No row has the `unseen` levels.

    `categories` are the column's own levels, if they have labels or an order to keep.
    """

    source: str
    values: dict[Any, Any]
    unseen: list[Any]
    categories: list[Any]
    is_ordered: bool
    is_date: bool
    is_source_ordered: bool


@dataclass
class Proposal:
    """The guess for each column that is kept, the reason for each that is not, and notes.

    `people` numbers each row's person, if an id repeats. `files` are those of a linked study, by
    their names in `data=`.
    """

    columns: dict[str, Guess] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unit: Unit | None = None
    conventions: dict[str, str | bool] = field(default_factory=dict)
    skip_patterns: list[SkipPattern] = field(default_factory=list)
    lookups: dict[str, Lookup] = field(default_factory=dict)
    people: Array | None = None
    files: dict[str, Path] = field(default_factory=dict)
    codebook: Path | None = None
    branches: list[Branch] = field(default_factory=list)
    is_fixed_guessed: bool = True

    @property
    def is_linked(self) -> bool:
        """Whether a release gives a file of households and a file of persons."""
        return bool(self.files)

    def open_columns(self) -> list[str]:
        """The columns whose domains or lookups come from the rows."""
        return [*(n for n, guess in self.columns.items() if not guess.is_settled), *self.lookups]

    def has_guessed_fixed(self) -> bool:
        """Whether the unit has fixed columns that were found in the rows."""
        return bool(self.unit and self.unit.fixed and self.is_fixed_guessed)

    def conflicts(self) -> list[tuple[str, str]]:
        """Each column in which the rows contradict the codebook, and how."""
        found = [(name, guess.conflict) for name, guess in self.columns.items()]
        found += [(branch.column, branch.conflict) for branch in self.branches]
        return [(name, conflict) for name, conflict in found if conflict]

    def needs_checking(self) -> bool:
        """Whether anything that a release would show owes something to the rows."""
        return bool(self.open_columns() or self.has_guessed_fixed() or self.conflicts())

    def may_derive(self, name: str, source: str) -> bool:
        """False for a weight, a settled domain, the index, and a fixed column that would vary."""
        own, other = self.columns[name], self.columns[source]
        if own.is_settled or Weight in (own.kind, other.kind):
            return False
        if other.is_settled and other.kind is Integer:
            return False  # Its range would give way to a list of the numbers that occur.
        if self.unit is None:
            return True
        return name != self.unit.index and (
            name not in self.unit.fixed or source in self.unit.fixed
        )

    def replace_column(self, name: str, others: dict[str, Guess]) -> None:
        """Put other columns, or none, in the place of one, in the unit too."""
        parts = (others if key == name else {key: guess} for key, guess in self.columns.items())
        self.columns = {key: guess for part in parts for key, guess in part.items()}
        if self.unit and name in self.unit.fixed:
            fixed = {*self.unit.fixed, *others}
            self.unit = replace(self.unit, fixed=[key for key in self.columns if key in fixed])

    def readable_unit(self) -> Unit:
        """The unit, with only the fixed columns of `schema`."""
        assert self.unit
        return replace(
            self.unit, fixed=[n for n in self.unit.fixed if not self.columns[n].conflict]
        )

    def needs_recoding(self) -> bool:
        """Whether any note advises recoding a value."""
        notes = [note for guess in self.columns.values() for note in guess.notes]
        return any(RECODE in text for text in [*notes, *self.left_out.values()])

    def schema(self) -> Schema:
        """The domains under which the table can be read, which are those without a conflict."""
        return Schema({name: g.domain() for name, g in self.columns.items() if not g.conflict})
