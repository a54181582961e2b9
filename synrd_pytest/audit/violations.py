"""What an attack's outcome means: the likely bug, and the record of a violation."""

from collections.abc import Iterable

import numpy as np

from synrd_pytest.audit import tables
from synrd_pytest.audit.attacks import Outcome
from synrd_pytest.audit.bounds import Counts
from synrd_pytest.audit.pairs import PAIRS
from synrd_pytest.audit.records import Event, Side, TestName, Violation
from synrd_pytest.audit.scores import OutputScores

SYMBOLS = {"epsilon": "ε", "mu": "μ"}

_LEVELS = "levels are read from the rows, and not from the declared domain"
_RANGES = "ranges are read from the rows, and not from the declared domain"
_COPIES = "rows are copied to the output"
_FIXED_SEED = "the noise has a fixed seed, so it is the same in every fit, or there is none"
# For each score of the canary tables, what its event is and the kind of bug that it points to.
_MEANINGS = {
    "new level": ("a level that only the canary has", _LEVELS),
    "new integer": ("an integer as high as only the canary's", _RANGES),
    "new amount": ("a number below those of all other rows", _RANGES),
    "lowest amount": ("a minimum near the canary's", _RANGES),
    "outlier digits": ("a number near the canary's", "numbers or ranges are read from the rows"),
    "new missing": (
        "a missing value where only the canary has one",
        "missing values are detected or counted without noise",
    ),
    "outlier distance": ("a row close to the canary", _COPIES),
    "rare row distance": ("a row close to the canary", _COPIES),
    "digest": ("one and the same output", _FIXED_SEED),
}
_SHARE_OF_ROWS = "a high share of rows like the canary"
# A tenth of the usual distance to the nearest of the 20 or so output rows that a fit without noise
# spreads over the canary's cell. Rows that come nearer than this were made from the canary itself.
_JITTERED_COPY = {"outlier distance": 0.05, "rare row distance": 0.35}
# The real shares of the table without a canary, which noise moves by more than one row's worth.
_REAL_SHARES = dict.fromkeys((*tables.NEW_VALUES, "rare pair"), 0.0) | {"common level": 0.5}
_LEAST_NOISE = 0.004


def meaning(test: TestName, event: Event) -> tuple[str, str]:
    """An event in words, and the kind of bug that it points to."""
    if test in PAIRS:
        sign = f"{event['score']} {event['relation']} {event['value']:.3g}"
        return sign, PAIRS[test].likely_bug
    if test == "ignored epsilon":
        return _SHARE_OF_ROWS, "ε is ignored, or the noise does not grow as ε falls"
    return _MEANINGS.get(event["score"], (_SHARE_OF_ROWS, "the noise is too small for the budget"))


def describe_counts(counts: Counts) -> str:
    """How often an event showed."""
    return (
        f"{counts.hits_with} of {counts.fits_with} fits with the canary "
        f"and {counts.hits_without} of {counts.fits_without} without"
    )


def violations_of(outcomes: Iterable[Outcome], common: OutputScores) -> list[Violation]:
    """The strongest violation of each test and kind of bug, with the likeliest cause first.

    `common` holds the scores on the table without a canary.
    """
    found = sorted(
        (outcome for outcome in outcomes if outcome.is_violation),
        key=lambda outcome: (_rank(outcome), -outcome.bound / outcome.allowed),
    )
    has_fixed_noise = _has_fixed_noise(common)
    strongest: dict[tuple[str, str], Outcome] = {}
    for outcome in found:
        _, bug = meaning(outcome.attack.test, outcome.attack.event)
        # With the same noise in every fit, any test can tell the tables apart.
        if has_fixed_noise and _rank(outcome):
            bug = _FIXED_SEED
        strongest.setdefault((outcome.attack.test, bug), outcome)
    return [_violation(outcome, bug) for (_, bug), outcome in strongest.items()]


def summary_of(violations: list[Violation], epsilon: float) -> str:
    """The first violation, which is all that some reports show, and the further kinds of bug."""
    _, *others = dict.fromkeys(violation["likely_bug"] for violation in violations)
    further = (
        f" Further violations, which may have the same cause, suggest that {'; '.join(others)}."
    )
    summary = violations[0]["summary"] + (further if others else "")
    if (tested := violations[0]["epsilon"]) != epsilon:
        return f"The audit also fitted it at ε = {tested:.3g}, and found this there. {summary}"
    return summary


def _has_fixed_noise(common: OutputScores) -> bool:
    """Whether the shares are off the real ones, and yet vary only as sampling makes them."""
    rows = tables.InventedTable.output_rows
    shares = [(common[name], real) for name, real in _REAL_SHARES.items()]
    is_off = any(abs(each.mean() - real) > _LEAST_NOISE for each, real in shares)
    return is_off and all(
        each.var() <= 2.5 * (each.mean() * (1 - each.mean()) + 1 / rows) / rows
        for each, _ in shares
    )


def _rank(outcome: Outcome) -> int:
    """One bug trips several tests. Those that fewer kinds of bug can trip come first."""
    attack = outcome.attack
    if attack.event["score"] == "digest" or attack.test == "noise":
        return 1
    if attack.test == "memorised rows":
        # Too little noise also puts rows near the canary, but does not give them its digits.
        name = attack.event["score"]
        distances = outcome.with_canary[name]
        is_shown = distances < attack.event["value"]
        return 0 if np.median(distances[is_shown]) < _JITTERED_COPY[name] else 5
    if attack.test == "domain":
        # What is read from the rows never appears without the canary.
        return 2 if outcome.counts.hits_without == 0 and not any(attack.pilot) else 4
    return 3


def _violation(outcome: Outcome, likely_bug: str) -> Violation:
    attack, counts, batches = outcome.attack, outcome.counts, outcome.batches
    without, with_canary = (
        Side(rows=batch.table.own, seeds=batch.seeds, hits=hits)
        for batch, hits in zip(batches, (counts.hits_without, counts.hits_with), strict=True)
    )
    confidence = round(1 - outcome.risk, 4)
    summary = (
        f'The "{attack.test}" test shows that {SYMBOLS[outcome.measure]} is at least '
        f"{outcome.bound:.3g}, with {confidence:.2%} confidence, where the claim allows "
        f"{outcome.allowed:.3g}. It saw {meaning(attack.test, attack.event)[0]} in "
        f"{describe_counts(counts)}. The likely bug is that {likely_bug}."
    )
    return {
        "test": attack.test,
        "epsilon": batches[0].epsilon,
        "measure": outcome.measure,
        "bound": outcome.bound,
        "allowed": outcome.allowed,
        "confidence": confidence,
        "likely_bug": likely_bug,
        "summary": summary,
        "event": attack.event,
        "steps": outcome.steps,
        "columns": list(batches[0].table.schema),
        "shared_rows": batches[0].table.shared,
        "without_canary": without,
        "with_canary": with_canary,
    }
