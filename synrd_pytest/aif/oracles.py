"""Cost-sensitive classification oracles.

An oracle is given *gains*, one row per person and one column per task: the cost of deciding 0 minus
the cost of deciding 1. For each task it looks for the classifier whose 1s collect the most gain.
Every oracle is deterministic, so that a round can be replayed from its weights alone.
"""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from .inputs import Bools, Floats, as_decisions


class Oracle(Protocol):
    """An oracle that is bound to the training individuals."""

    design: NDArray[Any]
    """The training individuals, encoded."""

    def encode(self, X: Floats) -> NDArray[Any]:
        """Turn features into the form that `decide` reads."""

    def solve(self, gains: Floats) -> Any:
        """Return one classifier per task."""

    def decide(self, classifiers: Any, design: NDArray[Any]) -> Bools:
        """Apply the classifiers to encoded individuals."""


class RegressionOracle:
    """The paper's heuristic: regress the gains on the features, and say 1 where the fit is > 0."""

    # A fit that is zero but for rounding must give 0 whichever way it was rounded.
    TIE = 1e-13

    def __init__(self, X: Floats) -> None:
        # In an orthonormal basis, found once, least squares for all tasks is one matrix product.
        self._centre = X.mean(axis=0)
        scale = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        _, lengths, axes = np.linalg.svd((X - self._centre) / scale, full_matrices=False)
        kept = lengths > 1e-9 * lengths[0]
        self._basis = axes[kept].T / lengths[kept] / scale[:, None]
        self._intercept = len(X) ** -0.5
        self.design = self.encode(X)

    def encode(self, X: Floats) -> Floats:
        return np.column_stack([np.full(len(X), self._intercept), (X - self._centre) @ self._basis])

    def solve(self, gains: Floats) -> Floats:
        return self.design.T @ gains

    def decide(self, classifiers: Floats, design: Floats) -> Bools:
        return design @ classifiers > self.TIE


class WeightedRegressionOracle(RegressionOracle):
    """Least squares of the gains' signs, weighted by their sizes: a closer heuristic."""

    TIE = 1e-9

    def solve(self, gains: Floats) -> Floats:
        return self._least_squares(gains)(gains)

    def _least_squares(self, gains: Floats) -> Callable[[Floats], Floats]:
        """Return the map from weighted targets to coefficients, for the weights |gains|."""
        sizes = np.abs(gains)
        if (sizes == sizes[:, :1]).all():  # true of error rates: one matrix then serves all tasks
            gram = self._gram(sizes[:, 0])
            return lambda targets: np.linalg.solve(gram, self.design.T @ targets)
        grams = np.stack([self._gram(task) for task in sizes.T])
        return lambda targets: (
            np.linalg.solve(grams, (targets.T @ self.design)[..., None])[..., 0].T
        )

    def _gram(self, sizes: Floats) -> Floats:
        gram = (self.design.T * sizes) @ self.design
        gram.flat[:: len(gram) + 1] += 1e-14  # stays invertible when some weights are zero
        return gram


class RefinedOracle(WeightedRegressionOracle):
    """Goes on from weighted least squares, towards the classifier that collects the most gain.

    Least squares spends effort on people far from the boundary, whose decisions it cannot change.
    Each step here raises Σ gain × S(fit), where S is a smooth step with slope max(0, 1 − |fit|).
    The weighted Gram matrix bounds that sum's curvature, so no step can lower it. The step from a
    fit of zero is weighted least squares.
    """

    STEPS = 5

    def solve(self, gains: Floats) -> Floats:
        step = self._least_squares(gains)
        classifiers = step(gains)
        for _ in range(self.STEPS):
            classifiers += step(gains * np.maximum(0, 1 - np.abs(self.design @ classifiers)))
        return classifiers


