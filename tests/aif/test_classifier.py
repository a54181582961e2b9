import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from synrd_pytest.aif import AIFClassifier, FiniteClass, assert_fair, audit, make_tasks


def quick(**options):
    return AIFClassifier(**{"rounds": 30, **options})


class AnyTwoLabels(AIFClassifier):
    """scikit-learn's checks make up labels such as 1 and 2, which the estimator refuses."""

    def fit(self, X, y):
        return super().fit(X, None if y is None else self._zero_one(y))

    def score(self, X, y):
        return super().score(X, self._zero_one(y))

    @staticmethod
    def _zero_one(y):
        y = np.asarray(y)
        return (y != y.flat[0]).reshape(len(y), -1) if y.size else y


NOT_APPLICABLE = {
    "check_classifiers_one_label": "expects a vector of labels",
    "check_classifiers_classes": "expects a vector of labels",
    "check_classifiers_train": "expects a vector of labels",
    "check_estimator_sparse_array": "expects a column of probabilities for each class of one task",
    "check_estimator_sparse_matrix": "likewise",
    "check_classifiers_regression_target": "such labels are refused, but the adapter hides them",
    "check_classifier_not_supporting_multiclass": "likewise",
    "check_supervised_y_no_nan": "likewise",
    "check_classifiers_multilabel_output_format_predict_proba": "forbids probabilities of 0 and 1",
    "check_methods_sample_order_invariance": "predict draws afresh for each row",
    "check_methods_subset_invariance": "predict draws afresh for each row",
}


def test_scikit_learns_checks():
    results = check_estimator(
        AnyTwoLabels(0.5, rounds=6), expected_failed_checks=NOT_APPLICABLE, on_skip=None
    )
    assert sum(result["status"] == "passed" for result in results) >= 35


@pytest.mark.parametrize("rate", ["error", "false_positive", "false_negative"])
def test_the_fitted_attributes_are_the_audit_of_the_predictions(table, rate):
    X, Y = table
    model = quick(rate=rate).fit(X, Y)
    result = audit(Y, model.predict_proba(X), rate=rate)
    assert model.rates_ == pytest.approx(result.rates)
    assert (model.error_, model.spread_) == pytest.approx((result.error, result.spread))
    assert model.score(X, Y) == pytest.approx(1 - result.error)
    assert np.abs(model.rates_ - model.gamma_).max() <= 0.05
    assert model.spread_ <= 0.1 < quick(alpha=1, rate=rate).fit(X, Y).spread_


def test_predict_samples_the_probabilities(table):
    X, Y = table
    model = quick().fit(X, Y)
    draws = model.predict(np.tile(X, (1000, 1))).reshape(1000, *Y.shape)
    assert np.unique(draws).tolist() == [0, 1]
    assert draws.mean(axis=0) == pytest.approx(model.predict_proba(X), abs=0.07)


def test_the_labels_may_be_called_y_or_Y(table):
    X, Y = table
    assert quick().fit(X, y=Y).error_ == quick().fit(X, Y=Y).error_ == quick().fit(X, Y).error_
    with pytest.raises(ValueError, match="pass only one"):
        quick().fit(X, Y, y=Y)


def test_a_sample_weight_counts_like_repeating_the_person(table):
    X, Y = table
    model, repeats = quick().fit(X, Y), np.arange(40) % 4
    labels = np.where(np.eye(40, 12), np.nan, Y)
    repeated = 1 - audit(labels.repeat(repeats, 0), model.predict_proba(X.repeat(repeats, 0))).error
    assert model.score(X, labels, sample_weight=repeats) == pytest.approx(repeated)
    for weights, message in [([1], "shape"), (-repeats, "at least 0"), (0 * repeats, "nothing")]:
        with pytest.raises(ValueError, match=message):
            model.score(X, Y, sample_weight=weights)


