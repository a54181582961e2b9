"""The scikit-learn estimator."""

import copy
import functools
import warnings
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from .certificate import Certificate, Target, split_people
from .decisions import Lottery
from .game import Game
from .inputs import (
    Floats,
    as_labels,
    as_probabilities,
    as_sample_weight,
    as_training_labels,
    check_number,
    check_share,
    refuse_cells,
)
from .metrics import ROUNDING, Rate, counted_cells, expected_mistakes, measure, require_defined
from .mixture import Mixture, Solution
from .oracles import bind_oracle
from .path import ROUNDS, ModelPath, solve_path
from .solvers import solve_authors, solve_paper, solve_practical

SOLVERS = ("practical", "paper", "authors")


class SpreadWarning(UserWarning):
    """The fitted model's individual rates span more than 2·alpha on the training data.

    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", SpreadWarning)  # makes such a fit fail
    """


class CoinWarning(UserWarning):
    """Only a coin, or a model that is hardly more accurate than one, could be certified.

    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", CoinWarning)  # makes such a fit fail
    """


class AIFClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Randomised classifiers for many tasks that give every person about the same error rate.

    It minimises the overall error, subject to each individual's rate, averaged over the tasks,
    lying within `alpha` of a common level. With `beta`, that is certified for all but a share
    `beta` of new people. Without it, it holds for the training people only. Either promise is about
    the probabilities of `predict_proba`, and rounding them voids it. The fitted model holds its
    training data, for `for_tasks`.

    Args:
        alpha: Half the allowed spread of the individual rates.
        beta: The share of new people whose rate may be further than `alpha` from `gamma_`. With
            it, `fit` holds out 45% of the people and keeps the most accurate model that they
            can certify.
        confidence: The probability with which the certificate is true.
        rate: The rate to equalise: "error", "false_positive" or "false_negative".
        oracle: The learner for one task. "weighted" is weighted least squares, "refined" (the
            default) improves on that near the boundary, and "regression" is the paper's heuristic.
            It can also be a `FiniteClass`, or a scikit-learn classifier whose `fit` takes
            `sample_weight`, or a `Pipeline` that ends in one.
        solver: "practical" ends with a linear programme that always meets the spread. "paper" is
            Algorithm 2, whose α is `alpha / 2`. "authors" is the loop behind the paper's figures.
        rounds: The number of rounds T. This and the next three default to the solver's own.
            With `beta`, they apply to each of five training constraints.
        bound: The bound B on the sum of the multipliers.
        step: The step η of the multipliers.
        nu: The accuracy ν of the "paper" and "authors" solvers.
        batches: Show each round a fresh batch of tasks, as Algorithm 2 does. It needs
            `solver="paper"` and at least T tasks.
        random_state: Seeds the choice of held-out people, the batches, an oracle that has no seed
            of its own, and `predict` until the model is loaded or copied.

    Attributes:
        certificate_: With `beta`, the `Certificate`. Otherwise None.
        gamma_: The common level: the certified one, or else the one that training aimed at.
        rates_: The rate of each person given to `fit`, on the model's tasks.
        error_: The overall error on those people.
        spread_: The highest of `rates_` minus the lowest.
        trajectory_: With `solver="authors"` and no `beta`, one row per round: the error, and the
            furthest rate from γ, of the average of the rounds so far. Otherwise None.
        classes_: The tasks' positions, as in scikit-learn's other multilabel classifiers.

    >>> from synrd_pytest.aif import make_tasks
    >>> X, Y = make_tasks(people=600, tasks=20, features=3)
    >>> model = AIFClassifier(alpha=0.15, beta=0.1, rounds=20).fit(X, Y)
    >>> model.certificate_.confidence, model.predict(X[:5]).shape
    (0.95, (5, 20))
    """

    def __init__(
        self,
        alpha: float = 0.05,
        *,
        beta: float | None = None,
        confidence: float = 0.95,
        rate: Rate = "error",
        oracle: Any = None,
        solver: Literal["practical", "paper", "authors"] = "practical",
        rounds: int | None = None,
        bound: float | None = None,
        step: float | None = None,
        nu: float | None = None,
        batches: bool = False,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.confidence = confidence
        self.rate = rate
        self.oracle = oracle
        self.solver = solver
        self.rounds = rounds
        self.bound = bound
        self.step = step
        self.nu = nu
        self.batches = batches
        self.random_state = random_state

    def fit(self, X: ArrayLike, Y: ArrayLike | None = None, *, y: ArrayLike | None = None) -> Self:
        """Learn from features X (people × features) and 0/1 labels Y (people × tasks).

        X may be sparse. A missing label is NaN. `y` is scikit-learn's name for `Y`.
        """
        settings = self._solver_settings()
        if Y is not None and y is not None:
            raise ValueError("Y and y are two names for the labels, so pass only one of them")
        given = y if Y is None else Y
        if given is None:
            raise ValueError("AIFClassifier requires y to be passed, but the target y is None")
        features = self._features(X, reset=True)
        labels = as_training_labels(given, "Y")
        if len(labels) != len(features):
            raise ValueError(f"X has {len(features)} rows but Y has {len(labels)}")
        require_defined(labels, self.rate)

        rng = check_random_state(self.random_state)
        seed = rng.randint(2**31 - 1)
        if self.beta is not None:
            target = Target(self.alpha, self.beta, self.confidence, self.rate)
            path = self._fit_path(features, labels, target, settings, rng, seed)
            self._path: ModelPath | None = path
            self._certify(path, labels, mapped=False)
            return self

        game = Game(bind_oracle(self.oracle, features, seed), labels, self.rate)
        mixture = Mixture(game, self._solve(game, settings, rng, self.alpha))
        self._path = None
        self.certificate_: Certificate | None = None
        self._adopt(mixture, labels)
        if self.spread_ > 2 * self.alpha + ROUNDING:
            warnings.warn(
                f"the training spread is {self.spread_:.4g}, above the allowed {2 * self.alpha:g}; "
                "raise rounds or bound, or use solver='practical'",
                SpreadWarning,
                stacklevel=2,
            )
        return self

    def for_tasks(self, Y_new: ArrayLike) -> Self:
        """Return a fitted model for new tasks, by the paper's mapping ψ̂. This one is unchanged.

        `Y_new` holds the new tasks' labels for all the people given to `fit`, in the same order.
        Fairness is not trained again. Without `beta`, the result's `spread_` says how much of it
        carried over. With `beta`, the same held-out people certify a model for the new tasks. That
        assumes that the tasks were chosen without looking at those people.
        """
        check_is_fitted(self)
        labels = as_training_labels(Y_new, "Y_new")
        if len(labels) != len(self.rates_):
            raise ValueError(
                f"Y_new must have a row for each of the {len(self.rates_)} people given to fit, "
                f"but has {len(labels)} rows"
            )
        model = copy.copy(self)
        if self._path is None:
            game = self._mixture.game.with_tasks(labels)
            model._adopt(Mixture(game, self._mixture.solution), labels)
        else:
            model._certify(self._path, labels, mapped=True)
        model._lottery = self._lottery.branch(self.random_state)
        return model

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of deciding 1, one row per person and one column per task."""
        check_is_fitted(self)
        return self._mixture.probabilities(self._features(X, reset=False))

    def _has_two_tasks(self) -> bool:
        return len(getattr(self, "classes_", ())) == 2

    @available_if(_has_two_tasks)  # type: ignore[untyped-decorator]
    def decision_function(self, X: ArrayLike) -> Floats:
        """Return `predict_proba` minus ½. Only a model for exactly two tasks has this method.

        scikit-learn's ranking scorers take two columns of probabilities for the two classes of one
        task, and drop the first. They prefer this method, and leave its columns alone.
        """
        return self.predict_proba(X) - 0.5

    def predict(self, X: ArrayLike, *, random_state: Any = None) -> NDArray[np.int_]:
        """Draw 0/1 decisions from `predict_proba`.

        Each call draws afresh. A new fit with the same seed gives the same people, in the same
        order, the same decisions, however they are divided among calls. A model that was loaded,
        copied or forked never repeats its draws, so it can be loaded for each request.

        A `random_state` here replaces the model's draws for this call. The same number gives the
        same draws, so pass a different one for each batch.
        """
        check_is_fitted(self)
        features = self._features(X, reset=False)
        probabilities = self._mixture.probabilities(features)
        if random_state is None:
            draws = self._lottery.draw(features, probabilities.shape[1], self.random_state)
        else:
            draws = check_random_state(random_state).random_sample(probabilities.shape)
        return (draws < probabilities).astype(int)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the expected share of right decisions, optionally with a weight per person."""
        labels = as_labels(y)
        probabilities = as_probabilities(self.predict_proba(X), "predictions", labels.shape)
        mistakes, labelled = (
            expected_mistakes(labels, probabilities),
            counted_cells(labels, "error"),
        )
        weights = np.ones((len(labels), 1))
        if sample_weight is not None:
            weights[:, 0] = as_sample_weight(sample_weight, len(labels))
        total = np.sum(weights * labelled)
        if total == 0:
            raise ValueError("there is nothing to score: every label is missing or has weight zero")
        return float(1 - np.sum(weights * mistakes) / total)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Load a saved model with draws of its own, and fill in what one of version 0.1.0 lacks."""
        super().__setstate__({"beta": None, "confidence": 0.95, **state})
        if "_mixture" in state and "_lottery" not in state:
            self._path = self.certificate_ = None
            self._mixture.game.coverage = 1.0
        if "_mixture" in state:
            self._lottery = Lottery(self.random_state, self._mixture.game.labels, is_copy=True)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_mixture")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        tags.target_tags.single_output = False
        tags.target_tags.multi_output = True
        return tags

    def _features(self, X: ArrayLike, *, reset: bool) -> Floats:
        # scikit-learn's own message for NaN is a paragraph about other estimators.
        features = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=np.float64,
            order="C",
            copy=reset,
            ensure_all_finite=False,
        )
        # The built-in oracles centre the features, which leaves no zeros to save.
        if issparse(features):
            features = features.toarray()
        refuse_cells(features, ~np.isfinite(features), "X must have no NaN or infinity")
        return features

    def _solver_settings(self) -> dict[str, Any]:
        """Check the parameters, and return those that override the solver's defaults."""
        check_number(self.alpha, "alpha", most=1)
        check_share(self.confidence, "confidence")
        if self.beta is not None:
            check_share(self.beta, "beta")
        if self.solver not in SOLVERS:
            raise ValueError(f"solver must be one of {', '.join(SOLVERS)}, not {self.solver!r}")
        given = {"rounds": self.rounds, "bound": self.bound, "step": self.step, "nu": self.nu}
        settings = {name: value for name, value in given.items() if value is not None}
        for name, value in settings.items():
            check_number(value, name)
        if not isinstance(settings.get("rounds", 1), Integral):
            raise ValueError(f"rounds must be a whole number, not {self.rounds!r}")
        if self.batches and self.solver != "paper":
            raise ValueError("batches=True needs solver='paper'")
        if "nu" in settings and self.solver == "practical":
            raise ValueError("nu needs solver='paper' or solver='authors'")
        return settings

    def _solve(
        self, game: Game, settings: dict[str, Any], rng: np.random.RandomState, slack: float
    ) -> Solution:
        if self.solver == "paper":
            return solve_paper(game, slack, batch_rng=rng if self.batches else None, **settings)
        if self.solver == "authors":
            return solve_authors(game, slack, **settings)
        return solve_practical(game, slack, **settings)

    def _fit_path(
        self,
        features: Floats,
        labels: Floats,
        target: Target,
        settings: dict[str, Any],
        rng: np.random.RandomState,
        oracle_seed: int,
    ) -> ModelPath:
        """Hold people out, and train on the rest under each of several constraints."""
        split = split_people(len(labels), target, rng)
        oracle = bind_oracle(self.oracle, features[split.training], oracle_seed)
        game = Game(oracle, labels[split.training], self.rate)
        if self.solver == "practical":
            settings = {"rounds": ROUNDS, **settings}
        solve = functools.partial(self._solve, game, settings, rng)
        return ModelPath(game, solve_path(game, self.alpha, solve), features, split, target)

    def _certify(self, path: ModelPath, labels: Floats, *, mapped: bool) -> None:
        """Adopt the most accurate mixture on the path that can be certified for these tasks."""
        mixture, choice = path.certified_mixture(labels, mapped=mapped)
        self.certificate_ = choice.certificate
        self._adopt(mixture, labels, path.features)
        if choice.hardly_beats_coin:
            warnings.warn(
                "only a coin, or a model that is hardly better, could be certified: its held-out "
                f"error is {choice.certificate.error:.3f}, against "
                f"{choice.certificate.unconstrained_error:.3f} with no constraint; raise alpha or "
                "beta, or add people, tasks or better features",
                CoinWarning,
                stacklevel=3,
            )

    def _adopt(self, mixture: Mixture, labels: Floats, features: Floats | None = None) -> None:
        """Predict with this mixture from now on, and record how it treats the people of `fit`."""
        game = mixture.game
        result = measure(labels, mixture.probabilities(features), game.rate)
        self._mixture = mixture
        self._lottery = Lottery(self.random_state, labels)
        self.gamma_, self.trajectory_ = mixture.solution.gamma, mixture.solution.trajectory
        self.classes_ = np.arange(game.tasks)
        self.rates_, self.error_, self.spread_ = result.rates, result.error, result.spread