class FiniteClass:
    """A finite class of classifiers, searched exactly: the oracle that the theorems assume.

    Args:
        hypotheses: Functions from the feature matrix to one 0/1 decision per row, such as the
            `predict` methods of fitted models. By default each column of the features is taken
            as one classifier's decisions. The two constant classifiers are always added.

    >>> from synrd_pytest.aif import AIFClassifier
    >>> rules = FiniteClass([lambda X: X[:, 0] > 0])
    >>> model = AIFClassifier(oracle=rules, rounds=3).fit([[-1], [1]], [[0, 1], [1, 1]])
    >>> model.predict_proba([[-5], [5]]).tolist()
    [[0.0, 1.0], [1.0, 1.0]]
    """

    def __init__(self, hypotheses: Iterable[Callable[[Floats], ArrayLike]] | None = None) -> None:
        self.hypotheses = None if hypotheses is None else tuple(hypotheses)
        for hypothesis in self.hypotheses or ():
            if not callable(hypothesis):
                raise ValueError(
                    f"a hypothesis must be a function, not {type(hypothesis).__name__}"
                )

    def __repr__(self) -> str:
        inside = "" if self.hypotheses is None else f"<{len(self.hypotheses)} hypotheses>"
        return f"FiniteClass({inside})"


class ExactOracle:
    """Tries every member of a finite class. Ties go to the first."""

    def __init__(self, X: Floats, finite: FiniteClass) -> None:
        self._hypotheses = finite.hypotheses
        self.design = self.encode(X)
        self._members = self.design.T.astype(float)

    def encode(self, X: Floats) -> Bools:
        columns = X.T if self._hypotheses is None else [h(X) for h in self._hypotheses]
        if any(np.shape(column) != (len(X),) for column in columns):
            raise ValueError(f"each hypothesis must return one decision for each of {len(X)} rows")
        table = np.column_stack([*columns, np.zeros(len(X)), np.ones(len(X))])
        return as_decisions(table, "the table of the hypotheses' decisions")

    def solve(self, gains: Floats) -> NDArray[np.intp]:
        return (self._members @ gains).argmax(axis=0)

    def decide(self, classifiers: NDArray[np.intp], design: Bools) -> Bools:
        return design.take(classifiers, axis=1)


class ClassifierOracle:
    """Fits a scikit-learn classifier to each task, with the cheaper decision as the label."""

    def __init__(self, X: Floats, classifier: Any, seed: int) -> None:
        self.design = X
        self._template = clone(classifier)
        unseeded = [
            name
            for name, value in self._template.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        self._template.set_params(**dict.fromkeys(unseeded, seed))

    def encode(self, X: Floats) -> Floats:
        return X

    def solve(self, gains: Floats) -> list[Any]:
        return [self._fit(task) for task in gains.T]

    def decide(self, classifiers: list[Any], design: Floats) -> Bools:
        decisions = np.empty((len(design), len(classifiers)), dtype=bool)
        for task, model in enumerate(classifiers):
            decisions[:, task] = model if isinstance(model, bool) else model.predict(design)
        return decisions

    def _fit(self, gains: Floats) -> Any:
        """Return a fitted model, or the constant decision when it is the best for everybody."""
        wants_one = gains > 0
        if not (wants_one.any() and (gains < 0).any()):
            return bool(wants_one.any())
        # Weights of mean 1 leave the classifier's regularisation meaning what it usually does.
        weights = np.abs(gains) / np.abs(gains).mean()
        prefix, _ = _last_step(self._template)
        # With metadata routing on, a pipeline refuses a parameter that is addressed to a step.
        with config_context(enable_metadata_routing=False):
            return clone(self._template).fit(
                self.design, wants_one.astype(int), **{f"{prefix}sample_weight": weights}
            )


def _last_step(estimator: Any) -> tuple[str, Any]:
    """Return the prefix that takes a parameter to the end of any pipelines, and what is there."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def bind_oracle(choice: Any, X: Floats, seed: int) -> Oracle:
    """Build the oracle that the `oracle` parameter of the classifier names."""
    if choice is None or isinstance(choice, str):
        if choice in (None, "refined"):
            return RefinedOracle(X)
        if choice == "weighted":
            return WeightedRegressionOracle(X)
        if choice == "regression":
            return RegressionOracle(X)
    elif isinstance(choice, FiniteClass):
        return ExactOracle(X, choice)
    elif hasattr(choice, "__sklearn_tags__") and not isinstance(choice, type):
        prefix, last = _last_step(choice)
        if not (is_classifier(choice) and has_fit_parameter(last, "sample_weight")):
            role = "an oracle's last step" if prefix else "an oracle"
            raise ValueError(
                f"{type(last).__name__} cannot be {role}: "
                "it must be a classifier whose fit takes sample_weight"
            )
        return ClassifierOracle(X, choice, seed)
    raise ValueError(
        "oracle must be 'refined', 'weighted', 'regression', a FiniteClass or an instance of "
        f"a scikit-learn classifier, not {choice!r}"
    )
