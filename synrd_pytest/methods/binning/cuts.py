"""Where to cut a range, given the rows that each of its pieces is thought to hold."""

import numpy as np

from synrd_pytest.domains import Array, Numeric
from synrd_pytest.domains.grid import alone, as_spelled, landmarks, round_unit
from synrd_pytest.methods.binning.outlines import scaled_edges
from synrd_pytest.methods.marginals import Table

# Cuts follow the rows, but for this part, which follows the root of the density into the tails.
_FOR_TAILS = 0.35


def intervals_to_count(pieces: Numeric, rows: Table, count: int) -> Array:
    """The starts of about so many intervals, and of the points where rows may be piled up."""
    is_heavy = rows > min(2 / count, 0.1) * rows.sum()
    points = [*landmarks(pieces.span, has_zero=pieces.has_zero), *pieces.edges[:-1][is_heavy]]
    cuts = round_quantiles(pieces, rows * ~(is_heavy & pieces.bins.are_points), count)
    return np.concatenate([cuts, alone(pieces.span, np.array(points))])


def bin_starts(pieces: Numeric, rows: Table, count: int, fewest: float, breaks: Array) -> Array:
    """The starts of about so many bins, each with at least the `fewest` rows.

    A point with many rows is a bin of its own. Bins also start at the `breaks`, if they can.
    """
    is_alone = pieces.bins.are_points & (rows >= max(rows.sum() / count / 2, fewest))
    firm = np.concatenate([alone(pieces.span, pieces.edges[:-1][is_alone]), breaks])
    others = max(round(count * rows[~is_alone].sum() / rows.sum()), count // 2)
    cuts = round_quantiles(pieces, rows * ~is_alone, others)
    starts = pieces.with_bins(np.concatenate([cuts, firm])).edges[:-1]
    below = np.append(0, rows.cumsum())
    # A start that is a piece's own is looked up, since a point has no width to interpolate over.
    own = np.searchsorted(pieces.edges[:-1], starts).clip(max=len(rows) - 1)
    is_own = pieces.edges[own] == starts
    below = np.where(is_own, below[own], np.interp(starts, pieces.edges, below))
    while len(starts) > 1 and (sizes := np.diff(below, append=rows.sum())).min() < fewest:
        light = int(sizes.argmin())
        sides = [at for at in (light, light + 1) if 0 < at < len(starts)]
        dropped = min(sides, key=lambda at: (starts[at] in firm, sizes[at - 1] + sizes[at]))
        starts, below = np.delete(starts, dropped), np.delete(below, dropped)
    return starts


def round_quantiles(pieces: Numeric, rows: Table, count: int) -> Array:
    """Round numbers that cut the rows into about so many parts, with more of them in the tails."""
    edges = scaled_edges(pieces)
    roots = np.sqrt(rows * np.diff(edges))
    if not roots.any():
        return np.zeros(0)
    measure = (1 - _FOR_TAILS) * rows / rows.sum() + _FOR_TAILS * roots / roots.sum()
    cuts = np.interp(np.arange(1, count) / count, np.append(0, measure.cumsum()), edges)
    gaps = np.diff([edges[0], *cuts, edges[-1]])
    size = np.abs(pieces.edges).max()
    units = round_unit(np.maximum(np.minimum(gaps[:-1], gaps[1:]), 1e-14) * 0.7 * size)
    return as_spelled(np.round(cuts * size / units) * units)
