"""The models that the paper's experiment compares, and how it scores them."""

import warnings

from .classifier import AIFClassifier, SpreadWarning
from .datasets import Sample
from .metrics import Audit, audit


def authors_model(training: Sample, alpha: float, rounds: int | None = None) -> AIFClassifier:
    """Fit with the paper's oracle and the loop behind its figures."""
    model = AIFClassifier(alpha, oracle="regression", solver="authors", rounds=rounds)
    with warnings.catch_warnings():
        # Whether this loop meets the spread is among the things that the experiment measures.
        warnings.simplefilter("ignore", SpreadWarning)
        return model.fit(training.X, training.Y)


def unconstrained_model(training: Sample) -> AIFClassifier:
    """Fit for accuracy alone. The first round weighs everybody alike, so it is that model."""
    return authors_model(training, alpha=1, rounds=1)


def audit_all(model: AIFClassifier, training: Sample, held_out: Sample) -> dict[str, Audit]:
    """Audit the error rates of a model fitted on `training`, there and in three ways outside."""
    mapped = model.for_tasks(training.Y_new)
    return {
        "training": Audit(model.rates_, model.error_, model.spread_),
        "new_individuals": audit(held_out.Y, model.predict_proba(held_out.X)),
        "new_tasks": Audit(mapped.rates_, mapped.error_, mapped.spread_),
        "both_new": audit(held_out.Y_new, mapped.predict_proba(held_out.X)),
    }


def coin_mixture(unconstrained: Audit, spread: float) -> Audit:
    """Return the baseline: toss a fair coin just often enough to narrow the rates to `spread`."""
    if spread >= unconstrained.spread:
        return unconstrained
    kept = spread / unconstrained.spread
    coin = (1 - kept) / 2
    return Audit(kept * unconstrained.rates + coin, kept * unconstrained.error + coin, spread)
