import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from synrd_pytest.aif import AIFClassifier, FiniteClass, assert_fair
from synrd_pytest.aif.oracles import RefinedOracle, bind_oracle


def decisions(choice, X, gains, others):
    oracle = bind_oracle(choice, X, seed=0)
    return oracle.decide(oracle.solve(gains), oracle.encode(others))


@pytest.fixture
def problem():
    """Training features, gains of both signs in four tasks, and other people's features."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(50, 3)), rng.normal(size=(50, 4)), rng.normal(size=(200, 3))


def test_the_regression_oracle_picks_the_lower_of_two_predicted_costs(problem):
    X, gains, others = problem
    cost_of_0, cost_of_1 = (
        LinearRegression().fit(X, cost).predict(others)
        for cost in (gains.clip(0), -gains.clip(None, 0))
    )
    assert np.array_equal(decisions("regression", *problem), cost_of_1 < cost_of_0)


@pytest.mark.parametrize("shared", [True, False])
def test_the_weighted_oracle_is_weighted_least_squares(problem, shared):
    X, gains, others = problem
    if shared:
        gains = np.sign(gains) * gains[:, :1]
    fits = [LinearRegression().fit(X, np.sign(task), np.abs(task)) for task in gains.T]
    expected = np.column_stack([fit.predict(others) > 0 for fit in fits])
    assert np.array_equal(decisions("weighted", X, gains, others), expected)


@pytest.mark.parametrize("shared", [True, False])
def test_each_refining_step_raises_the_smoothed_gain(problem, shared):
    X, gains, _ = problem
    if shared:
        gains = np.sign(gains) * abs(gains[:, :1])
    oracle, smoothed, collected = RefinedOracle(X), [], []
    for oracle.STEPS in range(6):
        fit = (oracle.design @ oracle.solve(gains)).clip(-1, 1)
        smoothed.append((gains * (fit - fit * abs(fit) / 2)).sum(axis=0))
        collected.append(gains[fit > 0].sum())
    assert (np.diff(smoothed, axis=0) > 0).all()
    assert collected[-1] > collected[0] == gains[decisions("weighted", X, gains, X)].sum()


@pytest.mark.parametrize("choice", ["regression", "weighted", "refined"])
def test_units_and_redundant_features_change_nothing(problem, choice):
    def disguise(X):
        return np.column_stack([X * [1e9, 1e-9, 1] + [0, 0, 1e3], X[:, 0], np.full(len(X), 0.1)])

    X, gains, others = problem
    expected = decisions(choice, X, gains, others)
    assert np.array_equal(decisions(choice, disguise(X), gains, disguise(others)), expected)


@pytest.mark.parametrize("choice", ["regression", "weighted", "refined", LogisticRegression()])
def test_one_sided_and_zero_gains_give_constants(problem, choice):
    X = problem[0]
    assert (decisions(choice, X, np.tile([1.0, -1.0, 0.0], (50, 1)), X) == [1, 0, 0]).all()


def test_a_classifier_is_taught_the_cheaper_decision(problem):
    X, gains, _ = problem
    assert np.array_equal(decisions(DecisionTreeClassifier(), X, gains, X), gains > 0)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "choice",
    [
        DecisionTreeClassifier(),
        make_pipeline(StandardScaler(), DecisionTreeClassifier()),
        make_pipeline(StandardScaler(), make_pipeline(DecisionTreeClassifier())),
    ],
    ids=["alone", "in a pipeline", "in two"],
)
def test_a_classifier_is_told_how_much_each_decision_matters(choice, routing):
    X, gains = np.zeros((3, 1)), np.array([[5.0, -5.0], [-1, 1], [-1, 1]])
    with config_context(enable_metadata_routing=routing):
        assert (decisions(choice, X, gains, X) == [1, 0]).all()


def test_a_pipeline_decides_as_its_last_step_does_on_the_transformed_features(problem):
    X, gains, others = problem
    scaled = StandardScaler().fit(X * 1e-3).transform
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    expected = decisions(LogisticRegression(), scaled(X * 1e-3), gains, scaled(others * 1e-3))
    assert np.array_equal(decisions(pipeline, X * 1e-3, gains, others * 1e-3), expected)


@pytest.mark.parametrize("wrap", [lambda stump: stump, make_pipeline], ids=["alone", "pipeline"])
def test_an_unseeded_classifier_is_seeded_so_that_rounds_replay(table, wrap):
    X, Y = table[0], table[1][:, :4]
    stump = DecisionTreeClassifier(max_depth=1, max_features=1)
    model = AIFClassifier(0.1, oracle=wrap(stump), rounds=12).fit(X, Y)
    assert_fair(Y, model.predict_proba(X), alpha=0.1)
    assert np.array_equal(model.for_tasks(Y).predict_proba(X), model.predict_proba(X))
    assert stump.random_state is None


def test_a_finite_class_of_functions_scores_new_people(problem):
    X, _, others = problem
    finite = FiniteClass([lambda X: X[:, 0] > 0, lambda X: X[:, 1] > 0])

    def truth(X):
        return np.column_stack([X[:, 1] > 0, X[:, 0] > 0, np.ones(len(X))])

    model = AIFClassifier(oracle=finite, rounds=3).fit(X, truth(X))
    assert np.array_equal(model.predict(others), truth(others))
    with pytest.raises(ValueError, match="a hypothesis must be a function, not list"):
        FiniteClass([[0, 1]])


@pytest.mark.parametrize("X", [np.ones((6, 2)), np.random.default_rng(0).normal(size=(6, 30))])
def test_useless_features_and_more_features_than_people(X):
    Y = np.tri(6, 5)
    assert_fair(Y, AIFClassifier(rounds=30).fit(X, Y).predict_proba(X), alpha=0.05)
