"""The scikit-learn estimator."""

import copy
import warnings
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .game import Game
from .inputs import Floats, as_labels, check_number, refuse_cells
from .metrics import ROUNDING, Rate, audit, measure, require_defined
from .mixture import Mixture, Solution
from .oracles import bind_oracle
from .solvers import solve_authors, solve_paper, solve_practical

SOLVERS = ("practical", "paper", "authors")


class SpreadWarning(UserWarning):
    """The fitted model's individual rates span more than 2·alpha on the training data."""


class AIFClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Randomised classifiers for many tasks that give every person about the same error rate.

    It minimises the overall error, subject to each training individual's rate, averaged over the
    tasks, lying within `alpha` of a common level. The promise is about the probabilities of
    `predict_proba` on the training data: rounding them voids it, and new people and new tasks
    need an audit of their own. The fitted model holds its training data, for `for_tasks`.

    Args:
        alpha: Half the allowed spread of the individual rates.
        rate: The rate to equalise: "error", "false_positive" or "false_negative".
        oracle: What learns one task: "weighted" least squares, the same "refined" (the default),
            the paper's "regression" heuristic, a `FiniteClass`, or a scikit-learn classifier
            whose `fit` takes `sample_weight`.
        solver: "practical" ends with a linear programme that always meets the spread. "paper" is
            Algorithm 2, whose α is `alpha / 2`. "authors" is the loop behind the paper's figures.
        rounds: The number of rounds T. This and the next three default to the solver's own.
        bound: The bound B on the sum of the multipliers.
        step: The step η of the multipliers.
        nu: The accuracy ν of the "paper" and "authors" solvers.
        batches: Show each round a fresh batch of tasks, as Algorithm 2 does. It needs
            `solver="paper"` and at least T tasks.
        random_state: Seeds `predict`, the batches, and an oracle that has no seed of its own.

    Attributes:
        rates_: Each training individual's rate on the model's tasks.
        error_: The overall error on the training individuals.
        spread_: The highest of `rates_` minus the lowest.
        gamma_: The common level that training aimed at.
        trajectory_: With `solver="authors"`, one row a round: the error, and the furthest rate
            from γ, of the average of the rounds so far. Otherwise None.
        classes_: The tasks' positions, as in scikit-learn's other multilabel classifiers.
    """

    def __init__(
        self,
        alpha: float = 0.05,
        *,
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
        self.rate = rate
        self.oracle = oracle
        self.solver = solver
        self.rounds = rounds
        self.bound = bound
        self.step = step
        self.nu = nu
        self.batches = batches
        self.random_state = random_state

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Learn from features X (people × features) and 0/1 labels Y (people × tasks)."""
        settings = self._solver_settings()
        if Y is None:
            raise ValueError("AIFClassifier requires y to be passed, but the target y is None")
        features = self._features(X, reset=True)
        labels = as_labels(Y)
        if len(labels) != len(features):
            raise ValueError(f"X has {len(features)} rows but Y has {len(labels)}")
        require_defined(labels, self.rate)

        rng = check_random_state(self.random_state)
        game = Game(bind_oracle(self.oracle, features, rng.randint(2**31 - 1)), labels, self.rate)
        solution = self._solve(game, settings, rng)
        self.gamma_ = solution.gamma
        self.trajectory_ = solution.trajectory
        self._adopt(Mixture(game, solution))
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

        `Y_new` holds the new tasks' labels for the *training* individuals, in the same order.
        Fairness is not trained again: the result's `spread_` says how much of it carried over.
        """
        check_is_fitted(self)
        game = self._mixture.game
        labels = as_labels(Y_new, "Y_new")
        if len(labels) != game.people:
            raise ValueError(
                f"Y_new must label the {game.people} training individuals, "
                f"but has {len(labels)} rows"
            )
        model = copy.copy(self)
        model._adopt(Mixture(game.with_tasks(labels), self._mixture.solution))
        return model

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of deciding 1, one row a person and one column a task."""
        check_is_fitted(self)
        return self._mixture.probabilities(self._features(X, reset=False))

    def predict(self, X: ArrayLike, *, random_state: Any = None) -> NDArray[np.int_]:
        """Draw 0/1 decisions from `predict_proba`, with this seed or else the model's."""
        probabilities = self.predict_proba(X)
        rng = check_random_state(self.random_state if random_state is None else random_state)
        return (rng.random_sample(probabilities.shape) < probabilities).astype(int)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the expected share of right decisions."""
        return 1 - audit(y, self.predict_proba(X)).error

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_mixture")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        tags.target_tags.single_output = False
        tags.target_tags.multi_output = True
        return tags

    def _features(self, X: ArrayLike, *, reset: bool) -> Floats:
        # scikit-learn's own message for NaN is a paragraph about other estimators.
        features = validate_data(
            self, X, reset=reset, dtype=np.float64, order="C", copy=reset, ensure_all_finite=False
        )
        refuse_cells(features, ~np.isfinite(features), "X must have no NaN or infinity")
        return features

    def _solver_settings(self) -> dict[str, Any]:
        """Check the parameters, and return those that override the solver's defaults."""
        check_number(self.alpha, "alpha", most=1)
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

    def _solve(self, game: Game, settings: dict[str, Any], rng: np.random.RandomState) -> Solution:
        if self.solver == "paper":
            return solve_paper(
                game, self.alpha, batch_rng=rng if self.batches else None, **settings
            )
        if self.solver == "authors":
            return solve_authors(game, self.alpha, **settings)
        return solve_practical(game, self.alpha, **settings)

    def _adopt(self, mixture: Mixture) -> None:
        """Predict with this mixture from now on, and record how it does in training."""
        game = mixture.game
        result = measure(game.labels, mixture.probabilities(), game.rate)
        self._mixture = mixture
        self.classes_ = np.arange(game.tasks)
        self.rates_, self.error_, self.spread_ = result.rates, result.error, result.spread
