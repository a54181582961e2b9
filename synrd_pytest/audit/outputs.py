"""The audit of outputs: how well they tell apart invented tables that differ in known rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from synrd_pytest.audit.attacks import Outcome, run_attacks
from synrd_pytest.audit.fitting import FitFailed, Fitter
from synrd_pytest.audit.noise import describe_noise, estimate_noise, ignores_epsilon
from synrd_pytest.audit.pairs import PAIRS
from synrd_pytest.audit.plan import AuditPlan
from synrd_pytest.audit.records import NoiseRecord, Violation
from synrd_pytest.audit.scores import OutputScores
from synrd_pytest.audit.suspicions import Doubt, follow_ignored_epsilon, follow_pair
from synrd_pytest.audit.violations import violations_of


@dataclass
class Seen:
    """What the outputs showed. `outcomes` are those of the attacks at the audited ε."""

    outcomes: list[Outcome]
    violations: list[Violation]
    noise: NoiseRecord | None = None
    doubts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def audit_outputs(plan: AuditPlan, fitter: Fitter) -> Seen:
    """Attack the canary and noise tables, and go on until a violation shows or nothing is left."""
    first = {name: each for name, each in plan.batches.items() if not each.at_lower_budget}
    scores = fitter.scores(first)
    outcomes = run_attacks(plan, scores)
    seen = Seen(outcomes, violations_of(outcomes, scores["common"]))
    if "low" in scores:
        seen.noise = estimate_noise(scores["low"], scores["high"], plan.noise_steps)
    if plan.about.claim == "gaussian" and not plan.claimed_mu:
        seen.warnings.append("The Gaussian claim was not tested, since it needs a δ above 0.")
    for result in () if seen.violations else _further(plan, fitter, scores, seen):
        if isinstance(result, Doubt):
            seen.doubts.append(result.text)
        elif result:
            seen.violations = violations_of([result], scores["common"])
            break
    return seen


def _further(
    plan: AuditPlan, fitter: Fitter, scores: dict[str, OutputScores], seen: Seen
) -> Iterator[Outcome | Doubt | None]:
    """The result of each further test, which is made when it is asked for."""
    for name in filter(scores.__contains__, ("rare row", "outlier")):
        yield follow_pair(name, scores["common"], scores[name], plan.epsilon, plan, fitter)
    for name in PAIRS if plan.fits_of_pairs else ():
        batches = plan.pair(name, plan.testing_epsilon, plan.fits_of_pairs, "first")
        try:
            without, with_canary = fitter.scores(batches).values()
        except FitFailed as failure:
            if failure.has_canary:
                raise
            seen.warnings.append(f'The "{name}" test was left out, because {failure}.')
        else:
            yield follow_pair(name, without, with_canary, plan.testing_epsilon, plan, fitter)
    if seen.noise:
        yield _use_of_epsilon(plan, fitter, scores, seen.noise, seen.warnings)


def _use_of_epsilon(
    plan: AuditPlan,
    fitter: Fitter,
    scores: dict[str, OutputScores],
    noise: NoiseRecord,
    warnings: list[str],
) -> Outcome | Doubt | None:
    batches = {name: each for name, each in plan.batches.items() if each.at_lower_budget}
    try:
        low, high = fitter.scores(batches).values()
    except FitFailed:  # Some methods refuse a small budget.
        warnings.append(
            f"A fit at ε = {plan.lower_epsilon:g} failed, so it was not checked that ε is used."
        )
        return None
    lower = estimate_noise(low, high, plan.noise_steps)
    if not ignores_epsilon(noise, lower):
        return None
    text = (
        f"ε seems to be ignored: μ is {describe_noise(noise)} at ε = {plan.epsilon:g}, and "
        f"still {describe_noise(lower)} at ε = {plan.lower_epsilon:g}."
    )
    return follow_ignored_epsilon(scores["low"], scores["high"], text, plan, fitter)
