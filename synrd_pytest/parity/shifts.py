"""Tests of whether something moved between two runs, beyond the luck of their fits.

Five fits often agree by chance, and what they measure often has two modes: MST merges a rare level
in some fits and not in others, and a pair of columns is in its tree or is not. So every test here
puts a floor under the variance that it sees. All p values are one-sided.
"""

import math
from collections.abc import Sequence
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np
from scipy import special

from synrd_pytest.domains import Array
from synrd_pytest.parity.rates import StudyRates, mean, pooled

# One study's values under each fit of the old run, and of the new one.
BeforeAndAfter = tuple[Sequence[float], Sequence[float]]

# The least standard deviation of the logarithm of an error that is a mean over many cells.
TABLE_SPREAD = 0.08
PAIRS_SPREAD = 0.05
COLUMN_PAIRS_SPREAD = 0.12
# A level's share must move by this much, and by this many standard deviations of one fit.
_LEAST_MOVE = 0.002
_LEAST_DEVIATIONS = 3.0


class Drop(NamedTuple):
    """A fall in a rate, its p value, and the most that it may truly be, at 95% confidence."""

    size: float
    p: float
    most: float


def drop_of(before: Sequence[StudyRates], after: Sequence[StudyRates]) -> Drop:
    """Welch's test for a fall in the mean rate over studies."""
    # Rates move in steps, so fits that agree exactly are taken to vary by one step.
    terms = [
        (max(variance(each.rates), _step(each) ** 2), len(each.rates)) for each in (*before, *after)
    ]
    error, df = pooled(terms)
    size, error = mean(before) - mean(after), error / len(before)
    most = size + float(special.stdtrit(df, 0.95)) * error
    return Drop(size, float(special.stdtr(df, -size / error)), min(most, 1.0))


def _step(sample: StudyRates) -> float:
    """How far one finding on one table moves a fit's rate."""
    return len(sample.rates) / (sample.tables * sample.findings)


def p_of_rise(studies: Sequence[BeforeAndAfter], least_spread: float) -> float:
    """Welch's test for a rise in the mean over studies, with a floor under each deviation."""
    sides = [side for study in studies for side in study]
    error, df = pooled([(max(variance(side), least_spread**2), len(side)) for side in sides])
    rise = sum(fmean(after) - fmean(before) for before, after in studies)
    return float(special.stdtr(df, -rise / error))


def p_of_clear_rise(sides: BeforeAndAfter, least_spread: float) -> float:
    """Welch's test for a rise in one study, where the floor is about a usual fit's deviation.

    A variance that the floor replaces is not the luck of a few fits, so it gets twice the degrees
    of freedom.
    """
    floor = least_spread**2
    seen = [float(np.var(side, ddof=1)) for side in sides]
    terms = [max(own, floor) / len(side) for own, side in zip(seen, sides, strict=True)]
    freedoms = [
        (len(side) - 1) * (1 + (own < floor)) for own, side in zip(seen, sides, strict=True)
    ]
    df = sum(terms) ** 2 / sum(term**2 / each for term, each in zip(terms, freedoms, strict=True))
    return float(special.stdtr(df, (fmean(sides[0]) - fmean(sides[1])) / math.sqrt(sum(terms))))


def logs(sides: BeforeAndAfter, offset: float) -> BeforeAndAfter:
    """The logarithms of errors. `offset` is an error too small to matter, and keeps 0 finite."""
    before, after = ([math.log(error + offset) for error in side] for side in sides)
    return before, after


def column_spread(levels: int) -> float:
    """How much the logarithm of a column's error varies when each level has Gaussian noise."""
    return math.sqrt((math.pi / 2 - 1) / max(levels - 1, 1))


def p_of_share_rising(sides: BeforeAndAfter, least_spread: float) -> float:
    """A test for a share of faulty rows, which varies between fits in step with its size."""
    return p_of_rise([sides], max(least_spread, 0.3 * fmean(sides[0])))


def p_of_levels_moving(
    real: Array, before: Array, after: Array, typical_variance: float, rows: int
) -> Array:
    """For each level of a column, a test of whether its share moved away from the real one.

    `before` and `after` have a row for each fit. The noise of a synthesizer is much alike in all
    levels, so no level is taken to vary less than the mean level of its column, than the typical
    level of its table, or than sampling `rows` rows makes it.
    """
    own = level_variances(before, after)
    floor = np.maximum(max(own.mean(), typical_variance, 1e-12), real * (1 - real) / rows)
    spread = np.sqrt(np.maximum(own, floor))
    move = abs(after.mean(axis=0) - real) - abs(before.mean(axis=0) - real)
    t = move / (spread * math.sqrt(1 / len(before) + 1 / len(after)))
    # The floor draws on the other levels, which is worth as many degrees of freedom again.
    p = special.stdtr(2 * (len(before) + len(after) - 2), -t)
    return np.where(move >= np.maximum(_LEAST_MOVE, _LEAST_DEVIATIONS * spread), p, 1.0)


def level_variances(before: Array, after: Array) -> Array:
    """The variance of each level's share between the fits of a run, pooled over the two runs."""
    squares = sum(((side - side.mean(axis=0)) ** 2).sum(axis=0) for side in (before, after))
    return np.asarray(squares) / (len(before) + len(after) - 2)


def holm(ps: Sequence[float], level: float) -> list[int]:
    """The positions of the p values that Holm's method rejects, the clearest first."""
    ranked = sorted(range(len(ps)), key=ps.__getitem__)
    for passed, position in enumerate(ranked):
        if ps[position] > level / (len(ranked) - passed):
            return ranked[:passed]
    return ranked
