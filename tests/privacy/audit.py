"""A lower bound on ε from outputs alone: how well can two neighbouring tables be told apart?

A bound above the claimed ε shows a violation. A lower one proves nothing.
"""

import itertools

import numpy as np
from scipy.stats import beta

SIZES = (3, 3)
COMMON, TARGET = (0, 0), (2, 2)
OUTPUT_ROWS = 60


def epsilon_lower_bound(subject, epsilon, *, choosing, testing, risk):
    """Choose an attack on `choosing` runs a table, and score it on `testing` further ones.

    The bound is wrong with probability at most `risk`.
    """
    without = np.array([COMMON] * 4)
    seeds = itertools.count()
    absent, present = (
        np.array([_signs(subject, codes, epsilon, next(seeds)) for _ in range(choosing + testing)])
        for codes in (without, subject.neighbour(without, TARGET))
    )

    def bound(attack, runs):
        sign, threshold = attack
        false_positives = (absent[runs, sign] >= threshold).sum()
        false_negatives = (present[runs, sign] < threshold).sum()
        return certified(false_positives, false_negatives, len(absent[runs]), subject.delta, risk)

    attacks = [
        (sign, threshold)
        for sign in range(absent.shape[1])
        for threshold in np.unique(present[:choosing, sign])
    ]
    best = max(attacks, key=lambda attack: bound(attack, slice(choosing)))
    return max(0.0, bound(best, slice(choosing, None)))


def certified(false_positives, false_negatives, runs, delta, risk):
    """The ε that these errors rule out, from Clopper–Pearson upper limits on both rates."""
    limits = [
        beta.ppf(1 - risk / 2, errors + 1, runs - errors) if errors < runs else 1.0
        for errors in (false_positives, false_negatives)
    ]
    ratios = [(1 - delta - one) / other for one, other in itertools.permutations(limits)]
    return max((np.log(ratio) for ratio in ratios if ratio > 0), default=-np.inf)


def _signs(subject, codes, epsilon, seed):
    """Numbers that may betray the target, each in both directions."""
    matches = subject.run(codes, SIZES, epsilon, seed, OUTPUT_ROWS) == TARGET
    signs = np.array([matches.all(axis=1).sum(), matches.sum()])
    return [*signs, *-signs]
