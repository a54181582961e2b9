"""The paper's experiment: each learner at each allowed spread, in training and out of it."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from .classifier import AIFClassifier, SpreadWarning
from .datasets import LabelledPeople
from .inputs import Floats
from .metrics import Audit, audit

SETTINGS = {
    "training": "Training",
    "new_individuals": "New individuals",
    "new_tasks": "New tasks",
    "both_new": "Both new",
}
AUTHORS, DEFAULTS = "Authors' loop", "Defaults"
# The allowed spreads that the table shows, out of the paper's many.
SHOWN_SPREADS = (0.1, 0.2, 0.3)


def authors_model(
    training: LabelledPeople, alpha: float, rounds: int | None = None
) -> AIFClassifier:
    """Fit with the paper's oracle and the loop behind its figures."""
    model = AIFClassifier(alpha, oracle="regression", solver="authors", rounds=rounds)
    with warnings.catch_warnings():
        # Whether this loop meets the spread is among the things that the experiment measures.
        warnings.simplefilter("ignore", SpreadWarning)
        return model.fit(training.X, training.Y)


def unconstrained_model(training: LabelledPeople) -> AIFClassifier:
    """Fit for accuracy alone. The first round weighs everybody alike, so it is that model."""
    return authors_model(training, alpha=1, rounds=1)


def audit_all(
    model: AIFClassifier, training: LabelledPeople, held_out: LabelledPeople
) -> dict[str, Audit]:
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


@dataclass(frozen=True)
class Comparison:
    """The audits of every model, each by setting.

    Attributes:
        unconstrained: The audits of the paper's oracle with no constraint.
        unconstrained_default: The same for the default oracle.
        learners: The audits by learner, and then by allowed spread.
        trajectories: The course of the authors' loop, by allowed spread.
    """

    unconstrained: dict[str, Audit]
    unconstrained_default: dict[str, Audit]
    learners: dict[str, dict[float, dict[str, Audit]]]
    trajectories: dict[float, Floats]


def compare(
    training: LabelledPeople, held_out: LabelledPeople, spreads: Iterable[float]
) -> Comparison:
    """Fit the authors' loop and the defaults at each allowed spread, and audit them."""

    def audits(model: AIFClassifier) -> dict[str, Audit]:
        return audit_all(model, training, held_out)

    # The first round weighs everybody alike.
    refined = AIFClassifier(1, solver="authors", rounds=1).fit(training.X, training.Y)
    comparison = Comparison(
        audits(unconstrained_model(training)), audits(refined), {AUTHORS: {}, DEFAULTS: {}}, {}
    )
    for spread in spreads:
        authors = authors_model(training, spread / 2)
        assert authors.trajectory_ is not None
        comparison.trajectories[spread] = authors.trajectory_
        comparison.learners[AUTHORS][spread] = audits(authors)
        defaults = AIFClassifier(spread / 2).fit(training.X, training.Y)
        comparison.learners[DEFAULTS][spread] = audits(defaults)
    return comparison


def markdown_table(comparison: Comparison, spreads: Iterable[float]) -> str:
    """Tabulate error / spread, with the coin mixture's error at that spread in brackets."""
    header = ["Model", "Allowed spread", *SETTINGS.values()]
    rows = [header, ["---"] * len(header)]
    for name, audits in [
        ("Unconstrained", comparison.unconstrained),
        ("The same, default oracle", comparison.unconstrained_default),
    ]:
        rows.append([name, "", *map(_cell, audits.values())])
    for spread in spreads:
        for learner, runs in comparison.learners.items():
            row = [learner, f"{spread:g}"]
            for setting, each in runs[spread].items():
                coin = coin_mixture(comparison.unconstrained[setting], each.spread)
                row.append(f"{_cell(each)} ({coin.error:.3f})")
            rows.append(row)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(result: Audit) -> str:
    return f"{result.error:.3f} / {result.spread:.2f}"
