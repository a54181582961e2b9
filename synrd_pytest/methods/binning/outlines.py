"""The simple outlines of which a column's density is taken to be a sum, and how likely each is."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from synrd_pytest.domains import Array, Numeric
from synrd_pytest.domains.grid import landmarks
from synrd_pytest.methods.marginals import Table

# The standard deviations of bells, as shares of the range, and of the logarithm of a skewed column.
_BELL_SPREADS = 0.5 / 1.4 ** np.arange(10)
_LOG_SPREADS = np.array([0.3, 0.42, 0.55, 0.7, 0.85, 1.0, 1.2, 1.5, 1.9])
# How far the logarithm of a median may lie below that of the range's end.
_LOG_DEPTHS = np.arange(0.25, 16, 0.25)
_USUAL_DEPTH = 5.0
# An interval that is more of the range than this is mostly empty, so its rows lie at its inner end.
_LONG_INTERVAL, _FALL = 0.2, 6.0
_RUNS = (1, 2, 4, 8, 16)
# A side of zero that is less of the range than this, as losses are among incomes, is an exception.
_SHORT_SIDE = 0.1
_LEAST_INSIDE = 0.05


class Outlines(NamedTuple):
    """`shares` is outlines × pieces. `prior` is the chance of each, before any count is seen."""

    shares: Table
    prior: Table


def outlines_over(pieces: Numeric, measured: Array) -> Outlines:
    """A column's outlines. `measured` numbers the runs of pieces that no count tells apart."""
    edges = scaled_edges(pieces)
    widths = np.diff(edges) * (pieces.grain is not None or ~pieces.bins.are_points)
    firsts = np.flatnonzero(np.diff(measured, prepend=-1))
    is_landmark = np.isin(pieces.edges[:-1], landmarks(pieces.span, has_zero=pieces.has_zero))
    usual = ~short_side(pieces)
    families = [
        (0.1, (widths * usual)[None] / (widths @ usual), 1),
        (0.4, *_bells(edges, usual)),
        (0.03, *_local_bells(edges, edges[[*firsts, -1]])),
        (0.03, _boxes(measured, widths, edges), 1),
        (0.04, np.eye(len(widths))[is_landmark & pieces.bins.are_points], 1),
    ]
    if pieces.has_zero:
        families += [(0.2, *each) for each in _skewed(edges, usual)]
    shares, priors = [], []
    for chance, rows, weights in families:
        inside = rows.sum(axis=1)
        weights = (weights * inside)[kept := inside > _LEAST_INSIDE]
        shares.append(rows[kept] / inside[kept, None])
        priors.append(chance * weights / weights.sum())
    prior = np.concatenate(priors)
    return Outlines(np.vstack(shares), prior / prior.sum())


def scaled_edges(pieces: Numeric) -> Table:
    """The edges as shares of the largest, so that no square of them overflows."""
    return pieces.edges / np.abs(pieces.edges).max()


def short_side(pieces: Numeric) -> Array:
    """Which pieces lie on a side of zero that the range barely reaches into."""
    edges = scaled_edges(pieces)
    reach = _SHORT_SIDE * (edges[-1] - edges[0]) * pieces.has_zero
    starts = pieces.edges[:-1]
    if edges[0] < 0 < edges[-1] < reach:
        return starts > 0
    return (starts < 0) & (-edges[0] < reach)


def _normal(edges: Table, centres: Table, spreads: Table) -> Table:
    """Each normal distribution's chance of each piece."""
    return np.diff(ndtr((edges - centres[:, None]) / spreads[:, None]), axis=1).clip(0)


def _bells(edges: Table, usual: Array) -> tuple[Table, Table]:
    """Bells anywhere in the range. The narrow ones are many, so each is less likely."""
    places = [np.linspace(0, 1, int(2 / spread) + 1) for spread in _BELL_SPREADS]
    spreads = np.repeat(_BELL_SPREADS, list(map(len, places)))
    length = edges[-1] - edges[0]
    chances = _normal(edges, edges[0] + length * np.concatenate(places), length * spreads)
    return chances * usual, spreads**1.5


def _local_bells(edges: Table, cuts: Table) -> tuple[Table, int]:
    """Bells over runs of the measured intervals, which are as narrow as the rows have asked for."""
    runs = [np.arange(0, len(cuts) - run, max(1, run // 2)) for run in _RUNS]
    firsts = np.concatenate(runs)
    low, high = cuts[firsts], cuts[firsts + np.repeat(_RUNS, list(map(len, runs)))]
    is_local = (high - low > 1e-14) & (high - low < _LONG_INTERVAL * (edges[-1] - edges[0]))
    return _normal(edges, (low + high)[is_local] / 2, (high - low)[is_local] / 4), 1


def _boxes(measured: Array, widths: Table, edges: Table) -> Table:
    """A spread over each measured interval, some of which are single points.

    It is even, unless the interval is long. Then it falls towards the nearer end of the range.
    """
    boxes = (np.unique(measured)[:, None] == measured) * (widths + 1e-300)
    places = ((edges[:-1] + edges[1:]) / 2 - edges[0]) / (edges[-1] - edges[0])
    lengths = boxes.sum(axis=1) / (edges[-1] - edges[0])
    for at in np.flatnonzero(lengths > _LONG_INTERVAL):
        outward = np.sign(np.average(places, weights=boxes[at]) - 0.5)
        boxes[at] *= np.exp(-outward * _FALL * places / lengths[at])
    return boxes / boxes.sum(axis=1, keepdims=True)


def _skewed(edges: Table, usual: Array) -> Iterator[tuple[Table, Table]]:
    """Log-normal outlines, and Weibull's with their shorter tails, on each side of zero."""
    depths, spreads = (each.ravel() for each in np.meshgrid(_LOG_DEPTHS, _LOG_SPREADS))
    for sign in (1, -1):
        sizes = (sign * edges)[::sign]
        if sizes[-1] > 0:
            logs = np.log(np.maximum(sizes / sizes[-1], 1e-300))
            near = depths < -logs[0]
            scores = (logs + depths[near, None]) / spreads[near, None]
            for below in (ndtr(scores), -np.expm1(-np.exp(scores.clip(max=10)))):
                chances = np.diff(below, axis=1).clip(0)[:, ::sign]
                yield chances * usual, np.exp(-depths[near] / _USUAL_DEPTH)
