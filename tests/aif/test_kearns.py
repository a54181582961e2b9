"""The Kearns study's reader, and the soundness of its findings as a yardstick."""

import numpy as np
import pandas as pd
import pytest

from findings import test_kearns2019average as kearns
from synrd_pytest.parity.observe import observe_all
from synrd_pytest.study.findings import findings_of
from tests.studies.harness import Outcomes

FINDINGS = findings_of(kearns)
RESAMPLED_TABLES = 100  # of 400 rows, which is all that the findings read


def test_the_uci_file_loses_its_identifiers_and_gains_names(tmp_path):
    cells = [f"{column / 1000}" for column in range(123)]
    blank = [*cells[:25], "?", *cells[26:]]
    lines = [["8", "?", "?", "Sometown", "1", *cells], ["9", "5", "7", "Otherville", "2", *blank]]
    raw = tmp_path / "communities.data"
    raw.write_text("".join(",".join(line) + "\r\n" for line in lines))

    table = kearns.study.data.convert(raw)

    named = table.loc[0, ["population", "NumIlleg", "PctIlleg", "MedNumBR", "PctSameCity85"]]
    assert named.tolist() == [0, 0.049, 0.05, 0.07, 0.094]
    assert np.isnan(table.loc[1, "OtherPerCap"])
    prepared = kearns.study.columns.conform(kearns.study.data.prepare(table), "the made-up file")
    assert prepared.shape == (2, 95)
    assert prepared.loc[1, "OtherPerCap"] == 0


def test_every_conclusion_is_false_on_some_table():
    rng = np.random.default_rng(0)
    two_kinds = 0.9 * rng.integers(2, size=(400, 1)) + 0.1 * rng.random((400, 95))
    with_contrarians = two_kinds.copy()
    with_contrarians[:3, :50] = 1 - two_kinds[:3, :50]
    tables = [pd.DataFrame(rows, columns=kearns.COLUMNS) for rows in (two_kinds, with_contrarians)]
    observed = zip(*(observe_all(FINDINGS, table) for table in tables), strict=True)
    for finding, seen in zip(FINDINGS, observed, strict=True):
        assert any(not each.holds and not each.undefined for each in seen), finding.id


def outcomes(real, tables):
    """Each finding's outcomes on some tables."""
    observed = zip(*(observe_all(FINDINGS, table) for table in [real, *tables]), strict=True)
    return [Outcomes(truth, seen) for truth, *seen in observed]


@pytest.mark.real_tables
def test_resampled_rows_stay_within_tolerance_and_the_fragile_marks_are_true(crime):
    rng = np.random.default_rng(0)
    tables = [crime.sample(400, replace=True, random_state=rng) for _ in range(RESAMPLED_TABLES)]
    for finding, outcome in zip(FINDINGS, outcomes(crime, tables), strict=True):
        assert outcome.tolerance >= 0.9, finding.id
        assert finding.declared.fragile == (outcome.conclusion < 0.8), finding.id


@pytest.mark.real_tables
def test_independent_columns_score_far_lower(crime):
    rng = np.random.default_rng(0)
    shuffled = outcomes(crime, [crime.apply(rng.permutation) for _ in range(8)])
    assert np.mean([outcome.conclusion for outcome in shuffled]) < 0.8
    assert np.mean([outcome.tolerance for outcome in shuffled]) < 0.6