@pytest.mark.parametrize("tasks", [2, 3])
def test_roc_auc_works_with_two_tasks_or_more(table, tasks):
    X, Y = table[0], table[1][:, :tasks]
    model = quick(alpha=0.5).fit(X, Y)
    expected = roc_auc_score(Y, model.predict_proba(X))
    assert get_scorer("roc_auc")(model, X, Y) == expected
    assert get_scorer("roc_auc")(make_pipeline(model), X, Y) == expected
    assert 0.5 < get_scorer("accuracy")(model, X, Y) <= 1
    assert cross_val_predict(model, X, Y, cv=2, method="predict_proba").shape == Y.shape


@pytest.mark.parametrize("tasks", [1, 2, 3])
def test_the_classes_are_the_positions_of_the_tasks(table, tasks):
    X, Y = table[0], table[1][:, :tasks]
    assert np.array_equal(Y[:, quick().fit(X, Y).classes_], Y)


def test_a_model_saved_by_the_first_release_can_be_loaded(table):
    X, Y = table
    model, old = quick().fit(X, Y), quick().fit(X, Y)
    del old.beta, old.confidence, old.certificate_, old._path, old._lottery
    del old._mixture.game.coverage
    loaded = pickle.loads(pickle.dumps(old))
    assert loaded.get_params() == model.get_params()
    assert np.array_equal(loaded.predict(X, random_state=1), model.predict(X, random_state=1))
    assert loaded.for_tasks(1 - Y).error_ == model.for_tasks(1 - Y).error_


@pytest.mark.parametrize("rate", ["error", "false_positive", "false_negative"])
def test_labels_may_be_missing_for_some_of_a_persons_tasks(table, rate):
    X, Y = table
    labels = np.where(np.random.default_rng(0).random(Y.shape) < 0.3, np.nan, Y)
    labels[:, :2] = Y[:, :2]
    model = quick(rate=rate).fit(X, labels)
    probabilities = model.predict_proba(X)
    assert_fair(labels, probabilities, alpha=0.05, rate=rate)
    assert model.for_tasks(labels[:, 3:6]).predict_proba(X) == pytest.approx(probabilities[:, 3:6])


def test_a_missing_label_is_not_taken_for_a_zero():
    X, labels = np.zeros((5, 1)), [[1, 0], [np.nan, 0], [np.nan, 0], [np.nan, 0], [np.nan, 0]]
    assert quick().fit(X, labels).predict_proba(X[:1]).tolist() == [[1, 0]]


def test_for_tasks_gives_a_new_model_and_leaves_this_one_alone(table):
    X, Y = table
    model = quick().fit(X, Y[:, :8])
    before = model.predict_proba(X)
    mapped = model.for_tasks(Y[:, 8:])
    assert mapped.predict(X[:5]).shape == (5, 4)
    assert mapped.spread_ == pytest.approx(audit(Y[:, 8:], mapped.predict_proba(X)).spread)
    assert np.array_equal(model.predict_proba(X), before)
    with pytest.raises(
        ValueError, match="a row for each of the 40 people given to fit, but has 5 rows"
    ):
        model.for_tasks(Y[:5])
    with pytest.raises(NotFittedError):
        quick().for_tasks(Y)


def test_one_new_task_is_enough_though_some_rates_are_then_undefined(table):
    X, Y = table
    model = quick(rate="false_positive").fit(X, Y)
    mapped = model.for_tasks(Y[:, :1])
    assert mapped.predict_proba(X) == pytest.approx(model.predict_proba(X)[:, :1])
    assert np.array_equal(np.isnan(mapped.rates_), Y[:, 0] == 1)
    assert np.isfinite(mapped.spread_)


def test_a_pickled_model_predicts_and_maps_as_before(table):
    X, Y = table
    model = quick().fit(X, Y)
    restored = pickle.loads(pickle.dumps(model))
    assert np.array_equal(restored.predict(X, random_state=1), model.predict(X, random_state=1))
    assert restored.for_tasks(1 - Y).error_ == model.for_tasks(1 - Y).error_
    assert clone(model).fit(X, Y).error_ == model.error_


