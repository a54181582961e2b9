"""Pierce has no real table to test on, so it is tested on rows with planted coefficients."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from findings import test_pierce2019who as pierce
from synrd_pytest.parity.observe import observe_all
from tests.studies.harness import Case, binned, resampled, shuffled

# Slopes under which all the claims are true, and clearly so.
PLANTED = {
    "pos": {"spouse_support": 0.35, "child_support": 0.15, "friend_support": 0.15},
    "neg": {"spouse_support": -0.35, "friend_support": -0.15, "male": -0.3, "curve": 0.0005},
}
PLANTED["pos"] |= {"spouse_strain": -0.15, "income": 0.05}
PLANTED["neg"] |= {"spouse_strain": 0.15, "child_strain": 0.15, "income": -0.05}


def respondents(planted=PLANTED, rows=1585, seed=0):
    """Rows whose standardized emotions have the `planted` slopes."""
    rng, schema = np.random.default_rng(seed), pierce.study.columns
    table = schema.decode([rng.integers(size, size=rows) for size in schema.sizes], rng)
    warmth = rng.normal(size=rows)
    for source in pierce.SOURCES:
        tie = 0.4 * warmth + 0.5 * rng.normal(size=rows)
        for side, sign in {"support": 1, "strain": -1}.items():
            table[f"{source}_{side}"] = np.clip(sign * tie + 0.77 * rng.normal(size=rows), -5, 5)
    table.loc[rng.random(rows) < 0.2, ["child_support", "child_strain"]] = 0.0
    terms = table.assign(male=table["sex"] == 1, curve=(table["age"] - 55) ** 2)
    for model, column, steps in [("pos", "positive_emotion", 4), ("neg", "negative_emotion", 6)]:
        signal = sum(
            (slope * terms[term] for term, slope in planted[model].items()), np.zeros(rows)
        )
        # A binomial count keeps the mean linear. This spread gives the z-score the planted slopes.
        spread = 0.5 / np.sqrt(steps - (steps - 1) * signal.var())
        chance = np.clip(0.5 + spread * (signal - signal.mean()), 0, 1)
        table[column] = rng.binomial(steps, chance) / steps
    return schema.conform(table, "simulated rows")


@pytest.fixture(scope="module")
def case():
    case = Case("pierce2019who")
    case.table = respondents()
    return case


def statistics(case, table):
    observed = observe_all(case.findings, table)
    return {name: each for seen in observed for name, each in seen.statistics.items()}


def test_the_study_is_unverified_and_its_four_stand_ins_are_unscored(case):
    assert not case.study.verified
    unscored = [finding for finding in case.findings if not finding.declared.scored]
    assert len(unscored) == 4
    assert unscored == [finding for finding in case.findings if "stand-in" in finding.claim]


def test_names_and_published_values(case):
    for finding, seen in case.real.items():
        expected = case.expected[finding.id]
        assert {name: each.published for name, each in seen.statistics.items()} == {
            name: expected["published"].get(name) for name in expected["statistics"]
        }, finding.id
        assert any(each.alpha for each in seen.statistics.values()), finding.id


def test_planted_slopes_are_recovered(case):
    found = statistics(case, respondents(rows=40_000))
    for name in pierce.PUBLISHED:
        model, term = name.replace("age_squared", "curve").split("_", 1)
        planted = PLANTED[model].get(term, 0)
        assert found[name].value == pytest.approx(planted, abs=4 * found[name].se), name


def test_the_models_are_those_of_statsmodels(case):
    rows = case.table.assign(
        band=pd.cut(case.table["age"], [0, 44, 65, 99]),
        school=pd.cut(case.table["education"], [-1, 11, 13, 15, 16, 17], labels=False),
        male=(case.table["sex"] == 1) * 1,
        gap=(case.table["child_support"] == 0) * 1,
    )
    terms = " + ".join(pierce.TIES) + " + confidants + income + school + num_child + age + male"
    terms += " + C(retired) + band + gap"
    good = smf.ols(f"standardize(positive_emotion, ddof=1) ~ {terms}", rows).fit()
    bad = smf.ols(f"standardize(negative_emotion, ddof=1) ~ {terms} + I(age**2)", rows).fit()
    found = statistics(case, case.table)
    for name, test in {
        "pos_age": good.t_test("age"),
        "pos_spouse_minus_child_support": good.t_test("spouse_support - child_support"),
        "neg_male": bad.t_test("male"),
        "neg_spouse_minus_child_strain": bad.t_test("spouse_strain - child_strain"),
    }.items():
        assert (found[name].value, found[name].se, found[f"p_{name}"].value) == pytest.approx(
            (test.effect.item(), test.sd.item(), test.pvalue.item())
        )


def conclusion_rates(case, planted):
    runs = [observe_all(case.findings, respondents(planted, seed=seed)) for seed in range(10)]
    assert not any(seen.undefined for run in runs for seen in run)
    rates = np.mean([[seen.holds for seen in run] for run in runs], axis=0)
    return dict(zip((finding.id for finding in case.findings), rates, strict=True))


def test_every_claim_holds_where_it_is_planted(case):
    assert not {id: rate for id, rate in conclusion_rates(case, PLANTED).items() if rate < 0.7}


def test_every_claim_fails_where_another_is_planted(case):
    other = {
        "pos": {"friend_strain": -0.3, "spouse_support": -0.1, "income": -0.05, "male": 0.3},
        "neg": {"friend_strain": 0.3, "spouse_support": 0.1, "child_strain": -0.1},
    }
    assert not {id: rate for id, rate in conclusion_rates(case, other).items() if rate > 0.1}


def test_nothing_leaks_between_tables(case):
    for finding, outcomes in case.run(shuffled, 10).items():
        assert all(seen.statistics != outcomes.real.statistics for seen in outcomes.seen)
        assert finding.declared.null or outcomes.conclusion <= 0.5, finding.id


@pytest.mark.slow
def test_resampled_rows_stay_within_each_alpha_and_the_bins_keep_the_findings(case):
    outcomes = case.run(resampled, 300)
    assert not {f.id: each.tolerance for f, each in outcomes.items() if each.tolerance < 0.9}
    before, after = case.run(resampled, 50), case.run(binned, 50)
    for finding in case.findings:
        assert after[finding].conclusion > before[finding].conclusion - 0.25, finding.id
        assert after[finding].tolerance > before[finding].tolerance - 0.25, finding.id


def test_a_table_with_every_child_answer_needs_no_flag(case):
    table = case.table[case.table["child_support"] != 0]
    assert not any(seen.undefined for seen in observe_all(case.findings, table))


def test_a_file_with_missing_codes_and_rounded_sixths_loads(case, tmp_path):
    saved = case.table.assign(negative_emotion=case.table["negative_emotion"].round(4))
    saved.loc[saved["child_support"] == 0, ["child_support", "child_strain"]] = -99
    saved.assign(age_category=0).to_csv(tmp_path / "pierce2019who.tsv", sep="\t")
    pd.testing.assert_frame_equal(pierce.study.load(tmp_path), case.table)
