"""The size of a synthesizer's noise, and its comparison between budgets and between versions."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from synrd_pytest.audit.plan import FEWEST_FITS_FOR_NOISE
from synrd_pytest.audit.records import AuditRecord, NoiseRecord, Separation
from synrd_pytest.audit.scores import OutputScores
from synrd_pytest.domains import Array

# About the effect of one output row on a score. It keeps μ finite if the outputs never vary.
_LEAST_SPREAD = 1e-4
# A quarter of the budget gives about a quarter of the μ. Above this share, μ has not fallen.
_KEPT_SHARE = 0.55
_WARNING_RISK = 0.01


class NoiseChange(NamedTuple):
    """The one-sided p value that the noise has shrunk, or None if that cannot be judged."""

    p_value: float | None
    sentence: str


def estimate_noise(low: OutputScores, high: OutputScores, steps: int) -> NoiseRecord:
    """The μ of one step, by the score that best separates two tables that are `steps` apart."""
    scores = {name: _separation(low[name], high[name]) for name in low}
    best = max(scores.values(), key=lambda each: each["distance"])
    return {
        "mu": best["distance"] / steps,
        "error": math.sqrt(_variance(best, best["distance"])) / steps,
        "fits": sum(len(next(iter(each.values()))) for each in (low, high)),
        "scores": scores,
    }


def ignores_epsilon(noise: NoiseRecord, at_lower_budget: NoiseRecord) -> bool:
    """Whether μ is clearly above zero, and clearly keeps most of its size at the lower budget."""
    name = max(noise["scores"], key=lambda name: noise["scores"][name]["distance"])
    is_seen = noise["mu"] > 3 * noise["error"]
    return is_seen and _p_value_of_rise(noise, at_lower_budget, name, _KEPT_SHARE) < _WARNING_RISK


def noise_change(old: AuditRecord, new: AuditRecord) -> NoiseChange:
    """Test whether the noise has shrunk between two audits, which may have different seeds.

    >>> noise_change({"design": 1}, {"design": 2}).p_value is None
    True
    """
    if reason := _why_not_comparable(old, new):
        return NoiseChange(None, f"The noise cannot be compared, because {reason}.")
    before, after = old["noise"], new["noise"]
    assert before and after
    p_values = [_p_value_of_rise(before, after, name) for name in before["scores"]]
    p_value = min(1.0, len(p_values) * min(p_values))
    sentence = (
        f"μ was {describe_noise(before)} and is {describe_noise(after)}, "
        f"where a higher μ means less noise (p = {p_value:.2g})."
    )
    if old["neighbours"] != new["neighbours"]:
        sentence += " The test allows for the change in the declared neighbours."
    return NoiseChange(p_value, sentence)


def describe_noise(noise: NoiseRecord) -> str:
    """μ with its standard error."""
    return f"{noise['mu']:.3g} ± {noise['error']:.2g}"


def _why_not_comparable(old: AuditRecord, new: AuditRecord) -> str | None:
    if old["design"] != new["design"]:
        return f"the audit's design has changed from version {old['design']} to {new['design']}"
    for symbol, before, after in (
        ("ε", old["epsilon"], new["epsilon"]),
        ("δ", old["delta"], new["delta"]),
    ):
        if not math.isclose(before, after):
            return f"{symbol} has changed from {before:g} to {after:g}"
    for which, record in (("old", old), ("new", new)):
        if record["verdict"] in ("error", "not private"):
            return f'the verdict of the {which} audit is "{record["verdict"]}"'
        if not record["noise"]:
            return (
                f"the {which} audit made {record['fits']} fits, "
                f"and an estimate of the noise needs {FEWEST_FITS_FOR_NOISE}"
            )
    return None


def _separation(low: Array, high: Array) -> Separation:
    """The distance between the means in standard deviations, with its delta-method variance.

    The variance uses the scores' own third and fourth moments, so they need not be normal.
    """
    spread = max(math.sqrt((low.var(ddof=1) + high.var(ddof=1)) / 2), _LEAST_SPREAD)
    variance = np.zeros(3)
    for sign, values in ((-1, low), (1, high)):
        standard = (values - values.mean()) / spread
        (of_mean, both), (_, of_spread) = np.cov(sign * standard, -(standard**2) / 4)
        # Few fits often miss the tails, so the spread is taken as no surer than a normal one.
        of_spread = max(of_spread, max(of_mean, 1) ** 2 / 8)
        variance += np.array([of_mean, 2 * both, of_spread]) / len(values)
    return {"distance": float(high.mean() - low.mean()) / spread, "variance": variance.tolist()}


def _variance(separation: Separation, distance: float) -> float:
    constant, linear, square = separation["variance"]
    return max(constant + linear * distance + square * distance**2, 1e-12)


def _cautious_variance(noise: NoiseRecord, other: NoiseRecord, name: str, distance: float) -> float:
    """A sample that missed the tails also understates its error, so the other one has a say."""
    own, borrowed = (
        _variance(each["scores"][name], distance) * each["fits"] for each in (noise, other)
    )
    pooled = (own * noise["fits"] + borrowed * other["fits"]) / (noise["fits"] + other["fits"])
    return max(own, pooled) / noise["fits"]


def _p_value_of_rise(old: NoiseRecord, new: NoiseRecord, name: str, share: float = 1.0) -> float:
    """The p value of the hypothesis that a score's new distance is at most `share` of its old."""
    before, after = old["scores"][name], new["scores"][name]
    # The variances are those of the hypothesis, so a low estimate does not also look precise.
    common = (share * before["distance"] + after["distance"]) / 2
    variance = share**2 * _cautious_variance(old, new, name, common / share)
    variance += _cautious_variance(new, old, name, common)
    rise = (after["distance"] - share * before["distance"]) / math.sqrt(variance)
    # The variances rest on fourth moments, which are about half as precise as second ones.
    return float(stdtr(min(old["fits"], new["fits"]) / 2, -rise))
