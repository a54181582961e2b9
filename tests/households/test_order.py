"""The order and the numbers of a unit's rows, in real and in synthetic tables."""

import pandas as pd
import pytest

from synrd_pytest import Categorical, Integer, Study, SynrdError, Unit

COLUMNS = {
    "relation": Categorical(["child", "head", "spouse"]),
    "age": Integer(0, 99, missing=True),
}
FRAME = pd.DataFrame(
    {
        "home": [7, 7, 3, 7, 7],
        "line": [4, 3, 1, 2, 9],
        "relation": ["child", "spouse", "head", "child", "head"],
        "age": [None, 41, 70, 12, 39],
    }
)


def study_of(frame=FRAME, id="home", columns=COLUMNS, rules=None, **unit):
    unit = Unit(id, **{"max_rows": 2} | unit)
    return Study(
        "s", data=frame.rename(columns={"home": id}), columns=columns, unit=unit, rules=rules
    )


def ages(table):
    return table.age.fillna(-1).tolist()


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ({"order": ["age"]}, [12, 39, 41, -1, 70]),
        ({"order": ["-age"]}, [41, 39, 12, -1, 70]),
        ({"order": ["-relation", "age"]}, [41, 39, 12, -1, 70]),
        ({"order": ["relation"], "number": "line"}, [39, 41, 12, -1, 70]),
        ({"number": "line"}, [12, 41, -1, 39, 70]),
        ({"number": "person"}, [39, 41, 12, -1, 70]),
        ({}, [39, 41, 12, -1, 70]),
        ({"id": "id"}, [39, 41, 12, -1, 70]),
        ({"columns": {"age": COLUMNS["age"]}}, [41, 39, 12, -1, 70]),
        ({"id": "patient"}, [-1, 41, 70, 12, 39]),
        ({"id": "id", "columns": {"age": COLUMNS["age"]}}, [-1, 41, 70, 12, 39]),
    ],
)
def test_rows_go_by_the_order_or_the_files_numbers_or_a_households_names(unit, expected):
    assert ages(study_of(**unit).load()) == expected


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("married", [0, 1]),
        ("married", ["no", "yes"]),
        ("MAR", [5, 1]),
        ("marital", ["Divorced", "Married"]),
    ],
)
def test_without_a_relation_the_married_come_first(name, values):
    frame = FRAME.assign(**{name: [values[at] for at in (0, 0, 0, 1, 1)]})
    columns = {name: Categorical(sorted(values)), "age": COLUMNS["age"]}
    assert ages(study_of(frame, columns=columns).load()) == [39, 12, 41, -1, 70]


def test_text_among_the_numbers_of_one_household_does_not_reorder_another():
    frame = FRAME.assign(line=["10", "2", "a", "9", "1"])
    assert ages(study_of(frame, number="line").load()) == [39, 41, 12, -1, 70]


@pytest.mark.parametrize("id", ["id", "case", "ssn", "employee", "hhidpn", "nursing_home_resident"])
def test_a_persons_history_stays_in_the_order_of_the_file(id):
    frame = FRAME.assign(married=[0, 0, 0, 1, 1])
    columns = {"married": Categorical([0, 1]), "age": COLUMNS["age"]}
    assert ages(study_of(frame, id, columns).load()) == ages(FRAME)


def test_a_numbered_unit_keeps_its_first_rows():
    frame = pd.DataFrame({"home": [1] * 50, "line": range(50, 0, -1), "x": range(50)})
    study = study_of(frame, "folio", {"x": Integer(0, 99)}, number="line")
    assert study.from_units(study.to_units(study.load())).x.tolist() == [49, 48]


def test_a_household_that_is_too_large_keeps_its_first_members():
    study = study_of(order=["age"])
    assert ages(study.from_units(study.to_units(study.load()))) == [12, 39, 70]


@pytest.mark.parametrize("number", ["line", "person"])
def test_real_and_synthetic_rows_are_numbered_from_one_in_the_stated_order(number):
    study = study_of(order=["-age"], number=number, max_rows=4)
    for table in (study.load(), study.probe_table(200)):
        assert list(table) == ["home", number, "relation", "age"]
        assert table[number].equals(table.groupby("home").cumcount() + 1)
        assert not (table.groupby("home").age.diff() > 0).any()


def test_a_broken_rule_names_the_row_of_the_file():
    with pytest.raises(SynrdError, match=r"row 2 \(age=41"):
        study_of(rules={"not 41": lambda table: table.age != 41}).load()


@pytest.mark.parametrize(
    ("unit", "message"),
    [
        ({"order": "age"}, r"as in order=\['age'\]"),
        ({"order": ["-height"]}, "names 'height', which columns= does not declare"),
        ({"number": "age"}, "take 'age' out of columns="),
        ({"number": "home"}, "one other column"),
        ({"number": "line", "index": "age", "max_rows": None}, "only with max_rows="),
        ({"number": "line", "frame": FRAME.assign(line=[1, 2, 1, 3, 2])}, "twice, in rows 2 and 5"),
        ({"number": "line", "frame": FRAME.assign(line=[1, 2, None, 3, 4])}, "'line', row 3"),
    ],
)
def test_a_mistake_is_named(unit, message):
    with pytest.raises(SynrdError, match=message):
        study_of(**unit).load()
