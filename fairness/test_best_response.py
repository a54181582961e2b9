"""With an exact oracle, the learner's move minimises the Lagrangian."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synrd_pytest.aif.game import Auditor

from .guarantees import check_best_response_is_exact, check_strong_duality, dual_value
from .instances import RATES, instances, slacks, vectors

each_rate = pytest.mark.parametrize("rate", RATES)


@each_rate
@given(data=st.data())
def test_best_response_is_exact_for_any_signed_weights(rate, data):
    instance = data.draw(instances(rate))
    check_best_response_is_exact(instance, data.draw(vectors(instance.people, -2, 2)))


@each_rate
@given(data=st.data(), slack=slacks)
def test_best_response_to_the_optimal_multipliers_gives_the_optimum(rate, data, slack):
    check_strong_duality(data.draw(instances(rate)), slack)


@each_rate
@given(data=st.data(), slack=slacks)
def test_no_multipliers_give_more_than_the_optimum(rate, data, slack):
    instance = data.draw(instances(rate))
    optimum = instance.optimum(slack)
    # Far from the optimal multipliers the dual value is so low that any response would pass.
    nearby = optimum.multipliers + data.draw(vectors(2 * instance.people, -0.05, 0.05))
    assert dual_value(instance, nearby.clip(0), slack) <= optimum.error + 1e-7


@given(st.lists(vectors(6, -1, 1), max_size=5), st.floats(0.1, 100), st.floats(0.01, 1e6))
def test_multipliers_are_never_negative_and_sum_to_at_most_the_bound(history, bound, step):
    auditor = Auditor(3, bound)
    for violations in history:
        auditor.update(violations, step)
    assert np.all(auditor.multipliers() >= 0)
    assert auditor.multipliers().sum() <= bound * (1 + 1e-12)
