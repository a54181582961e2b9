"""The statistics of the baseline gate. `tests/plugin/test_gates.py` runs it end to end."""

import numpy as np
import pytest
from scipy import stats

from synrd_pytest.gates.baseline import RISK
from synrd_pytest.parity.rates import StudyRates
from synrd_pytest.parity.shifts import drop_of, holm


def p_of_drop(before, after):
    return drop_of(before, after).p


def test_one_study_gets_welchs_one_sided_test():
    before, after = (0.8, 0.9, 0.7, 0.85, 0.75), (0.6, 0.8, 0.3, 0.5)
    expected = stats.ttest_ind(after, before, equal_var=False, alternative="less").pvalue
    assert p_of_drop([StudyRates(before, 125)], [StudyRates(after, 100)]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("after", "significant"), [(1.0, False), (0.96, False), (0.8, True), (0.0, True)]
)
def test_without_variance_a_collapse_counts_and_one_table_does_not(after, significant):
    p = p_of_drop([StudyRates((1.0,) * 5, 125)], [StudyRates((after,) * 5, 125)])
    assert (p < RISK) == significant


def test_a_rise_is_never_a_drop():
    assert p_of_drop([StudyRates((0.1, 0.2, 0.1), 75)], [StudyRates((0.9, 1.0, 0.9), 75)]) > 0.99


@pytest.mark.parametrize(
    ("ps", "rejected"),
    [
        ([0.009, 0.003, 0.004], [0.003, 0.004, 0.009]),
        ([0.003, 0.006, 0.007], [0.003]),
        ([0.004, 0.004, 0.004], []),
    ],
)
def test_holm_steps_down_until_a_test_holds(ps, rejected):
    assert [ps[at] for at in holm(ps, RISK)] == rejected


@pytest.mark.slow
def test_false_alarms_stay_near_the_level_over_many_studies():
    rng = np.random.default_rng(0)

    def alarms():
        rates = rng.binomial(25, rng.beta(8, 3, size=(2, 6, 5))) / 25
        before, after = ([StudyRates(tuple(fits), 125) for fits in side.tolist()] for side in rates)
        by_study = [p_of_drop([old], [new]) for old, new in zip(before, after, strict=True)]
        return bool(holm([p_of_drop(before, after), *by_study], RISK))

    assert np.mean([alarms() for _ in range(1000)]) <= 1.5 * RISK
