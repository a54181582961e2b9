"""Intervals hold the population's value, though the released table is far from it."""

import numpy as np
import pandas as pd
import pytest

from synrd_pytest.analysis import gap, logit, mean, ols
from tests.answers.towns import HOME, Desk, recording, residents

FOUR = {
    "wage": lambda t: mean(t.wage, weights=t.weight),
    "gap": lambda t: gap(t.wage, by=t.works).diff,
    "slope": lambda t: ols(t, "wage", ["age", "sex", "C(town)"]).params["age"],
    "odds": lambda t: logit(t, "works", ["near", "age"]).params["near"],
}


def repeated(desk, repetitions, **population):
    """The answers from many samples, each beside the population's value and the sample's."""
    truth = desk.values(residents(300_000, seed=999, **population))
    samples = (residents(3000, seed, **population) for seed in range(repetitions))
    return pd.concat(
        desk.answers(sample, seed=seed).assign(truth=truth, real=desk.values(sample))
        for seed, sample in enumerate(samples)
    )


def coverage(answers):
    return answers.truth.between(answers.low, answers.high).groupby("statistic").mean()


@pytest.mark.slow
def test_intervals_of_households_hold_the_truth_and_are_not_much_wider_than_sampling_needs():
    answers = repeated(Desk(recording(**FOUR), unit=HOME), 60)
    assert coverage(answers).mean() >= 0.93 and coverage(answers).min() >= 0.85
    assert answers.released.between(answers.low, answers.high).mean() < 0.1
    widths = (answers.high - answers.low).groupby("statistic").median()
    assert (widths / (2 * 1.96 * answers.real.groupby("statistic").std())).max() < 3


@pytest.mark.slow
def test_a_relation_that_only_the_released_table_has_is_not_confirmed():
    function = recording(gap=lambda t: gap(t.wage, by=t.works).diff, r=lambda t: t.age.corr(t.wage))
    answers = repeated(Desk(function), 50, effect=0)
    assert (answers.released > 0.1).all() and (
        (answers.low > 0) | (answers.high < 0)
    ).mean() <= 0.07


@pytest.mark.parametrize(("rare", "eps"), [(25, 1), (50, 1), (50, 30)])
def test_an_event_that_the_release_makes_too_common_is_not_clipped_away(rare, eps):
    """The release has it in every eighth row."""
    desk = Desk(recording(share=lambda t: ((t.works == 1) & (t.age > 63)).mean()), rows=10_000)
    real = residents(10_000).assign(age=70, works=np.arange(10_000) % rare == 0)
    answers = pd.concat(desk.answers(real, eps, seed) for seed in range(5))
    assert answers.released.iloc[0] > 0.1
    assert ((answers.low < 1 / rare) & (answers.high > 1 / rare)).sum() >= 4
    assert answers.estimate.mean() == pytest.approx(1 / rare, rel=0.15)


def test_a_logit_with_no_finite_estimate_gets_no_number():
    desk = Desk(recording(odds=FOUR["odds"]))
    real = residents(3000).assign(works=lambda table: table.near)
    assert desk.answers(real).status["odds"] == "unsupported"


def test_the_quantile_of_a_tiny_group_costs_nothing():
    desk = Desk(recording(wage=lambda t: t.wage[(t.age == 30) & (t.sex == 1)].median()))
    assert "too few units" in desk.answers(residents(3000)).reason["wage"]
    assert desk.accountant.spent == 0


def test_rows_of_one_unit_that_are_alike_count_as_one():
    function, real = recording(age=lambda t: t.age.mean()), residents(3000)
    real["age"] = real.groupby("home").age.transform("first")
    by_row, by_home = (Desk(function, unit=unit).answers(real, eps=500) for unit in (None, HOME))
    ratio = (by_home.high - by_home.low) / (by_row.high - by_row.low)
    assert ratio["age"] == pytest.approx(np.sqrt(3), rel=0.15)


def test_the_whole_budget_is_spent_and_no_more():
    desk = Desk(recording(wage=lambda t: t.wage.mean(), age=lambda t: t.age.median()))
    assert (desk.answers(residents(3000)).status == "answered").all()
    assert desk.accountant.spent == pytest.approx(desk.accountant.budget)


def test_the_interval_of_a_share_stays_between_none_and_all():
    real = residents(3000).assign(works=1)
    answer = Desk(recording(share=lambda t: (t.works == 1).mean())).answers(real).loc["share"]
    assert answer.low > 0.9 and answer.high == 1


def test_a_group_that_the_real_table_lacks_gets_no_number():
    desk = Desk(recording(wage=lambda t: t.wage[t.sex == 1].mean()))
    answer = desk.answers(residents(3000).assign(sex=2)).loc["wage"]
    assert answer.status == "unsupported" and "the size of its group" in answer.reason


def test_the_widths_that_are_foreseen_are_near_those_that_come():
    desk = Desk(recording(**FOUR))
    answers = pd.concat(
        desk.answers(residents(3000, seed, effect=0.5), 1, seed) for seed in range(5)
    )
    widths = (answers.high - answers.low).groupby("statistic").median()
    foreseen = desk.answering(1).widths().set_index("statistic").width
    assert (foreseen / widths).between(0.7, 1.4).all()
