"""How the pull of one added row on a statistic varies with each column of that row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.workload.probe import FindingProbe, Quantity, Row, with_codes

# These limits keep the number of runs near that of scoring a study.
_MOST_COLUMNS = 30
_MOST_NAMES = 60
_MOST_STARTS = 12
_RANDOM_ROWS = 16
# A statistic of a small group is moved by few rows, so more are tried for it.
_MOST_RANDOM_ROWS = 120
# A row can be the start for a statistic that it pulls at least this share as far as any row did.
_STRONG = 0.45
# A stretch of a scale is straight if its middle is this close to the line, in pulls of the start.
_STRAIGHT = 0.12
# The real rows may fill only a small part of a grid, so there the line must hold more closely.
_STRAIGHT_ON_GRID = 0.015
_WINDOWS = 16


@dataclass(frozen=True)
class Profiles:
    """A row that pulls a statistic far, and the pull at each code of each column of that row.

    The pulls in `by_column` are multiples of `pull`, which is that of `start` itself.
    """

    start: Row
    pull: float
    by_column: dict[int, Array]


def profiles_of(
    probe: FindingProbe, columns: Mapping[Quantity, list[int]]
) -> dict[Quantity, Profiles]:
    """The profiles of those statistics that a single row moves, along the columns of each."""
    narrow = [quantity for quantity, used in columns.items() if 0 < len(used) <= _MOST_COLUMNS]
    found = {}
    for start, quantities in _starts(probe, narrow):
        for quantity, pull in zip(quantities, probe.pulls(quantities, start), strict=True):
            found[quantity] = Profiles(start, pull, {})
        for column, domain in enumerate(probe.domains):
            users = [quantity for quantity in quantities if column in columns[quantity]]
            if users and (domain.size <= _MOST_NAMES or domain.scale()[0]):
                for quantity, pulls in zip(users, _along(probe, users, start, column), strict=True):
                    found[quantity].by_column[column] = pulls
    return {
        quantity: profiles
        for quantity, profiles in found.items()
        if all(np.isfinite(pulls).all() for pulls in profiles.by_column.values())
    }


def _starts(
    probe: FindingProbe, quantities: Sequence[Quantity]
) -> Iterator[tuple[Row, list[Quantity]]]:
    """A few rows, each with the statistics that it pulls far."""
    if not quantities:
        return
    rng = np.random.default_rng(0)
    present = [max(1, domain.size - domain.missing) for domain in probe.domains]
    rows = [tuple(rng.integers(present).tolist()) for _ in range(_MOST_RANDOM_ROWS)]
    sizes = np.zeros((len(rows), len(quantities)))
    for at, row in enumerate(rows):
        asked = np.flatnonzero(~sizes.any(axis=0) | (at < _RANDOM_ROWS)).tolist()
        sizes[at, asked] = np.nan_to_num(abs(probe.pulls([quantities[q] for q in asked], row)))
    strength = sizes / np.where(sizes.any(axis=0), sizes.max(axis=0), 1)
    strength[strength < _STRONG] = 0
    for _ in range(_MOST_STARTS):
        best = int(strength.sum(axis=1).argmax())
        served = np.flatnonzero(strength[best]).tolist()
        if served:
            yield rows[best], [quantities[q] for q in served]
            strength[:, served] = 0


def _along(probe: FindingProbe, quantities: Sequence[Quantity], start: Row, column: int) -> Array:
    """Statistics × codes. Along a scale, only the stretches that bend are tried code by code."""
    domain, unit = probe.domains[column], probe.pulls(quantities, start)

    def at(code: int) -> Array:
        return probe.pulls(quantities, with_codes(start, {column: int(code)})) / unit

    amounts = np.array(domain.scale()[0], float)
    if not len(amounts):
        return np.column_stack([at(code) for code in range(domain.size)])
    codes = np.argsort(amounts, kind="stable")
    places = amounts[codes] / (abs(amounts).max() or 1)
    pulls = np.zeros((len(quantities), domain.size))
    ends = sorted({0, codes.tolist().index(start[column]), len(codes) - 1})
    for end in ends:
        pulls[:, codes[end]] = at(codes[end])
    stretches, straight = list(pairwise(ends)), _STRAIGHT_ON_GRID if domain.is_grid else _STRAIGHT
    for tried, (low, high) in enumerate(stretches):
        if high - low < 2:
            continue
        along = (places[low + 1 : high] - places[low]) / (places[high] - places[low] or 1)
        first, last = pulls[:, codes[low], None], pulls[:, codes[high], None]
        pulls[:, codes[low + 1 : high]] = first + (last - first) * along
        middle = (low + high) // 2
        if tried < _MOST_NAMES:
            seen = at(codes[middle])
            # Codes that are left out may lie on both sides of a window of codes that count.
            may_hide = high - low > len(codes) / _WINDOWS and not (seen * first.T * last.T).all()
            if may_hide or (abs(seen - pulls[:, codes[middle]]) > straight).any():
                pulls[:, codes[middle]] = seen
                stretches += [(low, middle), (middle, high)]
    if domain.missing:
        pulls[:, -1] = at(domain.size - 1)
    return pulls
