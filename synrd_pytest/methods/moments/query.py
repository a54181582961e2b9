"""What a model gets wrong in the real rows, as one query of sensitivity 1."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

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
    """

    def __init__(self, parts: Sequence[Residuals], pool: Codes, clip: float) -> None:
        self._parts, self._pool = parts, pool
        lengths = [lengths for _, lengths in self._blocks(pool[:_TYPICAL_ROWS], np.float32)]
        self._longest = clip * float(np.concatenate(lengths).mean()) or 1.0

    def answer(self, levels: Codes) -> Table:
        """The exact answer. Adding or removing a row moves it by at most 1 in L2."""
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
        """For some rows at a time: each part's factors, and the length of each row's vector."""
        width = sum(sum(part.scales.shape) for part in self._parts)
        size = int(np.clip(_BLOCK_VALUES // width, *_BLOCK_ROWS))
        squared_scales = [(part.scales**2).astype(dtype) for part in self._parts]
        for start in range(0, len(levels), size):
            block = levels[start : start + size]
            factors = [part.factors(block, dtype) for part in self._parts]
            squares = np.zeros(len(block), dtype)
            for scales, (residuals, white) in zip(squared_scales, factors, strict=True):
                squares += (residuals**2 * (scales @ white**2)).sum(axis=0)
            yield factors, np.sqrt(squares)
