"""The two health studies: on simulated rows, and on the real tables with shuffled columns."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from findings.test_assari2019baseline import DEATH
from synrd_pytest.parity.observe import observe_all
from tests.studies.harness import case_of, shuffled

iverson, assari = case_of("iverson22football"), case_of("assari2019baseline")
both = pytest.mark.parametrize("case", [iverson, assari], ids=lambda case: case.id)

# How often each conclusion holds on 200 shuffled tables in a separate implementation, in order.
SHUFFLED_PERCENT = {
    iverson: [100, 100, 100, 4, 4, 2, 4, 4, 3, 4, 3, 41, 94, 96, 98, 94, 94],
    assari: [27, 47, 52, 0, 0, 65, 84, 95, 94, 0, 0, 1, 93, 0, 0, 93],
}


def noise(case, seed=0):
    rng, schema = np.random.default_rng(seed), case.study.columns
    return schema.decode([rng.integers(size, size=case.rows) for size in schema.sizes], rng)


def observe(case, id, table):
    (seen,) = observe_all([finding for finding in case.findings if finding.id == id], table)
    return seen, {name: statistic.value for name, statistic in seen.statistics.items()}


@both
def test_simulated_rows_get_answers_of_their_own(case):
    first, other, again = (observe_all(case.findings, noise(case, seed)) for seed in (0, 1, 0))
    assert not any(seen.undefined for seen in first + other)
    assert first == again
    assert all(a.statistics != b.statistics for a, b in zip(first, other, strict=True))


@both
@pytest.mark.real_tables
def test_shuffled_columns_change_the_statistics_and_keep_the_expected_rates(case):
    outcomes = case.run(shuffled, 200)
    for (finding, each), percent in zip(outcomes.items(), SHUFFLED_PERCENT[case], strict=True):
        # Three standard errors of the difference between two rates from 200 tables each.
        rate = (each.conclusion + percent / 100) / 2
        margin = 3 * np.sqrt(2 * rate * (1 - rate) / 200)
        assert each.conclusion == pytest.approx(percent / 100, abs=margin), finding.id
        # The three findings that always hold are about single columns, which shuffling keeps.
        if percent < 100:
            same = [seen.statistics == each.real.statistics for seen in each.seen]
            assert np.mean(same) < 0.2, finding.id


def test_a_comparison_leaves_out_refusals_and_blanks():
    table = noise(iverson)
    answered = table[table["H1HS3"].isin([0, 1])].dropna(subset="H5ID6I")
    counts = answered.groupby(["H1HS3", "H5ID6I"]).size().unstack()
    expected = chi2_contingency(counts, correction=False)
    _, found = observe(iverson, "teen_counseling_predicts_adult_anxiety", table)
    assert found["chi2"] == pytest.approx(expected.statistic)
    assert found["p_value"] == pytest.approx(expected.pvalue)


def test_an_empty_cell_has_an_answer_but_an_empty_margin_has_none():
    table = noise(iverson)
    id = "teen_counseling_predicts_adult_depression"
    perfect, found = observe(iverson, id, table.assign(H5ID6G=(table["H1HS3"] == 1).astype(int)))
    assert perfect.holds and found["difference"] == 1
    assert observe(iverson, id, table.assign(H5ID6G=0))[0].undefined


def test_a_planted_risk_ratio_is_found_through_the_weights():
    table, rng = noise(assari), np.random.default_rng(1)
    # Only among the rows of great weight is the risk three times as high.
    risk = np.where((table["Race"] == 2) & (table["Weight"] > 0.5), 0.6, 0.2)
    table[DEATH] = rng.binomial(1, risk)
    seen, found = observe(assari, "race_death_risk_ratio_near_one", table)
    assert not seen.holds and 2.2 < found["ci_low"] < 3 < found["ci_high"]


def test_without_deaths_only_the_findings_about_them_are_undefined():
    observed = observe_all(assari.findings, noise(assari).assign(**{DEATH: 0}))
    for finding, seen in zip(assari.findings, observed, strict=True):
        assert bool(seen.undefined) == (DEATH in finding.declared.uses), finding.id
