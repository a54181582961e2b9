"""The draws of `predict`: right however people arrive, and reproducible under a seed."""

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
def test_loading_a_model_does_not_change_its_decisions(beta):
    loaded = pickle.loads(pickle.dumps(fitted(beta=beta)))
    assert np.array_equal(loaded.predict(X[:3]), fitted(beta=beta).predict(X[:3]))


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
