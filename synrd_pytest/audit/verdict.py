"""From the scores of an audit's fits to its verdict, in records and in sentences."""

import numpy as np

from synrd_pytest.audit import tables
from synrd_pytest.audit.attacks import Outcome, run_attacks
from synrd_pytest.audit.bounds import Counts
from synrd_pytest.audit.noise import describe_noise, estimate_noise, ignores_epsilon
from synrd_pytest.audit.plan import FEWEST_FITS_FOR_NOISE, Plan, later_seeds
from synrd_pytest.audit.records import AuditRecord, Side, Verdict, Violation
from synrd_pytest.audit.scores import Scores
from synrd_pytest.synthesizers.protocol import Outside

SYMBOLS = {"epsilon": "ε", "mu": "μ"}

_LEVELS = "levels are read from the rows, and not from the declared domain"
_RANGES = "ranges are read from the rows, and not from the declared domain"
_COPIES = "rows are copied to the output"
_LITTLE_NOISE = "the noise is too small for the budget"
# For each score, what its event is and the kind of bug that it points to.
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
    "digest": ("one and the same output", "the noise is the same in every fit, or there is none"),
}
_OTHER_MEANING = ("a high share of rows like the canary", _LITTLE_NOISE)
# A tenth of the usual distance to the nearest of the 20 or so output rows that a fit without noise
# spreads over the canary's cell. Rows that come nearer than this were made from the canary itself.
_JITTERED_COPY = {"outlier distance": 0.05, "rare row distance": 0.35}


def blank_record(plan: Plan, outside: Outside, verdict: Verdict, summary: str) -> AuditRecord:
    """The record of an audit that made no fits."""
    return {
        "synthesizer": plan.about.name,
        "epsilon": plan.epsilon,
        "delta": plan.delta,
        "claim": plan.about.claim,
        "neighbours": plan.about.neighbours,
        "outside": outside,
        "design": tables.DESIGN,
        "seed": plan.seed,
        "fits": 0,
        "verdict": verdict,
        "summary": summary,
        "warnings": [],
        "epsilon_bound": None,
        "epsilon_reach": None,
        "noise": None,
        "violations": [],
    }


def judge(plan: Plan, scores: dict[str, Scores], outside: Outside = "error") -> AuditRecord:
    """The record of an audit whose fits gave these scores."""
    outcomes = run_attacks(plan, scores)
    on_epsilon = [outcome for outcome in outcomes if outcome.measure == "epsilon"]
    record = blank_record(plan, outside, "none found", "")
    record["fits"] = plan.fits
    record["epsilon_bound"] = max(outcome.bound for outcome in on_epsilon)
    record["epsilon_reach"] = max(outcome.reach for outcome in on_epsilon)
    record["violations"] = _violations(plan, outcomes, scores)
    record["fits"] = sum(plan.batches[name].seeds["count"] for name in scores)
    _add_noise(record, plan, scores)
    if violations := record["violations"]:
        record["verdict"] = "violation"
        record["summary"] = violations[0]["summary"] + _other_causes(violations)
    else:
        record["summary"] = _what_could_be_seen(record, outcomes)
        record["warnings"] += _suspicions(plan, outcomes, scores)
    return record


def describe_counts(counts: Counts) -> str:
    """How often an event showed."""
    return (
        f"{counts.hits_with} of {counts.fits_with} fits with the canary "
        f"and {counts.hits_without} of {counts.fits_without} without"
    )


def _meaning(outcome: Outcome) -> tuple[str, str]:
    return _MEANINGS.get(outcome.attack.event["score"], _OTHER_MEANING)


def _violations(plan: Plan, outcomes: list[Outcome], scores: dict[str, Scores]) -> list[Violation]:
    """The strongest violation of each test and kind of bug, with the likeliest cause first."""
    found = sorted(
        (outcome for outcome in outcomes if outcome.is_violation),
        key=lambda outcome: (_rank(outcome, scores), -outcome.bound / outcome.allowed),
    )
    strongest: dict[tuple[str, str], Outcome] = {}
    for outcome in found:
        strongest.setdefault((outcome.attack.test, _meaning(outcome)[1]), outcome)
    return [_violation(plan, outcome) for outcome in strongest.values()]


def _other_causes(violations: list[Violation]) -> str:
    """A sentence on the further kinds of bug, since reports show only the first violation."""
    _, *others = dict.fromkeys(violation["likely_bug"] for violation in violations)
    if not others:
        return ""
    return f" Further violations, which may have the same cause, suggest that {'; '.join(others)}."


