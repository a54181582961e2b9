"""Each guarantee as a check of one instance, shared by the properties and the seeded bugs."""

import math
import warnings

import numpy as np
import pytest

from synrd_pytest.aif import SpreadWarning, audit

# The everyday settings of Algorithm 2. They make the regret bound about 0.05.
BOUND, ROUNDS = 1, 2000


def regret_bound(people):
    """G: the most that exponential weights, with a tuned step, leaves of the duality gap."""
    return BOUND * math.sqrt(2 * math.log(2 * people + 1) / ROUNDS)


def penalised(error, rates, gamma, slack, bound=BOUND):
    """The error plus B times the worst violation: what the regret bound holds down."""
    return error + bound * max(0, np.abs(rates - gamma).max() - slack)


def fit_algorithm_2(instance, slack, **options):
    with warnings.catch_warnings():
        # The theorems let the average overshoot the slack a little. They say by how much.
        warnings.simplefilter("ignore", SpreadWarning)
        return instance.fit(slack, solver="paper", **options)


def dual_value(instance, multipliers, slack):
    """The Lagrangian at the learner's best response to these multipliers."""
    above, below = np.split(multipliers, 2)
    play = instance.game().best_response(above - below)
    return play.error + multipliers @ play.violations(slack)


def check_best_response_is_exact(instance, weights):
    errors, rates = instance.contributions()
    by_task = errors + np.tensordot(weights, rates, axes=1)
    least = by_task.min(axis=1).sum() + min(-gamma * weights.sum() for gamma in (0, 1))
    play = instance.game().best_response(weights)
    assert play.error + weights @ (play.rates - play.gamma) == pytest.approx(least, abs=1e-9)


def check_strong_duality(instance, slack):
    optimum = instance.optimum(slack)
    assert dual_value(instance, optimum.multipliers, slack) == pytest.approx(
        optimum.error, abs=1e-7
    )


def check_everyday_bound(instance, slack):
    model = fit_algorithm_2(instance, slack, bound=BOUND, rounds=ROUNDS)
    result = audit(instance.Y, model.predict_proba(instance.X), rate=instance.rate)
    allowed = instance.optimum(slack).error + regret_bound(instance.people)
    assert penalised(result.error, result.rates, model.gamma_, slack) <= allowed
