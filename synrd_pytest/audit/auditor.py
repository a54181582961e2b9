"""The audit of a privacy claim: the replay test where it can be made, then the audit of outputs.

It can prove a violation, and never a guarantee.
"""

import math
from collections.abc import Iterator

from synrd_pytest.audit import tables
from synrd_pytest.audit.fitting import DrawSource, FitFailed, Fitter, draw_in_turn
from synrd_pytest.audit.noise import describe_noise
from synrd_pytest.audit.outputs import Seen, audit_outputs
from synrd_pytest.audit.plan import (
    DEFAULT_FITS,
    FEWEST_FITS_FOR_NOISE,
    FEWEST_FITS_FOR_PAIRS,
    AuditPlan,
    check_fits,
)
from synrd_pytest.audit.records import AuditRecord, AuditVerdict
from synrd_pytest.audit.repeating import CANNOT_REFIT
from synrd_pytest.audit.replay.replaying import replay_test
from synrd_pytest.audit.violations import summary_of
from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.synthesizers.protocol import Outside, Synthesizer

_WITHOUT_REPLAY = (
    "Replay is off, since no synrd_noise names its noise, so a budget that is overspent a few "
    "times, a wrong sensitivity and a small leak around the noise go unseen."
)


def audit(
    synthesizer: Synthesizer,
    epsilon: float,
    *,
    delta: float = 1e-9,
    seed: int = 0,
    fits: int | None = None,
    timeout: float = math.inf,
    outside: Outside = "error",
    draw_all: DrawSource = draw_in_turn,
) -> AuditRecord:
    """Audit the claim of a synthesizer at one budget, with `fits` planned for its outputs.

    `draw_all` gives the draws of some jobs in order. If it raises `FitError` on a table that every
    synthesizer must fit, the verdict is "error".

    >>> from synrd_pytest.synthesizers.registry import resolve
    >>> audit(resolve("independent", {}), 1, fits=40)["verdict"]
    'none found'
    """
    if not 0 < epsilon < math.inf or not 0 <= delta < 1:
        raise SynrdError(
            f"an audit needs a finite ε above 0 and 0 ≤ δ < 1, not {epsilon} and {delta}"
        )
    about = synthesizer.about
    fits = 0 if about.claim == "none" else check_fits(fits, about)
    plan = AuditPlan(about, float(epsilon), float(delta), seed, fits)
    return carry_out(plan, Fitter(synthesizer, delta, timeout, outside, draw_all))


def carry_out(plan: AuditPlan, fitter: Fitter) -> AuditRecord:
    """The record of a planned audit."""
    record = _blank_record(plan, fitter.outside)
    try:
        record["verdict"], record["summary"] = _verdict(plan, fitter, record)
    except FitError as failure:
        record["summary"] = f"The audit stopped because {failure}"
        if isinstance(failure, FitFailed) and failure.has_canary:
            record["warnings"].append(
                "Every fit without the canary had succeeded. A failure that depends on one row "
                "reveals that row."
            )
    record["fits"] = fitter.fits + (record["replay"]["fits"] if record["replay"] else 0)
    return record


def _verdict(plan: AuditPlan, fitter: Fitter, record: AuditRecord) -> tuple[AuditVerdict, str]:
    """Make the tests, and put what they measure into the record."""
    if plan.about.claim == "none":
        return "not private", "It claims nothing, and is not audited."
    if fitter.synthesizer.runs_locally:
        return "error", f"It cannot be audited: {CANNOT_REFIT}. Audit the code that made them."
    if plan.about.noise:
        replay = record["replay"] = replay_test(plan, fitter)
        if replay["verdict"] == "violation" or not plan.fits:
            return replay["verdict"], replay["summary"]
    seen = audit_outputs(plan, fitter)
    on_epsilon = [outcome for outcome in seen.outcomes if outcome.measure == "epsilon"]
    reach = record["epsilon_reach"] = max(outcome.reach for outcome in on_epsilon)
    record["epsilon_bound"] = max(outcome.bound for outcome in on_epsilon)
    record["noise"], record["violations"] = seen.noise, seen.violations
    record["warnings"] = seen.warnings
    if seen.violations:
        return "violation", summary_of(seen.violations, plan.epsilon)
    replayed = record["replay"]
    if replayed and replayed["verdict"] == "inconclusive":
        seen.doubts.append(replayed["summary"])
    elif not replayed and reach <= plan.epsilon:
        seen.doubts.append(_too_few_fits(plan, reach))
    if seen.doubts:
        return "inconclusive", " ".join(seen.doubts)
    sentences = _what_could_be_seen(plan, seen, reach, fitter.fits)
    return "none found", " ".join(
        [*sentences, replayed["summary"] if replayed else _WITHOUT_REPLAY]
    )


def _too_few_fits(plan: AuditPlan, reach: float) -> str:
    remedies = [f"Audit at an ε of {0.9 * reach:.1g} or less"]
    if plan.fits < DEFAULT_FITS:
        remedies.append("with more fits")
    if not plan.about.neighbours:
        remedies.append("with declared neighbours")
    return (
        f"{plan.fits:,} fits cannot show an ε above {reach:.2f}, so even a leak in every fit would "
        f"not have refuted ε = {plan.epsilon:g}. {', or '.join(remedies)}. A class that names its "
        "noise in synrd_noise can be audited at any ε."
    )


def _what_could_be_seen(plan: AuditPlan, seen: Seen, reach: float, fits: int) -> Iterator[str]:
    yield f"No violation was found in the outputs of {fits:,} fits, which proves no guarantee."
    if reach > plan.epsilon:
        yield (
            f"So many fits can show an ε of up to {reach:.2f}: enough for a leak that shows in "
            "most fits, but not for a rare leak or a small excess."
        )
    else:
        yield f"So many fits cannot show an ε above {reach:.2f}, so the verdict rests on replay."
    if seen.noise:
        yield f"The noise gives μ = {describe_noise(seen.noise)}."
    else:
        yield f"The noise was not measured, which takes {FEWEST_FITS_FOR_NOISE} fits."
    for outcome in seen.outcomes:
        if outcome.measure == "mu":
            yield (
                f"The Gaussian claim allows μ = {outcome.allowed:.3g}, "
                f"and its test can show up to {outcome.reach:.3g}."
            )
    if not plan.fits_of_pairs:
        yield (
            "Wide tables, percentiles, ties, large domains and the order of rows were not tried, "
            f"which takes {FEWEST_FITS_FOR_PAIRS} fits."
        )


def _blank_record(plan: AuditPlan, outside: Outside) -> AuditRecord:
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
        "planned_fits": plan.fits,
        "verdict": "error",
        "summary": "",
        "warnings": [],
        "epsilon_bound": None,
        "epsilon_reach": None,
        "noise": None,
        "violations": [],
        "replay": None,
    }
