"""Saw, Lee, Fruiht and Fairman: on simulated rows, and on real tables with shuffled columns."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy.stats import pearsonr

from findings.test_saw2018cross import ELEVENTH, NINTH
from synrd_pytest.parity.observe import observe_all
from tests.studies.harness import case_of, shuffled

saw, lee = case_of("saw2018cross"), case_of("lee2021ability")
fruiht, fairman = case_of("fruiht2018naturally"), case_of("fairman2019marijuana")
each_study = pytest.mark.parametrize("case", [saw, lee, fruiht, fairman], ids=lambda case: case.id)

SHUFFLES = 100
# In order, how often a conclusion holds on 200 shuffled tables in a separate implementation.
SHUFFLED_PERCENT = {
    saw: [0, 0, 4, 22, 0, 1, 100, 11, 10, 28, 0, 14, 0, 49, 1, 0, 0],
    fairman: [57, 55, 49, 52, 46, 100, 46, 44, 48, 42, 46, 48, 51, 49, 47, 4, 2],
    # These follow from the levels of the tests: half of 1% or 5% where a sign is asked for too.
    lee: [0.5, 0, 0, 2.5, 2.5, 95, 2.5, 2.5],
    fruiht: [5, 2.5, 2.5, 2.5, 2.5, 0],
}
# Shuffling keeps each column's own distribution, and these read no more than that.
MARGINAL = {"stem_interest_declines_overall", "alcohol_then_cigarettes_most_common_first"}


def simulated(case, seed=0):
    """Independent, uniform columns."""
    schema, rng = case.study.columns, np.random.default_rng(seed)
    return schema.decode([rng.integers(size, size=20_000) for size in schema.sizes], rng)


def answers(case, table):
    return dict(zip(case.expected, observe_all(case.findings, table), strict=True))


def values(seen):
    return {name: statistic.value for name, statistic in seen.statistics.items()}


@each_study
def test_simulated_rows_get_answers_that_no_other_table_affects(case):
    first, second, repeat = (answers(case, simulated(case, seed)) for seed in (0, 1, 0))
    assert repeat == first
    for id, expected in case.expected.items():
        assert first[id].undefined is None and second[id].undefined is None, id
        assert first[id].statistics.keys() == expected["statistics"].keys(), id
        assert values(first[id]) != values(second[id]), id


@each_study
def test_no_conclusion_holds_on_one_row_repeated(case):
    table = simulated(case).iloc[[0] * 500].reset_index(drop=True)
    assert not [id for id, seen in answers(case, table).items() if seen.holds]


@each_study
@pytest.mark.real_tables
def test_nothing_of_the_real_table_reaches_shuffled_ones(case):
    outcomes = case.run(shuffled, SHUFFLES)
    for (finding, each), percent in zip(outcomes.items(), SHUFFLED_PERCENT[case], strict=True):
        kept = [values(seen) == values(each.real) for seen in each.seen]
        assert all(kept) if finding.id in MARGINAL else np.mean(kept) < 0.05, finding.id
        pooled = (each.conclusion * SHUFFLES + percent * 2) / (SHUFFLES + 200)
        se = np.sqrt(pooled * (1 - pooled) * (1 / SHUFFLES + 1 / 200))
        assert abs(each.conclusion - percent / 100) <= 3 * se, finding.id


def test_saw_takes_persistence_from_those_who_answered_twice():
    table = simulated(saw)
    panel = table[(table[NINTH] <= 6) & (table[ELEVENTH] <= 6)]
    emerge, persist = (panel[ELEVENTH] == 1).groupby(panel[NINTH] == 1).mean()
    found = values(answers(saw, table)["third_persist_few_emerge"])
    assert found == pytest.approx({"persist": persist, "emerge": emerge})


def test_saw_without_one_group_loses_only_the_findings_that_need_it():
    found = answers(saw, simulated(saw).query("race != 3"))
    assert found["minority_girls_trail_reference"].undefined
    assert found["lower_ses_boys_trail_except_asian"].undefined
    assert not found["black_hispanic_lower_interest_and_persistence"].undefined


def test_lee_agrees_with_statsmodels_and_scipy():
    table = simulated(lee)
    # With both protections measured from one SD below their means, the simple slope is a term.
    low = {name: table[name] - table[name].mean() + table[name].std() for name in table}
    shifted = table.assign(
        ability=low["ability"], parents=low["parents"], race=table.race.clip(0, 4)
    )
    formula = "math ~ teacher * ability * parents + sex + C(race) + SES + base_math + base_level"
    fit, found = smf.ols(formula, shifted).fit(), answers(lee, table)
    for id, term in {
        "teacher_effect_negative_when_both_protections_low": "teacher",
        "three_way_interaction_is_negative": "teacher:ability:parents",
    }.items():
        expected = {"b": fit.params[term], "se": fit.bse[term], "p": fit.pvalues[term]}
        assert values(found[id]) == pytest.approx(expected)
    r, p = pearsonr(table["math"], table["teacher"])
    correlated = found["low_teacher_support_correlates_negatively"]
    assert values(correlated) == pytest.approx({"r": r, "p": p})


@pytest.mark.parametrize("constant", [{"race": 0}, {"teacher": 1.2}, {"math": 50.1}], ids=str)
def test_lee_has_no_model_with_a_constant_variable(constant):
    found = answers(lee, simulated(lee).assign(**constant))
    assert (
        "constant or collinear" in found["self_concept_does_not_moderate_teacher_effect"].undefined
    )


def test_fruiht_holds_with_planted_effects_and_not_with_their_opposites():
    table, rng = simulated(fruiht), np.random.default_rng(1)
    mentor, first = table["MENTOR"], table["PARENT_NO_EDU"]
    steps = 7 + mentor - 2 * first + mentor * first - (table["RACE"] == 2)
    table["EDU_ATTAINED"] = steps + rng.integers(-2, 3, len(table))
    found = answers(fruiht, table)
    assert all(seen.holds for seen in found.values())
    interaction = found["mentor_moderates_parental_education"].statistics["b"]
    assert interaction.value == pytest.approx(1, abs=3 * interaction.se)
    opposite = answers(fruiht, table.assign(EDU_ATTAINED=14 - table["EDU_ATTAINED"]))
    assert [id for id, seen in opposite.items() if seen.holds] == ["model_explains_attainment"]


def test_fairman_does_not_average_never_as_an_age():
    table = simulated(fairman)
    users = table.query("CLASS == 2 and YEAR == 0 and MINAGE > 0")["MINAGE"]
    mean = answers(fairman, table)["marijuana_onset_age_rises"].statistics["mean_2004"]
    assert (mean.value, mean.se) == pytest.approx((users.mean(), users.sem(ddof=0)))


def test_fairman_has_a_share_of_zero_in_an_empty_cell_and_none_in_an_empty_group():
    found = answers(fairman, simulated(fairman).query("(SEX == 0 or CLASS != 3) and RACE != 3"))
    tobacco = found["males_more_often_other_tobacco_first"]
    assert tobacco.holds and values(tobacco)["share_female"] == 0
    assert found["aian_and_black_highest_marijuana_first"].undefined
    assert found["white_and_asian_lowest_marijuana_first"].undefined
