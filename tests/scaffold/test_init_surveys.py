"""`synrd init` on surveys as they are: long tails, designs, panels and households."""

import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Integer, Unit
from synrd_pytest.cli import main
from synrd_pytest.scaffold.no_answer import suspect_codes
from tests.scaffold.test_init import checked, empty_folder, init  # noqa: F401


def test_the_bins_of_a_long_tail_are_left_to_the_methods():
    incomes = np.random.default_rng(0).lognormal(10, 1, 3000)
    study, _ = init({"income": incomes.round(), "assets": incomes[::-1] / 7})
    assert [domain.has_open_bins for domain in study.columns.values()] == [True, True]


@pytest.mark.parametrize("answers", [range(-3, 4), range(-2, 3), range(1, 10), range(18, 100)])
def test_the_ends_of_a_scale_are_not_missing_codes(answers):
    assert suspect_codes(np.repeat(np.array(answers, float), 5)) == []


def test_the_design_is_named_and_kept_out_of_the_examples(capsys):
    rng = np.random.default_rng(0)
    stratum = rng.integers(100, 230, 900)
    frame = {
        "SDMVSTRA": stratum,
        "SDMVPSU": rng.integers(1, 3, 900),
        "WTMEC2YR": stratum * rng.uniform(1, 2, 900),
        "site_id": stratum // 50,
        "zip": 10_000 + 601 * stratum,
        "birth_weight": rng.normal(3300, 400, 900),
    }
    study, findings = init(frame)
    assert [finding.declared.uses for finding in findings] == [("birth_weight",)]
    for name in ("SDMVSTRA", "zip"):
        assert study.columns[name].values == tuple(np.unique(frame[name]))
    told = capsys.readouterr().out
    assert [told.count(word) for word in ("strata=", "clusters=", "weights=", "Postal")] == [1] * 4


def test_long_amounts_are_not_ids_and_chosen_numbers_are_kept():
    amounts = np.random.default_rng(0).integers(10**7, 9 * 10**7, 30)
    study, _ = init({"x": amounts, "rank": range(30)})
    assert list(study.columns) == ["x"] and isinstance(study.columns["x"], Integer)
    assert main(["init", "t.csv", "--columns=rank", "--output=test_u.py"]) == 0
    assert list(checked("test_u.py")[0].columns) == ["rank"]


def test_labelled_codes_are_shown_exactly_and_become_spikes(capsys):
    frame = pd.DataFrame({"x": [*range(0, 50_000, 1000), 9_999_998, 123_456_789]})
    labels = {"x": {9_999_998: "9 million or more", 123_456_789: "Varies"}}
    frame.to_stata("t.dta", write_index=False, value_labels=labels)
    assert main(["init", "t.dta"]) == 0
    assert checked("test_t.py")[0].columns["x"].spikes == (9_999_998, 123_456_789)
    assert "9999998 '9 million or more', 123456789 'Varies'" in capsys.readouterr().out


def panel(person="person", periods=(2001, 2003, 2005)):
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(300), 3)
    sex = rng.integers(2, size=300)[people]
    frame = {person: people * 7, "year": list(periods) * 300, "sex": sex}
    return (
        pd.DataFrame(frame)
        .assign(pay=rng.normal(10 + 5 * sex).round(2))
        .sample(700, random_state=0)
    )


@pytest.mark.parametrize(
    ("person", "periods"),
    [
        ("person", (2001, 2003, 2005)),
        ("k", ("first", "second", "third")),
        ("ID", ("13/01/2020", "01/06/2020", "01/02/2021")),
    ],
)
def test_a_panel_gets_a_unit(person, periods):
    study, findings = init(panel(person, periods))
    assert study.unit == Unit(person, index="year", fixed=["sex"])
    index = study.columns["year"]
    if "/" in str(periods[0]):
        assert index.describe()["days"] == ["2020-01-13", "2020-06-01", "2021-02-01"]
    else:
        assert index.values == periods
    assert [finding.declared.uses for finding in findings] == [("sex",), ("pay", "sex")]


def test_a_panel_is_seen_behind_chosen_columns():
    panel().to_csv("t.csv", index=False)
    assert main(["init", "t.csv", "--columns=pay"]) == 0
    assert checked("test_t.py")[0].unit == Unit("person", index="year")


def test_households_get_a_limit_that_is_left_to_be_stated(capsys):
    frame = panel("hhid").drop(columns="year")
    assert init(frame)[0].unit == Unit("hhid", max_rows=..., fixed=["sex"], number="person")
    assert "700 rows belong to" in capsys.readouterr().out
    assert "In place of the three dots" in Path("test_t.py").read_text("utf-8")


@pytest.mark.parametrize(("repeats", "cut"), [(2, 0), (120, 115)])
def test_one_patient_with_several_rows_gets_a_unit_that_tells_nothing_of_them(capsys, repeats, cut):
    ids = np.array([*range(1, 3000), *[0] * repeats])
    study, _ = init({"patient": ids, "diagnosis": np.where(ids, ids % 3, 7)})
    assert study.unit == Unit("patient", max_rows=...)
    assert f"at most 5 rows of each, which cuts {cut} of the rows" in capsys.readouterr().out


