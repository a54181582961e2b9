import json
from statistics import fmean

import numpy as np
import pytest

from synrd_pytest import Categorical, Kind, Study, finding
from synrd_pytest.parity.combining import combine, overlap
from synrd_pytest.parity.observe import Observation, Statistic
from synrd_pytest.parity.score import score
from synrd_pytest.study.findings import Finding


def test_worked_example():
    # By hand: b = 10/4, v = 5/5, T = 1.2 b - v, df = 4 (1 - 1/3)^2. The partial rule has
    # v + b/5 = 1.5 on 4 (1 + 2)^2 = 36 degrees of freedom, where the tables give t = 2.0281.
    errors = np.sqrt([0.5, 1.5, 1, 0.25, 1.75]).tolist()
    got = combine([1, 2, 3, 4, 5], errors, 4, 1)
    expected = {"m": 5, "estimate": 3, "within": 1, "between": 2.5, "T": 2, "df": 16 / 9}
    assert {key: got[key] for key in expected} == pytest.approx(expected)
    assert got["se"] == pytest.approx(1.5**0.5)
    assert got["interval"] == pytest.approx([0.5161, 5.4839], abs=1e-4)
    assert got["real_interval"] == pytest.approx([2.04, 5.96], abs=1e-4)
    assert got["overlap"] == pytest.approx((3.4439 / 4.9678 + 3.4439 / 3.92) / 2, abs=1e-4)
    assert got["warning"] is None


def test_a_negative_t_is_not_clipped_and_leaves_the_interval_sound():
    got = combine([0.9, 1.1], [1, 1], 1, 1)
    assert got["T"] == pytest.approx(-0.97)
    assert got["df"] == pytest.approx((1 - 1 / 0.03) ** 2)
    assert got["interval"] == pytest.approx([1 - 1.96 * 1.01**0.5, 1 + 1.96 * 1.01**0.5], abs=1e-3)


def test_equal_estimates_give_the_normal_interval():
    got = combine([2, 2, 2], [0.5] * 3, 2, 0.5)
    assert (got["T"], got["df"], got["warning"]) == (-0.25, None, None)
    assert got["interval"] == pytest.approx(got["real_interval"])


@pytest.mark.parametrize(
    ("estimates", "error"),
    [([1, 1, 1], 0), ([1, 2, 4], 0), ([0, 1e-160, 3e-160], 1e99), ([-9e99, 0, 9e99], 1e-200)],
)
def test_extremes_stay_strict_json(estimates, error):
    got = json.loads(json.dumps(combine(estimates, [error] * 3, 1, error), allow_nan=False))
    assert got["interval"][0] <= got["estimate"] <= got["interval"][1]


@pytest.mark.parametrize(
    ("other", "expected"),
    [([0, 4], 1), ([1, 2], 0.625), ([2, 6], 0.5), ([5, 6], 0), ([1, 1], None)],
)
def test_overlap(other, expected):
    assert overlap([0, 4], other) == overlap(other, [0, 4]) == expected


def test_a_stray_fit_draws_the_warning_but_rounding_does_not():
    assert "far from normal" in combine([1, 1.01, 0.99, 1.02, 0], [0.1] * 5, 1, 0.1)["warning"]
    assert combine([0.3] * 4 + [0.1 + 0.2], [0.1] * 5, 1, 0.1)["warning"] is None


def test_the_interval_covers_the_truth_under_an_unbiased_synthesizer():
    rng = np.random.default_rng(0)
    samples = rng.normal(size=1500)
    runs = [combine(rng.normal(mean, 1, 5).tolist(), [1] * 5, mean, 1) for mean in samples]
    covered = fmean(run["interval"][0] <= 0 <= run["interval"][1] for run in runs)
    assert covered == pytest.approx(0.95, abs=0.015)
    # T < 0 when a chi-square on 4 degrees of freedom is below 4/1.2.
    assert fmean(run["T"] < 0 for run in runs) == pytest.approx(0.496, abs=0.04)
    assert fmean(run["warning"] is not None for run in runs) < 0.02


def scored(real_se, *fits):
    """The record of a statistic whose real value is 0. Each table is a value and its se."""

    @finding(Kind.DESCRIPTIVE)
    def claim(stat):
        """A claim whose observations the tests make up."""

    def seen(value, se):
        if value is None:
            return Observation(undefined="no answer")
        return Observation(True, {"b": Statistic(value, alpha=1, se=se)})

    bound = Finding.of(claim, Study("s", data="s.csv", columns={"x": Categorical([0])}))
    observed = [[seen(*table) for table in fit] for fit in fits]
    result = score(bound, seen(0, real_se), observed, synthesizer="x", epsilon=1, threshold=0.8)
    return result["statistics"]["b"]


def combined(real_se, *fits):
    return scored(real_se, *fits)["combined"]


def test_a_result_combines_the_first_defined_table_of_each_fit():
    got = combined(1, [(1, 1), (50, 1)], [(None, None), (3, 1)], [(None, None)], [(9, np.nan)])
    assert (got["m"], got["estimate"]) == (2, 2)


def test_nothing_is_combined_without_two_fits_and_a_real_se():
    assert combined(1, [(1, 1), (2, 1)]) is None
    assert combined(None, [(1, 1)], [(2, 1)]) is None
