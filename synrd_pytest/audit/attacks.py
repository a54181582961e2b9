"""The attempts to tell two tables apart, and the bound that each of them gives."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Final, Literal

import numpy as np

from synrd_pytest.audit import bounds, tables
from synrd_pytest.audit.bounds import Counts
from synrd_pytest.audit.plan import AuditPlan, Batch, later_seeds
from synrd_pytest.audit.records import Event, TestName
from synrd_pytest.audit.scores import OutputScores, shows

# The chance that an audit accuses a sound synthesizer. Its attacks share it equally.
RISK = 0.01
_PILOT_SHARE = 0.2
# A copy is still one after it has been rounded to three decimals.
_COPY_DISTANCE = 1e-3
_SIDES: Final = ("above", "below")


@dataclass(frozen=True)
class Attack:
    """An event to count on two batches. The first `pilot` fits of each were used to choose it."""

    test: TestName
    event: Event
    batches: tuple[str, str]
    pilot: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Outcome:
    """What an attack showed on the fits of its `batches` that came after the pilot.

    `reach` is the bound that it would have given without a mistake.
    """

    attack: Attack
    batches: tuple[Batch, Batch]
    with_canary: OutputScores
    counts: Counts
    measure: Literal["epsilon", "mu"]
    steps: int
    bound: float
    reach: float
    allowed: float
    risk: float

    @property
    def is_violation(self) -> bool:
        return self.bound > self.allowed


def run_attacks(plan: AuditPlan, scores: dict[str, OutputScores]) -> list[Outcome]:
    """Make every attack that the first batches allow."""
    attacks = _choose_attacks(plan, scores)
    risk = math.floor(RISK / len(attacks) * 10_000) / 10_000
    return [
        outcome_of(attack, plan, plan.batches, scores, plan.steps_to(attack.batches[1]), risk)
        for attack in attacks
    ]


def outcome_of(
    attack: Attack,
    plan: AuditPlan,
    batches: Mapping[str, Batch],
    scores: Mapping[str, OutputScores],
    steps: int,
    risk: float,
) -> Outcome:
    """Count an attack's event on two batches whose tables are `steps` apart."""
    sides = list(zip(attack.batches, attack.pilot, strict=True))
    counts = bounds.count(*(shows(attack.event, scores[name])[pilot:] for name, pilot in sides))
    without, with_canary = (
        replace(batches[name], seeds=later_seeds(batches[name].seeds, pilot))
        for name, pilot in sides
    )
    measure: Literal["epsilon", "mu"] = "epsilon"
    allowed = without.epsilon
    if attack.test == "noise":
        assert plan.claimed_mu is not None
        measure, allowed = "mu", plan.claimed_mu
    bound, reach = (
        bound_per_step(each, measure, steps, without.epsilon, plan.delta, risk)
        for each in (counts, counts.at_best())
    )
    shown = scores[attack.batches[1]]
    return Outcome(
        attack, (without, with_canary), shown, counts, measure, steps, bound, reach, allowed, risk
    )


def best_event(without: OutputScores, with_canary: OutputScores) -> Event:
    """The threshold on any score that best tells two batches apart."""
    events = (_promise(name, side, without, with_canary) for name in without for side in _SIDES)
    return max(events, key=lambda each: each[0])[1]


def midpoint_event(low: OutputScores, high: OutputScores) -> Event:
    """The score that rises the most, cut halfway between its two means."""

    def movement(name: str) -> float:
        return (high[name].mean() - low[name].mean()) / (low[name].std() + high[name].std() + 1e-12)

    name = max(low, key=movement)
    midpoint = float(low[name].mean() + high[name].mean()) / 2
    return Event(score=name, relation="above", value=midpoint)


def bound_per_step(
    counts: Counts, measure: str, steps: int, epsilon: float, delta: float, risk: float
) -> float:
    """The lower bound on ε or μ between neighbours, from tables that are `steps` apart."""
    if measure == "mu":
        return bounds.mu_bound(counts, risk) / steps
    return bounds.epsilon_bound(counts, bounds.group_delta(epsilon, delta, steps), risk) / steps


def _choose_attacks(plan: AuditPlan, scores: dict[str, OutputScores]) -> list[Attack]:
    """Events that are fixed beforehand use every fit, and chosen ones find subtler faults."""
    attacks = [
        Attack("domain", Event(score=name, relation="above", value=0), ("common", "outlier"))
        for name in tables.NEW_VALUES
    ]
    distances = {"rare row": ["rare row distance"], "outlier": ["outlier distance"]}
    batch = "rare row" if "rare row" in scores else "outlier"
    is_copied = Event(score=f"{batch} distance", relation="below", value=_COPY_DISTANCE)
    shares = {
        "outlier": ["new values", "new pairs", "outlier cell"],
        "rare row": ["rare pair", "rare cell"],
    }
    attacks += [
        Attack("memorised rows", is_copied, ("common", batch)),
        _best_on_pilot("memorised rows", distances, "below", scores),
        _best_on_pilot("domain", {"outlier": ["lowest amount", "outlier digits"]}, "below", scores),
        _repetition(scores) or _best_on_pilot("claimed epsilon", shares, "above", scores),
    ]
    if "nudged" in scores:
        attacks.append(_midpoint_attack("noise" if plan.claimed_mu else "claimed epsilon", scores))
    return attacks


def _pilot(scores: OutputScores) -> OutputScores:
    return {name: each[: math.ceil(_PILOT_SHARE * len(each))] for name, each in scores.items()}


def _repetition(scores: dict[str, OutputScores]) -> Attack | None:
    """If the pilot fits repeat one output for each table, the event is that very output."""
    without, with_canary = (_pilot(scores[name])["digest"] for name in ("common", "outlier"))
    if np.ptp(without) or np.ptp(with_canary) or without[0] == with_canary[0]:
        return None
    event = Event(score="digest", relation="equal to", value=float(with_canary[0]))
    return Attack("claimed epsilon", event, ("common", "outlier"), (len(without), len(with_canary)))


def _best_on_pilot(
    test: TestName,
    candidates: dict[str, list[str]],
    relation: Literal["above", "below"],
    scores: dict[str, OutputScores],
) -> Attack:
    """The score and threshold that promise the highest bound on ε, of those for each batch."""
    options = []
    for batch in filter(scores.__contains__, candidates):
        without, with_canary = _pilot(scores["common"]), _pilot(scores[batch])
        for name in candidates[batch]:
            promise, event = _promise(name, relation, without, with_canary)
            pilot = len(without[name]), len(with_canary[name])
            options.append((promise, Attack(test, event, ("common", batch), pilot)))
    return max(options, key=lambda option: option[0])[1]


def _promise(
    name: str, relation: Literal["above", "below"], without: OutputScores, with_canary: OutputScores
) -> tuple[float, Event]:
    """The best event on one score, after a cautious guess of the ratio that it will show."""
    sign = 1 if relation == "above" else -1
    promise, threshold = bounds.best_threshold(sign * without[name], sign * with_canary[name])
    return promise, Event(score=name, relation=relation, value=sign * threshold)


def _midpoint_attack(test: TestName, scores: dict[str, OutputScores]) -> Attack:
    low, nudged = _pilot(scores["low"]), _pilot(scores["nudged"])
    event = midpoint_event(low, nudged)
    name = event["score"]
    return Attack(test, event, ("low", "nudged"), (len(low[name]), len(nudged[name])))
