"""The guarantees can fail: each of five plausible bugs breaks them."""

import numpy as np
import pytest

from synrd_pytest.aif.game import Game

from .guarantees import check_best_response_is_exact, check_everyday_bound, check_strong_duality
from .instances import seeded_conflict

SLACK = 0.1


def reversed_gamma(game, weights):
    return float(weights.sum() <= 0)


def no_error_term(game, weights):
    return weights[:, None] * game.rate_gains


def weights_ignored(game, weights):
    return game.error_gains


def no_rho(game, weights):
    return game.error_gains + (weights * game.rho)[:, None] * game.rate_gains


def negative_weights_clipped(game, weights):
    return game.error_gains + weights.clip(-1 / game.people)[:, None] * game.rate_gains


def exactness(instance, seed):
    weights = np.random.default_rng(seed).normal(scale=0.3, size=instance.people)
    check_best_response_is_exact(instance, weights)


def duality(instance, seed):
    check_strong_duality(instance, SLACK)


def everyday_bound(instance, seed):
    check_everyday_bound(instance, SLACK)


# Each bug: the method that it replaces, a rate that it affects, and the checks that must notice.
# The last two move the result by less than the everyday bound allows.
BUGS = {
    reversed_gamma: ("gamma", "error", [exactness, everyday_bound]),
    no_error_term: ("gains", "error", [exactness, duality, everyday_bound]),
    weights_ignored: ("gains", "error", [exactness, everyday_bound]),
    no_rho: ("gains", "false_positive", [exactness, duality]),
    negative_weights_clipped: ("gains", "error", [exactness]),
}


def first_failure(check, rate, seeds):
    for seed in seeds:
        try:
            check(seeded_conflict(seed, rate), seed)
        except AssertionError:
            return seed
    return None


@pytest.mark.parametrize(
    ("bug", "check"), [(bug, check) for bug, (_, _, checks) in BUGS.items() for check in checks]
)
def test_a_seeded_bug_is_caught(bug, check, monkeypatch):
    method, rate, _ = BUGS[bug]
    with monkeypatch.context() as patch:
        patch.setattr(Game, method, bug)
        seed = first_failure(check, rate, range(10))
    assert seed is not None, "the bug went unnoticed"
    assert first_failure(check, rate, [seed]) is None, "the check fails without the bug too"
