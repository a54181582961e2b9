"""Theorems 3.2 to 3.4 as seeded trends. Their constants are unknown, so these are not bounds."""

import numpy as np
import pytest

from synrd_pytest.aif import AIFClassifier, FiniteClass, audit

from .instances import RATES

ALPHA = 0.05
PEOPLE, TASKS, SEEDS = 1500, 160, 4

pytestmark = pytest.mark.parametrize("rate", RATES)


def population(rng):
    """Each task follows one hypothesis, but for noise that is far higher for some people."""
    X = rng.integers(2, size=(PEOPLE, 6))
    noise = np.where(X[:, :1] & X[:, 1:2], 0.45, 0.05)
    return X, X[:, rng.integers(6, size=TASKS)] ^ (rng.random((PEOPLE, TASKS)) < noise)


def share_treated_unfairly(rate, people, tasks):
    """Train on part of a population. Return its β, over all people and tasks, at 1.5·ALPHA."""
    shares = []
    for seed in range(SEEDS):
        X, Y = population(np.random.default_rng(seed))
        rows = np.flatnonzero(np.ptp(Y[:, :tasks], axis=1))[:people]  # whose rates are defined
        model = AIFClassifier(ALPHA, rate=rate, oracle=FiniteClass(), rounds=90)
        mapped = model.fit(X[rows], Y[rows, :tasks]).for_tasks(Y[rows])
        shares.append(audit(Y, mapped.predict_proba(X), rate=rate).beta(1.5 * ALPHA))
    return np.mean(shares)


def assert_falls(shares):
    print(np.round(shares, 3))
    assert shares[0] > 0.1, "even the smallest sample generalises, so there is no trend to see"
    assert shares[0] > shares[1] > shares[2]
    assert shares[2] < shares[0] / 3


def test_trend_more_individuals_leave_fewer_new_ones_treated_unfairly(rate):
    assert_falls([share_treated_unfairly(rate, people, TASKS) for people in (5, 50, 500)])


def test_trend_more_of_both_leaves_fewer_treated_unfairly_when_both_are_new(rate):
    assert_falls([share_treated_unfairly(rate, *size) for size in [(5, 6), (50, 24), (500, 100)]])
