"""Fitting a chain in rounds: measure what it gets wrong, shrink the noise, and move it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.marginals import Codes, Columns, Table
from synrd_pytest.methods.moments.chain import blank_levels
from synrd_pytest.methods.moments.learning import Learner
from synrd_pytest.methods.moments.plan import allocate
from synrd_pytest.methods.moments.query import Reading, ResidualQuery
from synrd_pytest.methods.moments.shrinkage import Effects, Strengths, shrunk

# The early rounds mostly aim the last one, so they get less of the budget and fewer rows.
_SHARES = (0.08, 0.2, 0.72)
_EARLY_POPULATION = 4000
# Where the most precise moment would have less noise than this many standard errors, the surplus
# goes to the less relevant ones.
_HARMLESS = 0.35
# Up to this many, noise does less harm than the bias of the cut, so rows are cut later.
_BEARABLE, _LATEST_CUT = 0.6, 4
# A moment is not worth its time unless its precision would rise by this share.
_LEAST_GAIN = 0.2
# The model's rows for each real one: in the pool that aims a query, and where it is moved.
_POOL_PER_ROW, _POOL_ROWS = 6, (3000, 24_000)
_POPULATION_PER_ROW, _LEAST_POPULATION = 4, 3000
# Moments are met to within this many standard errors, as far as single precision allows.
_TOLERANCE, _LEAST_TOLERANCE = 0.2, 2e-4


class GivenRows(NamedTuple):
    """Rows of another model, with the levels of the columns that no learner draws.

    A unit has a run of them, and the column `starts` is 1 in its first.
    """

    levels: Codes
    starts: int


@dataclass(frozen=True)
class Rounds:
    """The `learners` of the columns, in the order of drawing. `rows` is the noisy count of rows."""

    learners: Sequence[Learner]
    rows: float
    clip: float
    population: int
    rng: np.random.Generator
    given: GivenRows | None = None

    def run(self, levels: Codes, accountant: Accountant, rho: float) -> None:
        """Spend ρ on the real rows' `levels`."""
        pool, strengths = self._pool(), Strengths()
        for number, share in enumerate(_SHARES, start=1):
            sigma = sigma_for(rho * share)
            query = self._query(strengths, pool, sigma / self.rows)
            sums = accountant.gaussian(query.answer(levels), sensitivity=1, sigma=sigma)
            readings = query.readings(sums / self.rows, sigma / self.rows)
            effects, strengths = self._shrunk(readings)
            self._move(effects, self.population if number == len(_SHARES) else _EARLY_POPULATION)
            pool = self._pool()

    def _query(self, strengths: Strengths, pool: Codes, sigma: float) -> ResidualQuery:
        weights, known = zip(*(learner.wishes(strengths) for learner in self.learners), strict=True)
        joined, precision = _joined(weights), _joined(known) * sigma**2
        shares = allocate(joined, precision)
        surplus = _HARMLESS / self._least_noise(shares, sigma)
        if surplus > 1:
            shares = allocate(joined ** (surplus**-0.5), precision)
        gains = shares / precision
        shares *= gains >= min(_LEAST_GAIN, gains.max() / 2)
        parts = [
            part
            for learner, own in zip(self.learners, _split(shares, weights), strict=True)
            for part in learner.question(own, pool)
        ]
        later = np.clip(_BEARABLE / self._least_noise(shares, sigma), 1, _LATEST_CUT)
        return ResidualQuery(
            parts, pool, self.clip * later, self.given.starts if self.given else None
        )

    def _least_noise(self, shares: Table, sigma: float) -> float:
        """The noise of the most precise moment, in standard errors."""
        return float(sigma * np.sqrt(self.rows / shares.max()))

    def _shrunk(self, readings: Sequence[Reading]) -> tuple[list[Table], Strengths]:
        numbers: dict[Columns, int] = {}
        noisy = []
        for learner, own, margin in zip(self.learners, readings[::2], readings[1::2], strict=True):
            learner.margin.learn(margin)
            noisy.append(learner.effects(own, numbers))
        joined = Effects(*map(np.concatenate, zip(*noisy, strict=True)))
        effects, strengths = shrunk(joined, list(numbers), self.rows)
        return _split(effects, [each.values for each in noisy]), strengths

    def _move(self, effects: Sequence[Table], most_rows: int) -> None:
        wanted = max(_LEAST_POPULATION, int(_POPULATION_PER_ROW * self.rows))
        population = self._blank(min(wanted, most_rows, self.population))
        tolerance = max(_TOLERANCE / self.rows**0.5, _LEAST_TOLERANCE)
        for learner, own in zip(self.learners, effects, strict=True):
            learner.move(own, population, tolerance)
            learner.draw(population, self.rng)

    def _pool(self) -> Codes:
        """Fresh rows of the model. Drawing them also mends what the last rows' luck did to it."""
        rows = int(np.clip(_POOL_PER_ROW * self.rows, *_POOL_ROWS))
        pool = self._blank(rows)
        for learner in self.learners:
            learner.draw(pool, self.rng)
        return pool

    def _blank(self, rows: int) -> Codes:
        if self.given is None:
            return blank_levels(rows, len(self.learners))
        return np.asfortranarray(self.given.levels.take(np.arange(rows), axis=0, mode="wrap"))


def _joined(tables: Sequence[Table]) -> Table:
    return np.concatenate([table.ravel() for table in tables])


def _split(joined: Table, like: Sequence[Table]) -> list[Table]:
    pieces = np.split(joined, np.cumsum([table.size for table in like])[:-1])
    return [piece.reshape(table.shape) for piece, table in zip(pieces, like, strict=True)]
