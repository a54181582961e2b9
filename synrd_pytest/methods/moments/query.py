"""What a model gets wrong in the real rows, as one query of sensitivity 1."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from synrd_pytest.methods.marginals import Codes, Table
from synrd_pytest.methods.moments.regression import Regression
from synrd_pytest.methods.moments.terms import LEADING, Floats, Whitening

_BLOCK_VALUES, _BLOCK_ROWS = 2**22, (256, 8192)
# These many of a model's rows are enough to aim a query, and to say how long a typical row is.
_AIMING_ROWS, _TYPICAL_ROWS = 8000, 2000
# A feature that the predictors nearly determine is not blown up to variance 1.
_LEAST_RESIDUAL = 0.1
# The model's account of what the cut does to a moment is taken to be off by this share.
_DOUBT_IN_CUT = 0.1
_TINY = 1e-9

Rows = NDArray[np.intp] | slice


class Reading(NamedTuple):
    """For each moment, the model's error as measured, and the variance of that measurement.

    The variance is infinite where nothing was measured. `slopes` says about how fast each moment
    moves with its own coefficient.
    """

    errors: Table
    variances: Table
    slopes: Table


class Residuals:
    """One column's part of a row's vector: each feature's residual times each whitened predictor.

    A residual is what a straight line through the model's rows leaves, so the products are sums of
    plain moments, which a model of any form can be held to. On those rows each product takes its
    share of the vector's squared length. All tables here are features × terms.
    """

    def __init__(self, regression: Regression, shares: Table, pool: Codes) -> None:
        self.regression = regression
        self._features = regression.column.features.T
        values = regression.predictors.values(pool[:_AIMING_ROWS])
        self.whitening = Whitening(values)
        white, chances = self.whitening.of(values), regression.probabilities(values)
        features, rows = self._features.astype(np.float32), values.shape[1]
        means = features @ chances
        self._line = means @ white[:LEADING].T / rows
        off_line = means - self._line @ white[:LEADING]
        self.expected: Table = off_line @ white.T / rows
        variances = np.mean(features**2 @ chances - means**2 + off_line**2, axis=1).clip(0)
        self.scales: Table = np.sqrt(shares / (variances[:, None] + _LEAST_RESIDUAL))

    def factors(self, levels: Codes, dtype: DTypeLike) -> tuple[Floats, Floats]:
        """The residuals, as features × rows, and the whitened predictors, as terms × rows."""
        white = self.whitening.of(self.regression.predictors.values(levels, dtype))
        own = self._features.astype(dtype).take(levels[:, self.regression.at], axis=1)
        return own - self._line.astype(dtype) @ white[:LEADING], white

    def drift(self, values: Floats, chances: Floats, weights: Floats) -> Table:
        """How far the moments are from `expected` on other rows, whose levels have `chances`."""
        white = self.whitening.of(values)
        residuals = self._features.astype(np.float32) @ chances - self._line @ white[:LEADING]
        drift: Table = (residuals * weights) @ white.T - self.expected
        return drift


class ResidualQuery:
    """A row adds one vector, which holds the parts of all the columns and is cut to length 1.

    A row is seldom unusual in every column, so one cut for all of them loses far less than a cut
    for each. A typical row of the model's `pool` has length 1/`clip` before it is cut.

    Where a unit has a run of rows, the column `starts` is 1 in the first of them, and it is the sum
    of their vectors that is cut.
    """

    def __init__(
        self, parts: Sequence[Residuals], pool: Codes, clip: float, starts: int | None = None
    ) -> None:
        self._parts, self._pool, self._starts = parts, pool, starts
        lengths = [lengths for _, lengths in self._blocks(pool[:_TYPICAL_ROWS], np.float32)]
        self._longest = clip * float(np.concatenate(lengths).mean()) or 1.0

    def answer(self, levels: Codes) -> Table:
        """The exact answer. Adding or removing a row, or a unit, moves it by at most 1 in L2."""
        sums = [np.zeros(part.scales.shape) for part in self._parts]
        for factors, lengths in self._blocks(levels, np.float64):
            kept = self.shortening(lengths)
            for total, (residuals, white) in zip(sums, factors, strict=True):
                total += (residuals * kept) @ white.T
        pairs = zip(sums, self._parts, strict=True)
        scaled = [(total * part.scales)[part.scales > 0] for total, part in pairs]
        return np.concatenate(scaled) / self._longest

    def shortening(self, lengths: Floats) -> Floats:
        """What the vectors of these lengths are multiplied by."""
        return self._longest / np.maximum(lengths, self._longest)

    def readings(self, means: Table, sigma: float) -> list[Reading]:
        """Each part's errors, from the noisy answer's mean over the rows and the σ of that mean.

        The model's own rows show how the cut shifts and flattens each moment, and that is undone.
        """
        ends = np.cumsum([np.count_nonzero(part.scales) for part in self._parts])
        each_part = zip(self._parts, self._pool_means(), np.split(means, ends[:-1]), strict=True)
        readings = []
        for part, (whole, cut, squares, half_cut_squares, cut_squares), own in each_part:
            is_measured = part.scales > 0
            measured = np.zeros(whole.shape)
            measured[is_measured] = own
            flattening = (half_cut_squares + _TINY) / (squares + _TINY)
            units = self._longest / np.where(is_measured, part.scales, 1) / flattening
            shift = cut / flattening - whole
            pool_noise = np.maximum(cut_squares / flattening**2 - squares, 0) / len(self._pool)
            variances = (sigma * units) ** 2 + pool_noise + (_DOUBT_IN_CUT * shift) ** 2
            errors = (measured * units - shift - part.expected) * is_measured
            readings.append(Reading(errors, np.where(is_measured, variances, np.inf), squares))
        return readings

    def _pool_means(self) -> list[Table]:
        """For each part, the means of v, s·v, v², s·v² and s²·v², where s is the shortening."""
        sums = [np.zeros((5, *part.scales.shape)) for part in self._parts]
        for factors, lengths in self._blocks(self._pool, np.float32):
            kept = self.shortening(lengths)
            for total, (residuals, white) in zip(sums, factors, strict=True):
                cut = residuals * kept
                plain = np.vstack([residuals, cut]) @ white.T
                squared = np.vstack([residuals**2, residuals * cut, cut**2]) @ (white**2).T
                total += np.vstack([plain, squared]).reshape(total.shape)
        return [total / len(self._pool) for total in sums]

    def _blocks(
        self, levels: Codes, dtype: DTypeLike
    ) -> Iterator[tuple[list[tuple[Floats, Floats]], Floats]]:
        """For some rows at a time: each part's factors, and the length that each row is cut by."""
        width = sum(sum(part.scales.shape) for part in self._parts)
        size = int(np.clip(_BLOCK_VALUES // width, *_BLOCK_ROWS))
        squared_scales = [(part.scales**2).astype(dtype) for part in self._parts]
        cuts = np.arange(0, len(levels), size)
        if self._starts is not None:
            firsts = np.flatnonzero(levels[:, self._starts])
            cuts = np.unique(firsts[np.searchsorted(firsts, cuts, side="right") - 1])
        for start, end in pairwise([*cuts, len(levels)]):
            block = levels[start:end]
            factors = [part.factors(block, dtype) for part in self._parts]
            squares = _inner_products(factors, squared_scales, np.s_[:], np.s_[:])
            if self._starts is not None:
                units = block[:, self._starts].cumsum(dtype=np.intp) - 1
                squares = _of_units(squares, units, factors, squared_scales)[units].astype(dtype)
            yield factors, np.sqrt(squares)


def _inner_products(
    factors: Sequence[tuple[Floats, Floats]], scales: Sequence[Floats], these: Rows, those: Rows
) -> Floats:
    """The inner product of the vector of each of these rows with that of one of those."""
    pairs = zip(scales, factors, strict=True)
    return sum(  # type: ignore[return-value]
        (own[:, these] * own[:, those] * (each @ (white[:, these] * white[:, those]))).sum(axis=0)
        for each, (own, white) in pairs
    )


def _of_units(
    squares: Floats,
    units: NDArray[np.intp],
    factors: Sequence[tuple[Floats, Floats]],
    scales: Sequence[Floats],
) -> Floats:
    """The squared length of the sum of each unit's vectors, given those of its rows."""
    totals = np.bincount(units, squares)
    for lag in range(1, np.bincount(units).max()):
        rows = np.flatnonzero(units[lag:] == units[:-lag])
        products = _inner_products(factors, scales, rows, rows + lag)
        totals += 2 * np.bincount(units[rows], products, len(totals))
    return totals.clip(0)
