"""A statistic is answered for what its code computes, or it is unsupported with the reason."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Kind, finding
from synrd_pytest.analysis import (
    gap,
    group_means,
    logit,
    mean,
    mediation,
    ols,
    pearson,
    probit,
    spearman,
    two_stage,
)
from synrd_pytest.release import asking
from tests.answers.towns import HOME, Desk, recording, residents

REAL = residents(3000)


def logged(table):
    return table.assign(log_wage=np.log(table.wage))


def top_coded(table):
    table = table.copy()
    table.loc[table.wage > 80, "wage"] = 80
    return table.wage.mean()


def recoded_in_a_loop(table):
    for age in range(20, 80):
        table.loc[table.age == age, "age"] = age - age % 10
    return table.age.mean()


def marked(table, others, mark):
    table["mark"] = others
    table.loc[table.age > 50, "mark"] = mark
    return table


def compounded(table):
    value = table.wage.mean()
    for _ in range(40):
        value = value + value / 10
    return value


SUPPORTED = {
    "recoded in a loop": recoded_in_a_loop,
    "np.average": lambda t: np.average(t.age, weights=t.weight),
    "ratio of sums": lambda t: (t.wage * t.weight).sum() / t.weight.sum(),
    "sum over count": lambda t: t.wage.sum() / t.wage.count(),
    "idle steps": lambda t: t[t.age > 30].reset_index(drop=True).wage.mean(skipna=True),
    "named method": lambda t: t.age.corr(t.wage, method="pearson"),
    "two keys": lambda t: t.groupby(["town", "sex"], sort=False).wage.agg("mean")["west", 2],
    "grouped column": lambda t: t.wage.groupby([t.sex]).mean()[2],
    "share by get": lambda t: t.town.value_counts(normalize=True, dropna=False).get("west", 0),
    "flag by loc": lambda t: marked(t, False, True).loc[lambda d: d.mark].wage.mean(),
    "text by loc": lambda t: (marked(t, "young", "old").mark == "old").mean(),
    "mean": lambda t: t.wage.mean(),
    "share": lambda t: t.town.isin(["east", "west"]).mean(),
    "share of the known": lambda t: t.town.value_counts(normalize=True)["west"],
    "missing": lambda t: t.wage.isna().mean(),
    "a comparison counts the missing": lambda t: (t.wage > 60).mean(),
    "subgroup": lambda t: t.loc[t.age.between(30, 50) & (t.sex == 2), "wage"].mean(),
    "groupby": lambda t: t.groupby("town").wage.mean()["west"],
    "weighted": lambda t: mean(t.wage, weights=t.weight),
    "weighted groups": lambda t: group_means(t.wage, by=t.town, weights=t.weight)["east"],
    "gap": lambda t: gap(t.wage, by=t.works).diff,
    "ratio": lambda t: gap(t.wage, by=t.works, weights=t.weight).ratio,
    "correlation": lambda t: t.age.corr(t.wage),
    "weighted correlation": lambda t: pearson(t.age, t.wage, weights=t.weight).r,
    "filled": lambda t: t.wage.fillna(0).clip(upper=90).mean(),
    "assigned by loc": top_coded,
    "mapped": lambda t: t.wage[t.sex.map({1: False, 2: True})].mean(),
    "text": lambda t: t.wage[t.town.fillna("").str.endswith("st")].mean(),
    "dates": lambda t: t.wage[t.seen.dt.month <= 6].mean(),
    "cut": lambda t: t.wage[pd.cut(t.age, [17, 40, 79], labels=["young", "old"]) == "old"].mean(),
    "select": lambda t: np.select([t.age < 30, t.works == 1], [0, 5], 1).mean(),
    "ols": lambda t: ols(logged(t), "log_wage", ["age", "works", "C(town)"]).params["works"],
    "weighted ols": lambda t: ols(t, "wage", ["age", "sex"], weights="weight").params["age"],
    "interaction": lambda t: ols(t, "wage", ["age", "works", "age:works"]).params["age:works"],
    "logit": lambda t: logit(t, "works", ["near", "age"]).params["near"],
    "odds": lambda t: np.exp(logit(t, "works", ["near", "age"]).params["near"]),
    "probit": lambda t: probit(t, "works", ["near", "age"]).params["age"],
    "instrument": lambda t: two_stage(
        logged(t), "log_wage", ["age"], endogenous=["works"], instruments=["near"]
    ).params["works"],
    "mediation": lambda t: (
        mediation(t, "wage", ["age"], treatment="near", mediator="works").indirect.value
    ),
}


@pytest.mark.parametrize("name", SUPPORTED)
def test_at_a_huge_budget_the_answer_is_what_the_code_gives_on_the_real_table(name):
    desk = Desk(recording(value=SUPPORTED[name]))
    answer, real = desk.answers(REAL, eps=500).loc["value"], desk.values(REAL)["value"]
    assert (answer.status, answer.reason) == ("answered", "")
    # The interval is about four sampling errors wide, and a few extreme units are still clipped.
    assert answer.estimate == pytest.approx(real, abs=(answer.high - answer.low) / 10)
    assert answer.released == desk.values(desk.study.data)["value"] != real


@pytest.mark.parametrize("share", [0.25, 0.5, 0.9])
def test_a_quantile_of_a_subgroup_lies_in_a_narrow_interval(share):
    desk = Desk(recording(value=lambda t: t.age[t.works == 1].quantile(share)))
    answer, real = desk.answers(REAL, eps=500).loc["value"], desk.values(REAL)["value"]
    assert answer.low <= real <= answer.high < answer.low + 7


def test_derived_columns_and_sums_within_a_unit_are_followed():
    function = recording(
        older=lambda t: t.wage[t.is_old].mean(),
        alone=lambda t: t.wage[t.groupby("home").works.transform("sum") == 1].mean(),
    )
    desk = Desk(function, unit=HOME, derived={"is_old": lambda t: t.age >= 60})
    answers = desk.answers(REAL, eps=500)
    assert (abs(answers.estimate - desk.values(REAL)) < (answers.high - answers.low) / 10).all()


def test_a_units_rows_are_numbered_as_pandas_numbers_them():
    def second_worker(table):
        workers = table[table.works == 1]
        return workers.wage[workers.groupby("home").cumcount() == 1].mean()

    function = recording(
        first=lambda t: t[t.member == 1].age.mean(),
        last=lambda t: t.age[t.age.groupby(t.home).cumcount(ascending=False) == 0].mean(),
        second_worker=second_worker,
    )
    desk = Desk(function, unit=replace(HOME, number="member"))
    answers = desk.answers(REAL, eps=500)
    assert (abs(answers.estimate - desk.values(REAL)) < (answers.high - answers.low) / 10).all()


UNSUPPORTED = {
    "a group that is not their unit": lambda t: t.groupby("town").cumcount().mean(),
    "a standard error": lambda t: mean(t.wage).se,
    "more than 200 steps": lambda t: sum((t.age == i % 80) * i for i in range(400)).mean(),
    "more than 200 times": compounded,
    "a total or a count": lambda t: t.wage.sum() / 2,
    "other than pandas' arithmetic": lambda t: pd.get_dummies(t.town)["west"].mean(),
    "leave float() out": lambda t: 100 * float(t.works.mean()),
    "inplace=True": lambda t: t.dropna(inplace=True) or t.age.mean(),
    "other than Pearson's": lambda t: t.age.corr(t.wage, method="spearman"),
    "it is a total": lambda t: t.wage.sum(),
    "spearman()": lambda t: spearman(t.age, t.wage).r,
    "an estimate from all the rows": lambda t: t.wage[t.age > t.age.median()].mean(),
    "absolute": lambda t: abs(t.age.corr(t.wage)),
    "a minimum or a maximum": lambda t: t.wage.quantile(1),
    "from a quantile": lambda t: t.wage.median() - t.age.median(),
    "one of math's": lambda t: math.exp(t.works.mean()),
    "chooses what to compute": lambda t: t.wage.mean() if t.works.mean() > 0.1 else t.age.mean(),
    "does not depend on the table": lambda t: 3,
    "it uses .head": lambda t: t.head(100).wage.mean(),
    "a group that is not its unit": lambda t: t.groupby("town").wage.transform("mean").mean(),
    "something other than the unit": lambda t: mean(t.wage, clusters=t.age),
    "predictions": lambda t: logit(t, "works", ["age"]).predict(t).mean(),
    "too few units": lambda t: t.wage[(t.age == 30) & (t.sex == 1)].mean(),
    "undefined on the released table": lambda t: t.wage[t.age > 100].mean(),
}


@pytest.mark.parametrize("reason", UNSUPPORTED)
def test_what_cannot_be_answered_gets_its_reason_and_no_number_and_costs_nothing(reason):
    desk = Desk(recording(value=UNSUPPORTED[reason]))
    [answer] = desk.answers(REAL).itertuples()
    assert answer.status == "unsupported" and reason in answer.reason
    assert np.isnan([answer.estimate, answer.low, answer.high]).all()
    assert desk.accountant.spent == 0


def test_an_unsupported_statistic_takes_nothing_from_those_after_it():
    alone = Desk(recording(wage=SUPPORTED["mean"])).answers(REAL)
    among = Desk(recording(rank=UNSUPPORTED["spearman()"], wage=SUPPORTED["mean"])).answers(REAL)
    pd.testing.assert_frame_equal(among.loc[["wage"]], alone)


def test_a_count_or_a_largest_estimate_does_not_hide_the_statistics_after_it():
    @finding(Kind.DESCRIPTIVE)
    def test_several(table, stat):
        stat("rows", len(table))
        stat("largest", max(table.wage.mean(), table.age.mean()))
        stat("age", table.age.mean())

    reasons = Desk(test_several).answers(REAL).reason
    assert "a count" in reasons["rows"] and "the largest" in reasons["largest"]
    assert reasons["age"] == ""


def test_code_that_acts_otherwise_when_it_is_traced_is_not_answered():
    @finding(Kind.DESCRIPTIVE)
    def test_two_faces(table, stat):
        stat("value", (table.wage if isinstance(table, pd.DataFrame) else table.age).mean())

    assert "does not give its value" in Desk(test_two_faces).answers(REAL).reason["value"]


def test_a_reason_gives_the_line_of_the_step():
    @finding(Kind.DESCRIPTIVE)
    def test_steps(table, stat):
        first = table.head(100)
        stat("first", first.wage.mean())
        stat("west", pd.get_dummies(table.town)["west"].mean())

    first, west = (each.question.reason for each in Desk(test_steps).asked)
    line = test_steps.__code__.co_firstlineno + 2
    assert first == f"it uses .head (line {line})" and west.endswith(f" (line {line + 2})")


def test_a_total_over_a_length_is_a_share():
    @finding(Kind.DESCRIPTIVE)
    def test_shares(table, stat):
        older = table[table.age > 40]
        stat("percent", 100 * (table.sex == 2).sum() / len(table))
        stat("of the older", len(older[older.works == 1]) / len(older))
        stat("to the older", len(table[table.works == 1]) / len(older))

    desk = Desk(test_shares)
    answers = desk.answers(REAL, eps=500)
    assert (abs(answers.estimate - desk.values(REAL)) < (answers.high - answers.low) / 10).all()


def test_a_percentile_is_the_question_of_its_quantile():
    one, other = Desk(
        recording(a=lambda t: np.percentile(t.age, 75), b=lambda t: t.age.quantile(0.75))
    ).asked
    assert one.question == other.question and one.question.formula.operation == "quantile"


def test_a_view_with_a_unit_and_the_deepest_question_pass_between_processes():
    function = recording(value=lambda t: sum(t.age * i for i in range(196)).mean())
    desk = Desk(function, unit=HOME)
    view = asking.view_of(desk.collected, desk.released, desk.study.columns)
    asked = asking.own_statistics(desk.collected, pickle.loads(pickle.dumps(view)))
    assert pickle.loads(pickle.dumps(asked)) == desk.asked
    assert desk.answers(REAL).status["value"] == "answered"


def by_condition(stat, d):
    assert stat("size", d if d > 0 else -d) > 0


def by_and_or(stat, d):
    assert (d > 0 and stat("size", d) > 0) or stat("size", -d) > 0


def by_sorting(stat, d):
    assert stat("size", sorted([d, -d], reverse=True)[1]) < 0


def by_catching(stat, d):
    try:
        assert d > 0
    except AssertionError:
        d = -d
    stat("size", d)


@pytest.mark.parametrize("record", [by_condition, by_and_or, by_sorting, by_catching])
def test_a_branch_in_an_assert_is_not_taken_to_be_true(record):
    @finding(Kind.DESCRIPTIVE)
    def test_size(table, stat):
        record(stat, gap(table.wage, by=table.works).diff)

    assert Desk(test_size).answers(REAL).status["size"] == "unsupported"


def test_plain_asserts_do_not_hide_the_statistics_after_them():
    @finding(Kind.DESCRIPTIVE)
    def test_several(table, stat):
        assert 0 < stat("a", table.wage[table.age > 30].mean()) < 400 and len(table) > 9
        assert all(stat(name, table[name].mean()) > 0 for name in ("age", "works"))
        assert table.age.mean() > 0 or table.wage.mean() > 0
        stat("last", table.near.mean())

    assert Desk(test_several).answers(REAL).status.tolist() == ["answered"] * 4
