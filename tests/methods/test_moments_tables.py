"""`moments` keeps what nobody planned, invents little, and is evaluated as it is released."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Integer, Study, Unit
from synrd_pytest.analysis import ols
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import FitError
from synrd_pytest.synthesizers import registry
from synrd_pytest.synthesizers.protocol import Job
from synrd_pytest.synthesizers.rules.sampler import Sampler

FLAG, SCORE = Categorical([0, 1]), Integer(-12, 12)


def job_for(table, schema, *, epsilon=1.0, seed=0, tables=1, **more):
    table = schema.conform(table, "real")
    return Job("toy", table, schema, epsilon, 1e-9, 0, seed, tables, len(table), **more)


def tables_of(job, method="moments", **options):
    return list(registry.resolve(method, options).draw(job).tables(job))


def scores(values):
    return (3 * values).round().clip(-12, 12).astype(int)


def related(rows, columns, rng):
    """Scores that all follow one hidden trait."""
    values = 0.7 * rng.normal(size=(rows, 1)) + 0.7 * rng.normal(size=(rows, columns))
    return pd.DataFrame(scores(values), columns=[f"x{at}" for at in range(columns)])


@pytest.mark.parametrize("order", ["yxz", "zxy"])
def test_a_regression_on_overlapping_columns_is_kept_in_any_order(order):
    z, e1, e2 = np.random.default_rng(0).normal(size=(3, 8000))
    x = 0.8 * z + 0.6 * e1
    real = pd.DataFrame({"y": 0.5 * x - 0.9 * z + 0.7 * e2, "x": x, "z": z}).apply(scores)
    [table] = tables_of(job_for(real, Schema(dict.fromkeys(order, SCORE))))
    found, wanted = (list(ols(rows, "y", ["x", "z"]).params)[1:] for rows in (table, real))
    assert found == pytest.approx(wanted, abs=0.07)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["moments", "aim-findings"])
def test_unrelated_columns_are_significant_less_often_than_in_resampled_rows(method):
    rng = np.random.default_rng(0)
    real = related(3000, 10, rng)
    shuffled = ["x0", "x4", "x9"]
    real[shuffled] = rng.permuted(real[shuffled].to_numpy(), axis=0)
    job = job_for(real, Schema(dict.fromkeys(real, SCORE)), workload=(("x1", "x2", "x3"),))

    def share_significant(tables):
        z = np.array([each.corr()[shuffled].to_numpy() for each in tables]) * 3000**0.5
        return (abs(z[z < 50]) > 1.96).mean()

    tables = [tables_of(replace(job, seed=seed), method)[0] for seed in range(4)]
    resampled = [real.sample(frac=1, replace=True, random_state=seed) for seed in range(20)]
    assert share_significant(tables) < share_significant(resampled)
    assert tables[0].x1.corr(tables[0].x2) == pytest.approx(real.x1.corr(real.x2), abs=0.08)


def test_a_large_budget_finds_a_table_that_no_smooth_effect_describes():
    rng = np.random.default_rng(0)
    x = rng.integers(12, size=8000)
    real = pd.DataFrame({"x": x, "y": np.where(rng.random(8000) < 0.7, 5 * x % 12, x)})
    [table] = tables_of(job_for(real, Schema(dict.fromkeys(real, Integer(0, 11))), epsilon=10))
    assert (table.y == 5 * table.x % 12).mean() == pytest.approx(0.8, abs=0.06)


@pytest.mark.slow
def test_a_breakdown_keeps_its_small_groups_and_what_differs_between_groups():
    rng = np.random.default_rng(0)
    real = related(6000, 6, rng)
    real["area"] = rng.choice(list("abc"), len(real))
    real.loc[:1, "area"] = "d"
    real["x1"] = real.x1.where(real.area != "a", -real.x1)
    schema = Schema(dict.fromkeys(real, SCORE) | {"area": Categorical(list("abcdef"))})
    job = job_for(real, schema, breakdowns=("area",))
    tables = [tables_of(replace(job, seed=seed))[0] for seed in range(4)]
    assert np.median([(table.area == "d").sum() for table in tables]) <= 10
    for table in tables:
        slopes = [own.x0.corr(own.x1) for _, own in table[table.area < "d"].groupby("area")]
        assert slopes == pytest.approx([-0.5, 0.5, 0.5], abs=0.15)


def test_a_persons_rows_stay_alike():
    rng = np.random.default_rng(0)
    own = rng.normal(size=3000).repeat(3)
    real = pd.DataFrame({"id": np.arange(3000).repeat(3), "year": [1, 2, 3] * 3000})
    real["pay"] = scores(0.8 * own + 0.6 * rng.normal(size=9000))
    columns = {"year": Integer(1, 3), "pay": SCORE}
    study = Study("panel", data=real, columns=columns, unit=Unit("id", index="year"))
    [wide] = tables_of(job_for(study.to_units(real), study.unit_columns, layout=study.layout))
    assert wide["pay.1"].corr(wide["pay.3"]) == pytest.approx(0.64, abs=0.06)


@pytest.mark.parametrize("has_rule", [False, True])
def test_each_table_of_an_evaluation_has_as_little_sampling_noise_as_a_release(has_rule):
    real = related(1500, 3, np.random.default_rng(0)).query("x0 < 6 or x1 > 0")
    rules = {"high with high": lambda t: (t.x0 < 6) | (t.x1 > 0)} if has_rule else None
    study = Study("toy", data=real, columns=dict.fromkeys(real, SCORE), rules=rules)
    sampler = Sampler(study)
    job = job_for(real, study.columns, tables=12, constraints=sampler.constraints)
    draw = registry.resolve("moments", {}).draw(job)
    tables = list((sampler.completed(job, draw) if has_rule else draw).tables(job))
    means = np.array([table.mean() for table in tables])
    assert means.shape == (12, 3) and all(study.obeys_rules(table).all() for table in tables)
    assert (means.std(axis=0) < 0.6 * real.sem()).all()
    assert not tables[0].equals(tables[1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("epsilon", [1e-6, 1, 1e9])
@pytest.mark.parametrize("names", [["same"], ["same", "flag"], ["flag", "twin", "same"]], ids=str)
def test_constant_and_repeated_columns_give_rows(epsilon, names):
    real = pd.DataFrame({"same": 1, "flag": [0, 1] * 200, "twin": [0, 1] * 200})
    domains = {"same": Integer(1, 1), "flag": FLAG, "twin": FLAG}
    job = job_for(real, Schema({name: domains[name] for name in names}), epsilon=epsilon)
    [table] = tables_of(replace(job, breakdowns=(names[0],)))
    assert len(table) == 400 and (table.same == 1).all()
    assert epsilon < 10 or "twin" not in names or (table.flag == table.twin).mean() > 0.97


@pytest.mark.parametrize("option", ["counts_share", "clip", "population"])
def test_a_bad_option_is_named(option):
    job = job_for(pd.DataFrame({"flag": [0, 1]}), Schema({"flag": FLAG}))
    with pytest.raises(FitError, match=f"moments.{option} must be"):
        tables_of(job, **{option: "0"})


def test_it_reads_no_findings():
    synthesizer = registry.resolve("moments", {})
    assert not synthesizer.reads_workload and not synthesizer.about.caveats
