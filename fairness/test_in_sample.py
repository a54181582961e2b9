"""Theorem 3.1: on its training data, the learner is nearly fair and nearly optimal."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synrd_pytest.aif import assert_fair, audit

from .guarantees import check_everyday_bound, fit_algorithm_2, penalised, regret_bound
from .instances import RATES, Instance, conflicts, instances, seeded_conflict, slacks

each_rate = pytest.mark.parametrize("rate", RATES)
half_the_examples = settings(max_examples=settings().max_examples // 2)


@each_rate
@half_the_examples
@given(data=st.data(), slack=slacks)
def test_error_plus_violation_is_within_the_regret_bound_of_the_optimum(rate, data, slack):
    check_everyday_bound(data.draw(conflicts(rate)), slack)


@pytest.mark.slow
@each_rate
def test_planted_conflicts_make_the_regret_bound_bite(rate):
    """On the same instances, neither ignoring fairness nor ignoring accuracy would pass."""
    seen = []

    @settings(max_examples=100)
    @given(conflicts(rate), slacks)
    def tally(instance, slack):
        optimum = instance.optimum(slack).error
        allowed = optimum + regret_bound(instance.people)
        error, rates = instance.unconstrained()
        kindest_gamma = (rates.min() + rates.max()) / 2
        unfair = penalised(error, rates, kindest_gamma, slack)
        seen.append([optimum > error + 1e-6, unfair > allowed, allowed < 0.5])

    tally()
    binds, unconstrained_fails, coin_fails = np.mean(seen, axis=0)
    print(f"{binds=:.2f} {unconstrained_fails=:.2f} {coin_fails=:.2f}")
    assert binds >= 0.7
    assert unconstrained_fails >= 0.7
    assert coin_fails >= 0.3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rate", "nu"), [("error", 0.1), ("false_positive", 0.2), ("false_negative", 0.2)]
)
def test_the_papers_constants_give_3_alpha_fairness_within_2_nu_of_the_optimum(rate, nu):
    alpha, instance = 0.1, seeded_conflict(1, rate, people=5)
    optimum = instance.optimum(2 * alpha).error
    assert np.ptp(instance.unconstrained()[1]) > 2 * 3 * alpha, "accuracy alone would pass"
    if rate == "error":  # the smaller ν, at three times the rounds, is what rules a coin out
        assert optimum + 2 * nu < 0.5, "a coin would pass"

    model = fit_algorithm_2(instance, 2 * alpha, nu=nu)

    assert np.abs(model.rates_ - model.gamma_).max() <= 3 * alpha
    assert model.error_ <= optimum + 2 * nu
    # Both follow from this sharper statement: the average is a ν-approximate equilibrium.
    bound = (1 + 2 * nu) / alpha
    assert penalised(model.error_, model.rates_, model.gamma_, 2 * alpha, bound) <= optimum + nu


@each_rate
@half_the_examples
@given(data=st.data(), slack=slacks, rounds=st.integers(1, 100))
def test_the_practical_solver_meets_the_spread_after_any_number_of_rounds(
    rate, data, slack, rounds
):
    instance = data.draw(instances(rate))
    predictions = instance.fit(slack, rounds=rounds).predict_proba(instance.X)
    assert_fair(instance.Y, predictions, alpha=slack, rate=rate)
    assert audit(instance.Y, predictions).error >= instance.optimum(slack).error - 1e-7


@each_rate
def test_the_practical_solver_comes_close_to_the_optimum(rate):
    """No theorem promises this, so the instances are fixed."""
    for seed in range(5):
        instance = seeded_conflict(seed, rate)
        assert instance.fit(0.1).error_ <= instance.optimum(0.1).error + 0.01


@each_rate
@given(data=st.data(), tight=slacks, more=slacks)
def test_a_looser_constraint_never_costs_more(rate, data, tight, more):
    instance = data.draw(instances(rate))
    assert (
        instance.optimum(tight + more).error <= instance.optimum(tight).error + 1e-9 <= 0.5 + 2e-9
    )


@given(instances("false_negative"), st.integers(0, 2**32))
def test_false_negatives_are_the_false_positives_of_the_opposite_labels(instance, seed):
    mirrored = Instance(1 - instance.X, 1 - instance.Y, "false_positive")
    weights = np.random.default_rng(seed).normal(size=instance.people)
    # Ties may be broken differently, so compare what the two responses cost.
    plays = [each.game().best_response(weights) for each in (instance, mirrored)]
    costs = [play.error + weights @ play.rates for play in plays]
    assert costs[0] == pytest.approx(costs[1], abs=1e-9)
