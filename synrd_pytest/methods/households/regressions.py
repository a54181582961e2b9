"""A later member's columns given its household and first member: `moments`, on pooled members."""

from collections.abc import Sequence

import numpy as np

from synrd_pytest.domains import Array, Domain
from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.households.members import Slots
from synrd_pytest.methods.marginals import Codes, Columns, Table
from synrd_pytest.methods.moments.chain import Chain, blank_levels
from synrd_pytest.methods.moments.features import ModelColumn, describe
from synrd_pytest.methods.moments.learning import Learner
from synrd_pytest.methods.moments.method import CLIP, POPULATION, emphases_of
from synrd_pytest.methods.moments.plan import Interest, term_weights
from synrd_pytest.methods.moments.rounds import GivenRows, Rounds

# A household counts fully up to the size that this share of the members' households do not pass.
_COUNTED_FULLY = 0.85
# How much the first member's columns matter beside a member's own, and how much a finding's do.
_OF_THE_FIRST, _PLANNED = 0.3, 3.0


class LaterMembers:
    """Holds the real `wide` rows until they are measured.

    `drawn` holds wide rows of the first stage's model, and `households` is their noisy number.
    """

    def __init__(
        self, slots: Slots, wide: Codes, domains: Sequence[Domain], drawn: Codes, households: float
    ) -> None:
        self._slots, self._domains = slots, slots.domains(domains)
        self._real, self._homes = slots.members(wide)
        self._drawn, homes = slots.members(drawn)
        self._most = float(np.quantile(np.bincount(homes)[homes], _COUNTED_FULLY))
        self.rows = households * len(homes) / len(drawn)
        self.columns: list[ModelColumn] = [
            describe(domain, self._drawn_counts(at), 0.0, self.rows)
            for at, domain in enumerate(self._domains[: slots.own(0)])
        ]

    def _drawn_counts(self, at: int) -> Table:
        counts = np.bincount(self._drawn[:, at], minlength=self._domains[at].size)
        return counts.astype(np.float64) * (self.rows / len(self._drawn))

    def count(self, accountant: Accountant, rho: float) -> None:
        """Measure each column. A household adds at most 1 to its counts, shared by its members."""
        weights = 1 / np.maximum(np.bincount(self._homes)[self._homes], self._most)
        own = range(self._slots.own(0), len(self._domains))
        parts = np.sqrt([self._domains[at].size for at in own])
        for at, share in zip(own, parts / parts.sum(), strict=True):
            domain, sigma = self._domains[at], sigma_for(rho * share)
            exact = np.bincount(self._real[:, at], weights, domain.size)
            noisy = accountant.gaussian(exact, sensitivity=1, sigma=sigma) * self._most
            noise = sigma * self._most
            scale = self.rows / max(noisy.sum(), noise * np.sqrt(domain.size))
            self.columns.append(describe(domain, noisy * scale, noise * scale, self.rows))

    def chain(
        self,
        order: Sequence[int],
        uses: Sequence[Columns],
        breakdowns: Columns,
        accountant: Accountant,
        rho: float,
        rng: np.random.Generator,
    ) -> Chain:
        """Spend ρ on regressions of the columns of members, in this order."""
        slots, columns = self._slots, self.columns
        own = [slots.own(column) for column in order]
        relevance = [column.relevance for column in columns]
        groups = slots.places_of(breakdowns)
        weights = term_weights(
            relevance, [*range(slots.own(0)), *own], self._interests(uses), groups
        )
        learners = [Learner(at, columns, weights[at]) for at in own]
        if any(len(relevance[at]) for at in own):
            given = GivenRows(self._levels(self._drawn), len(columns))
            Rounds(learners, self.rows, CLIP, POPULATION, rng, given).run(
                self._levels(self._real), accountant, rho
            )
        return Chain(columns, [each.regression for each in learners], groups, accountant.spent)

    def _interests(self, uses: Sequence[Columns]) -> list[Interest]:
        slots = self._slots
        firsts = [slots.first(column) for column in range(len(slots.copies))]
        emphases = emphases_of(self._domains, range(len(self._domains)))
        planned = dict.fromkeys(map(slots.places_of, uses))
        return [
            Interest(emphases | dict.fromkeys(firsts, _OF_THE_FIRST)),
            *(Interest({at: 1.0, slots.own(column): 1.0}) for column, at in enumerate(firsts)),
            *(Interest(dict.fromkeys(places, 1.0), _PLANNED) for places in planned),
        ]

    def _levels(self, members: Codes) -> Array:
        """The level of each column, and last a 1 where a row starts a household."""
        levels = blank_levels(len(members), len(self.columns) + 1)
        for at, column in enumerate(self.columns):
            levels[:, at] = column.level_of.take(members[:, at])
        levels[:, -1] = members[:, self._slots.position] == 0
        return levels
