"""`synrd init` declares steps and codes, so that released values look like the real ones."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from synrd_pytest.cli import main
from synrd_pytest.files.formats import read_dictionary
from synrd_pytest.files.writing import write_table
from tests.scaffold.test_init import checked, empty_folder, init  # noqa: F401
from tests.scaffold.test_init_surveys import study_with_its_suggested_rules

ROWS = np.arange(600)
DAYS = pd.date_range("2019-01-01", periods=600).strftime("%Y-%m-%d")


@pytest.mark.parametrize(
    ("cells", "domain"),
    [
        (ROWS * 37 % 9001 / 100, "Continuous(0, 90, step=0.01)"),
        (ROWS % 31 * 5, "Integer(0, 150, step=5)"),
        (ROWS % 40 + 0.5, "Continuous(0.5, 39.5, step=1)"),
        (ROWS / 601, "Continuous(0, 1)"),
        (
            pd.date_range("2019-01-31", periods=30, freq="ME").repeat(20),
            "Date('2019-01-31', '2021-06-30', step='month')",
        ),
        (
            [f"{1950 + n % 40}-07-01" for n in ROWS],
            "Date('1950-07-01', '1989-07-01', step='year')",
        ),
        (np.where(ROWS % 7, (ROWS % 501).astype(str), "N"), "Integer(0, 500, missing=['N'])"),
        (
            np.where(ROWS % 7, DAYS, "unknown"),
            "Date('2019-01-01', '2020-08-31', missing=['unknown'])",
        ),
        (np.where(ROWS % 7, DAYS, "9999-12-31"), "Date('2019-01-01', '2020-08-31')"),
    ],
)
def test_steps_and_codes_are_declared(cells, domain):
    assert repr(init({"x": cells})[0].columns["x"]) == domain


@pytest.mark.parametrize(
    ("name", "cells", "is_noted"),
    [
        ("visit_date", 43_831 + ROWS * 7 % 400, True),
        ("StartDate", 43_831.25 + ROWS % 400, True),
        ("Geburtsdatum", np.where(ROWS % 7, (20_000 + ROWS * 9).astype(str), "N"), True),
        ("dob", 30_000 + ROWS % 3 * 365, True),
        ("date", 43_831 + ROWS, True),
        ("income", 43_831 + ROWS * 7 % 400, False),
        ("votes_for_candidate", 43_831 + ROWS * 7 % 400, False),
        ("pay_to_date", 43_831 + ROWS * 7 % 400, False),
        ("date", 1990 + ROWS % 30, False),
        ("date", 20_200_101 + ROWS % 28, False),
        ("date", DAYS, False),
    ],
)
def test_serial_numbers_under_the_name_of_a_date_get_a_note(capsys, name, cells, is_noted):
    init({"group": ROWS % 2, name: cells})
    for told in (capsys.readouterr().out, Path("test_t.py").read_text().replace("#", "")):
        assert ("serial numbers" in " ".join(told.split())) == is_noted


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        ([*(20 + ROWS % 60), 450], "Check 450: one row lies far"),
        ([*(150 + ROWS % 40), 1.7, 1.8], "Check 1.7, 1.8: 2 rows lie far"),
        ([*DAYS, "2091-03-04"], "Check 2091-03-04: one row lies far"),
        (np.random.default_rng(0).lognormal(10, 1, 600).round(), None),
    ],
)
def test_lone_outliers_are_pointed_out_and_a_long_tail_is_not(capsys, cells, note):
    init({"x": cells})
    told = capsys.readouterr().out
    assert note in told if note else "far from all the others" not in told


@pytest.fixture
def spss_study():
    works = np.where(ROWS % 3, 1, 2)
    refusals = {-1: "Not asked", 8: "Don't know", 9: "Refused"}
    rows = {
        "works": works,
        "likes": np.where(works == 1, np.resize([1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 9], 600), -1),
        "age": np.where(ROWS % 13, 20 + ROWS % 41, 999),
    }
    pyreadstat.write_sav(
        pd.DataFrame(rows),
        "t.sav",
        variable_value_labels={
            "works": {1: "Yes", 2: "No"},
            "likes": {1: "Yes", 2: "No", **refusals},
            "age": {999: "Refused"},
        },
        missing_ranges={"likes": list(refusals), "age": [999]},
    )
    assert main(["init", "t.sav"]) == 0
    return checked("test_t.py")[0]


def test_labelled_missing_codes_count_in_no_mean(spss_study):
    real, _ = pyreadstat.read_sav("t.sav")
    assert repr(spss_study.columns["likes"]) == "Categorical([1, 2], missing=[-1, 8, 9])"
    assert spss_study.load().mean().tolist() == pytest.approx(real.mean().tolist())
    assert "To keep such codes apart" in " ".join(
        Path("test_t.py").read_text("utf-8").replace("#", "").split()
    )


def test_an_spss_file_still_declares_and_labels_the_missing_codes(spss_study):
    table, path = spss_study.load(), Path("out.sav")
    dictionary = read_dictionary(Path("t.sav"), spss_study.columns)
    write_table(path, table, spss_study.columns, name=path, dictionary=dictionary)
    (real, source), (cells, about) = (
        pyreadstat.read_sav(name, user_missing=True) for name in ("t.sav", "out.sav")
    )
    assert about.variable_value_labels == source.variable_value_labels
    assert about.missing_ranges == source.missing_ranges
    assert cells.likes.equals(real.likes.where(real.likes.isin([1, 2])))
    assert cells.age.equals(real.age.mask(real.age == 999))


def test_a_missing_code_is_not_the_answer_whose_label_spells_it():
    pyreadstat.write_sav(
        pd.DataFrame({"grade": np.resize([1, 2, 9], 600)}),
        "t.sav",
        variable_value_labels={"grade": {1: "9", 2: "10", 9: "Refused"}},
        missing_ranges={"grade": [9]},
    )
    assert main(["init", "t.sav"]) == 0
    assert checked("test_t.py")[0].load().grade.value_counts().to_dict() == {1: 200, 2: 200}


def test_a_skip_pattern_is_seen_behind_a_labelled_missing_code(spss_study):
    assert list(spss_study.columns) == ["works", "likes", "age"]
    rows = spss_study.load().head(4).assign(works=[2, 2, 1, 1], likes=[np.nan, 1, 1, np.nan])
    assert study_with_its_suggested_rules().obeys_rules(rows).tolist() == [True, False, True, True]


@pytest.mark.slow
def test_a_released_panel_has_the_steps_and_codes_that_its_statement_shows():
    pytest.importorskip("opendp")
    rng, months = np.random.default_rng(0), ["2020-01-31", "2020-02-29", "2020-03-31"]
    rows = {
        "patient_id": ROWS // 3,
        "visit_date": months * 200,
        "fee": np.where(ROWS % 7, rng.uniform(0, 90, 600).round(2).astype(str), "N"),
        "ended": np.where(ROWS % 4, rng.permutation(DAYS), "9999-12-31"),
    }
    init(rows)
    path = Path("test_t.py")
    path.write_text(path.read_text("utf-8").replace("domains_checked=False,", ""), "utf-8")
    assert main(["release", "test_t.py", "--synth=mst", "--eps=5", "--output=out.csv"]) == 0
    released = pd.read_csv("out.csv", dtype=str)
    assert set(released.visit_date) == set(months)
    assert not released.duplicated(["patient_id", "visit_date"]).any()
    assert released.fee.dropna().str.fullmatch(r"\d+\.\d\d?").all() and released.fee.hasnans
    assert set(released.ended.str[:4]) == {"2019", "2020", "9999"}
    statement = Path("out.csv.privacy.md").read_text("utf-8")
    for text in ("in steps of one month", "in steps of 0.01", "coded in the source as `N`"):
        assert text in statement
