"""A `Study` cannot be imported again, so what it holds is checked for signs of the real rows."""

import functools

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import (
    Categorical,
    Continuous,
    Date,
    DaysBetween,
    Integer,
    Kind,
    Study,
    SynrdError,
    Unit,
    finding,
    per_table,
)
from synrd_pytest.release.resemblance import rule_that_lists_the_rows, sign_in_domain
from synrd_pytest.release.summaries import Summaries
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
RICHEST, LAST_SEEN = int(PEOPLE.debt.max()), PEOPLE.seen.max()
PASTED = ",".join(map(str, PEOPLE.age))
PAY = PEOPLE.groupby("job").income.mean().round().to_dict()
QUARTILES = PEOPLE.income.quantile([0, 0.25, 0.5, 0.75, 1]).to_numpy()
RETIREMENT = dict.fromkeys(JOBS, 80)
AMOUNTS = {
    "income": Continuous(0, 1e7),
    "debt": Integer(0, 10**7),
    "seen": Date("1950-01-01", "2019-12-31"),
}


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
        (lambda t: t.age <= oldest(), "holds oldest, a number that may have been computed"),
        (lambda t: t.age < MEAN, "holds MEAN, a number that may have been computed"),
        (lambda t: t.debt <= RICHEST, "holds RICHEST, a number that may have been computed"),
        (lambda t: t.seen <= LAST_SEEN, "holds LAST_SEEN, a date that may have been computed"),
        (lambda t: t.age.astype(str).isin(PASTED.split(",")), "holds PASTED, more than 100"),
    ],
)
def test_a_rule_that_holds_the_rows_is_refused(rule, said):
    columns = COLUMNS | AMOUNTS
    with pytest.raises(SynrdError, match=f"the rule 'known' .*{said}"):
        released(study_with(columns=columns, rules={"known": rule}), findings=[])


@pytest.mark.release
@pytest.mark.parametrize(
    ("formula", "said"),
    [
        (lambda t: t.income / PEOPLE.income.std(), "PEOPLE, a table"),
        (lambda t: t.income - MEAN, "MEAN, a number"),
        (lambda t: t.job.map(PAY), "PAY, which has values or statistics"),
        (lambda t: pd.cut(t.income, QUARTILES), "QUARTILES, which has values or statistics"),
        (lambda t: LAST_SEEN - t.seen, "LAST_SEEN, a date"),
    ],
)
def test_a_formula_that_holds_real_values_is_refused(formula, said):
    with pytest.raises(SynrdError, match=f"the derived column 'x' holds {said}"):
        released(study_with(columns=COLUMNS | AMOUNTS, derived={"x": formula}), findings=[])


@pytest.mark.release
def test_formulas_with_public_numbers_are_released():
    # One of these rates is someone's debt, as may happen by chance.
    rates = dict(
        zip(
            JOBS,
            [int(PEOPLE.debt.nlargest(2).iloc[1]), *range(20_111, 90_000, 10_007)],
            strict=True,
        )
    )
    bands, hours = np.array([0.0, 18, 65, 100]), {job: np.float64(38.51) for job in JOBS}
    derived = {
        "rate": lambda t: t.job.map(rates),
        "hours": lambda t: t.job.map(hours),
        "band": lambda t: pd.cut(t.age, bands),
        "pay of the job": lambda t: t.groupby("job").income.transform("mean"),
    }
    stay = DaysBetween("seen", "left", 0, 400, bins=list(range(0, 401, 2)))
    data = PEOPLE.assign(left=PEOPLE.seen + pd.Timedelta(days=4))
    study = study_with(data=data, columns=COLUMNS | AMOUNTS | {"days": stay}, derived=derived)
    assert {"left", *derived} < set(released(study, findings=[], rows=50))


@pytest.mark.release
def test_a_formula_may_use_the_ids_but_not_look_them_up():
    data, unit = PEOPLE.assign(person=np.arange(600) // 10 + 1), Unit("person", max_rows=2)
    phones = {person: f"555-{person:04}" for person in range(1, 61)}
    derived = {"phone": lambda t: t.person.map(phones).fillna("none")}
    with pytest.raises(SynrdError, match="'phone' looks up the unit's id"):
        released(study_with(data=data, unit=unit, derived=derived), findings=[])
    derived = {
        "key": lambda t: "P" + t.person.astype(str),
        "rows": lambda t: t.groupby("person").age.transform("size"),
    }
    assert "P1" in set(released(study_with(data=data, unit=unit, derived=derived), findings=[]).key)


@pytest.mark.release
def test_the_name_of_a_rule_cannot_quote_a_real_value():
    rules = {f"at most {PEOPLE.income.max()}": lambda t: t.income >= 0}
    with pytest.raises(SynrdError, match=r"the name of the rule .* has a real value"):
        released(study_with(columns=COLUMNS | AMOUNTS, rules=rules), findings=[])


def test_a_rule_that_lists_the_rows_shows_it_where_few_invented_rows_are_real():
    keys = ["age", "born", "job", "town"]
    columns = COLUMNS | {"born": Integer(1931, 2004), "town": Categorical(range(1, 301))}
    data = PEOPLE[PEOPLE.town <= 300]
    known = pd.MultiIndex.from_frame(data[keys])
    rules = {"known": lambda t: pd.MultiIndex.from_frame(t[keys]).isin(known)}
    assert rule_that_lists_the_rows(study_with(columns=columns, rules=rules), data) == "known"


def test_a_rule_that_forbids_nothing_lists_no_rows():
    design = pd.MultiIndex.from_product([range(18, 80), JOBS], names=list(COLUMNS)).to_frame()
    study = study_with(rules={"adults": lambda t: (t.age >= 18) | (t.job == "cook")})
    assert rule_that_lists_the_rows(study, design) is None


@pytest.mark.parametrize("statistic", ["mean", "median", "sum", "max", "size"])
def test_a_statistic_of_each_group_shows_among_other_numbers(statistic):
    table = pd.concat([PEOPLE[["job", "income"]]] * 3, ignore_index=True)
    numbers = table.groupby("job").income.agg(statistic).round(1).to_numpy(float)
    summaries = Summaries(table, {"income": AMOUNTS["income"]})
    assert summaries.are_among(np.append(numbers, [0, 1, 2020]))


def test_public_numbers_show_no_statistic():
    columns = COLUMNS | AMOUNTS | {"town": Categorical(sorted(PEOPLE.town.unique()))}
    rng, summaries = np.random.default_rng(1), Summaries(PEOPLE, columns)
    lists = [np.arange(0, 100_000, step) for step in (1, 7, 500)] + [np.arange(0, 100, 0.1)]
    lists += [PEOPLE.town.unique(), np.arange(1931, 2005)]
    lists += [rng.lognormal(mean, 0.5, 50).round(d) for mean in range(11) for d in (0, 1, 2)]
    assert not any(summaries.are_among(each.astype(float)) for each in lists)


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
        ("income", Continuous(0, PEOPLE.income.max() * 1.1)),
        ("job", Categorical(np.unique(PEOPLE.job))),
        ("job", Categorical({job: f"{job} (n={(PEOPLE.job == job).sum()})" for job in JOBS})),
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
