"""What `synrd init` proposes: a domain for each column, and perhaps a unit of privacy."""

from dataclasses import dataclass, field
from typing import Any

from synrd_pytest.study.domains import Categorical, Continuous, Date, Domain, Integer
from synrd_pytest.study.schema import Schema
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


@dataclass
class Proposal:
    """The guess for each column that is kept, the reason for each that is not, and notes."""

    columns: dict[str, Guess] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unit: Unit | None = None
    conventions: dict[str, str | bool] = field(default_factory=dict)
    skip_patterns: list[SkipPattern] = field(default_factory=list)

    def needs_recoding(self) -> bool:
        """Whether any note advises recoding a value."""
        notes = [note for guess in self.columns.values() for note in guess.notes]
        return any(RECODE in text for text in [*notes, *self.left_out.values()])

    def schema(self) -> Schema:
        """The guessed domains."""
        return Schema({name: guess.domain() for name, guess in self.columns.items()})
