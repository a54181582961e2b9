"""A range of numbers, the bins that it is cut into, and the numbers that each code stands for."""

from collections.abc import Collection, Iterable, Sequence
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


class Bins:
    """The codes are the bins, then the spikes, then "missing".

    A bin gives neither a spike nor one of `missing_numbers`, which are the codes for "missing".
    """

    def __init__(
        self,
        span: Range,
        edges: Array,
        spikes: Sequence[float],
        missing_numbers: Sequence[float],
        *,
        missing: bool,
    ) -> None:
        self._range, self._grain = span, span.grain
        self._spikes, self._missing_numbers = spikes, missing_numbers
        self.edges = edges
        if self._grain is not None:
            self._join_bins_of_missing_numbers(self._grain)
        self._count = len(self.edges) - 1
        # Each code gets a start and a width, which on a grain are counted in positions.
        others = [*spikes, np.nan] if missing else spikes
        edges = self.edges if self._grain is None else self._grain.nearest(self.edges)
        self.size = self._count + len(others)
        self._starts = np.array([*edges[:-1], *[edges[0]] * len(others)])
        self._widths = np.array([*np.diff(edges), *[0.0] * len(others)])
        if self._grain is None:
            self._widths[: self._count][self.are_points] = 0
        self._own_values = np.array([*self.edges[:-1], *others])
        self._stepped_over: list[tuple[int, float]] = []
        if self._grain is not None:
            self._step_over(missing_numbers, self._grain)
            self._step_over(spikes, self._grain)

    def bins_of(self, values: Array | Sequence[float]) -> Array:
        """The bin that holds each of these numbers, even if that is a spike."""
        return np.searchsorted(self.edges[1:-1], values, side="right")

    def _join_bins_of_missing_numbers(self, grain: Grain) -> None:
        """A bin whose every point means "missing" has no value to give, so it joins another."""
        if points := self._range.points_among(self._missing_numbers):
            widths = np.diff(grain.nearest(self.edges))
            has_values = np.bincount(self.bins_of(points), minlength=len(widths)) < widths
            self.edges = np.array([self.edges[0], *self.edges[:-1][has_values][1:], self.edges[-1]])

    def _step_over(self, numbers: Iterable[float], grain: Grain) -> None:
        """Narrow each bin by those of the numbers that are in it, and list their positions.

        A bin's rows are not at a spike, so its draws must not be. A bin of spikes alone stays.
        """
        points = self._range.points_among(numbers)
        bins = self.bins_of(points)
        counts = np.bincount(bins, minlength=self.size)
        counts[counts == self._widths] = 0
        self._widths -= counts
        pairs = zip(bins, grain.nearest(points), strict=True)
        self._stepped_over = sorted([*self._stepped_over, *(p for p in pairs if counts[p[0]])])

    @property
    def are_wide(self) -> bool:
        """Whether any bin holds more than one value."""
        return bool(self._widths.max() > (self._grain is not None))

    @property
    def are_points(self) -> Array:
        """Whether each bin holds a single number."""
        if self._grain is None:
            return self.edges[1:] <= np.nextafter(self.edges[:-1], np.inf)
        return self.tops() == self.edges[:-1]

    def count_points(self) -> Array:
        """How many numbers each bin can give."""
        if self._grain is None:
            return np.where(self.are_points, 1, np.inf)
        return self._widths[: self._count]

    def tops(self) -> Array:
        """Each bin's last point, or its right edge where there is no grain."""
        if self._grain is None:
            return np.where(self.are_points, self.edges[:-1], self.edges[1:])
        return self._grain.point(self._grain.nearest(self.edges[1:]) - 1)

    def middles(self) -> Array:
        """The middle of each bin."""
        return self.edges[:-1] / 2 + self.tops() / 2

    def codes_of(self, values: Array) -> Array:
        """The code of each value, where NaN is a missing one."""
        codes = self.bins_of(values)
        for code, spike in enumerate(self._spikes, start=self._count):
            codes[values == spike] = code
        codes[np.isnan(values)] = self.size - 1
        return codes.astype(np.min_scalar_type(self.size))

    def draw(self, codes: Array, rng: np.random.Generator) -> Array:
        """A number for each code, drawn uniformly where the code is a bin."""
        index = codes.astype(np.intp)
        offsets = rng.random(len(index)) * self._widths[index] if self.are_wide else 0.0
        return self._at(index, offsets)

    def ends(self, codes: Array, upper: Array) -> Array:
        """Each code's lowest number, or its highest where `upper` is true."""
        index = codes.astype(np.intp)
        if self._grain is not None:
            return self._at(index, np.maximum(self._widths[index] - 1, 0) * upper)
        # A bin does not hold its right edge, unless it is the last, and it holds no spike.
        bins = self._count
        lowest, highest = self._own_values.astype(float), self._own_values.astype(float)
        highest[:bins] = [*np.nextafter(self.edges[1:-1], -np.inf), self._range.high]
        for values, inward in ((lowest[:bins], np.inf), (highest[:bins], -np.inf)):
            is_taken = np.isin(values, [*self._spikes, *self._missing_numbers])
            is_taken &= self._widths[:bins] > 0
            values[is_taken] = np.nextafter(values[is_taken], inward)
        return np.where(upper, highest[index], lowest[index])

    def _at(self, index: Array, offsets: Array | float) -> Array:
        """The numbers that lie this far into the bins with these codes."""
        if self._grain is None:
            values = np.minimum(self._starts[index] + offsets, self._range.high)
        else:
            positions = self._starts[index] + np.floor(offsets)
            for code, position in self._stepped_over:
                positions += (index == code) & (positions >= position)
            values = self._grain.point(positions)
        if self.size == self._count:
            return values
        return np.where(index < self._count, values, self._own_values[index])


def without_gaps(edges: list[float], codes: Collection[float], ratio: float) -> list[float]:
    """The edges, less an outer one that is a code and whose bin is `ratio` times all the others.

    A narrower bin may be a real tail below a top code, and so stays.

    >>> without_gaps([0, 50, 100, 999999], [999999], 1000)
    [0, 50, 100]
    >>> without_gaps([0, 50, 100, 999], [999], 1000)
    [0, 50, 100, 999]
    """
    inner = edges[edges[0] in codes : len(edges) - (edges[-1] in codes)]
    if len(inner) < 2 or inner[0] == inner[-1]:
        return edges
    least = ratio * (inner[-1] - inner[0])
    is_gap_below, is_gap_above = inner[0] - edges[0] >= least, edges[-1] - inner[-1] >= least
    return edges[is_gap_below : len(edges) - is_gap_above]
