"""The rows in each narrow piece of a range, from noisy counts of wider intervals.

Most of a wide range is empty, and a few rows of noise far out would move a mean by more than all
the rest. So the counts are first explained by as few simple outlines as they clearly show, and the
remaining noise can only scale that sum, which is next to nothing where there are no rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # It loads scipy.optimize on first use, which most runs can do without.
from scipy.special import logsumexp, ndtri, softmax

from synrd_pytest.domains import Array, Numeric
from synrd_pytest.methods.binning.outlines import Outlines, outlines_over, scaled_edges, short_side
from synrd_pytest.methods.marginals import Table

# No outline is expected to fit a count more closely than this share of it.
_MISFIT = 0.1
_LEAST_SIGMA = 0.3
_MOST_OUTLINES = 40
# While there are no more outlines than this, each is chosen again in the light of the others.
_MOST_RECONSIDERED = 4
_LEAST_LOG_ODDS = 1.0
# The prior spreads of the logarithm of a count about the outlines: smoothly along the quantiles,
# from one measured interval to the next, and at a single point.
_SMOOTH, _ROUGH, _AT_POINT = 0.25, 0.15, 0.3
_SMOOTH_LENGTH = 0.8
_STEPS = 5


class Counts(NamedTuple):
    """The noisy number of rows from each of `starts` to the next, and the spread of the noise."""

    starts: Array
    counts: Table
    sigma: float


def expected_shares(pieces: Numeric) -> Table:
    """The share of each piece before anything is measured."""
    outlines = outlines_over(pieces, np.zeros(len(pieces.edges) - 1, int))
    return outlines.prior @ outlines.shares


def estimated_rows(pieces: Numeric, seen: Sequence[Counts]) -> Table:
    """The rows in each piece. Every interval that was counted must be a run of the pieces."""
    places = [np.searchsorted(each.starts[1:], pieces.edges[:-1], side="right") for each in seen]
    pairs = zip(seen, places, strict=True)
    holds = np.vstack([np.arange(len(each.counts))[:, None] == at for each, at in pairs]) * 1.0
    counts = np.concatenate([each.counts for each in seen])
    sigmas = np.concatenate([np.full(len(e.counts), max(e.sigma, _LEAST_SIGMA)) for e in seen])
    measured = np.sum(places, axis=0)
    errors = np.hypot(sigmas, _MISFIT * counts.clip(0))
    weighted, answers = holds / errors[:, None], counts / errors
    rows = _sum_of_outlines(pieces, outlines_over(pieces, measured), weighted, answers)
    rows += _rare_side(pieces, weighted, answers - weighted @ rows, rows.sum())
    return _scaled(pieces, rows, measured, holds / sigmas[:, None], counts / sigmas)


def _sum_of_outlines(pieces: Numeric, outlines: Outlines, holds: Table, answers: Table) -> Table:
    """Add outlines while the counts favour another. Each is an average of all that could serve."""
    chooser = _Chooser(pieces, outlines, holds, answers)
    chosen = [chooser.best([])[0]]
    for added in range(_MOST_OUTLINES):
        shares, log_odds = chooser.best(chosen)
        if log_odds < _LEAST_LOG_ODDS:
            break
        chosen.append(shares)
        count = len(chosen)
        for _ in range(2 * count * (count <= _MOST_RECONSIDERED)):
            shares, log_odds = chooser.best(chosen[1:])
            chosen = [*chosen[1:], shares] if log_odds > 0 or len(chosen) == 1 else chosen[1:]
        if len(chosen) < count and added >= _MOST_RECONSIDERED:
            break
    return chooser.sum_of(chosen)


class _Chooser:
    """Weighs each outline by the part of the counts that it explains and some others do not."""

    def __init__(self, pieces: Numeric, outlines: Outlines, holds: Table, answers: Table) -> None:
        self._outlines, self._holds, self._answers = outlines, holds, answers
        self._effects = outlines.shares @ holds.T
        self._squares = (self._effects**2).sum(axis=1)
        edges = scaled_edges(pieces)
        self._middles = (edges[:-1] + edges[1:]) / 2
        self._means = outlines.shares @ self._middles
        self._variances = (outlines.shares * (self._middles - self._means[:, None]) ** 2).sum(1)
        self._is_point = outlines.shares @ pieces.bins.are_points > 0.99

    def sum_of(self, chosen: Sequence[Table]) -> Table:
        """The rows in each piece, when these outlines get the sizes that fit best."""
        shares = np.array(chosen)
        effects = self._holds @ shares.T
        scale = np.linalg.norm(effects, axis=0)
        sizes = (
            scipy.optimize.nnls(effects / scale, self._answers, maxiter=100 * len(chosen))[0]
            / scale
        )
        return (sizes if sizes.any() else np.ones(len(chosen))) @ shares

    def best(self, others: Sequence[Table]) -> tuple[Table, float]:
        """The mean of the outlines that could join the others, and the log odds that one does."""
        left, squares, logs = self._answers, self._squares, np.log(self._outlines.prior)
        if others:
            basis = np.linalg.qr(self._holds @ np.transpose(others))[0]
            left = left - basis @ (basis.T @ left)
            squares = np.maximum(squares - ((self._effects @ basis) ** 2).sum(1), 1e-9 * squares)
            logs = logs - self._log_harm(self.sum_of(others))
        scores = (self._effects @ left / np.sqrt(squares)).clip(0)
        # The second term is the price of a size that was free to be anything.
        logs = logs + scores**2 / 2 - np.log1p(2 * scores)
        chances = softmax(logs)
        # A value that no row has, such as a wage of 0 under a logarithm, must not be drawn at all.
        if self._is_point[chances.argmax()] and others:
            chances = 1.0 * (np.arange(len(chances)) == chances.argmax())
        elif not self._is_point[chances.argmax()]:
            chances = softmax(np.where(self._is_point, -np.inf, logs))
        return chances @ self._outlines.shares / chances.sum(), float(logsumexp(logs))

    def _log_harm(self, rows: Table) -> Table:
        """An outline that lies far from the other rows does more harm if it is only noise."""
        mean = np.average(self._middles, weights=rows)
        variance = np.average((self._middles - mean) ** 2, weights=rows)
        squares = (self._means - mean) ** 2 + self._variances
        return np.log1p(np.minimum(squares / (variance + 1e-30), 1e5))


def _rare_side(pieces: Numeric, holds: Table, left: Table, rows: float) -> Table:
    """The rows on a short side of zero. It was declared for some, though noise may hide them."""
    shares = short_side(pieces) * np.sqrt(np.diff(scaled_edges(pieces)))
    if not shares.any():
        return shares
    shares /= shares.sum()
    sizes = np.geomspace(1e-4, 1e-2, 20) * rows
    misses = left - np.outer(sizes, holds @ shares)
    return softmax(-(misses**2).sum(axis=1) / 2) @ sizes * shares


def _scaled(pieces: Numeric, rows: Table, measured: Array, holds: Table, answers: Table) -> Table:
    """The likeliest rows, if their logarithms differ from these by a Gaussian process."""
    ranks = ndtri(((rows.cumsum() - rows / 2) / rows.sum()).clip(1e-6, 1 - 1e-6))
    prior = _SMOOTH**2 * np.exp(-(((ranks[:, None] - ranks) / _SMOOTH_LENGTH) ** 2) / 2)
    prior += _ROUGH**2 * (measured[:, None] == measured)
    prior += _AT_POINT**2 * np.diag(pieces.bins.are_points)
    logs = np.zeros(len(rows))
    for _ in range(_STEPS):
        slopes = holds * (rows * np.exp(logs))
        spread = prior @ slopes.T
        gram = slopes @ spread
        gram += np.diag(1 + 1e-9 * gram.diagonal())
        aim = spread @ np.linalg.solve(gram, answers - slopes @ (1 - logs))
        logs += (aim - logs).clip(-1, 1)
    return rows * np.exp(logs)
