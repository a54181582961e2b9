"""Jeong's two models: against scikit-learn, on simulated rows, and on the real table."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from findings import test_jeong2021math as jeong
from synrd_pytest.parity.observe import observe_all
from tests.studies.harness import case_of, shuffled

case = case_of("jeong2021math")
FORESTS = [finding for finding in case.all_findings if finding.declared.slow]


def students(rows, seed=0):
    """Scores follow income and identity, and BHN students have lower incomes."""
    rng, schema = np.random.default_rng(seed), jeong.study.columns
    table = schema.decode([rng.integers(size, size=rows) for size in schema.sizes], rng)
    table["X1FAMINCOME"] = rng.binomial(12, 0.65 - 0.3 * table["RACE_GROUP"])
    merit = table["X1FAMINCOME"] - 6 + table["X1MTHID"] - 1.7 + rng.logistic(size=rows)
    return table.assign(TARGET=(merit > 0).astype(int))


def agreement_with_scikit_learn(table, splits):
    test = jeong.held_out(len(table), splits)
    x = table[list(jeong.FEATURES)].to_numpy() / [each.high for each in jeong.FEATURES.values()]
    y, model = table["TARGET"], LogisticRegression(solver="newton-cholesky", tol=1e-10)
    expected = [model.fit(x[~held], y[~held]).predict(x) for held in test]
    return np.mean(jeong.predict_logistic(table, jeong.FEATURES, test) == expected)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda table: table, id="plain"),
        pytest.param(lambda table: table.head(200), id="few-rows"),
        pytest.param(lambda table: table.assign(TARGET=table["P1FIXED"]), id="separable"),
        pytest.param(lambda table: table.assign(P1FIXED=1, S1M8GRADE=0), id="constant-features"),
        pytest.param(lambda table: table.assign(TARGET=table.index % 100 == 0), id="rare-label"),
    ],
)
def test_the_logistic_model_is_scikit_learns(change):
    assert agreement_with_scikit_learn(change(students(3000)), splits=5) > 0.999


@pytest.mark.real_tables
def test_the_logistic_model_is_scikit_learns_on_the_real_table():
    assert agreement_with_scikit_learn(case.table, splits=30) > 0.9999


def test_rates_are_those_of_each_groups_held_out_rows():
    table = students(500)
    test = jeong.held_out(500, 3)
    guess = np.random.default_rng(1).random(test.shape) < 0.4
    rates = jeong.evaluate(table, lambda *_: guess, test)
    splits = [table.assign(up=up)[held] for up, held in zip(guess, test, strict=True)]
    up = sum(split.groupby(["RACE_GROUP", "TARGET"])["up"].mean() for split in splits) / 3
    assert [rates.fpr_wa, 1 - rates.fnr_wa, rates.fpr_bhn, 1 - rates.fnr_bhn] == pytest.approx(
        up.tolist()
    )


def test_a_planted_bias_is_found_and_shuffling_removes_it():
    table = students(3000)
    noise = table.assign(TARGET=np.random.default_rng(1).permutation(table["TARGET"]))
    first, between, again = (observe_all(case.findings, each) for each in (table, noise, table))
    assert not any(seen.undefined for seen in first + between)
    assert first == again
    gain = [run[0].statistics["acc_gain"].value for run in (first, between)]
    assert gain[0] > 0.3 and abs(gain[1]) < 0.05
    for finding, seen in zip(case.findings, first, strict=True):
        assert seen.holds or finding.declared.null or finding.declared.fragile, finding.id


@pytest.mark.parametrize("constant", ["TARGET", "RACE_GROUP"])
def test_an_empty_class_or_group_is_undefined(constant):
    table = students(300).assign(**{constant: 0})
    by_group = [finding for finding in case.findings if "improve_accuracy" not in finding.id]
    assert all(seen.undefined for seen in observe_all(by_group, table))


@pytest.mark.slow
def test_the_forest_gains_nothing_from_copies_of_a_row():
    """The labels are noise, so only remembering a row could beat a coin."""
    table = students(150).assign(TARGET=np.random.default_rng(1).integers(2, size=150))
    observed = observe_all(FORESTS, table.loc[table.index.repeat(4)].reset_index(drop=True))
    assert not any(seen.undefined for seen in observed)
    assert observed[0].statistics["acc_all"].value < 0.6


@pytest.mark.real_tables
def test_nothing_leaks_from_the_real_table():
    for finding, outcomes in case.run(shuffled, 3).items():
        for seen in outcomes.seen:
            assert seen.statistics != outcomes.real.statistics, finding.id


@pytest.mark.slow
@pytest.mark.real_tables
def test_the_forest_is_within_one_splits_spread_of_the_expected_figures():
    for finding, seen in zip(FORESTS, observe_all(FORESTS, case.table), strict=True):
        expected = case.expected[finding.id]
        assert seen.holds == expected["holds_on_real"], finding.id
        assert {name: each.value for name, each in seen.statistics.items()} == {
            name: pytest.approx(value, abs=expected["statistics_sd"][name] + 1e-9)
            for name, value in expected["statistics"].items()
        }, finding.id
