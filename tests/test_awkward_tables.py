"""Every built-in synthesizer copes with the tables that people really have."""

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Date, Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.synthesizers import builtin, controls, registry
from synrd_pytest.synthesizers.protocol import Job

pytestmark = pytest.mark.parametrize("name", [*builtin.MODULES, *controls.PRIVACY])

ROWS = 3000


def synthesize(name, columns, epsilon):
    """The real table and a synthetic one, once that is seen to have the same form."""
    schema = Schema({column: domain for column, (domain, _) in columns.items()})
    values = pd.DataFrame({column: cells for column, (_, cells) in columns.items()})
    real = schema.conform(values, "real")
    job = Job(
        study="awkward",
        table=real,
        schema=schema,
        epsilon=epsilon,
        delta=1e-9,
        fit=0,
        seed=7,
        bootstraps=2,
        table_rows=len(real),
        workload=(tuple(schema)[:2],),
    )
    tables = list(registry.resolve(name, {}).draw(job).tables(job))
    assert len(tables) == 2
    for table in tables:
        assert table.index.equals(real.index)
        pd.testing.assert_series_equal(table.dtypes, real.dtypes)
        pd.testing.assert_frame_equal(schema.conform(table, name), table)
    return real, tables[0]


def with_gaps(cells, rng, share=0.2):
    return pd.Series(cells, dtype=object).mask(rng.random(len(cells)) < share)


def distance(real, synthetic):
    """The total variation between two columns, with "missing" as a value."""
    first, second = (
        c.map(str).value_counts(normalize=True, dropna=False) for c in (real, synthetic)
    )
    return first.sub(second, fill_value=0).abs().sum() / 2


def test_text_booleans_gaps_and_constants(name):
    rng = np.random.default_rng(0)
    texts, codes = ["NA", "None", "007", "Süd"], [1, 2, 7, 99]
    shares = [0.6, 0.25, 0.1, 0.05]
    real, table = synthesize(
        name,
        {
            "text": (
                Categorical(texts, missing=True),
                with_gaps(rng.choice(texts, ROWS, p=shares), rng),
            ),
            "flag": (Categorical([False, True]), rng.random(ROWS) < 0.2),
            "asked": (
                Categorical([False, True], missing=True),
                with_gaps(rng.random(ROWS) < 0.8, rng),
            ),
            "code": (Categorical(codes), rng.choice(codes, ROWS, p=shares)),
            "count": (Integer(0, 4, missing=True), with_gaps(rng.binomial(4, 0.2, ROWS), rng)),
            "constant": (Integer(2020, 2020), 2020),
            "never asked": (Categorical([], missing=True), None),
            "never answered": (Continuous(0, 1, bins=3, missing=True), np.nan),
        },
        epsilon=3,
    )
    distances = {column: distance(real[column], table[column]) for column in real}
    assert max(distances.values()) < 0.08, distances


def test_a_spike_at_zero_and_survey_weights(name):
    rng = np.random.default_rng(0)
    income = np.where(rng.random(ROWS) < 0.4, 0, rng.gamma(3, 8000, ROWS).clip(max=1e5))
    real, table = synthesize(
        name,
        {
            "income": (Continuous(0, 1e5, spikes=[0], missing=True), with_gaps(income, rng, 0.1)),
            "weight": (Continuous(0.1, 8), rng.lognormal(0, 0.5, ROWS).clip(0.1, 8)),
        },
        epsilon=3,
    )
    assert (table.income == 0).mean() == pytest.approx((real.income == 0).mean(), abs=0.04)
    assert table.income.isna().mean() == pytest.approx(real.income.isna().mean(), abs=0.04)
    means = [(each.income * each.weight).mean() / each.weight.mean() for each in (real, table)]
    assert means[1] == pytest.approx(means[0], rel=0.15)


def test_dates_and_ordered_categories(name):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.binomial(365, 0.7, ROWS), "D")
    scale = ["never", "rarely", "always"]
    real, table = synthesize(
        name,
        {
            "day": (Date("2020-01-01", "2020-12-31", missing=True), with_gaps(days, rng)),
            "how": (Categorical(scale, ordered=True), rng.choice(scale, ROWS, p=[0.25, 0.25, 0.5])),
        },
        epsilon=3,
    )
    assert abs(table.day.median() - real.day.median()) < pd.Timedelta(days=5)
    assert (table.how >= "rarely").mean() == pytest.approx(0.75, abs=0.05)


def test_one_column(name):
    answers = np.random.default_rng(0).choice(["no", "yes"], ROWS, p=[0.8, 0.2])
    real, table = synthesize(name, {"answer": (Categorical(["no", "yes"]), answers)}, epsilon=1)
    assert distance(real.answer, table.answer) < 0.05


def test_only_constants(name):
    columns = {"a": (Categorical(["x"]), ["x"] * 9), "b": (Continuous(0.5, 0.5), 0.5)}
    pd.testing.assert_frame_equal(*synthesize(name, columns, epsilon=1))


@pytest.mark.parametrize("rows", [1, 3])
def test_a_few_rows(name, rows):
    columns = {"a": (Integer(0, 5), range(rows)), "b": (Categorical(["x", "y"]), "x")}
    assert len(synthesize(name, columns, epsilon=0.1)[1]) == rows


@pytest.mark.slow
def test_two_hundred_columns(name):
    cells = np.random.default_rng(0).random((200, ROWS)) < 0.15
    columns = {f"q{at}": (Categorical([False, True]), each) for at, each in enumerate(cells)}
    real, table = synthesize(name, columns, epsilon=1)
    # Ignoring the rows would give shares near a half, and so an error of 0.35.
    assert (table.mean() - real.mean()).abs().mean() < 0.2


def test_a_category_with_a_thousand_levels(name):
    rng = np.random.default_rng(0)
    towns = [f"town {at}" for at in range(1000)]
    town = np.where(rng.random(ROWS) < 0.5, "town 7", rng.choice(towns, ROWS))
    columns = {
        "town": (Categorical(towns), town),
        "kids": (Integer(0, 3), rng.integers(4, size=ROWS)),
    }
    _, table = synthesize(name, columns, epsilon=3)
    assert (table.town == "town 7").mean() == pytest.approx(0.5, abs=0.15)
