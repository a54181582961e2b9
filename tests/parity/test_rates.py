"""Intervals over fits."""

import numpy as np
import pytest
from scipy import stats

from synrd_pytest.parity.rates import StudyRates, interval, mean


def test_one_studys_interval_is_students_where_its_fits_differ_widely():
    rates = (0.3, 0.52, 0.7, 0.48, 0.56)
    expected = stats.ttest_1samp(rates, 0).confidence_interval()
    assert interval([StudyRates(rates, tables=125, findings=9)]) == pytest.approx(list(expected))


@pytest.mark.parametrize("fits", [3, 5, 10])
@pytest.mark.parametrize(("share", "gap", "findings"), [(0.25, 0.45, 7), (0.2, -0.5, 2)])
def test_a_studys_interval_covers_when_its_fits_fall_into_two_groups(fits, share, gap, findings):
    rng = np.random.default_rng(0)
    runs = rng.normal(0.53, 0.01, (1000, fits)) + gap * (rng.random((1000, fits)) < share)
    ends = [interval([StudyRates(tuple(rates), 125, findings)]) for rates in runs.tolist()]
    assert np.mean([low <= 0.53 + share * gap <= high for low, high in ends]) >= 0.9


def test_the_room_for_unseen_fits_shrinks_with_more_fits_and_more_studies():
    def width(fits, studies):
        low, high = interval([StudyRates((0.5,) * (fits - 1) + (0.501,), 125, 9)] * studies)
        return high - low

    assert [width(5, 1), width(20, 1), width(5, 7)] == pytest.approx([0.28, 0.07, 0.04])


def test_studies_count_alike_whatever_their_findings():
    assert mean([StudyRates((1.0, 1.0), 50, findings=9), StudyRates((0.0, 0.5), 50)]) == 0.625


def test_one_fit_has_no_interval():
    assert interval([StudyRates((0.5,), 25)]) is None


@pytest.mark.parametrize("findings", [1, 9])
@pytest.mark.parametrize("kept", [0, 5])
def test_fits_that_agree_count_as_one_trial_each_and_not_as_their_tables(kept, findings):
    expected = stats.binomtest(kept, 5).proportion_ci(method="wilson")
    assert interval([StudyRates((kept / 5,) * 5, 125, findings)]) == pytest.approx(list(expected))


@pytest.mark.parametrize(("a", "b"), [(0.095, 0.005), (0.4, 0.1), (0.2, 0.2), (2, 2), (40, 10)])
def test_one_findings_interval_covers_when_a_fit_keeps_it_on_all_tables_or_none(a, b):
    fits = np.random.default_rng(0).binomial(25, np.random.default_rng(1).beta(a, b, (600, 5))) / 25
    ends = [interval([StudyRates(tuple(rates), 125)]) for rates in fits.tolist()]
    assert np.mean([low <= a / (a + b) <= high for low, high in ends]) >= 0.9


def test_the_overall_interval_covers_when_tables_of_a_fit_are_alike():
    rng, truths = np.random.default_rng(0), np.array([0.3, 0.5, 0.8])

    def covers():
        fits = rng.beta(6 * truths, 6 * (1 - truths), size=(5, 3))
        low, high = interval(
            [StudyRates(tuple(each), 125) for each in rng.binomial(25, fits).T / 25]
        )
        return low <= truths.mean() <= high

    assert np.mean([covers() for _ in range(1000)]) == pytest.approx(0.95, abs=0.025)
