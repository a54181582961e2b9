"""The draws of `predict`: right however people arrive, and reproducible under a seed."""

import copy
import os
import pickle

import numpy as np
import pytest

from synrd_pytest.aif import AIFClassifier, make_tasks

pytestmark = pytest.mark.filterwarnings("ignore::synrd_pytest.aif.CoinWarning")
with_and_without_beta = pytest.mark.parametrize("beta", [None, 0.1])

X, Y = make_tasks(300, 6, 20)


def fitted(**options):
    """Return a model whose constraint is so tight that few of its decisions are certain."""
    return AIFClassifier(0.01, rounds=3, **options).fit(X, Y)


@pytest.fixture
def steady_entropy(monkeypatch):
    """Fresh draws come from one seeded generator, so that a test of frequencies has no luck."""
    generator = np.random.default_rng(0)
    monkeypatch.setattr("synrd_pytest.aif.decisions.default_rng", lambda: generator)


def check_frequencies(model, people, decisions):
    expected = model.predict_proba(people).mean(axis=0)
    assert np.all(np.abs(expected - 0.5) < 0.3), "one reused draw could pass"
    assert np.vstack(decisions).mean(axis=0) == pytest.approx(expected, abs=0.1)


@with_and_without_beta
def test_people_get_the_same_decisions_together_and_one_at_a_time(beta):
    model, together = fitted(beta=beta), fitted(beta=beta).predict(X[:40])
    assert np.array_equal(np.vstack([model.predict([person]) for person in X[:40]]), together)
    assert not np.array_equal(model.predict(X[:40]), together)
    assert not np.array_equal(fitted(beta=beta, random_state=1).predict(X[:40]), together)


@with_and_without_beta
def test_people_who_look_alike_get_the_right_probabilities_one_at_a_time(beta):
    model = fitted(beta=beta)
    check_frequencies(model, X[:1], [model.predict(X[:1]) for _ in range(300)])


@with_and_without_beta
@pytest.mark.parametrize("requests", [300, 100, 10])
@pytest.mark.usefixtures("steady_entropy")
def test_a_model_loaded_for_each_request_gives_the_right_probabilities(beta, requests):
    model = fitted(beta=beta)
    saved = pickle.dumps(model)
    check_frequencies(model, X, [pickle.loads(saved).predict(few) for few in np.split(X, requests)])


def test_a_model_mapped_for_each_request_gives_the_right_probabilities():
    model = fitted()
    check_frequencies(model, X, [model.for_tasks(Y).predict(few) for few in np.split(X, 100)])


@with_and_without_beta
def test_a_saved_model_with_no_seed_draws_afresh_for_people_who_look_alike(beta, monkeypatch):
    monkeypatch.setattr(np.random.mtrand, "_rand", np.random.RandomState(0))
    model = fitted(beta=beta, random_state=None)
    saved = pickle.dumps(model)
    check_frequencies(model, X[:1], [pickle.loads(saved).predict(X[:1]) for _ in range(300)])
    saved = pickle.dumps(fitted(beta=beta).set_params(random_state=None))
    assert not np.array_equal(pickle.loads(saved).predict(X), pickle.loads(saved).predict(X))


@with_and_without_beta
def test_a_loaded_model_repeats_its_decisions_only_under_a_seed_that_it_is_given(beta):
    model = fitted(beta=beta)
    first, second = (pickle.loads(pickle.dumps(model)) for _ in range(2))
    assert not np.array_equal(first.predict(X), second.predict(X))
    assert np.array_equal(first.predict(X, random_state=0), model.predict(X, random_state=0))
    assert np.array_equal(*(each.set_params(random_state=7).predict(X) for each in (first, second)))
    assert np.array_equal(first.set_params(random_state=0).fit(X, Y).predict(X), model.predict(X))


@pytest.mark.parametrize(
    "for_a_request",
    [
        lambda model: pickle.loads(pickle.dumps(model)),
        lambda model: pickle.loads(pickle.dumps(model.set_params(random_state=3))),
        lambda model: pickle.loads(pickle.dumps(model)).for_tasks(Y),
        lambda model: model.for_tasks(Y),
        copy.deepcopy,
    ],
    ids=["loaded", "saved with a new seed", "loaded and mapped", "mapped", "copied"],
)
@pytest.mark.usefixtures("steady_entropy")
def test_people_who_look_alike_share_no_decision_through_a_model_for_each_request(for_a_request):
    model, alike = fitted(), X[[0, 0, 0]]
    check_frequencies(model, alike, [for_a_request(model).predict(alike) for _ in range(100)])


def test_the_forks_of_a_server_share_no_draws(monkeypatch):
    first, second = fitted(), fitted()
    monkeypatch.setattr(os, "getpid", os.getppid)
    assert not np.array_equal(first.predict(X), second.predict(X))


def test_mapped_models_are_repeatable_and_leave_the_models_draws_alone():
    model = fitted()
    assert np.array_equal(model.for_tasks(1 - Y).predict(X), fitted().for_tasks(1 - Y).predict(X))
    assert np.array_equal(model.predict(X), fitted().predict(X))


def test_a_seed_for_one_call_replaces_the_draws_and_leaves_the_models_own_alone():
    model = fitted()
    draws = np.random.RandomState(1).random_sample(Y.shape)
    assert np.array_equal(model.predict(X, random_state=1), draws < model.predict_proba(X))
    assert np.array_equal(model.predict(X), fitted().predict(X))


def test_a_changed_seed_starts_its_own_draws():
    changed = fitted().set_params(random_state=2)
    assert np.array_equal(changed.predict(X), fitted(random_state=2).predict(X))


def test_a_generator_given_as_the_seed_supplies_the_draws():
    generator = np.random.RandomState(0)
    model = fitted(random_state=generator)
    generator.seed(5)
    assert np.array_equal(model.predict(X), fitted(random_state=5).predict(X))


@with_and_without_beta
def test_models_for_different_tasks_have_draws_of_their_own(beta):
    model = fitted(beta=beta)
    other = model.for_tasks(Y[:, ::-1])
    p, q = model.predict_proba(X), other.predict_proba(X)
    if_independent, if_shared = np.mean(p * q + (1 - p) * (1 - q)), 1 - np.mean(abs(p - q))
    assert if_shared > if_independent + 0.2
    assert np.mean(other.predict(X) == model.predict(X)) == pytest.approx(if_independent, abs=0.05)
