"""The confidence bounds keep their risk, by exact sums over all the counts that can occur."""

import itertools
import math

import numpy as np
import pytest
from scipy.stats import binom, norm

from synrd_pytest.audit.bounds import Counts, epsilon_bound, gaussian_mu, group_delta, mu_bound

FITS, RISK = (24, 16), 0.05


def all_bounds(bound):
    hits = itertools.product(*(range(fits + 1) for fits in FITS))
    found = [bound(Counts(without, FITS[0], with_canary, FITS[1])) for without, with_canary in hits]
    return np.reshape(found, np.add(FITS, 1))


def chance(is_met, *rates):
    first, second = (binom.pmf(range(n + 1), n, rate) for n, rate in zip(FITS, rates, strict=True))
    return first @ is_met @ second


@pytest.mark.parametrize("delta", [0, 0.1])
def test_the_bound_on_epsilon_is_rarely_too_high_for_the_worst_private_mechanisms(delta):
    bounds, chances = all_bounds(lambda counts: epsilon_bound(counts, delta, RISK)), []
    for epsilon, rate in itertools.product([0.1, 0.5, 1, 2], np.linspace(0, 1 - delta, 60)):
        highest = min(math.exp(epsilon) * rate + delta, 1 - (1 - delta - rate) / math.exp(epsilon))
        chances.append(chance(bounds > epsilon, rate, min(highest, 1)))
    assert RISK / 10 < max(chances) <= RISK


def test_the_bound_on_mu_is_rarely_too_high_for_a_gaussian_mechanism():
    bounds = all_bounds(lambda counts: mu_bound(counts, RISK))
    chances = [
        chance(bounds > mu, norm.sf(threshold), norm.sf(threshold - mu))
        for mu, threshold in itertools.product([0.2, 1, 2], np.linspace(-2, 4, 60))
    ]
    assert RISK / 10 < max(chances) <= RISK


@pytest.mark.parametrize("fits", [20, 100, 1000])
def test_perfect_separation_gives_nearly_the_bound_of_randomised_response(fits):
    accuracy = 0.001 ** (1 / (2 * fits))
    best_possible = math.log(accuracy / (1 - accuracy))
    assert 0 < best_possible - epsilon_bound(Counts(0, fits, fits, fits), 0, 0.001) < 0.5


@pytest.mark.parametrize("hits", [(0, 0), (50, 50), (25, 25), (50, 0)])
def test_an_event_that_does_not_favour_the_canary_shows_nothing(hits):
    counts = Counts(hits[0], 50, hits[1], 50)
    assert epsilon_bound(counts, 0, RISK) == mu_bound(counts, RISK) == 0


@pytest.mark.parametrize("epsilon", [0.01, 1, 7.4, 100])
def test_the_gaussian_mu_spends_exactly_delta(epsilon):
    mu = gaussian_mu(epsilon, 1e-6)
    losses = np.linspace(epsilon, epsilon + 10 * mu, 200_001)
    spent = norm.pdf(losses, mu**2 / 2, mu) * -np.expm1(epsilon - losses)
    assert spent.sum() * (losses[1] - losses[0]) == pytest.approx(1e-6, rel=1e-3)


def test_delta_grows_with_the_steps_up_to_one():
    assert group_delta(1, 1e-9, 2) == pytest.approx((1 + math.e) * 1e-9)
    assert group_delta(1e6, 1e-9, 2) == 1
