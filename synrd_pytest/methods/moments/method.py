"""`moments`: a model of the whole table, for analyses that nobody has planned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from synrd_pytest.domains import Domain
from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.marginals import Codes, Columns, Table
from synrd_pytest.methods.measuring import (
    measure,
    require_between,
    require_counts,
    require_positive,
)
from synrd_pytest.methods.moments.budget import gaussian_accountant
from synrd_pytest.methods.moments.chain import Chain, blank_levels
from synrd_pytest.methods.moments.features import MOST_LEVELS, ModelColumn, describe
from synrd_pytest.methods.moments.learning import Learner
from synrd_pytest.methods.moments.plan import Interest, term_weights
from synrd_pytest.methods.moments.rounds import Rounds

PRIVACY = "(ε, δ)-DP for tables that differ by adding or removing one row."
DRAWS_AS_RELEASED = True
accountant_for = gaussian_accountant

COUNTS_SHARE, CLIP, POPULATION = 0.1, 0.8, 12_000
# The sizes of the groups are the base of every breakdown, so they get a share of their own.
_GROUPS_SHARE, _MOST_GROUPS = 0.06, 120
# A column that matters to no one still needs its counts, so it weighs this much of the average.
_UNUSED_WEIGHT = 0.1
# The weight of a unit's pairs of columns that are neither of one row nor of one declared column.
_ACROSS_ROWS = 0.05
# A survey weight enters every weighted statistic, so its moments weigh this many times as much.
_OF_A_WEIGHT = 3.0


@dataclass(frozen=True)
class Settings:
    """The options that `moments` and `aim-findings` share, checked in the name of `method`."""

    method: str
    counts_share: float
    clip: float
    population: int

    def __post_init__(self) -> None:
        require_between(self.method, 0.01, 0.99, counts_share=self.counts_share)
        require_positive(self.method, clip=self.clip)
        require_counts(self.method, population=self.population)


def fit(
    codes: Codes,
    sizes: Sequence[int],
    *,
    accountant: Accountant,
    rng: np.random.Generator,
    domains: Sequence[Domain],
    breakdowns: Columns = (),
    together: Sequence[Columns] = (),
    counts_share: float = COUNTS_SHARE,
    clip: float = CLIP,
    population: int = POPULATION,
) -> Chain:
    """Fit as if any of the columns may be analysed together."""
    settings = Settings("moments", counts_share, clip, population)
    return general(codes, domains, breakdowns, together, accountant, settings, rng)


def general(
    codes: Codes,
    domains: Sequence[Domain],
    breakdowns: Columns,
    together: Sequence[Columns],
    accountant: Accountant,
    settings: Settings,
    rng: np.random.Generator,
) -> Chain:
    """The chain for no analysis in particular. Of a unit, the sets of `together` matter most."""
    columns = tuple(range(len(domains)))
    interests = [Interest(emphases_of(domains, own)) for own in together or [columns]]
    if together:
        interests += [Interest(dict.fromkeys(columns, 1.0), _ACROSS_ROWS, has_interactions=False)]
    counted = Counted(codes, domains, np.ones(len(domains)), breakdowns, accountant, settings)
    return counted.chain(interests, columns, accountant.left, rng)


def emphases_of(domains: Sequence[Domain], columns: Iterable[int]) -> dict[int, float]:
    """How much each column matters to no analysis in particular."""
    return {at: _OF_A_WEIGHT if domains[at].is_weight else 1.0 for at in columns}


class Counted:
    """A table whose columns have been counted, the more precisely the higher their `weights`.

    `rows` is the number of rows that the noisy counts suggest.
    """

    def __init__(
        self,
        codes: Codes,
        domains: Sequence[Domain],
        weights: Table,
        breakdowns: Columns,
        accountant: Accountant,
        settings: Settings,
    ) -> None:
        self._codes, self._breakdowns = codes, breakdowns
        self._accountant, self._settings = accountant, settings
        sizes = [domain.size for domain in domains]
        parts = np.sqrt((weights + _UNUSED_WEIGHT * weights.mean()) * sizes)
        shares = settings.counts_share * parts / parts.sum()
        for at in breakdowns:
            shares[at] += _GROUPS_SHARE * (1 - settings.counts_share) / len(breakdowns)
        sigmas = [sigma_for(rho) for rho in shares * accountant.left]
        noisy = [measure(codes, sizes, (at,), accountant, s).counts for at, s in enumerate(sigmas)]
        totals = [counts.sum() for counts in noisy]
        self.rows = max(1.0, float(np.average(totals, weights=shares / sizes)))
        self._columns: list[ModelColumn] = [
            describe(*each, self.rows, _MOST_GROUPS if at in breakdowns else MOST_LEVELS)
            for at, each in enumerate(zip(domains, noisy, sigmas, strict=True))
        ]

    def chain(
        self,
        interests: Sequence[Interest],
        order: Sequence[int],
        rho: float,
        rng: np.random.Generator,
    ) -> Chain:
        """Spend ρ on a chain that draws the breakdowns first, and the other columns in `order`."""
        columns, settings = self._columns, self._settings
        order = sorted(order, key=lambda at: at not in self._breakdowns)
        relevance = [column.relevance for column in columns]
        weights = term_weights(relevance, order, interests, self._breakdowns)
        learners = [Learner(at, columns, weights[at]) for at in order]
        levels = blank_levels(*self._codes.shape)
        for at, column in enumerate(columns):
            levels[:, at] = column.level_of[self._codes[:, at]]
        if any(map(len, relevance)):
            rounds = Rounds(learners, self.rows, settings.clip, settings.population, rng)
            rounds.run(levels, self._accountant, rho)
        regressions = [learner.regression for learner in learners]
        return Chain(columns, regressions, self._breakdowns, self._accountant.spent)
