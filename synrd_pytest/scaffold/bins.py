"""Bins that keep a column's mean and spread, and the check that they do.

A synthesizer draws uniformly within a bin. A wide bin over a thin tail therefore moves its rows
far outwards, and so changes means, variances and slopes before any noise is added.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from synrd_pytest.domains import DEFAULT_BINS, Array, Numeric
from synrd_pytest.scaffold.code import tidy, unit_of

_MOST_BINS = 60
_QUANTILES = (0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.995)
_ROWS_FOR_QUANTILES = 100
# The whole column comes again last, since later splits can shift its mean.
_TRIMMED = (0, 1, 2, 4, 0)
_DRAWS_FOR_CHECK = 50_000
# The share of the variance that drawing within bins may add as noise, which weakens correlations.
_MOST_NOISE = 0.05


@dataclass(frozen=True)
class Distortion:
    """How far binning moves the mean, in standard deviations, and the standard deviation itself."""

    mean: float
    spread: float

    def is_within(self, limit: "Distortion") -> bool:
        """Whether neither moves further than the limit's."""
        return abs(self.mean) <= limit.mean and abs(self.spread) <= limit.spread


PROMISED = Distortion(0.05, 0.15)
# The search aims closer, since one drawn table also differs from the average by chance.
_AIM = Distortion(0.015, 0.04)


def measure(domain: Numeric, column: pd.Series) -> Distortion:
    """What encoding and decoding a column does to it, over many draws."""
    real = domain.pack(column.dropna())
    codes = np.tile(domain.encode(column.dropna()), math.ceil(_DRAWS_FOR_CHECK / len(real)))
    drawn = domain.pack(pd.Series(domain.decode(codes, np.random.default_rng(0))))
    if real.min() == real.max():
        return Distortion(0, 0)
    # Scaled first, so that no square overflows.
    size = np.abs(real).max()
    real, drawn = real / size, drawn / size
    return Distortion((drawn.mean() - real.mean()) / real.std(), drawn.std() / real.std() - 1)


def choose_edges(values: Array, low: float, high: float, *, whole: bool) -> list[float]:
    """Edges from `low` to the end of the range, or none if the default bins will do.

    The search starts from round edges, near the quantiles if the rows are crowded. It then splits
    the bin in which a split most reduces the squared distance from real values to drawn ones.
    """
    end = high + 1 if whole else high
    if values.min() == values.max() or not math.isfinite(end - low):
        return []
    # A resampled table often lacks the most extreme rows, and then the next ones set its spread.
    inner_first = values[np.argsort(np.abs(values - np.median(values)))]
    trimmed = [
        inner_first[: len(values) - count] for count in _TRIMMED if count <= len(values) / 10
    ]
    views = [_Rows(each, end, whole) for each in trimmed if each.min() < each.max()]
    first, third = np.quantile(values, [0.25, 0.75])
    is_crowded = len(values) >= _ROWS_FOR_QUANTILES and third - first <= (end - low) / 10
    default = np.linspace(low, end, DEFAULT_BINS + 1)
    default = default.round() if whole else default
    if not is_crowded and all(rows.are_kept_by(default) for rows in views):
        return []
    inner = _near_quantiles(values, whole) if is_crowded else _round_cuts(low, end, whole)
    edges = [low, *sorted({edge for edge in inner if low < edge < end}), end]
    for rows in views:
        while len(edges) <= _MOST_BINS and not rows.are_kept_by(np.array(edges, float)):
            gain, cut = max(rows.best_cut(*span) for span in pairwise(edges))
            if gain <= 0:
                break
            edges = sorted([*edges, cut])
    return edges


def _near_quantiles(values: Array, whole: bool) -> list[float]:
    """Quantiles in both tails and between them, each as round as its neighbours allow."""
    points = np.unique(np.quantile(values, _QUANTILES))
    gaps = np.diff(points)
    if not len(gaps):
        return []
    units = [max(unit_of(gap), whole) for gap in np.minimum([gaps[0], *gaps], [*gaps, gaps[-1]])]
    return [tidy(round(point / unit) * unit) for point, unit in zip(points, units, strict=True)]


def _round_cuts(low: float, high: float, whole: bool, most: int = DEFAULT_BINS) -> list[float]:
    """The multiples of 1, 2 or 5 times a power of ten that cut a span into at most `most` parts."""
    least = max((high - low) / most, whole, 1e-300)
    step = next(f * unit_of(least) for f in (1, 2, 5, 10) if f * unit_of(least) >= least * 0.999)
    steps = range(math.floor(low / step), math.ceil(high / step) + 1)
    return [cut for cut in (tidy(each * step) for each in steps) if low < cut < high]


class _Rows:
    """A column's sorted values in standard units, with running sums that score any bin at once."""

    def __init__(self, values: Array, end: float, whole: bool) -> None:
        self._end, self._whole = end, whole
        self._sorted = np.sort(values)
        size = np.abs(values).max()
        self._centre, self._spread = (values / size).mean() * size, (values / size).std() * size
        scores = (self._sorted - self._centre) / self._spread
        self._sums = [np.append(0, np.cumsum(scores**power)) / len(values) for power in range(3)]

    def _score(self, starts: Array, ends: Array) -> tuple[Array, Array, Array]:
        """Each bin's part of the drawn values' mean, mean square, and mean squared error."""
        first, last = np.searchsorted(self._sorted, [starts, ends])
        # The last bin holds its right edge too.
        last = np.where(ends == self._end, len(self._sorted), last)
        share, total, squares = (sums[last] - sums[first] for sums in self._sums)
        middle = (starts / 2 + (ends - self._whole) / 2 - self._centre) / self._spread
        width, step = (ends - starts) / self._spread, self._whole / self._spread
        drawn_square = share * (middle**2 + (width**2 - step**2) / 12)
        return share * middle, drawn_square, drawn_square - 2 * middle * total + squares

    def are_kept_by(self, edges: Array) -> bool:
        """Whether these bins meet the aims."""
        mean, square, noise = (part.sum() for part in self._score(edges[:-1], edges[1:]))
        spread = math.sqrt(max(square - mean**2, 0)) - 1
        return Distortion(mean, spread).is_within(_AIM) and noise <= _MOST_NOISE

    def best_cut(self, start: float, end: float) -> tuple[float, float]:
        """The most that a round cut in a bin takes off the squared error, and that cut."""
        cuts = _round_cuts(start, end, self._whole)
        if not cuts:
            return 0, start
        at = np.array(cuts, float)
        starts, ends = np.full(len(at), float(start)), np.full(len(at), float(end))
        gains = self._score(starts, ends)[2] - self._score(starts, at)[2] - self._score(at, ends)[2]
        return float(gains.max()), cuts[int(gains.argmax())]
