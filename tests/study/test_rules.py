"""Rules, and finding the columns that a function reads."""

import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Integer, Study, SynrdError, Unit
from synrd_pytest.analysis import ols
from synrd_pytest.study.watching import columns_read

TABLE = pd.DataFrame(
    {
        "person": [1, 1, 2, 2],
        "year": [1, 2, 1, 2],
        "age": [30, 31, 50, 52],
        "works": [1, 0, 1, 1],
        "wage": [9.5, None, 20, 22],
    }
)
COLUMNS = {
    "year": Integer(1, 2),
    "age": Integer(18, 99),
    "works": Categorical([0, 1]),
    "wage": Continuous(0, 100, missing=True),
}
RULES = {
    "only workers have a wage": lambda t: t.wage.isna() | (t.works == 1),
    "nobody gets younger": lambda t: ~(t.sort_values("year").groupby("person").age.diff() < 0),
}


def study_of(rules=RULES, data=TABLE):
    return Study("s", data=data, unit=Unit("person", index="year"), columns=COLUMNS, rules=rules)


def test_broken_rules_are_counted_by_row_and_nothing_is_repaired():
    study = study_of()
    assert study.broken_rules(study.load()) == dict.fromkeys(RULES, 0)
    table = TABLE.assign(works=[0, 0, 0, 1], age=[30, 29, 50, 52]).set_axis([9, 9, 3, 1])
    before = table.copy()
    assert list(study.broken_rules(table).values()) == [0.5, 0.25]
    assert study.obeys_rules(table).tolist() == [False, False, False, True]
    assert table.equals(before)
    assert study.broken_rules(table.iloc[:0]) == dict.fromkeys(RULES, 0)


def test_a_real_row_that_breaks_a_rule_is_shown():
    message = r"row 3 \(wage=20.0, works=0\) breaks the rule 'only workers have a wage'.* 2 of 4"
    with pytest.raises(SynrdError, match=message):
        study_of(data=TABLE.assign(works=[1, 0, 0, 0])).load()


def test_a_rule_cannot_change_the_table():
    def meddle(table):
        table.loc[:, "age"] = 99
        return table.age > 0

    assert study_of({"meddles": meddle}).load().age.tolist() == TABLE.age.tolist()


def test_a_missing_answer_breaks_a_rule():
    study = study_of({"paid": lambda t: t.wage.astype("Float64") > 0})
    assert study.obeys_rules(TABLE).tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([lambda t: t.age > 0], "rules= takes a dict"),
        ({"r": "age > 0"}, "rule 'r' needs a text name and a function"),
        ({"r": lambda t: t.salary > 0}, "rule 'r' failed .AttributeError"),
        ({"r": lambda t: (t.age > 0).all()}, "each of the 4 rows, not one bool"),
        ({"r": lambda t: t.age[t.works == 1] > 0}, r"shape \(3,\)"),
        ({"r": lambda t: t.age}, "not values of type int64"),
        ({"r": lambda t: t.set_index("person").age > 0}, "the table's own index"),
    ],
)
def test_a_mistake_in_a_rule_is_named(rules, message):
    with pytest.raises(SynrdError, match=f"study s: .*{message}"):
        study_of(rules).load()


def test_the_columns_of_rules_are_found_without_the_real_table():
    study = study_of(data=lambda: pytest.fail("the real table was read"))
    first, second = study.rule_columns.values()
    assert (first, set(second)) == (("wage", "works"), {"age", "year"})


def with_a_local_name(table):
    age = 3  # noqa: F841
    return table.query("wage > @age and `works` == 1")


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda t: t["wage"] + t.age + t.wage, ["wage", "age"]),
        (lambda t: t[["works", "age"]].sum(), ["works", "age"]),
        (lambda t: t[t.works == 1].copy().wage, ["works", "wage"]),
        (lambda t: t.loc[t.works == 1, "age"], ["works", "age"]),
        (lambda t: t.assign(double=t.wage * 2).double, ["wage"]),
        (lambda t: t.groupby("works").age.mean(), ["works", "age"]),
        (lambda t: t.dropna(subset=["wage"]), ["wage"]),
        (lambda t: t.eval("wage > age"), ["wage", "age"]),
        (with_a_local_name, ["wage", "works"]),
        (lambda t: t.apply(lambda row: row.wage > row["age"], axis=1), ["age", "wage"]),
        (lambda t: [row.year for row in t.itertuples()], ["year"]),
        (lambda t: ols(t, "wage", ["age"]), ["wage", "age"]),
        (lambda t: (t.age, 1 / 0, t.wage), ["age"]),
        (len, []),
    ],
)
def test_the_columns_that_a_function_reads(function, expected):
    assert list(columns_read(function, TABLE)) == expected
