"""The mapping ψ̂, and Theorem 3.3: fairness carries over to tasks from the same distribution."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synrd_pytest.aif import audit
from synrd_pytest.aif.mixture import Mixture
from synrd_pytest.aif.solvers import solve_paper

from .guarantees import BOUND, ROUNDS, penalised, regret_bound
from .instances import RATES, conflicts, instances, slacks

BATCH, DELTA = 20, 1e-6


@pytest.mark.filterwarnings("ignore::synrd_pytest.aif.SpreadWarning")
@pytest.mark.parametrize("solver", ["practical", "paper", "authors"])
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data(), rate=st.sampled_from(RATES), slack=slacks)
def test_the_mapping_extends_the_training_solution(solver, data, rate, slack):
    instance = data.draw(instances(rate))
    tasks = data.draw(st.lists(st.integers(0, instance.Y.shape[1] - 1), min_size=1, max_size=8))
    model = instance.fit(slack, solver=solver, rounds=40)
    np.testing.assert_allclose(
        model.for_tasks(instance.Y[:, tasks]).predict_proba(instance.X),
        model.predict_proba(instance.X)[:, tasks],
    )


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 2)
@given(conflicts("error"), slacks, st.integers(0, 2**32 - 1))
def test_learning_on_batches_is_nearly_fair_and_optimal_on_the_true_tasks(pool, slack, seed):
    """Tasks are drawn evenly from a small pool, so the true rates and optimum are exact.

    The bound may fail with probability DELTA.
    """
    rng = np.random.RandomState(seed)
    drawn = replace(pool, Y=pool.Y[:, rng.randint(pool.Y.shape[1], size=BATCH * ROUNDS)]).game()
    # The solver and not the estimator, which would also solve all 40,000 tasks in every round.
    solution = solve_paper(drawn, slack, bound=BOUND, rounds=ROUNDS, batch_rng=rng)
    truth = audit(pool.Y, Mixture(drawn.with_tasks(pool.Y == 1), solution).probabilities())

    sampling = BOUND * math.sqrt(2 * math.log(4 * pool.people / DELTA) / (ROUNDS * BATCH))
    allowed = pool.optimum(slack).error + regret_bound(pool.people) + sampling
    assert penalised(truth.error, truth.rates, solution.gamma, slack) <= allowed
