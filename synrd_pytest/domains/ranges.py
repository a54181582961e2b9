"""A range of numbers, the points that it holds, and the edges that cut it into bins."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from synrd_pytest.domains.base import Array
from synrd_pytest.domains.grains import Grain, WholeNumbers
from synrd_pytest.domains.limits import check_levels

DEFAULT_BINS = 20
MOST_UNBINNED_INTEGERS = 100


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`. With a `grain`, it holds only that grain's points."""

    low: float
    high: float
    grain: Grain | None

    def positions(self) -> tuple[int, int]:
        """The grain's first position in the range, and the first beyond it."""
        assert self.grain is not None
        return int(self.grain.first_from(self.low)), int(self.grain.last_up_to(self.high)) + 1

    @property
    def end(self) -> float:
        """The last edge. Bins hold their left edge, so a grain ends one point past `high`."""
        return self.high if self.grain is None else float(self.grain.point(self.positions()[1]))

    def nearest(self, numbers: Array) -> Array:
        """The value of the range that is nearest to each number."""
        inside = np.clip(numbers, self.low, self.high)
        if self.grain is None:
            return inside
        first, end = self.positions()
        return self.grain.point(np.clip(self.grain.nearest(inside), first, end - 1))

    def points_among(self, numbers: Iterable[float]) -> list[float]:
        """Those of the numbers that are points of the range, from the lowest."""
        assert self.grain is not None
        grain, inside = self.grain, [n for n in set(numbers) if self.low <= n <= self.high]
        return sorted(n for n in inside if grain.point(grain.nearest(n)) == n)

    def even_edges(self, count: int | None) -> Array:
        """The edges of `count` equal bins, or of the default ones."""
        if self.grain is None:
            count = (count or DEFAULT_BINS) if self.low < self.high else 1
            check_levels(count, "Lower bins=")
            return np.linspace(self.low, self.high, count + 1)
        first, end = self.positions()
        points = end - first
        usual = points if points <= MOST_UNBINNED_INTEGERS else DEFAULT_BINS
        count = min(count or usual, points)
        check_levels(count, "Lower bins=")
        if isinstance(self.grain, WholeNumbers):
            return np.round(np.linspace(first, end, count + 1))
        # Rounding down keeps round edges round, though the range also holds its high.
        return self.grain.point([first + points * at // count for at in range(count + 1)])

    def edges_from(self, starts: Sequence[float]) -> Array:
        """The edges of bins with these starts. Each moves up to a point, so some may merge."""
        check_levels(len(starts), "Lower bins=")
        if self.grain is None:
            return np.array([*starts, self.high], float)
        return np.unique([*self.grain.point(self.grain.first_from(starts)), self.end])
