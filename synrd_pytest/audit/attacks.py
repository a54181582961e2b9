"""The attempts to tell two tables apart, and the bound that each of them gives."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from synrd_pytest.audit import bounds
from synrd_pytest.audit.bounds import Counts
from synrd_pytest.audit.plan import Plan
from synrd_pytest.audit.records import Event, TestName
from synrd_pytest.audit.scores import Scores, shows
from synrd_pytest.study.domains import Array

# The chance that an audit accuses a sound synthesizer. Its attacks share it equally.
RISK = 0.01
_PILOT_SHARE = 0.2
# A copy is still one after it has been rounded to three decimals.
_COPY_DISTANCE = 1e-3


@dataclass(frozen=True)
class Attack:
    """An event to count on two batches. The first `pilot` fits of each were used to choose it."""

    test: TestName
    event: Event
    batches: tuple[str, str]
    pilot: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Outcome:
    """What an attack showed. `reach` is the bound that it would have given without a mistake."""

    attack: Attack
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


def run_attacks(plan: Plan, scores: dict[str, Scores]) -> list[Outcome]:
    """Make every attack that the batches allow."""
    attacks = _choose_attacks(plan, scores)
    risk = math.floor(RISK / len(attacks) * 10_000) / 10_000
    outcomes = []
    for attack in attacks:
        pairs = zip(attack.batches, attack.pilot, strict=True)
        counts = count(*(shows(attack.event, scores[name])[pilot:] for name, pilot in pairs))
        measure: Literal["epsilon", "mu"] = "epsilon"
        steps, allowed = plan.steps_to(attack.batches[1]), plan.epsilon
        if attack.test == "noise":
            assert plan.claimed_mu is not None
            measure, allowed = "mu", plan.claimed_mu
        bound, reach = (
            bound_per_step(each, measure, steps, plan.epsilon, plan.delta, risk)
            for each in (counts, counts.at_best())
        )
        outcomes.append(Outcome(attack, counts, measure, steps, bound, reach, allowed, risk))
    return outcomes


def count(without: Array, with_canary: Array) -> Counts:
    """The counts of an event, from whether each fit shows it."""
    return Counts(int(without.sum()), len(without), int(with_canary.sum()), len(with_canary))


def bound_per_step(
    counts: Counts, measure: str, steps: int, epsilon: float, delta: float, risk: float
) -> float:
    """The lower bound on ε or μ between neighbours, from tables that are `steps` apart."""
    if measure == "mu":
        return bounds.mu_bound(counts, risk) / steps
    return bounds.epsilon_bound(counts, bounds.group_delta(epsilon, delta, steps), risk) / steps


def _choose_attacks(plan: Plan, scores: dict[str, Scores]) -> list[Attack]:
    """Events that are fixed beforehand use every fit, and chosen ones find subtler faults."""
    attacks = [
        Attack("domain", Event(score=name, relation="above", value=0), ("common", "outlier"))
        for name in ("new level", "new integer", "new amount", "new missing")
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


def _pilot(scores: Scores) -> Scores:
    return {name: each[: math.ceil(_PILOT_SHARE * len(each))] for name, each in scores.items()}


def _repetition(scores: dict[str, Scores]) -> Attack | None:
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
    scores: dict[str, Scores],
) -> Attack:
    """The score and threshold that promise the highest bound on ε, of those for each batch."""
    sign = 1 if relation == "above" else -1
    options = []
    for batch in filter(scores.__contains__, candidates):
        without, with_canary = _pilot(scores["common"]), _pilot(scores[batch])
        for name in candidates[batch]:
            promise, threshold = _best_threshold(sign * without[name], sign * with_canary[name])
            event = Event(score=name, relation=relation, value=sign * threshold)
            pilot = len(without[name]), len(with_canary[name])
            options.append((promise, Attack(test, event, ("common", batch), pilot)))
    return max(options, key=lambda option: option[0])[1]


def _best_threshold(lower: Array, higher: Array) -> tuple[float, float]:
    """A cautious guess of the ratio that the best threshold will show, and that threshold."""
    values = np.unique(np.concatenate([lower, higher]))
    thresholds = (values[1:] + values[:-1]) / 2 if len(values) > 1 else values
    false_hits = len(lower) - np.searchsorted(np.sort(lower), thresholds, side="right")
    misses = np.searchsorted(np.sort(higher), thresholds, side="right")
    first, second = _cautious_rate(false_hits, len(lower)), _cautious_rate(misses, len(higher))
    ratios = np.maximum((1 - first) / second, (1 - second) / first)
    return float(ratios.max()), float(thresholds[ratios.argmax()])


def _cautious_rate(errors: Array, fits: int) -> Array:
    """Wilson's upper limit, at two standard errors."""
    return (errors + 2 + 2 * np.sqrt(errors * (1 - errors / fits) + 1)) / (fits + 4)


def _midpoint_attack(test: TestName, scores: dict[str, Scores]) -> Attack:
    """The score that moves the most on the pilot fits, cut halfway between its two means."""
    low, nudged = _pilot(scores["low"]), _pilot(scores["nudged"])

    def movement(name: str) -> float:
        spread = low[name].std() + nudged[name].std() + 1e-12
        return (nudged[name].mean() - low[name].mean()) / spread

    name = max(low, key=movement)
    midpoint = float(low[name].mean() + nudged[name].mean()) / 2
    event = Event(score=name, relation="above", value=midpoint)
    return Attack(test, event, ("low", "nudged"), (len(low[name]), len(nudged[name])))
