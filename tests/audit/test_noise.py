"""The estimate of the noise, and the test that it has shrunk."""

import numpy as np
import pytest

from benchmarks.audit.planted import FixedSetting, Histogram
from synrd_pytest.audit.auditor import audit
from synrd_pytest.audit.noise import estimate_noise, ignores_epsilon, noise_change

GATE_LEVEL = 0.002
SHAPES = {
    "normal": lambda rng, fits: rng.normal(size=fits),
    "heavy tails": lambda rng, fits: rng.laplace(size=fits) / np.sqrt(2),
    "skewed": lambda rng, fits: rng.gamma(4, size=fits) / 2,
}


def noise(rng, distance, fits=150, shape="normal"):
    low, high = SHAPES[shape](rng, fits), distance + SHAPES[shape](rng, fits)
    return estimate_noise({"score": low}, {"score": high}, steps=10)


def record(noise, **changes):
    same = {"design": 1, "epsilon": 1.0, "delta": 1e-9, "neighbours": None, "fits": 1200}
    return same | {"verdict": "none found", "noise": noise} | changes


@pytest.mark.parametrize("shape", SHAPES)
def test_the_estimate_is_right_and_so_is_its_standard_error(shape):
    rng = np.random.default_rng(0)
    estimates = [noise(rng, 3, shape=shape) for _ in range(300)]
    mus, errors = ([each[key] for each in estimates] for key in ("mu", "error"))
    assert np.mean(mus) == pytest.approx(0.3, rel=0.02)
    assert np.mean(errors) == pytest.approx(np.std(mus), rel=0.15)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("fits", [(150, 150), (25, 150), (150, 25)])
def test_equal_noise_rarely_fails_the_gate_whatever_the_fits(shape, fits):
    rng = np.random.default_rng(1)
    old, new = ([record(noise(rng, 4, count, shape)) for _ in range(100)] for count in fits)
    p_values = np.array([noise_change(a, b).p_value for a in old for b in new[:30]])
    assert (p_values < GATE_LEVEL).mean() < 3 * GATE_LEVEL


def test_halved_noise_fails_the_gate_and_doubled_noise_does_not():
    rng = np.random.default_rng(2)
    more, less = record(noise(rng, 3)), record(noise(rng, 6))
    assert noise_change(more, less).p_value < 1e-6
    assert noise_change(less, more).p_value > 0.99
    assert noise_change(more, more).p_value == pytest.approx(0.5)


def test_noise_that_vanishes_fails_the_gate():
    constant = estimate_noise({"score": np.zeros(150)}, {"score": np.full(150, 0.4)}, steps=10)
    noisy = noise(np.random.default_rng(0), 3)
    assert noise_change(record(noisy), record(constant)).p_value < GATE_LEVEL
    assert noise_change(record(constant), record(constant)).p_value == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"design": 2}, "design has changed"),
        ({"epsilon": 2.0}, "ε has changed"),
        ({"delta": 1e-5}, "δ has changed"),
        ({"verdict": "error"}, 'new audit is "error"'),
        ({"verdict": "not private"}, 'new audit is "not private"'),
        ({"noise": None, "fits": 40}, "made 40 fits"),
    ],
)
def test_audits_that_cannot_be_compared_say_why(change, reason):
    old = record(noise(np.random.default_rng(0), 3))
    p_value, sentence = noise_change(old, old | change)
    assert p_value is None and reason in sentence


@pytest.mark.parametrize(
    ("mus", "is_ignored"), [((3, 3), True), ((3, 0.75), False), ((0, 0), False)]
)
def test_epsilon_is_ignored_if_mu_is_seen_and_does_not_fall(mus, is_ignored):
    rng = np.random.default_rng(0)
    assert ignores_epsilon(noise(rng, mus[0]), noise(rng, mus[1], fits=54)) == is_ignored


@pytest.mark.slow
def test_whole_audits_on_different_seeds_see_halved_noise_and_an_ignored_budget():
    old = audit(Histogram(), 1, seed=1)
    ignoring = audit(FixedSetting(Histogram(), epsilon=1), 1, seed=2)
    halved = audit(Histogram(noise_divisor=2), 1, seed=3)
    assert (old["verdict"], old["warnings"]) == ("none found", [])
    assert ignoring["violations"][0]["test"] == "ignored epsilon"
    assert noise_change(old, halved).p_value < GATE_LEVEL < noise_change(old, ignoring).p_value
