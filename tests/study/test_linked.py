"""A household table and a person table, read as one."""

import pandas as pd
import pytest

from synrd_pytest import Categorical, Date, DaysBetween, Integer, Study, SynrdError, Unit, Weight
from synrd_pytest.study.linked import released_pair

HOUSEHOLDS = "serial,tenure,rooms\n9,rents,2\n7,owns,5\n"
PERSONS = "serial,pernum,age\n7,2,40\n9,1,30\n7,1,44\n"
COLUMNS = {"age": Integer(0, 99), "tenure": Categorical(["owns", "rents"]), "rooms": Integer(1, 9)}
UNIT = Unit("serial", max_rows=3, number="pernum")
JOINED = [[7, 1, 44, "owns", 5], [7, 2, 40, "owns", 5], [9, 1, 30, "rents", 2]]


@pytest.fixture
def linked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def declare(households=HOUSEHOLDS, persons=PERSONS, **keywords):
        (tmp_path / "h.csv").write_text(households)
        (tmp_path / "p.csv").write_text(persons)
        data = {"persons": tmp_path / "p.csv", "households": tmp_path / "h.csv"}
        return Study("homes", **{"data": data, "columns": COLUMNS, "unit": UNIT} | keywords)

    return declare


def homes():
    return pd.read_csv("h.csv")


def people():
    return pd.read_csv("p.csv")


DATA = {
    "functions": lambda: {"households": homes, "persons": people},
    "frames": lambda: {"households": homes().set_index("serial"), "persons": people()},
    "one function": lambda: lambda: {"households": homes(), "persons": people()},
    "other types": lambda: {
        "households": homes().astype({"serial": float}),
        "persons": people().astype({"serial": str}),
    },
}


@pytest.mark.parametrize("kind", ["paths", *DATA])
def test_the_tables_are_joined_and_the_households_columns_are_fixed(linked, kind):
    study = linked()
    if kind in DATA:
        study = linked(data=DATA[kind]())
    table = study.load()
    assert list(table) == ["serial", "pernum", *COLUMNS]
    assert table.values.tolist() == JOINED
    assert study.unit.fixed == ("tenure", "rooms")
    assert list(study.to_units(table)) == [
        "tenure",
        "rooms",
        "row_count",
        "age.1",
        "age.2",
        "age.3",
    ]


def test_files_as_users_save_them_give_the_same_table(linked):
    households = 'Homes in 2020\n\nSERIAL;Tenure;Rooms\n"9";Rents;2\n\n7,0;OWNS;5\n'
    assert linked(households).load().values.tolist() == JOINED


def test_long_keys_are_not_rounded(linked):
    first, second = 2**60, 2**60 + 1
    households = f"serial,tenure,rooms\n{first},rents,2\n{second},owns,5\n"
    table = linked(households, f"serial,age\n{second},1\n{first},2\n").load()
    assert table[["serial", "rooms"]].values.tolist() == [[second, 5], [first, 2]]


@pytest.mark.parametrize("is_file", [True, False])
def test_one_table_may_hold_both_levels(linked, tmp_path, is_file):
    whole = linked().load()
    whole.to_csv("whole.csv", index=False)
    both = (tmp_path / "whole.csv", f"{tmp_path}/../{tmp_path.name}/whole.csv")
    data = dict(zip(["households", "persons"], both if is_file else (whole, whole), strict=True))
    study = linked(data=data, unit=Unit("serial", max_rows=3, number="pernum", fixed=["rooms"]))
    assert study.load().values.tolist() == JOINED
    assert study.unit.fixed == ("rooms",)


@pytest.mark.parametrize("is_file", [True, False])
def test_a_household_table_may_hold_only_its_key(linked, is_file):
    study = linked(columns={"age": COLUMNS["age"]})
    if not is_file:
        study = linked(columns={"age": COLUMNS["age"]}, data=DATA["frames"]())
    assert study.load().values.tolist() == [row[:3] for row in JOINED]


FAULTS = [
    ("", "\n8,1,5\n", r"p.csv: row 6 has serial 8, which is no household of \S+h.csv .*one: 1\)"),
    ("008,owns,1\n", "8,1,5\n", "Its row 4 has serial '008', so spell the keys alike"),
    ("1200,owns,1\n", '"1,200",1,5\n', "Its row 4 has serial 1200, so spell the keys alike"),
    ("\n9.0,owns,1\n", "", "h.csv: serial 9 is in rows 2 and 5"),
    ("", "7,1,5\n", "p.csv: serial 7 has pernum 1 twice, in rows 4 and 5"),
    (",owns,1\n", "", "h.csv: column 'serial', row 4: the key is missing"),
    ("", ",1,5\n", "p.csv: column 'serial', row 5: the key is missing"),
    ("", "7,,5\n", "p.csv: column 'pernum', row 5: a value is missing"),
    ("1,owns,1\n8,owns,12\n", "8,1,5\n", "h.csv: column 'rooms', row 5: 12 is outside"),
    ("8,squats,1\n", "8,1,5\n", "h.csv: column 'tenure', row 4: 'squats' is outside"),
    ("", "7,3,120\n", "p.csv: column 'age', row 5: 120 is outside"),
]


