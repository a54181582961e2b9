"""A `Study` cannot be imported again, so what it holds is checked for signs of the real rows."""

import functools

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import (
    Categorical,
    Continuous,
    Date,
    Integer,
    Kind,
    Study,
    SynrdError,
    finding,
    per_table,
)
from synrd_pytest.release.resemblance import sign_in_domain
from synrd_pytest.study import bundled
from tests.release.surveys import released

RNG = np.random.default_rng(0)
JOBS = ["baker", "clerk", "cook", "driver", "farmer", "guard", "nurse", "welder"]
PEOPLE = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, 600),
        "born": RNG.integers(1931, 2005, 600),
        "job": RNG.choice(JOBS, 600),
        "income": RNG.lognormal(10, 1, 600).round(2),
        "debt": RNG.lognormal(9, 1, 600).astype(int),
        "town": RNG.zipf(1.5, 600).clip(max=10**6),
        "seen": pd.Timestamp("1950-01-01") + pd.to_timedelta(RNG.integers(25_000, size=600), "D"),
    }
)
COLUMNS = {"age": Integer(18, 79), "job": Categorical(JOBS)}
MEDIAN, MEAN = PEOPLE.age.median(), float(PEOPLE.income.mean())
PAIRS = set(zip(PEOPLE.age, PEOPLE.job, strict=True))
RETIREMENT = dict.fromkeys(JOBS, 80)


def study_with(**keywords):
    return Study("people", **{"data": PEOPLE, "columns": COLUMNS} | keywords)


def pairs_of(table):
    return list(zip(table.age, table.job, strict=True))


def is_known(table):
    return [pair in PAIRS for pair in pairs_of(table)]


def remembering(tables):
    """A cached function that has had the table, and holds only its answer now."""
    cached = functools.cache(lambda: tables.pop().age.max())
    cached()
    return cached


oldest = remembering([PEOPLE])


class KnownAges:
    def __init__(self):
        self.ages = PEOPLE.age.to_numpy()

    def __call__(self, table):
        return table.age.isin(self.ages)


@pytest.mark.release
@pytest.mark.parametrize(
    ("rule", "said"),
    [
        (lambda t: t.age.isin(PEOPLE.age), "holds PEOPLE, a table"),
        (lambda t: is_known(t), "holds PAIRS, more than 100 values"),
        (lambda t, ages=PEOPLE.age: t.age.isin(ages), "holds ages, a table"),
        (functools.partial(lambda ages, t: t.age.isin(ages), [*PEOPLE.age]), "more than 100"),
        (KnownAges(), "more than 100 values"),
        (lambda t: t.age <= oldest(), "holds oldest, a number that was computed"),
        (lambda t: t.age < MEAN, "holds MEAN, a number that was computed"),
    ],
)
def test_a_rule_that_holds_the_rows_is_refused(rule, said):
    columns = COLUMNS | {"income": Continuous(0, 1e7)}
    with pytest.raises(SynrdError, match=f"the rule 'known' .*{said}"):
        released(study_with(columns=columns, rules={"known": rule}), findings=[])


@per_table
def older(table):
    return table[table.age > MEDIAN]


@pytest.mark.release
def test_a_finding_that_holds_or_reads_a_real_threshold_is_refused(tmp_path, monkeypatch):
    @finding(Kind.DESCRIPTIVE)
    def cooks_are_among_the_older(older, stat):
        assert stat("share", (older.job == "cook").mean(), alpha=0.1) > 0

    @finding(Kind.DESCRIPTIVE)
    def cooks_are_among_the_younger(table, stat):
        young = table.age < pd.read_csv("people.csv").age.median()
        assert stat("share", (table.job[young] == "cook").mean(), alpha=0.1) > 0

    with pytest.raises(SynrdError, match=r"holds MEDIAN, .* \(test_studies_in_memory.py:\d+\)"):
        released(study_with(), "aim-findings", findings=[cooks_are_among_the_older])
    monkeypatch.chdir(tmp_path)
    PEOPLE.to_csv("people.csv")
    with pytest.raises(SynrdError, match=r"test_studies_in_memory.py:\d+ reads people.csv"):
        released(study_with(), "aim-findings", findings=[cooks_are_among_the_younger])


@pytest.mark.release
def test_typed_numbers_and_a_small_lookup_are_released():
    rules = {"working age": lambda t: (t.age >= 18) & (t.age < t.job.map(RETIREMENT).astype(int))}
    assert "from 18 to 79" in released(study_with(rules=rules), findings=[]).attrs["privacy"]


@pytest.mark.release
def test_a_domain_from_the_rows_is_refused_without_quoting_them():
    columns = {"income": Continuous(0, PEOPLE.income.max())}
    with pytest.raises(SynrdError, match="the domain of 'income' came from the rows") as caught:
        released(study_with(columns=columns), findings=[])
    assert str(int(PEOPLE.income.max())) not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "domain"),
    [
        ("income", Continuous(float(PEOPLE.income.min()), 1e7)),
        ("income", Continuous(0, 1e7, bins=[0, *PEOPLE.income.quantile([0.25, 0.5]), 1e7])),
        ("income", Continuous(0, 1e7, spikes=[PEOPLE.income[0]])),
        ("debt", Integer(0, PEOPLE.debt.max())),
        ("debt", Integer(0, PEOPLE.debt.max() + 1)),
        ("job", Categorical(PEOPLE.job.unique().tolist())),
        ("town", Categorical(sorted(PEOPLE.town.unique()))),
        ("seen", Date(PEOPLE.seen.min(), PEOPLE.seen.max())),
    ],
)
def test_a_domain_from_the_rows_shows_it(name, domain):
    assert sign_in_domain(domain, PEOPLE[name])


def test_two_levels_show_the_first_row_only_if_pandas_listed_them():
    sex = pd.Series(["m", "m", "f", "m", "f", "f"])
    assert sign_in_domain(Categorical(sex.unique()), sex)
    assert sign_in_domain(Categorical(["m", "f"]), sex) is None


@pytest.mark.parametrize(
    ("column", "domain"),
    [
        (PEOPLE.age, Integer(18, 79)),
        (PEOPLE.born, Integer(1931, 2004)),
        (PEOPLE.job, Categorical(JOBS)),
        (PEOPLE.seen, Date("1950-01-01", "2019-12-31")),
        (PEOPLE.income.clip(upper=123_456.78), Continuous(0, 123_456.78)),
        (pd.Series(JOBS[::-1] * 9), Categorical(JOBS[::-1])),
        (pd.Series(np.repeat(JOBS[::-1], 9)), Categorical(JOBS[::-1])),
    ],
    ids=["ages", "years", "list", "dates", "top code", "in turn", "sorted"],
)
def test_a_public_domain_that_the_rows_fill_shows_no_sign(column, domain):
    assert sign_in_domain(domain, column) is None


@pytest.mark.slow
@pytest.mark.parametrize("name", bundled.chosen(["offline", "extended"]))
def test_the_typed_domains_of_the_bundled_studies_show_no_sign(name):
    study = bundled.module_of(name).study
    table = study.load()
    signs = {column: sign_in_domain(dom, table[column]) for column, dom in study.columns.items()}
    assert {column: sign for column, sign in signs.items() if sign} == {}