def test_rows_without_an_id_allow_no_unit_and_the_comment_says_what_to_write(capsys):
    assert not init({"id": [*range(33), None] * 3, "x": 1})[0].is_unit_chosen
    told = capsys.readouterr().out
    assert 'give every row an id and write unit=Unit("id", max_rows=N)' in told
    assert 'unit="row"' in told


def test_a_second_id_that_repeats_is_pointed_out(capsys):
    init({"id": [*range(299), 0], "mrn": np.arange(300) // 3, "x": 1})
    assert "Values repeat in 'mrn' as well as in 'id'" in capsys.readouterr().out


def test_repeated_cross_sections_get_no_unit():
    frame = panel().assign(
        person=range(700), age=np.arange(700) % 61, school_id=np.arange(700) % 40
    )
    assert init(frame)[0].unit is None


@pytest.mark.parametrize("name", ["customer_id", "mrn"])
@pytest.mark.parametrize("options", [[], ["--columns=spent"]])
def test_an_id_that_repeats_under_another_name_is_pointed_out(capsys, name, options):
    pd.DataFrame({name: [*range(299), 0], "spent": np.arange(300) % 7}).to_csv("t.csv", index=False)
    assert main(["init", "t.csv", *options]) == 0
    assert not checked("test_t.py")[0].is_unit_chosen
    told = capsys.readouterr().out
    assert f'unit=Unit("{name}", max_rows=N)' in told and 'unit="row"' in told


@pytest.mark.parametrize("afresh", [True, False])
def test_a_panel_with_nothing_fixed_may_be_samples_numbered_afresh(capsys, afresh):
    rows = np.arange(120)
    ids = rows % 40
    init({"year": 2000 + rows // 40, "id": ids, "sex": (rows if afresh else ids) % 3})
    assert ("numbered afresh" in capsys.readouterr().out) == afresh


def test_amounts_with_a_currency_and_a_refusal_do_not_become_categories(capsys):
    incomes = ["Refused", *(f"${100 * n:,}" for n in range(150, 300))] * 4
    study, _ = init({"income": incomes, "kept": 1})
    assert list(study.columns) == ["kept"]
    told = capsys.readouterr().out
    assert "'$15,000' is not a plain number; recode it" in told
    assert "give data= a function" in told and "data= a function" in Path("test_t.py").read_text()


def test_bands_of_amounts_stay_categories_and_need_no_recoding(capsys):
    bands = ["Refused", *(f"${n},000 to ${n + 4},999" for n in range(5, 100, 5))]
    study, _ = init({"income": bands * 4})
    assert set(study.columns["income"].values) == set(bands)
    assert "recode" not in capsys.readouterr().out


def test_any_column_with_very_many_levels_is_pointed_out(capsys):
    init({"job": [f"job {n}" for n in range(150)] * 3})
    assert "So many levels are mostly noise" in capsys.readouterr().out


@pytest.mark.parametrize(("idle", "working"), [(0, 1), ("no", "yes"), ("retired", "employed")])
def test_a_skip_pattern_comes_with_its_rule(capsys, idle, working):
    rng = np.random.default_rng(0)
    works = rng.random(400) < 0.6
    frame = {
        "sex": rng.integers(2, size=400),
        "works": np.where(works, working, idle),
        "hours": np.where(works, rng.integers(10, 50, 400), np.nan),
        "age": np.where(rng.random(400) < 0.2, np.nan, rng.integers(20, 60, 400)),
    }
    assert not init(frame)[0].rules
    assert f"It is always missing where 'works' is {idle!r}." in capsys.readouterr().out
    study = study_with_its_suggested_rules()
    (rule,) = study.rules.values()
    assert rule(study.load().assign(hours=40)).tolist() == works.tolist()


def test_several_skip_patterns_with_long_and_quoted_text_load_as_one_argument():
    idle = ['out of work, and looking for a "part-time" job', "it's a long\\short story", "retired"]
    job = np.resize([*idle, "employed", "employed", "employed", None], 700)
    asked = np.where(job == "employed", np.arange(700) % 2, np.nan)
    other = np.where(job == "employed", np.arange(700) // 2 % 2, np.nan)
    init({'job "now"': job, "the boss's sex": asked, "has a contract of work": other, "all": 1})
    study = study_with_its_suggested_rules()
    assert list(study.rules) == ["the boss's sex is skipped", "has a contract of work is skipped"]
    answered = study.load().assign(**{"the boss's sex": 1})
    assert study.obeys_rules(answered).tolist() == [each not in idle for each in job]


def study_with_its_suggested_rules():
    before, start, rest = Path("test_t.py").read_text("utf-8").partition("    # rules={")
    Path("ruled.py").write_text(before + re.sub(r"(?m)^    # ", "    ", start + rest), "utf-8")
    return runpy.run_path("ruled.py")["study"]


def test_the_order_of_dates_is_declared_where_a_release_needs_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days = pd.date_range("2020-01-01", "2020-12-31")
    pd.DataFrame({"seen": days.strftime("%d/%m/%Y"), "a": days.day % 2}).to_csv(
        "v.csv", index=False
    )
    assert main(["init", "v.csv"]) == 0
    study = runpy.run_path("test_v.py")["study"]
    assert study.conventions.day_first is True
    assert study.table_from(study.source(), by_cell=True).seen.tolist() == days.tolist()
