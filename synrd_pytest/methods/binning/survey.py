"""Measuring where a column's values lie, in rounds that each look closer at where the rows were."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from synrd_pytest.domains import Array, Numeric
from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.binning.cuts import intervals_to_count, round_quantiles
from synrd_pytest.methods.binning.density import Counts, estimated_rows, expected_shares
from synrd_pytest.methods.binning.heaping import Places, Roundness
from synrd_pytest.methods.marginals import Table

# The parts of a column's budget. Under pure DP each further round costs much more.
_GAUSSIAN_ROUNDS, _PURE_ROUNDS = (0.2, 0.3, 0.4), (0.3, 0.55)
# An interval should hold this many times its noise, and this many rows.
_SIGMAS_PER_INTERVAL, _ROWS_PER_INTERVAL = 4, 8
_FEWEST_INTERVALS, _MOST_INTERVALS = 7, 80
_SIGMAS_FOR_HEAPING = 12
_PIECES_FOR_DRAWING = 80


@dataclass(frozen=True)
class Counter:
    """Adds the accountant's noise to counts, to which each unit gives at most 1 in all."""

    accountant: Accountant
    is_replaced: bool

    @property
    def _sensitivity(self) -> float:
        if not self.is_replaced:
            return 1.0
        return 2.0 if self.accountant.is_pure else math.sqrt(2)

    def sigma(self, cost: float) -> float:
        """The standard deviation of the noise that costs so much."""
        if self.accountant.is_pure:
            return math.sqrt(2) * self._sensitivity / cost
        return sigma_for(cost, self._sensitivity)

    def noisy(self, counts: Array, cost: float) -> Table:
        """The counts with that noise."""
        sensitivity = self._sensitivity
        if self.accountant.is_pure:
            return self.accountant.laplace(
                counts, sensitivity=sensitivity, scale=sensitivity / cost
            )
        return self.accountant.gaussian(counts, sensitivity=sensitivity, sigma=self.sigma(cost))


class Survey:
    """What noisy counts show of one column: `rows` for each bin of the domain `pieces`.

    Each of the pieces lies within one bin of `cells`. No real value is kept.
    """

    def __init__(self, cells: Numeric, units: float, units_sigma: float) -> None:
        self.pieces = cells.with_bins(np.concatenate([cells.edges[:-1], cells.grid().edges[:-1]]))
        self.rows = expected_shares(self.pieces) * units
        self._units, self._units_sigma = units, units_sigma
        self._seen: list[Counts] = []
        self._heaping: tuple[Roundness, Array, Table, float] | None = None

    def measure(
        self, copies: Sequence[Array], counter: Counter, cost: float, *, with_heaping: bool
    ) -> None:
        """Spend at most `cost` on a unit's copies of the column, which together count as one."""
        values, weight = np.concatenate(copies), 1 / len(copies)
        parts = _PURE_ROUNDS if counter.accountant.is_pure else _GAUSSIAN_ROUNDS
        for part in parts:
            sigma = counter.sigma(part * cost)
            wanted = self.rows.sum() / max(_SIGMAS_PER_INTERVAL * sigma, _ROWS_PER_INTERVAL)
            count = int(np.clip(wanted, _FEWEST_INTERVALS, _MOST_INTERVALS))
            intervals = self.pieces.with_bins(intervals_to_count(self.pieces, self.rows, count))
            exact = np.bincount(intervals.bins.codes_of(values), minlength=intervals.size) * weight
            self.add(intervals, counter.noisy(exact, part * cost), sigma)
        cost *= 1 - sum(parts)
        sigma = counter.sigma(cost)
        if with_heaping and self.rows.sum() > _SIGMAS_FOR_HEAPING * sigma:
            roundness = Roundness(self.pieces, self.rows, sigma)
            kinds = roundness.kinds_of(values[self.pieces.is_in_a_bin(values)])
            counts = counter.noisy(np.bincount(kinds, minlength=roundness.size) * weight, cost)
            self._heaping = roundness, intervals.edges[:-1], counts, sigma

    def add(self, intervals: Numeric, counts: Table, sigma: float) -> None:
        """Take in a noisy count for each code of `intervals`, which is the column in other bins."""
        starts = intervals.edges[:-1]
        if not self._seen:
            # The units that have neither a spike nor a missing value are in the range.
            others = counts[len(starts) :]
            spread = math.sqrt(self._units_sigma**2 + len(others) * sigma**2)
            self._seen.append(Counts(starts[:1], np.array([self._units - others.sum()]), spread))
        self._seen.append(Counts(starts, counts[: len(starts)], sigma))
        self.divide(starts)

    def divide(self, starts: Array) -> None:
        """Cut the pieces at these numbers too."""
        self.pieces = self.pieces.with_bins(np.concatenate([self.pieces.edges[:-1], starts]))
        self.rows = estimated_rows(self.pieces, self._seen)

    def fine_starts(self) -> Array:
        """Cuts so close that the density hardly changes between two of them."""
        return round_quantiles(self.pieces, self.rows, _PIECES_FOR_DRAWING)

    def heaped(self) -> Places | None:
        """Where the rows lie, if they heap on round numbers."""
        if self._heaping is None:
            return None
        roundness, intervals, counts, sigma = self._heaping
        return roundness.heaped(self.pieces, self.rows, intervals, counts, sigma)
