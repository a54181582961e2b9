"""Derived columns and `DaysBetween`, from the declaration to the loaded table."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Date, DaysBetween, Integer, Study, SynrdError, Unit
from synrd_pytest.files import read_table
from synrd_pytest.files.writing import write_table

AREAS = pd.DataFrame({"area": ["a", "b", "a"], "age": [30, 40, 50], "density": [0, 0, 0]})
COLUMNS = {"area": Categorical(["a", "b", "c"], missing=True), "age": Integer(0, 99)}
DENSITY = {"a": 1.5, "b": 20.0, "c": 300.0}
STAYS = pd.DataFrame(
    {
        "admitted": ["2020-02-27", "2020-12-31", "2020-06-01"],
        "discharged": ["2020-03-02", "2021-01-10", None],
    }
)
DATES = {
    "admitted": Date("2020-01-01", "2020-12-31"),
    "days": DaysBetween("admitted", "discharged", 0, 30, missing=True),
}


def areas(**derived):
    return Study("areas", data=AREAS, columns=COLUMNS, derived=derived)


def test_a_derived_column_replaces_the_files_own_and_is_hidden_from_synthesizers():
    study = areas(density=lambda t: t.area.map(DENSITY), dense=lambda t: t.density > 10)
    table = study.load()
    assert table.density.tolist() == [1.5, 20, 1.5]
    assert table.dense.tolist() == [False, True, False]
    assert list(study.to_units(table)) == ["area", "age"]
    assert study.declared_behind(["dense", "age"]) == ("area", "age")


def test_a_formula_may_sort_and_is_not_run_on_an_empty_table():
    study = areas(
        later=lambda t: t.sort_values("age", ascending=False).age + 1,
        twice=lambda t: t.apply(lambda row: 2 * row.age, axis=1),
    )
    table = study.load()
    assert table.later.tolist() == [31, 41, 51]
    assert list(study.from_units(study.to_units(table).iloc[:0])) == list(table)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (lambda t: t.area.map({"a": 1, "b": 2}), "no entry for 'c' of 'area'; give each"),
        (lambda t: t["area"].map(pd.Series({"a": 1, "b": 2})) * 2, "no entry for 'c'"),
        (lambda t: t.age.map(dict.fromkeys(range(99), 1)), "no entry for 99 of 'age'"),
        (lambda t: [{"a": 1, "b": 2}[area] for area in t.area.fillna("a")], "domains allow.*Key"),
        (lambda t: t.age.mean(), "one value for each of the 3 rows"),
        (lambda t: t.height, "'x' failed .*height"),
    ],
)
def test_a_formula_that_would_fail_or_leave_gaps_is_refused_on_loading(formula, cause):
    with pytest.raises(SynrdError, match=f"study areas: .*{cause}"):
        areas(x=formula).load()


@pytest.mark.parametrize(
    "formula",
    [
        lambda t: t.area.map({"a": 1, "b": 2, "c": None}),
        lambda t: t.area.map({"b": 2}).fillna(1),
        lambda t: t.area.map({"b": 2}).fillna(1).where(t.age > 20),
        lambda t: t.area.map(defaultdict(lambda: 1, b=2)),
        lambda t: t.area.map(lambda area: 1 + (area == "b")),
    ],
)
def test_gaps_that_are_meant_or_filled_are_allowed(formula):
    assert areas(x=formula).load().x.tolist() == [1, 2, 1]


def test_a_formula_sees_the_rows_of_a_unit_and_a_rule_sees_the_formula():
    study = Study(
        "homes",
        data=AREAS.assign(home=[7, 7, 9]),
        unit=Unit("home", max_rows=2),
        columns=COLUMNS,
        derived={"oldest": lambda t: t.groupby("home").age.transform("max")},
        rules={"an adult lives there": lambda t: t.oldest >= 18},
    )
    assert study.from_units(study.to_units(study.load())).oldest.tolist() == [40, 40, 50]
    assert [*study.rule_columns.values()] == [("age",)]


@pytest.mark.parametrize("suffix", [None, "csv", "parquet", "xlsx"])
def test_a_length_is_read_from_the_two_dates_and_gives_the_second_back(tmp_path, suffix):
    # The file's own count includes both ends, so it is not the length.
    data = frame = STAYS.assign(days=[5, 11, 1])
    if suffix:
        data = tmp_path / f"stays.{suffix}"
        getattr(frame, {"xlsx": "to_excel"}.get(suffix, f"to_{suffix}"))(data, index=False)
    study = Study("stays", data=data, columns=DATES)
    table = study.table_from(study.source(), by_cell=True)
    np.testing.assert_array_equal(table.days, [4, 10, np.nan])
    assert table.discharged.equals(pd.to_datetime(STAYS.discharged).dt.as_unit("us"))


def test_missing_codes_are_those_of_the_second_date():
    length = DaysBetween("admitted", "discharged", 0, 30, missing=["N", "9999-12-31"])
    frame = STAYS.assign(discharged=["2020-03-02", "9999-12-31", "N"])
    table = Study("stays", data=frame, columns=DATES | {"days": length}).load()
    np.testing.assert_array_equal(table.days, [4, np.nan, np.nan])


@pytest.mark.parametrize("suffix", ["csv", "parquet", "dta", "sav"])
@pytest.mark.parametrize("without", [[], ["days"], ["discharged"]])
def test_a_synthetic_file_may_have_the_length_the_date_or_both(tmp_path, suffix, without):
    study = Study("stays", data=STAYS, columns=DATES)
    table, path = study.load(), tmp_path / f"fit.{suffix}"
    written = table.drop(columns=without)
    if not without:
        written["discharged"] = written.admitted
    write_table(path, written, {n: d for n, d in DATES.items() if n in written}, name=path)
    pd.testing.assert_frame_equal(study.from_units(read_table(path, study.columns)), table)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["2020-03-02", "2020-03-01"], r"'days', row 1: -1 is outside .*DaysBetween\('admitted'"),
        (["2020-03-02", "soon"], "'discharged', row 1: 'soon' is not a date"),
        ([None, "2020-03-01"], "row 1 has 'discharged' but not 'admitted'"),
    ],
)
def test_dates_that_give_no_length_are_refused(cells, cause):
    columns = DATES | {"admitted": Date("2020-01-01", "2020-12-31", missing=True)}
    with pytest.raises(SynrdError, match=cause):
        Study("stays", data=pd.DataFrame([cells], columns=list(STAYS)), columns=columns).load()


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ({"admitted": Integer(0, 9)}, "declare that as a Date"),
        ({"discharged": DATES["admitted"]}, "'discharged' is derived, so take it out"),
        ({"nights": DATES["days"]}, "two columns count the days to 'discharged'"),
    ],
)
def test_a_length_needs_a_start_and_an_end_of_its_own(others, cause):
    with pytest.raises(SynrdError, match=cause):
        Study("stays", data=STAYS, columns=DATES | others)
