"""The certificate is false no more often than its confidence allows.

Each population is a finite list of people, from which samples are drawn with replacement. So a
model's true β is exactly its share of that list outside the certified band.
"""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from synrd_pytest.aif import AIFClassifier, audit, certificate, classifier
from synrd_pytest.aif.certificate import Split, Target, certify, split_people

from .instances import RATES

pytestmark = pytest.mark.filterwarnings("ignore::synrd_pytest.aif.CoinWarning")
each_rate = pytest.mark.parametrize("rate", RATES)

POPULATION, TASKS = 2000, 12
# A low confidence lets a few samples tell a true certificate from a false one.
CONFIDENCE = 0.8
# The chance that a check accuses a correct method.
FALSE_ALARM = 1e-4


def check_guarantee(true_betas, beta):
    failures, samples = np.sum(np.array(true_betas) > beta), len(true_betas)
    print(f"{failures} of {samples} certificates are false; mean true β {np.mean(true_betas):.3f}")
    assert failures <= stats.binom.isf(FALSE_ALARM, samples, 1 - CONFIDENCE), "false too often"


def with_both_labels(Y):
    """Make the first two tasks opposites, which defines all three rates for everybody."""
    return np.column_stack([1 - Y[:, 1], Y[:, 1:]]).astype(float)


def fitted_betas(rate, seed, samples, people=150, features=20):
    """Return the true β of whole fits. With this many features, training people are flattered."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(POPULATION, features))
    noise = rng.uniform(0, 0.3, size=(POPULATION, 1))
    clean = X @ rng.normal(size=(features, TASKS)) > 0
    Y = with_both_labels(clean ^ (rng.random(clean.shape) < noise))
    betas = []
    for sample in range(samples):
        rows = rng.integers(POPULATION, size=people)
        model = AIFClassifier(
            0.15, beta=0.2, confidence=CONFIDENCE, rate=rate, rounds=3, random_state=sample
        ).fit(X[rows], Y[rows])
        betas.append(audit(Y, model.predict_proba(X), rate=rate).beta(0.15, gamma=model.gamma_))
    return betas


def searched_betas(target, models, seed, samples, people=300):
    """Return the true β of searches over fixed models, each of which serves other people badly."""
    rng = np.random.default_rng(seed)
    Y = with_both_labels(rng.integers(2, size=(POPULATION, TASKS)))
    mistakes = rng.beta(1, 3, size=(models, POPULATION, 1)) * rng.uniform(0.9, 1, size=Y.shape)
    predictions = np.abs(Y - mistakes)
    betas = []
    for sample in range(samples):
        rows = rng.integers(POPULATION, size=people)
        split = split_people(people, target, np.random.RandomState(sample))
        choice = certify(predictions[:, rows], Y[rows], split, target)
        mixed = choice.shares[0] * choice.coin + np.tensordot(choice.shares[1:], predictions, 1)
        result = audit(Y, mixed, rate=target.rate)
        betas.append(result.beta(target.alpha, gamma=choice.certificate.gamma))
    return betas


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 4)
@given(
    alpha=st.floats(0.02, 0.2),
    beta=st.floats(0.05, 0.3),
    rate=st.sampled_from(RATES),
    models=st.integers(1, 6),
    seed=st.integers(0, 2**32),
)
def test_the_search_keeps_its_confidence(alpha, beta, rate, models, seed):
    target = Target(alpha, beta, CONFIDENCE, rate)
    check_guarantee(searched_betas(target, models, seed, samples=40), beta)


def test_the_search_spends_its_risk_and_is_caught_without_the_binomial_limit(monkeypatch):
    """A search that always chose the coin would never fail, and would prove nothing."""
    target = Target(0.1, 0.2, CONFIDENCE, "error")
    betas = np.array(searched_betas(target, models=1, seed=0, samples=200))
    check_guarantee(betas, target.beta)
    assert np.mean(betas > target.beta) > (1 - CONFIDENCE) / 4

    monkeypatch.setattr(certificate, "upper_limit", lambda count, people, risk: count / people)
    with pytest.raises(AssertionError, match="false too often"):
        check_guarantee(searched_betas(target, models=1, seed=0, samples=200), target.beta)


@pytest.mark.parametrize("models", [1, 2, 6])
def test_the_risks_of_the_routes_add_up_to_the_whole(models):
    assert sum(risk for _, risk in certificate._routes(models, 0.05)) == pytest.approx(0.05)


def test_a_route_stops_at_its_first_failure():
    """The last model would pass the main route's test, but not the stricter one of its own."""
    Y, rows = np.zeros((300, 1)), np.arange(300)
    split = Split(rows[:100], rows[100:200], rows[200:])
    target = Target(0.1, 0.2, CONFIDENCE, "error")
    fair, unfair, borderline = np.full_like(Y, 0.4), rows[:, None] % 2.0, np.zeros_like(Y)
    borderline[-15:] = 1
    assert certify([fair, fair, borderline], Y, split, target).shares[-1] == 1
    assert certify([unfair, fair, borderline], Y, split, target).shares[-1] < 0.2


@each_rate
def test_whole_fits_keep_their_confidence(rate):
    check_guarantee(fitted_betas(rate, seed=0, samples=12), beta=0.2)


@pytest.mark.slow
@each_rate
@pytest.mark.parametrize(("people", "features"), [(150, 20), (500, 3)])
def test_whole_fits_keep_their_confidence_over_many_samples(rate, people, features):
    betas = fitted_betas(rate, seed=1, samples=30, people=people, features=features)
    check_guarantee(betas, beta=0.2)
    assert np.mean(betas) > 0.05, "a coin would pass too"


@each_rate
def test_a_version_that_certifies_on_its_training_people_is_caught(rate, monkeypatch):
    def nobody_held_out(*arguments):
        training = split_people(*arguments).training
        return Split(training, training, training)

    monkeypatch.setattr(classifier, "split_people", nobody_held_out)
    with pytest.raises(AssertionError, match="false too often"):
        check_guarantee(fitted_betas(rate, seed=0, samples=12), beta=0.2)


def test_the_certifying_people_move_neither_the_models_nor_their_levels():
    """Where every candidate passes and the last is best, their labels can change nothing."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    Y = (X @ rng.normal(size=(2, TASKS)) + rng.normal(size=(200, TASKS)) > 0).astype(float)
    model = AIFClassifier(1, beta=0.2, rounds=1)
    gamma, probabilities = model.fit(X, Y).gamma_, model.predict_proba(X)
    Y[model._path.split.certifying, :3] = 0
    assert model.fit(X, Y).gamma_ == pytest.approx(gamma)
    assert model.predict_proba(X) == pytest.approx(probabilities)