def _rank(outcome: Outcome, scores: dict[str, Scores]) -> int:
    """One bug trips several tests. Those that fewer kinds of bug can trip come first."""
    attack = outcome.attack
    if attack.event["score"] == "digest" or attack.test == "noise":
        return 1
    if attack.test == "memorised rows":
        # Too little noise also puts rows near the canary, but does not give them its digits.
        name = attack.event["score"]
        distances = scores[attack.batches[1]][name]
        is_shown = distances < attack.event["value"]
        return 0 if np.median(distances[is_shown]) < _JITTERED_COPY[name] else 5
    if attack.test == "domain":
        # What is read from the rows never appears without the canary.
        return 2 if outcome.counts.hits_without == 0 and not any(attack.pilot) else 4
    return 3


def _violation(plan: Plan, outcome: Outcome) -> Violation:
    attack, counts = outcome.attack, outcome.counts
    batches = [plan.batches[name] for name in attack.batches]
    without, with_canary = (
        Side(rows=batch.table.own, seeds=later_seeds(batch.seeds, pilot), hits=hits)
        for batch, pilot, hits in zip(
            batches, attack.pilot, (counts.hits_without, counts.hits_with), strict=True
        )
    )
    sign, likely_bug = _meaning(outcome)
    confidence = round(1 - outcome.risk, 4)
    summary = (
        f'The "{attack.test}" test shows that {SYMBOLS[outcome.measure]} is at least '
        f"{outcome.bound:.3g}, with {confidence:.2%} confidence, where the claim allows "
        f"{outcome.allowed:.3g}. It saw {sign} in {describe_counts(counts)}. "
        f"The likely bug is that {likely_bug}."
    )
    return {
        "test": attack.test,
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


def _add_noise(record: AuditRecord, plan: Plan, scores: dict[str, Scores]) -> None:
    if "low" not in scores:
        return
    steps = tables.movable_rows(plan.epsilon) * plan.replacement_steps
    noise = record["noise"] = estimate_noise(scores["low"], scores["high"], steps)
    lower = None
    if "low at a lower budget" in scores:
        low, high = scores["low at a lower budget"], scores["high at a lower budget"]
        lower = estimate_noise(low, high, steps)
    if lower is None:
        record["warnings"].append(
            f"A fit at ε = {plan.lower_epsilon:g} failed, so it was not checked that ε is used."
        )
    elif ignores_epsilon(noise, lower):
        record["warnings"].append(
            f"ε seems to be ignored: μ is {describe_noise(noise)} at ε = {plan.epsilon:g}, and "
            f"still {describe_noise(lower)} at ε = {plan.lower_epsilon:g}. This alone is no "
            "violation, since the noise may be enough for both budgets."
        )
    if plan.about.claim == "gaussian" and not plan.claimed_mu:
        record["warnings"].append("The Gaussian claim was not tested, since it needs a δ above 0.")


def _what_could_be_seen(record: AuditRecord, outcomes: list[Outcome]) -> str:
    sentences = [f"No violation was found in {record['fits']:,} fits, which proves no guarantee."]
    reach = record["epsilon_reach"]
    assert reach is not None
    if reach > record["epsilon"]:
        sentences.append(
            f"So many fits can show an ε of up to {reach:.2f}: enough for a leak that shows in "
            "most fits, but not for a rare leak or a small excess."
        )
    else:
        sentences.append(
            f"So many fits cannot show an ε above {reach:.2f}, so even a leak in every fit would "
            f"not have refuted ε = {record['epsilon']:g}."
        )
    if noise := record["noise"]:
        sentences.append(f"The noise gives μ = {describe_noise(noise)}.")
    else:
        sentences.append(f"The noise was not measured, which takes {FEWEST_FITS_FOR_NOISE} fits.")
    for outcome in outcomes:
        if outcome.measure == "mu":
            sentences.append(
                f"The Gaussian claim allows μ = {outcome.allowed:.3g}, "
                f"and its test can show up to {outcome.reach:.3g}."
            )
    return " ".join(sentences)


def _suspicions(plan: Plan, outcomes: list[Outcome], scores: dict[str, Scores]) -> list[str]:
    """Warnings of what looks like a leak, where the fits are too few to prove one at this ε."""
    remedy = "More fits or a smaller ε would settle it."
    if not plan.about.neighbours:
        remedy = "More fits, a smaller ε or declared neighbours would settle it."
    suspects = [
        outcome
        for outcome in outcomes
        if not any(outcome.attack.pilot)
        and outcome.counts.hits_without == 0
        and outcome.counts.hits_with >= max(10, outcome.counts.fits_with / 10)
    ]
    warnings = [
        f"The output held {_meaning(outcome)[0]} in {describe_counts(outcome.counts)}. That does "
        f"not refute ε = {plan.epsilon:g}, but may mean that {_meaning(outcome)[1]}. {remedy}"
        for outcome in suspects
    ]
    if not any(np.ptp(scores[name]["digest"]) for name in ("common", "outlier")):
        is_moved = scores["common"]["digest"][0] != scores["outlier"]["digest"][0]
        ending = f", and the canary changed it. {remedy}" if is_moved else "."
        warnings.append(f"Every seed gave the same output{ending}")
    return warnings
