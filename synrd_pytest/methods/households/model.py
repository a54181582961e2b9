"""Wide rows from a model of the household and its first member, and one of all later members."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from synrd_pytest.methods.constrained import Step
from synrd_pytest.methods.households.likeness import Pairing
from synrd_pytest.methods.households.members import Slots
from synrd_pytest.methods.households.sizes import Resized
from synrd_pytest.methods.marginals import Codes, Table, empty_codes
from synrd_pytest.methods.moments.chain import Chain
from synrd_pytest.methods.moments.dealing import dealt

_BLOCK_CELLS = 2**23
# Dealing is worth its time for this many members, and can hold this many codes.
_FEWEST_DEALT, _MOST_DEALT_CODES = 1000, 128


@dataclass(frozen=True)
class Households:
    """`first` draws the `first_columns`, and `later` each column of the other members.

    The chances of such a column are multiplied by the factors of its `pairings`. A slot with no
    member repeats the one before it, as in the real wide rows.
    """

    slots: Slots
    sizes: Sequence[int]
    first: Resized
    later: Chain
    pairings: Mapping[int, Sequence[Pairing]]
    spent: float

    def sample(self, rows: int, rng: np.random.Generator) -> Codes:
        """Households that are as independent as the first model's rows."""
        return self._filled(self.first.sample(rows, rng), rng, is_dealt=False)

    def sample_by_rounding(self, rows: int, rng: np.random.Generator) -> Codes:
        """Households with less sampling noise."""
        return self._filled(self.first.sample_by_rounding(rows, rng), rng, is_dealt=True)

    def _filled(self, first: Codes, rng: np.random.Generator, *, is_dealt: bool) -> Codes:
        wide, block = wide_rows(self.slots, self.sizes, first), _BLOCK_CELLS // max(self.sizes)
        for start in range(0, len(wide), block):
            for column in self.pairings:
                self.draw(wide[start : start + block], column, rng, is_dealt=is_dealt)
        return wide

    def draw(
        self, wide: Codes, column: int, rng: np.random.Generator, *, is_dealt: bool = False
    ) -> None:
        """Fill in one column of members in every later slot."""
        slots, copies = self.slots, self.slots.copies[column]
        order = [each.at for each in self.later.regressions]
        earlier = [*range(slots.position), *order[: order.index(slots.own(column))]]
        for slot in range(1, slots.count):
            wide[:, copies[slot]] = wide[:, copies[slot - 1]]
            members, homes = slots.members(wide, slot)
            if not len(homes):
                continue
            chances = self.chances(column, members)
            if is_dealt and len(homes) >= _FEWEST_DEALT and chances.shape[1] <= _MOST_DEALT_CODES:
                codes = dealt(chances, members, earlier, (), rng)
            else:
                bounds = chances.cumsum(axis=1)[:, :-1]
                codes = (bounds <= rng.random((len(homes), 1))).sum(axis=1)
            wide[homes, copies[slot]] = codes

    def regression_chances(self, column: int, members: Codes) -> Table:
        """Members × codes, before any factor."""
        step = next(each for each in self.later.steps() if each.column == self.slots.own(column))
        chances, groups = step.chances(members)
        return chances[groups]

    def chances(self, column: int, members: Codes) -> Table:
        """Members × codes."""
        chances = self.regression_chances(column, members)
        for pairing in self.pairings[column]:
            chances *= np.exp(pairing.logs).take(pairing.cells(members))
        return chances / chances.sum(axis=1, keepdims=True)

    def steps(self) -> list[Step]:
        places = self.slots.first_columns

        def of_first(step: Step, wide: Codes) -> tuple[Table, Codes]:
            return step.chances(np.asfortranarray(wide[:, places]))

        first = [Step(places[each.column], partial(of_first, each)) for each in self.first.steps()]
        return first + [
            Step(self.slots.copies[column][slot], partial(self._step, column, slot))
            for column in self.pairings
            for slot in range(1, self.slots.count)
        ]

    def _step(self, column: int, slot: int, wide: Codes) -> tuple[Table, Codes]:
        """A group for each code that an empty slot may repeat, and then one for each member."""
        before = self.slots.copies[column][slot - 1]
        repeats, groups = np.eye(self.sizes[before]), wide[:, before].astype(np.intp)
        members, homes = self.slots.members(wide, slot)
        if not len(homes):
            return repeats, groups
        groups[homes] = len(repeats) + np.arange(len(homes))
        return np.vstack([repeats, self.chances(column, members)]), groups


def wide_rows(slots: Slots, sizes: Sequence[int], first: Codes) -> Codes:
    """Wide rows whose later members are still to be drawn."""
    wide = empty_codes(len(first), sizes)
    wide[:] = 0
    wide[:, slots.first_columns] = first
    return wide