def test_frames_pipelines_and_searches(table):
    X, Y = pd.DataFrame(table[0], columns=list("abc")), pd.DataFrame(table[1])
    pipeline = make_pipeline(StandardScaler(), quick()).fit(X, Y)
    assert_fair(Y, pipeline.predict_proba(X), alpha=0.05)
    search = GridSearchCV(pipeline, {"aifclassifier__alpha": [0.01, 0.5]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"aifclassifier__alpha": 0.5}
    with pytest.raises(ValueError, match="feature names should match"):
        quick().fit(X, Y).predict(X[list("cba")])


@pytest.mark.filterwarnings("ignore::synrd_pytest.aif.CoinWarning")
@pytest.mark.parametrize("beta", [None, 0.1])
def test_sparse_features_give_the_model_and_decisions_of_dense_ones(beta):
    features, Y = make_tasks(200, 8, 3)
    X = features.round().clip(-1, 1)
    from_sparse, from_dense = (
        make_pipeline(encoder, quick(alpha=0.2, beta=beta, rounds=5)).fit(X, Y)
        for encoder in (OneHotEncoder(), OneHotEncoder(sparse_output=False))
    )
    assert sparse.issparse(from_sparse[0].transform(X))
    assert np.array_equal(from_sparse.predict_proba(X), from_dense.predict_proba(X))
    assert np.array_equal(from_sparse.predict(X), from_dense.predict(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0}, "alpha must be a number above 0 and at most 1, not 0"),
        ({"alpha": "0.1"}, "alpha must be a number"),
        ({"beta": 0}, "beta must be a number above 0 and below 1, not 0"),
        ({"beta": 0.1, "confidence": 95}, "confidence must be a number above 0 and below 1"),
        ({"rate": "accuracy"}, "rate must be one of"),
        ({"solver": "lp"}, "solver must be one of practical, paper, authors"),
        ({"rounds": 2.5}, "rounds must be a whole number"),
        ({"bound": -1}, "bound must be a number above 0"),
        ({"step": np.inf}, "step must be a number above 0"),
        ({"nu": 0.1}, "nu needs solver='paper'"),
        ({"batches": True}, "batches=True needs solver='paper'"),
        ({"oracle": "ols"}, "oracle must be 'refined', 'weighted', 'regression'"),
        ({"oracle": KNeighborsClassifier}, "an instance of a scikit-learn classifier"),
        ({"oracle": KNeighborsClassifier()}, "whose fit takes sample_weight"),
        ({"oracle": LinearRegression()}, "it must be a classifier"),
        ({"oracle": make_pipeline(KNeighborsClassifier())}, "KNeighborsClassifier cannot be an"),
        ({"oracle": make_pipeline(StandardScaler())}, "StandardScaler cannot be an oracle's last"),
        ({"oracle": make_pipeline(StandardScaler(), "passthrough")}, "it must be a classifier"),
        ({"oracle": FiniteClass()}, "hypotheses' decisions must hold only 0 and 1"),
        ({"oracle": FiniteClass([np.sign])}, "one decision for each of 40 rows"),
    ],
)
def test_a_bad_parameter_is_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        quick(**options).fit(*table)


@pytest.mark.parametrize(
    ("X", "Y", "rate", "message"),
    [
        ([[0], [1]], [[0, 1], [1, -1]], "error", "only 0 and 1, but row 1, column 1 is -1"),
        ([[0], [1]], [[0, 1], [np.nan, np.nan]], "error", "row 1 of Y has only missing values"),
        ([[0], [1]], [[0, np.nan], [1, np.nan]], "error", "column 1 of Y has only missing values"),
        ([[0], [np.nan]], [[0, 1], [1, 0]], "error", "X must have no NaN or infinity, but row 1"),
        (sparse.csr_array([[0], [np.inf]]), [[0, 1], [1, 0]], "error", "infinity, but row 1"),
        ([[0], [1]], [0, 1], "error", "one column per task"),
        ([[0], [1]], [[0, 1]], "error", "X has 2 rows but Y has 1"),
        ([[0], [1]], [[0, 1], [1, 1]], "false_positive", "row 1 of Y has no negative"),
        ([[0], [1]], [[0, 0], [1, 1]], "false_negative", "row 0 of Y has no positive"),
    ],
)
def test_bad_data_is_named(X, Y, rate, message):
    with pytest.raises(ValueError, match=message):
        quick(rate=rate).fit(X, Y)
