from statistics import fmean

import numpy as np
import pytest

from synrd_pytest.parity.combining import combine
from synrd_pytest.parity.coverage import confidence, mean_coverage
from synrd_pytest.parity.rates import wilson
from tests.parity.test_combining import scored

UNDEFINED = (None, None)


def test_each_table_is_judged_by_its_own_standard_error():
    first = [(1.95, 1), (-1.95, 1), (1.97, 1), (5, 3)]
    second = [(0.5, 0.1), (-0.5, 0.1), (-1.97, 1), (0.1, 0.1)]
    got = scored(100, first, second)
    assert (got["coverage"], got["no_interval_rate"]) == (0.5, 0)


def test_a_table_with_no_interval_is_a_miss():
    got = scored(
        1, [(0, 1), (9, 1), UNDEFINED, (0, None)], [(0, np.nan), (0, np.inf), (0, -1), (0, 1)]
    )
    assert (got["coverage"], got["no_interval_rate"]) == (2 / 8, 5 / 8)
    got = scored(1, [UNDEFINED], [UNDEFINED])
    assert (got["coverage"], got["no_interval_rate"]) == (0, 1)


@pytest.mark.parametrize("real_se", [None, np.nan, np.inf])
def test_nothing_is_measured_without_a_real_standard_error(real_se):
    got = scored(real_se, [(0, 1)], [(0, 1)])
    assert (got["coverage"], got["coverage_interval"], got["no_interval_rate"]) == (None,) * 3


def test_the_uncertainty_counts_fits_and_not_their_tables():
    got = scored(1, *[[(0, 1)] * 25] * 4, [(9, 1)] * 25)
    assert got["coverage"] == 0.8 and got["coverage_interval"] == wilson(0.8, 5)
    assert scored(1, [(0, 1)] * 25)["coverage_interval"] is None


@pytest.mark.parametrize(("bias", "expected"), [(0, 0.95), (1, 0.83), (2.5, 0.295)])
def test_coverage_falls_with_bias_as_normal_theory_says(bias, expected):
    values = np.random.default_rng(0).normal(bias, 1, (5, 1000))
    got = scored(1, *([(value, 1) for value in fit] for fit in values))
    assert got["coverage"] == pytest.approx(expected, abs=0.015)


def test_studies_weigh_the_same_and_so_do_their_scored_findings():
    def result(study, *shares, scored=True):
        statistics = {at: {"coverage": share} for at, share in enumerate(shares)}
        return {"study": study, "scored": scored, "per_fit": [{}], "statistics": statistics}

    results = [result("a", 1, 1, 1, None), result("a", 0), result("a", 0, scored=False)]
    assert mean_coverage([*results, result("b", 0.1), result("c", None)]) == pytest.approx(0.3)
    assert mean_coverage([result("c", None)]) is None


@pytest.mark.parametrize(
    ("centre", "error", "expected"),
    [(10, 2, 0.95), (12, 2, 0.83), (8, 2, 0.83), (13.92, 2, 0.5), (13, 0, 1), (14, 0, 0)],
)
def test_confidence_is_the_normal_mass_inside_the_interval(centre, error, expected):
    assert confidence(centre, 3.92, 10, error) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("estimate", "error", "level", "is_95_percent"),
    [(0, 1, 0.95, True), (1, 1, 0.83, False), (0, 0.5, 0.673, False), (1, 2, 0.998, True)],
)
def test_holding_the_real_value_is_not_enough(estimate, error, level, is_95_percent):
    got = combine([estimate] * 5, [error] * 5, 0, 1)
    assert got["interval"][0] < 0 < got["interval"][1]
    assert got["confidence"] == pytest.approx(level, abs=1e-3)
    assert got["is_95_percent"] is is_95_percent


def test_lucky_first_tables_do_not_earn_the_label():
    got = scored(1, *[[(0, 1), (2, 1)]] * 5)["combined"]
    assert got["interval"] == pytest.approx(got["real_interval"])
    assert got["confidence"] == pytest.approx(0.83, abs=1e-3) and not got["is_95_percent"]


def test_estimates_that_are_far_from_normal_do_not_earn_the_label():
    got = combine([1, 1.01, 0.99, 1.02, 0], [0.1] * 5, 0.8, 0.1)
    assert got["confidence"] > 0.99 and not got["is_95_percent"]


@pytest.mark.slow
def test_the_labelled_intervals_hold_the_truth_under_a_synthesizer_that_erases_effects():
    rng = np.random.default_rng(0)
    held = {True: [], False: []}
    for truth in rng.uniform(-6, 6, 3000):
        real = rng.normal(truth)
        # Half of the effects are kept, and the others fall to zero.
        estimates = rng.normal(real * rng.integers(2), 1, 5).tolist()
        got = combine(estimates, [1] * 5, real, 1)
        held[got["is_95_percent"]].append(got["interval"][0] <= truth <= got["interval"][1])
    assert len(held[True]) > 900 and fmean(held[True]) > 0.945
    assert fmean(held[False]) < 0.55
