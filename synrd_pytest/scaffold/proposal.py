"""What `synrd init` proposes: a domain for each column, and perhaps a unit of privacy."""

from dataclasses import dataclass, field, replace
from typing import Any

from synrd_pytest.domains import Array, Categorical, Continuous, Date, Domain, Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.study.units import Unit

# The advice for values that cannot be used as they stand. `template.RECODING` says how.
RECODE = "recode it"


class LeftOut(Exception):
    """Why a column gets no domain."""


@dataclass
class Guess:
    """A domain as the call that makes it, and what its author should check."""

    kind: type[Categorical | Integer | Continuous | Date]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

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

    `people` numbers each row's person, if an id repeats.
    """

    columns: dict[str, Guess] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unit: Unit | None = None
    conventions: dict[str, str | bool] = field(default_factory=dict)
    skip_patterns: list[SkipPattern] = field(default_factory=list)
    lookups: dict[str, Lookup] = field(default_factory=dict)
    people: Array | None = None

    def may_derive(self, name: str, source: str) -> bool:
        """False for the unit's index, and for a fixed column that would then vary."""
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

    def needs_recoding(self) -> bool:
        """Whether any note advises recoding a value."""
        notes = [note for guess in self.columns.values() for note in guess.notes]
        return any(RECODE in text for text in [*notes, *self.left_out.values()])

    def schema(self) -> Schema:
        """The guessed domains."""
        return Schema({name: guess.domain() for name, guess in self.columns.items()})
