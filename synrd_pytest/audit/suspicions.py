"""Going on with fresh fits where the first ones look like a leak and do not prove one."""

import math
from typing import NamedTuple, cast

from synrd_pytest.audit import bounds, tables
from synrd_pytest.audit.attacks import Attack, Outcome, best_event, midpoint_event, outcome_of
from synrd_pytest.audit.bounds import Counts
from synrd_pytest.audit.fitting import FitFailed, Fitter
from synrd_pytest.audit.pairs import PAIRS
from synrd_pytest.audit.plan import AuditPlan, Batch
from synrd_pytest.audit.records import Event, TestName
from synrd_pytest.audit.scores import OutputScores, shows
from synrd_pytest.audit.violations import describe_counts, meaning

# The chance that one round of further fits accuses a sound synthesizer.
_RISK = 0.0005
# The fits on each of the two tables in each round, as shares of the audit's planned fits.
_ROUNDS = (1 / 16, 1 / 6, 1 / 3)
_FEWEST_FITS = 20
# Noise that ignores ε is tested at a budget that allows this loss between its two tables.
_SMALL_LOSS = 0.1


class Doubt(NamedTuple):
    """A suspicion that was neither proved nor dispelled, and what would settle it."""

    text: str


def follow_pair(
    name: str,
    without: OutputScores,
    with_canary: OutputScores,
    epsilon: float,
    plan: AuditPlan,
    fitter: Fitter,
) -> Outcome | Doubt | None:
    """Settle what the first fits on a pair of tables suggest, if they suggest anything.

    Each round counts the event that the round before chose, so its bound is a sound one.
    """
    for number, fits in enumerate(_rounds(plan), 1):
        event = best_event(without, with_canary)
        counts = bounds.count(shows(event, without), shows(event, with_canary))
        if not _is_suspect(counts, plan.canary_steps * epsilon):
            return None
        test = _test_of(name, event)
        sign, bug = meaning(test, event)
        seen = f"It saw {sign} in {describe_counts(counts)}, which may mean that {bug}."
        epsilon = plan.testing_epsilon
        # A leak that bypasses the noise stays as large under a claim that allows far less.
        if number == len(_ROUNDS) and not counts.hits_without:
            epsilon /= 4
        batches = plan.pair(name, epsilon, fits, f"round {number}")
        try:
            outcome, (without, with_canary) = _round(test, event, batches, plan, fitter)
        except FitFailed as failure:
            return Doubt(f"{seen} The audit could not go on, because {failure}.")
        if outcome.is_violation:
            return outcome
    is_dispelled = epsilon == plan.testing_epsilon and not _is_open(outcome)
    return None if is_dispelled else _unsettled(seen, plan)


def follow_ignored_epsilon(
    low: OutputScores, high: OutputScores, seen: str, plan: AuditPlan, fitter: Fitter
) -> Outcome | Doubt | None:
    """Test the noise at so small a budget that noise of an unchanged size breaks the claim."""
    for number, fits in enumerate(_rounds(plan)[:2], 1):
        batches = plan.noise_pair(_SMALL_LOSS / plan.noise_steps, fits, f"round {number}")
        try:
            event = midpoint_event(low, high)
            outcome, (low, high) = _round("ignored epsilon", event, batches, plan, fitter)
        except FitFailed as failure:
            return Doubt(f"{seen} The audit could not go on, because {failure}.")
        if outcome.is_violation:
            return outcome
    return _unsettled(seen, plan) if _is_open(outcome) else None


def _rounds(plan: AuditPlan) -> list[int]:
    return [max(_FEWEST_FITS, round(share * plan.fits)) for share in _ROUNDS]


def _round(
    test: TestName, event: Event, batches: dict[str, Batch], plan: AuditPlan, fitter: Fitter
) -> tuple[Outcome, list[OutputScores]]:
    scores, (first, second) = fitter.scores(batches), batches
    steps = plan.noise_steps if test == "ignored epsilon" else plan.canary_steps
    outcome = outcome_of(Attack(test, event, (first, second)), plan, batches, scores, steps, _RISK)
    return outcome, list(scores.values())


def _is_suspect(counts: Counts, allowed_loss: float) -> bool:
    """Whether an event is clearly tied to the canary, and perhaps more than the claim allows.

    The event is the best of many, so this is no proof.
    """
    if bounds.epsilon_bound(counts, 0, risk=0.01) <= min(allowed_loss / 2, 0.5):
        return False
    if not counts.hits_without:
        return True
    ratio = (counts.hits_with / counts.fits_with) / (counts.hits_without / counts.fits_without)
    return math.log(ratio) > allowed_loss + 0.2


def _is_open(outcome: Outcome) -> bool:
    """Whether fresh fits still point to a violation, though not with enough confidence."""
    return bounds.epsilon_bound(outcome.counts, 0, risk=0.1) > outcome.steps * outcome.allowed


def _unsettled(seen: str, plan: AuditPlan) -> Doubt:
    remedy = f"Audit with {4 * plan.fits:,} fits"
    if not plan.about.neighbours:
        remedy += ", or declare its neighbours"
    return Doubt(f"{seen} Further fits neither proved nor dispelled that. {remedy}.")


def _test_of(pair: str, event: Event) -> TestName:
    if pair in PAIRS:
        return cast(TestName, pair)
    if event["score"].endswith("distance"):
        return "memorised rows"
    return "domain" if event["score"] in tables.DOMAIN_SCORES else "claimed epsilon"
