"""`synrd init` derives a column that another determines, and the second of two close dates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, DaysBetween
from synrd_pytest.cli import main
from tests.scaffold.test_init import checked, empty_folder, init  # noqa: F401

ROWS = 1200


def draw(levels, seed=0, rows=ROWS):
    return np.random.default_rng(seed).integers(levels, size=rows)


def days(numbers):
    return pd.Timestamp("2019-01-01") + pd.to_timedelta(numbers, unit="D")


def test_lookups_give_back_the_files_own_values():
    area, industry = draw(20), draw(60, 1)
    has_job = draw(4, 2) > 0
    frame = pd.DataFrame(
        {
            "density": area * 137.25 + 0.5,
            "area": [f"area {each}" for each in area],
            "région (2)": np.where(area < 18, np.array(["north", "south"])[area % 2], None),
            "opened": days(area // 2 * 90),
            "ind": pd.Series(170 + 130 * industry + industry % 7).where(has_job),
            "sector": pd.Series(industry // 9).where(has_job),
            "age": draw(60, 3),
        }
    )
    study, findings = init(frame)
    assert list(study.columns) == ["area", "ind", "age"]
    assert isinstance(study.columns["ind"], Categorical)
    table = study.load()
    for name in study.derived:
        assert table[name].dropna().to_dict() == frame[name].dropna().to_dict()
    assert {name for each in findings for name in each.declared.uses} <= set(study.columns)
    text = " ".join(Path("test_t.py").read_text("utf-8").replace("#", "").split())
    assert text.count("Its lookup was guessed from the rows") == 4
    assert not study.domains_checked


def test_of_columns_that_determine_each_other_the_first_stays():
    county = draw(12)
    state = np.array(list("abcd"))[county // 3]
    study, _ = init({"state": state, "county": county, "twin": 11 - county})
    assert (list(study.columns), list(study.derived)) == (["county"], ["state", "twin"])


def test_labels_and_orders_are_kept_and_unseen_levels_are_pointed_out(capsys):
    often = pd.Categorical.from_codes(draw(3), ["never", "rarely", "often", "always"], ordered=True)
    band = pd.Categorical.from_codes(often.codes // 2, ["low", "high"], ordered=True)
    pd.DataFrame({"often": often, "band": band, "score": often.codes * 2.5}).to_parquet("t.parquet")
    assert main(["init", "t.parquet"]) == 0
    table = checked("test_t.py")[0].load()
    assert (table.band > "low").tolist() == (band > "low").tolist()
    assert table.score.mean() == pytest.approx(2.5 * often.codes.mean())
    assert "No row has 'always'" in capsys.readouterr().out


@pytest.mark.parametrize(
    "frame",
    [
        {"zip": np.arange(ROWS) // 2 + 10000, "ill": np.repeat(draw(2, rows=ROWS // 2), 2)},
        {"area": draw(5), "constant": 1},
        {"area": [0] * 3 + [1] * 600 + [2] * 600, "rare": [1] * 3 + [0] * 1200},
        {"area": [0] * 10 + [1] * 10, "ill": [0] * 10 + [1] * 10},
        {"area": np.arange(ROWS) % 4, "nearly": np.r_[1, np.arange(1, ROWS) % 2]},
        {"customer_id": np.arange(ROWS) // 40, "ill": np.arange(ROWS) // 40 % 2},
    ],
    ids=["nearly unique", "constant", "nearly constant", "few rows", "one exception", "an id"],
)
def test_what_may_be_chance_or_a_persons_own_value_is_not_derived(frame):
    assert init(frame)[0].derived == {}


def test_a_panel_counts_people_and_keeps_its_index():
    person, wave = np.divmod(np.arange(ROWS), 20)
    frame = {"id": person, "season": wave + 50, "wave": wave, "zip": person + 10000}
    study, _ = init(frame | {"ill": person % 2, "pay": draw(50)})
    assert study.unit.index in ("wave", "season")
    assert set(study.derived) == {"wave", "season"} - {study.unit.index}


def test_a_fixed_column_that_is_derived_leaves_the_unit():
    person, wave = np.divmod(np.arange(ROWS), 3)
    job = person % 2 * 4 + draw(4)
    frame = {"id": person, "wave": wave, "area": person % 7, "coast": person % 7 < 2}
    study, _ = init(frame | {"job": job, "sector": job // 4})
    assert (study.unit.fixed, list(study.derived)) == (("area", "sector"), ["coast"])


def test_close_dates_become_a_start_and_a_length():
    start, stay = draw(1400), pd.Series(draw(9, 1)).where(draw(10, 2) > 0)
    frame = {"left": days(start + stay), "came": days(start), "born": days(-draw(20000, 3))}
    study, _ = init(frame)
    assert list(study.columns) == ["days_to_left", "came", "born"]
    assert isinstance(study.columns["days_to_left"], DaysBetween)
    table = study.load()
    assert table.days_to_left.equals(stay)
    assert table.left.dropna().tolist() == frame["left"].dropna().tolist()


def test_a_length_is_counted_from_the_date_that_every_row_has():
    start, wait = draw(1400), pd.Series(draw(9, 1) + 1).where(draw(10, 2) > 0)
    study, _ = init({"referred": days(start - wait), "came": days(start)})
    assert study.load().days_to_referred.equals(-wait)