@pytest.mark.filterwarnings("ignore:.*no persons")
@pytest.mark.parametrize(("household", "person", "message"), FAULTS)
def test_a_fault_names_its_file_and_row(linked, household, person, message):
    with pytest.raises(SynrdError, match=message):
        linked(HOUSEHOLDS + household, PERSONS + person).load()


def test_a_fault_in_a_frame_names_the_table(linked):
    linked()
    study = linked(data={"households": homes()[:1], "persons": people()})
    with pytest.raises(SynrdError, match="study homes: the persons table: row 1 has serial 7"):
        study.load()


@pytest.mark.parametrize(
    ("rule", "place"),
    [
        (lambda t: t.rooms > 2, r"^\S+h.csv: row 2 \(rooms=2\)"),
        (lambda t: t.is_large, r"^\S+h.csv: row 2 \(is_large=False\)"),
        (lambda t: t.age > 40, r"^\S+p.csv: row 2 \(age=40\)"),
        (lambda t: t.age < 15 * t.rooms, r"^\S+p.csv: row 3, with \S+h.csv: row 2 "),
    ],
)
def test_a_broken_rule_names_the_row_of_the_file_that_has_its_columns(linked, rule, place):
    with pytest.raises(SynrdError, match=place):
        linked(rules={"rule": rule}, derived={"is_large": lambda t: t.rooms > 2}).load()


def test_a_household_with_no_persons_is_left_out_with_a_warning(linked):
    study = linked(HOUSEHOLDS.replace("7,", "3,,\n7,"))
    with pytest.warns(UserWarning, match=r"no persons are left out \(1 of 3, the first in row 3"):
        table = study.load()
    pd.testing.assert_frame_equal(table, linked().load())


def test_a_column_that_both_have_is_the_households_and_must_agree(linked):
    persons = "serial,age,rooms\n7,44,5\n9,30,2\n7,40,{}\n"
    study = linked(persons=persons.format(5))
    assert study.load().values.tolist() == JOINED and "rooms" in study.unit.fixed
    message = r"p.csv: row 4 has rooms 4, but its household has rooms 5 in row 3 of \S+h.csv"
    with pytest.raises(SynrdError, match=message):
        linked(persons=persons.format(4)).load()


def test_a_column_that_neither_has_shows_both_headers(linked):
    with pytest.raises(SynrdError, match=r"no column 'wage' .*'pernum'.*h.csv .*'tenure'"):
        linked(columns=COLUMNS | {"wage": Integer(0, 9)}).load()
    with pytest.raises(SynrdError, match=r"h\.csv: no column 'serial'"):
        linked(HOUSEHOLDS.replace("serial", "id")).load()


def test_days_are_counted_from_a_date_of_the_household(linked):
    columns = {
        "built": Date("2020-01-01", "2020-12-31"),
        "wait": DaysBetween("built", "came", 0, 9),
    }
    study = linked("serial,built\n7,2020-03-01\n", "serial,came\n7,2020-03-05\n", columns=columns)
    assert study.load().wait.tolist() == [4] and study.unit.fixed == ("built",)


def test_what_depends_on_the_fixed_columns_is_checked_once_the_header_is_known(linked):
    households = "serial,tenure,weight\n9,rents,2\n7,owns,5\n"
    columns = {"age": Integer(0, 99, bins=100), "tenure": COLUMNS["tenure"]}
    unit = Unit("serial", max_rows=3, fixed=["weight"])
    by_tenure = columns | {"weight": Weight(9, {"tenure": {"owns": 5, "rents": 2}})}
    assert linked(households, columns=by_tenure, unit=unit).load().weight.tolist() == [5, 5, 2]
    by_age = linked(households, columns=columns | {"weight": Weight(9, {"age": {30: 2}})})
    with pytest.raises(SynrdError, match="by 'age', which varies within a serial"):
        by_age.load()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"data": {"homes": "h.csv", "people": "p.csv"}}, "called 'households' and 'persons', not"),
        ({"data": {"households": "h.csv", "persons": 3}}, "'persons' in data= takes a path"),
        ({"data": {"households": list, "persons": people}}, "expected a DataFrame, got list"),
        ({"data": lambda: {"households": homes()}}, "called 'households' and 'persons', not"),
        ({"unit": None}, "need a unit whose id is the key"),
        ({"unit": "row"}, "need a unit whose id is the key"),
        ({"unit": Unit("serial", index="rooms")}, "households table has the index 'rooms'"),
    ],
)
def test_a_mistaken_declaration_is_explained(linked, keywords, message):
    with pytest.raises(SynrdError, match=message):
        linked(**keywords).load()


def test_a_pair_is_found_by_any_of_its_names(tmp_path):
    whole, *pair = (tmp_path / f"a.b{part}.csv" for part in ("", ".households", ".persons"))
    pair[1].touch()
    assert released_pair(pair[1]) is None
    pair[0].touch()
    assert all(released_pair(each) == tuple(pair) for each in (whole, *pair))
    whole.touch()
    assert released_pair(whole) is None
