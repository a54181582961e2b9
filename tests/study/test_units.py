"""People with many rows, as synthesizers see them and as findings get them back."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from synrd_pytest import Categorical, Continuous, Date, Integer, Study, SynrdError, Unit

COLUMNS = {
    "year": Categorical([2003, 2001, 2002]),
    "sex": Categorical({1: "male", 2: "female"}, missing=True),
    "health": Categorical(["poor", "fair", "good"], ordered=True),
    "seen": Date("2001-01-01", "2003-12-31", missing=True),
    "works": Categorical([False, True]),
    "children": Integer(0, 5),
    "wage": Continuous(0, 200, missing=True),
}
PANEL = Unit("person", index="year", fixed=["sex"])
HOUSEHOLD = Unit("person", max_rows=2, fixed=["sex"])


def rows():
    return pd.DataFrame(
        {
            "person": [40, 7, 40, 9, 40, 7],
            "year": [2001, 2003, 2002, 2002, 2003, 2002],
            "sex": [1, None, 1, 2, 1, None],
            "health": ["good", "poor", "fair", "fair", "poor", "good"],
            "seen": pd.to_datetime(["2001-05-01", None, "2002-05-03", None, "2003-01-09", None]),
            "works": [True, False, True, True, False, False],
            "children": [0, 1, 2, 3, 4, 5],
            "wage": [10.5, None, 12.25, 30, None, None],
        }
    )


def study_of(data=None, unit=PANEL, columns=COLUMNS):
    return Study("s", data=rows() if data is None else data, unit=unit, columns=columns)


def as_renumbered(table, positions, ids):
    return table.iloc[positions].assign(person=ids).reset_index(drop=True)


def test_an_unbalanced_panel_comes_back_whole_with_new_ids():
    study = study_of()
    table = study.load()
    wide = study.to_units(table)
    assert table.person.tolist() == rows().person.tolist()
    assert_frame_equal(wide, study.unit_columns.conform(wide, "wide"))
    assert wide["has_row.2001"].tolist() == [1, 0, 0]
    assert study.rows_cut(table) == 0
    expected = as_renumbered(table, [4, 0, 2, 1, 5, 3], [1, 1, 1, 2, 2, 3])
    assert_frame_equal(study.from_units(wide), expected)


def test_a_household_keeps_some_of_its_rows_and_the_rest_are_counted():
    study = study_of(unit=HOUSEHOLD)
    table = study.load()
    wide = study.to_units(table)
    assert (len(table), study.rows_cut(table), wide.row_count.tolist()) == (6, 1, [2, 2, 1])
    samples = combinations([0, 2, 4], 2)
    possible = [as_renumbered(table, [*kept, 1, 5, 3], [1, 1, 2, 2, 3]) for kept in samples]
    assert any(map(study.from_units(wide).equals, possible))


def visits(people, each, max_rows):
    frame = pd.DataFrame({"person": np.tile(range(people), each)})
    frame["visit"] = frame.index // people
    study = study_of(frame, Unit("person", max_rows=max_rows), {"visit": Integer(0, each - 1)})
    return study, study.load()


@pytest.mark.parametrize("max_rows", [20, ...])
def test_a_share_that_rises_over_40_visits_outlasts_the_cut(max_rows):
    study, table = visits(1000, 40, max_rows)
    table["visit"] = (np.random.default_rng(1).random(len(table)) < table.visit / 40).astype(int)
    assert table.visit.mean() == pytest.approx(0.49, abs=0.01)
    assert study.from_units(study.to_units(table)).visit.mean() == pytest.approx(0.49, abs=0.02)


def test_every_sample_of_a_persons_rows_is_as_likely_and_keeps_their_order():
    study, table = visits(6000, 4, 2)
    wide = study.to_units(table)
    samples = Counter(zip(wide["visit.1"], wide["visit.2"], strict=True))
    assert samples == pytest.approx(dict.fromkeys(combinations(range(4), 2), 1000), abs=100)


def test_the_sample_is_the_same_each_time_unless_a_generator_is_given():
    study, table = visits(50, 4, 2)
    assert_frame_equal(study.to_units(table), study.to_units(table))
    assert not study.to_units(table, np.random.default_rng()).equals(study.to_units(table))


@pytest.mark.parametrize(("each", "cut"), [(2, 0), (40, 105)])
def test_a_limit_that_is_not_stated_owes_nothing_to_the_rows(each, cut):
    study, table = visits(3, each, ...)
    assert list(study.unit_columns) == ["row_count", *(f"visit.{n}" for n in range(1, 6))]
    assert study.rows_cut(table) == cut


@pytest.mark.parametrize("unit", [PANEL, HOUSEHOLD])
@pytest.mark.parametrize(("position", "person"), list(enumerate([40, 7, 9])))
def test_removing_a_person_removes_one_wide_row_and_changes_no_other(unit, position, person):
    whole, rest = study_of(unit=unit), study_of(rows().query("person != @person"), unit)
    assert whole.unit_columns.describe() == rest.unit_columns.describe()
    expected = whole.to_units(whole.load()).drop(index=position).reset_index(drop=True)
    assert_frame_equal(rest.to_units(rest.load()), expected)


@pytest.mark.parametrize("unit", [PANEL, HOUSEHOLD, Unit("person", max_rows=1), None])
def test_any_wide_rows_make_a_table_that_the_study_would_load(unit):
    study = study_of(lambda: pytest.fail("the real table was read"), unit)
    table = study.probe_table(300, seed=1)
    assert len(table) == 300
    assert table.dtypes.equals(study_of(unit=unit).load().dtypes)
    assert_frame_equal(study_of(table, unit).load(), table)
    assert_frame_equal(study.probe_table(300, seed=1), table)
    assert not study.probe_table(300, seed=2).equals(table)


def test_a_synthetic_person_with_no_period_has_no_rows():
    study = study_of()
    table = study.load()
    wide = study.to_units(table)
    presence = wide.filter(like="has_row").columns
    wide.loc[0, presence] = 0
    assert study.from_units(wide).person.tolist() == [1, 1, 2]
    wide[presence] = 0
    assert_frame_equal(study.from_units(wide), table.iloc[:0])


def test_without_a_unit_nothing_is_changed_or_copied():
    study, sets = study_of(unit=None), (("wage", "sex"),)
    table = study.load()
    assert "person" not in table
    assert study.to_units(table) is table and study.from_units(table) is table
    assert study.unit_columns is study.columns and study.unit_workload(sets) is sets
    assert (study.rows_cut(table), study.long_column("wage")) == (0, "wage")


def test_a_workload_keeps_each_period_and_each_history_together():
    columns = {name: COLUMNS[name] for name in ("sex", "works", "wage")} | {"year": Integer(1, 2)}
    study = study_of(columns=columns)
    assert study.unit_workload([("wage", "sex", "works", "year", "person"), ("sex",)]) == (
        ("wage.1", "sex", "works.1", "has_row.1"),
        ("wage.2", "sex", "works.2", "has_row.2"),
        ("wage.2", "wage.1"),
        ("works.2", "works.1"),
        ("sex", "has_row.1"),
        ("sex", "has_row.2"),
    )
    assert [study.long_column(name) for name in ("wage.2", "sex", "has_row.1")] == [
        "wage",
        "sex",
        None,
    ]


def test_wide_names_are_plain_and_never_clash():
    flag = Categorical([0, 1])
    study = study_of(
        pd.DataFrame({"id": 1, "wave": ["wave a", "wave b"], "x.1": 0, "x": [1, 0], "has_row": 0}),
        Unit("id", index="wave", fixed=["x.1"]),
        {"wave": Categorical(["wave a", "wave b"]), "x.1": flag, "x": flag, "has_row": flag},
    )
    assert list(study.unit_columns)[:4] == ["x.1", "has_row.1", "x.1_", "has_row.1_"]
    assert_frame_equal(study.from_units(study.to_units(study.load())), study.load())


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ([40, 7, 9], [40, 7, 9]),
        ([40.0, 7.0, 9.0], [40, 7, 9]),
        ([2**60, 2**60 + 1, -1], [2**60, 2**60 + 1, -1]),
        (["007", "7", "9"], [1, 2, 3]),
        (["b", "a", "c"], [1, 2, 3]),
        ([1.25, 1.5, 2], [1, 2, 3]),
    ],
)
def test_ids_in_a_file_keep_people_apart(tmp_path, suffix, ids, expected):
    frame, path = pd.DataFrame({"person": ids, "children": 1}), tmp_path / f"people{suffix}"
    getattr(frame, f"to_{suffix[1:]}")(path, index=False)
    table = study_of(path, Unit("person", max_rows=1), {"children": Integer(0, 5)}).load()
    assert (table.person.tolist(), table.person.dtype) == (expected, np.int64)


def test_a_dataframe_is_copied_and_may_be_indexed_by_person_and_year():
    frame = rows().set_index(["person", "year"])
    study = study_of(frame)
    frame.iloc[0, frame.columns.get_loc("children")] = 5
    loaded = study.load()
    loaded.loc[1, "children"] = 0
    assert_frame_equal(study.load(), study_of().load())


def test_columns_that_differ_only_in_case_or_spacing_stay_apart():
    frame = pd.DataFrame({"Age": [1], "age": [2], "age ": [3], "note": ["NA"]})
    columns = {"age": Integer(0, 9), "note": Categorical(["NA"], missing=True)}
    assert study_of(lambda: frame, None, columns).load().iloc[0].tolist() == [2, "NA"]


@pytest.mark.parametrize(
    ("column", "row", "value", "message"),
    [
        ("year", 4, 2001, "person 40 has year 2001 twice, in rows 1 and 5"),
        (
            "sex",
            2,
            2,
            "'sex' is declared fixed, but person 40 has sex 1 in row 1 and sex 2 in row 3",
        ),
        ("sex", 5, 2, "person 7 has sex missing in row 2 and sex 2 in row 6"),
        ("person", 3, None, "column 'person', row 4: a value is missing"),
        ("year", 3, None, "column 'year', row 4: a value is missing, but the unit needs one"),
    ],
)
def test_rows_that_contradict_the_unit_are_named(column, row, value, message):
    frame = rows().astype({column: float})
    frame.loc[row, column] = value
    columns = COLUMNS | {"year": Integer(2001, 2003, missing=True)}
    with pytest.raises(SynrdError, match=message):
        study_of(frame, columns=columns).load()


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: Unit("person"), "needs index=.* or max_rows="),
        (lambda: Unit(["a", "b"], max_rows=2), "the name of the id column"),
        (lambda: Unit("person", index=["year"]), "the name of one other column"),
        (lambda: Unit("person", index="year", max_rows=2), "not both"),
        (lambda: Unit("person", max_rows=0), "above 0"),
        (lambda: Unit("person", index="year", fixed="sex"), r"fixed=\['sex'\]"),
        (lambda: Unit("person", index="year", fixed=["year"]), "cannot also be fixed"),
        (lambda: study_of(unit="person"), "unit= takes a Unit"),
        (lambda: study_of(unit=Unit("sex", index="year")), "take the id 'sex' out of columns="),
        (lambda: study_of(unit=Unit("person", index="wave", fixed=["race"])), "'wave', 'race'"),
        (lambda: study_of(unit=Unit("person", index="seen")), "must be Categorical or Integer"),
        (lambda: study_of(unit=Unit("person", max_rows=10**9)), "columns; the limit is 1,000"),
        (lambda: study_of(unit=Unit("nr", index="year")).load(), "no column 'nr'"),
    ],
)
def test_a_mistake_in_the_declaration_is_named(declare, message):
    with pytest.raises(SynrdError, match=message):
        declare()


@pytest.mark.parametrize("as_file", [True, False])
def test_one_id_in_several_spellings_is_one_person(tmp_path, as_file):
    data = pd.DataFrame({"person": [7, "7", "7.0", " 7", 8], "age": [30, 31, 32, 33, 34]})
    if as_file:
        data.to_csv(tmp_path / "waves.csv", index=False)
        data = tmp_path / "waves.csv"
    study = Study("s", data=data, unit=Unit("person", max_rows=4), columns={"age": Integer(0, 99)})
    assert study.load().person.tolist() == [7, 7, 7, 7, 8]
