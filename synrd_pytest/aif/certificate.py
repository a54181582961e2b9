"""Certifying, on people who took no part in training, that a model is fair to new people.

The candidates are mixtures of a coin and some models. Their order, and the level γ of each, are
fixed before the certifying people are looked at. So the number of those people outside a
candidate's band is binomial, and an exact limit tests it. Each route through the candidates stops
at its first failed test. A route can then certify an unfair candidate only if the first unfair
one on it passes, so one test's risk covers the whole route. The routes' risks add up to
1 − confidence.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .inputs import Floats
from .metrics import ROUNDING, Rate, fewest_people, measure, narrowest_band, upper_limit

# The shares of the people who certify, and who set the levels. The others train.
CERTIFYING_SHARE, LEVELLING_SHARE = 0.35, 0.1
# The share of the risk that the main route takes, when there are other routes.
MAIN_ROUTE_SHARE = 0.8
# The number of steps in which a route goes from one model to the next.
STEPS = 100


@dataclass(frozen=True, eq=False)
class Certificate:
    """A promise about new people, made by `AIFClassifier(beta=...)`. Print it for the wording.

    With probability `confidence` over the people given to `fit`, at most a share `beta` of their
    population has a `rate` further than `alpha` from `gamma`, on the model's own tasks.

    Attributes:
        people: The number of held-out people who certified the model.
        outside: How many of them have a rate further than `alpha` from `gamma`.
        error: The model's error on the held-out people.
        unconstrained_error: The error, on the same people, of a model with no constraint.
        coin_share: The share of decisions that the search handed to a coin.
        assumptions: What must be true for the promise to hold.

    >>> from synrd_pytest.aif import AIFClassifier, make_tasks
    >>> model = AIFClassifier(0.15, beta=0.1, rounds=20).fit(*make_tasks(600, 20, 3))
    >>> model.certificate_.people
    210
    """

    alpha: float
    beta: float
    confidence: float
    rate: Rate
    gamma: float
    people: int
    outside: int
    error: float
    unconstrained_error: float
    coin_share: float
    assumptions: tuple[str, ...] = field(repr=False)

    def __str__(self) -> str:
        rate = self.rate.replace("_", "-")
        lines = [
            f"With {100 * self.confidence:.10g}% confidence, at least "
            f"{100 * (1 - self.beta):.10g}% of new people have an individual {rate} rate within "
            f"{self.alpha:g} of {self.gamma:.3f}.",
            f"Of {self.people:,} certifying people, {self.outside:,} fell outside that band.",
            f"The held-out error is {self.error:.3f}, against {self.unconstrained_error:.3f} with "
            f"no constraint. The search gave {self.coin_share:.0%} of the decisions to a coin.",
            "This assumes that:",
        ]
        return "\n".join([*lines, *(f"- {assumption}" for assumption in self.assumptions)])


class Target(NamedTuple):
    """What is to be certified."""

    alpha: float
    beta: float
    confidence: float
    rate: Rate

    def certifying_people_needed(self) -> int:
        """Return the fewest certifying people with whom the main route can pass a test."""
        return fewest_people(self.beta, MAIN_ROUTE_SHARE * (1 - self.confidence))

    def __str__(self) -> str:
        return f"beta={self.beta:g} at confidence={self.confidence:g}"


class Split(NamedTuple):
    """The rows of the people who train the models, set their levels, and certify them."""

    training: NDArray[np.intp]
    levelling: NDArray[np.intp]
    certifying: NDArray[np.intp]


class Choice(NamedTuple):
    """The most accurate mixture that was certified."""

    shares: Floats
    """The share of the coin, and then of each model."""
    coin: float
    """The probability that the coin decides 1."""
    certificate: Certificate
    hardly_beats_coin: bool


def split_people(people: int, target: Target, rng: np.random.RandomState) -> Split:
    """Divide the rows at random, or say how many it would take."""
    certifying_needed = target.certifying_people_needed()
    needed = max(math.ceil(certifying_needed / CERTIFYING_SHARE), math.ceil(1 / LEVELLING_SHARE))
    if people < needed:
        raise ValueError(
            f"certifying {target} needs at least {needed:,} people, so that "
            f"{certifying_needed:,} can be held out for it, but X has {people:,} rows; "
            "add people, raise beta or lower confidence"
        )
    certifying = round(CERTIFYING_SHARE * people)
    held_out = certifying + round(LEVELLING_SHARE * people)
    rows = rng.permutation(people)
    return Split(rows[held_out:], rows[certifying:held_out], rows[:certifying])


def certify(
    models: Sequence[Floats], labels: Floats, split: Split, target: Target, *, mapped: bool = False
) -> Choice:
    """Find the most accurate mixture of these models and a coin that can be certified.

    `models` holds each model's probabilities for everybody, from the most constrained model to
    the unconstrained one. They must have been fitted on `split.training` alone. `mapped` says that
    the same people have already certified a model for other tasks.
    """
    coin = _coin(labels[split.training], target.rate)
    members = [np.full(labels.shape, coin), *models]
    rates = np.array([measure(labels, member, target.rate).rates for member in members])
    levels = np.array([_level(each, split, target.beta) for each in rates])
    levels[0] = 1 - coin if target.rate == "false_negative" else coin

    offsets = _defined(rates[:, split.certifying]) - levels[:, None]
    people = offsets.shape[1]
    if people < (needed := target.certifying_people_needed()):
        raise ValueError(
            f"certifying {target} needs at least {needed:,} held-out people whose {target.rate} "
            f"rate is defined, but these tasks leave {people:,}; add tasks or people"
        )

    # The coin gives everybody the same rate, so it needs no test.
    certified: list[Floats] = [np.eye(1, len(members))]
    for route, risk in _routes(len(models), 1 - target.confidence):
        passed = upper_limit(_count_outside(route, offsets, target), people, risk) <= target.beta
        certified.append(route[np.logical_and.accumulate(passed)])
    candidates = np.vstack(certified)

    held_out = np.concatenate([split.levelling, split.certifying])
    audits = [measure(labels[held_out], member[held_out], "error") for member in members]
    errors = np.array([each.error for each in audits])
    shares = candidates[np.argmin(candidates @ errors)]
    certificate = Certificate(
        *target,
        gamma=float(shares @ levels),
        people=people,
        outside=int(_count_outside(shares, offsets, target)),
        error=float(shares @ errors),
        unconstrained_error=float(errors[-1]),
        coin_share=float(shares[0]),
        assumptions=_assumptions(labels, target.rate, mapped=mapped),
    )
    # A little of any model can be mixed into a coin unnoticed, so a pure coin is seldom chosen.
    # As poor is a model that keeps under a quarter of the unconstrained model's lead over the coin,
    # or whose own lead is within chance.
    lead = errors[0] - certificate.error
    chance = 3 * (shares @ [each.standard_error for each in audits])
    hardly_beats_coin = bool(lead <= max((errors[0] - errors[-1]) / 4, chance))
    return Choice(shares, coin, certificate, hardly_beats_coin)


def _coin(training_labels: Floats, rate: Rate) -> float:
    """Return the bias of the most accurate coin that gives everybody the same rate.

    Only a fair coin equalises error rates. Any coin equalises the one-sided rates.
    """
    if rate == "error":
        return 0.5
    return float(np.sum(training_labels == 1) > np.sum(training_labels == 0))


def _level(rates: Floats, split: Split, beta: float) -> float:
    """Choose a model's γ without the certifying people.

    The many training people show where the densest band lies. Their rates are too low, by an
    amount that the few levelling people are enough to measure.
    """
    training, levelling = _defined(rates[split.training]), _defined(rates[split.levelling])
    if not (training.size and levelling.size):
        return 0.5
    centre = np.mean(narrowest_band(training, beta / 2))
    return float(np.clip(centre + levelling.mean() - training.mean(), 0, 1))


def _routes(models: int, risk: float) -> list[tuple[Floats, float]]:
    """Return each route's candidates, as rows of shares, and the risk that it may take.

    All routes start at the coin. The main one visits every model, loosening the constraint as it
    goes. The others go straight to one looser model, for when tight constraints do not generalise.
    """
    coin, *stops = np.eye(models + 1)
    if models == 1:
        return [(_walk([coin, *stops]), risk)]
    other_risk = (1 - MAIN_ROUTE_SHARE) * risk / (models - 1)
    others = [(_walk([coin, stop]), other_risk) for stop in stops[1:]]
    return [(_walk([coin, *stops]), MAIN_ROUTE_SHARE * risk), *others]


def _walk(stops: list[Floats]) -> Floats:
    legs = itertools.pairwise(stops)
    return np.vstack([np.linspace(start, end, STEPS + 1)[1:] for start, end in legs])


def _count_outside(shares: Floats, offsets: Floats, target: Target) -> NDArray[np.intp]:
    """Count the people outside each mixture's band. Rates and levels both mix linearly."""
    return np.sum(np.abs(shares @ offsets) > target.alpha + ROUNDING, axis=-1)


def _defined(rates: Floats) -> Floats:
    """Leave out the people, along the last axis, whose rate is 0/0."""
    return rates[..., ~np.isnan(np.atleast_2d(rates)[0])]


def _assumptions(labels: Floats, rate: Rate, *, mapped: bool) -> tuple[str, ...]:
    assumptions = [
        "the rows given to fit, and the new people, are independent draws from one population",
        f"rates are averaged over this model's {labels.shape[1]:,} tasks, and over its random "
        "decisions",
    ]
    if rate != "error":
        assumptions.append("people whose rate would be 0/0 are left out of the share")
    if np.isnan(labels).any():
        assumptions.append(
            "a person's rate covers their labelled tasks, and new people lack labels in the "
            "same way"
        )
    if mapped:
        assumptions.append(
            "the new tasks were chosen without looking at the held-out people, who certify again; "
            "the risks of several certificates add up"
        )
    return tuple(assumptions)
