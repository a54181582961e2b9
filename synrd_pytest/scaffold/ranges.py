"""Round bounds and spikes for a column of numbers or days."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from synrd_pytest.domains import MOST_UNBINNED_INTEGERS, Array
from synrd_pytest.domains.grains import Grain, Steps
from synrd_pytest.scaffold.code import tidy, unit_of

_SPIKE_SHARE = 0.1
_SPIKE_ROWS = 10
_MOST_DECIMALS = 4
# Fewer different values than these may share a divisor by chance.
_FEWEST_FOR_DIVISOR = 10
_MOST_OUTLIERS = 3
_ROWS_FOR_OUTLIERS = 30
_NEIGHBOURS = 10


def guess_steps(values: Array) -> Steps | None:
    """The coarsest steps on which all the values lie, such as cents or fives, if there are any."""
    distinct = np.unique(values)
    for decimals in range(_MOST_DECIMALS + 1):
        if np.abs(distinct).max() >= 10.0 ** (13 - decimals):
            break
        dust = np.abs(distinct - distinct.round(decimals))
        if (dust <= 4 * np.abs(np.spacing(distinct))).all():
            units = (distinct * 10**decimals).round().astype(np.int64)
            is_telling = len(np.unique(units)) >= _FEWEST_FOR_DIVISOR
            step = int(np.gcd.reduce(np.diff(units))) if is_telling else 1
            return Steps(tidy(units[0] % step / 10**decimals), tidy(step / 10**decimals))
    return None


def round_bounds(values: Array, *, whole: bool) -> tuple[float, float]:
    """Round numbers beyond the extremes, which are two people's answers and may yet be passed."""
    least, most = float(values.min()), float(values.max())
    if whole and most - least < MOST_UNBINNED_INTEGERS:
        return int(least), int(most)
    unit = unit_of(most / 3 - least / 3 or 1)
    low = min(tidy(math.floor(least / unit) * unit), int(least) if whole else least)
    high = max(tidy(math.ceil(most / unit) * unit), int(most) if whole else most)
    return low, high


def guess_range(
    answers: Array, bounds: tuple[float, float], codes: Sequence[float], grain: Grain | None
) -> tuple[float, float, dict[str, list[Any]]]:
    """The low and the high of a domain for `answers` within `bounds`, and its spikes.

    Each of `codes`, such as -9 or 999, becomes a spike. The range does not reach out to it.
    """
    if grain is None:
        low, high = bounds
        spikes = _heaps(answers)
    else:
        first, last = int(grain.first_from(bounds[0])), int(grain.last_up_to(bounds[1]))
        is_binned = last - first >= MOST_UNBINNED_INTEGERS
        heaps = _heaps(grain.nearest(answers)) if is_binned else []
        (low, high), spikes = _points(grain, [first, last]), _points(grain, heaps)
    return low, high, {"spikes": sorted({*spikes, *codes})} if spikes or codes else {}


def _points(grain: Grain, positions: Sequence[float]) -> list[float]:
    return [tidy(point) for point in grain.point(positions).tolist()]


def _heaps(values: Array) -> list[float]:
    """The values that many rows share, as an income of 0 or a top code is."""
    distinct, counts = np.unique(values, return_counts=True)
    common = (counts >= _SPIKE_SHARE * len(values)) & ((counts >= _SPIKE_ROWS) | (distinct == 0))
    return [int(v) if v.is_integer() and abs(v) < 2**53 else v for v in distinct[common].tolist()]


def check_outliers(values: Array, show: Callable[[float], str]) -> list[str]:
    """A warning, if a few rows lie far beyond all the others, as a slip of the finger does."""
    if len(values) < _ROWS_FOR_OUTLIERS:
        return []
    rising = np.sort(values)
    below, above = _count_outliers(-rising[::-1]), _count_outliers(rising)
    lone = [*rising[:below], *rising[len(rising) - above :]]
    if not lone:
        return []
    rows = "one row lies" if len(lone) == 1 else f"{len(lone)} rows lie"
    return [
        f"Check {', '.join(map(show, dict.fromkeys(lone)))}: {rows} far from all the others, and "
        "a range that reaches there gives that away. Correct a slip, or else cap the column."
    ]


def _count_outliers(rising: Array) -> int:
    """How many of the last values follow a gap that neither the range nor its tail explains."""
    for count in range(_MOST_OUTLIERS, 0, -1):
        rest = rising[_MOST_OUTLIERS:-count] / 4
        gap, tail = rising[-count] / 4 - rest[-1], rest[-1] - rest[-_NEIGHBOURS]
        if rest[0] < rest[-1] and gap > max((rest[-1] - rest[0]) / 2, 3 * tail):
            return count
    return 0
