"""From wide rows, one for each household, to a row for each of their later members."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from synrd_pytest.domains import Array, Domain, Integer
from synrd_pytest.methods.marginals import Codes, Columns


@dataclass(frozen=True)
class Slots:
    """Where a wide row holds its household's `size`, and the `copies` of each column of members.

    A member's row has the `first_columns`, then its position, its own columns, and those of the
    member before it.
    """

    fixed: Columns
    size: int
    copies: tuple[Columns, ...]

    @cached_property
    def first_columns(self) -> Columns:
        """The wide columns of the household and of its first member."""
        return (*self.fixed, self.size, *(each[0] for each in self.copies))

    @property
    def count(self) -> int:
        """The most members that a household has."""
        return len(self.copies[0])

    @property
    def position(self) -> int:
        """The place, in a member's row, of a code that is 0 for a household's second member."""
        return len(self.first_columns)

    def first(self, column: int) -> int:
        """The place of the first member's value in one of the columns of members."""
        return self.position - len(self.copies) + column

    def own(self, column: int) -> int:
        """The place of the member's own value."""
        return self.position + 1 + column

    def previous(self, column: int) -> int:
        """The place of the value of the member before."""
        return self.own(column) + len(self.copies)

    def places_of(self, wide_columns: Sequence[int]) -> Columns:
        """The places in a member's row that hold some wide columns."""
        places = {at: self.own(column) for column, each in enumerate(self.copies) for at in each}
        places |= {at: place for place, at in enumerate(self.first_columns)}
        return tuple(dict.fromkeys(places[at] for at in wide_columns))

    def domains(self, wide: Sequence[Domain]) -> list[Domain]:
        """The domains of a member's row, up to the end of its own columns."""
        first = [wide[at] for at in self.first_columns]
        return [*first, Integer(2, self.count, bins=self.count - 1), *first[self.first(0) :]]

    def members(self, wide: Codes, slot: int | None = None) -> tuple[Codes, Array]:
        """The rows of all later members, or of those in one slot, and the household of each."""
        later = np.arange(1, self.count) if slot is None else np.array([slot])
        homes, index = np.nonzero(wide[:, [self.size]] >= later)
        slots, copies = later[index], np.array(self.copies).T
        parts = [
            wide[homes[:, None], self.first_columns],
            (slots - 1).astype(wide.dtype)[:, None],
            wide[homes[:, None], copies[slots]],
            wide[homes[:, None], copies[slots - 1]],
        ]
        return np.asfortranarray(np.hstack(parts)), homes
