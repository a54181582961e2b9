"""The near-copy check flags altered real rows, and not rows that merely resemble them."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Integer
from synrd_pytest.domains.date import Date
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.copies import CopyCheck
from synrd_pytest.study import bundled
from synrd_pytest.synthesizers.protocol import Job
from synrd_pytest.synthesizers.registry import resolve

SCHEMA = Schema(
    {
        "town": Categorical([f"town {at}" for at in range(30)]),
        "sex": Categorical(["f", "m"], missing=True),
        "age": Integer(0, 99),
        "income": Continuous(-10, 10, missing=True),
        "score": Continuous(-10, 10),
        "seen": Date("2001-01-01", "2004-12-31"),
    }
)


def people(seed, rows=1500):
    rng = np.random.default_rng(seed)
    columns = {
        "town": rng.choice(SCHEMA["town"].values, rows),
        "sex": rng.choice(["f", "m", None], rows),
        "age": rng.integers(100, size=rows),
        "income": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
        "score": rng.normal(size=rows),
        "seen": pd.Timestamp("2001-01-01") + pd.to_timedelta(rng.integers(1400, size=rows), "D"),
    }
    return SCHEMA.conform(pd.DataFrame(columns), "people")


REAL, OTHERS = people(0), people(1)
NOISE = np.random.default_rng(2).normal(0, 0.02, len(REAL))


@pytest.fixture(scope="module")
def check():
    return CopyCheck(SCHEMA, REAL).near


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({}, "exact"),
        ({"score": REAL.score.round(4)}, "rounded"),
        ({"income": REAL.income.round(1), "score": REAL.score.round(1)}, "rounded"),
        ({"income": REAL.income + NOISE, "score": REAL.score - NOISE}, "jittered"),
        ({"town": OTHERS.town}, "redrawn"),
        ({"income": OTHERS.income}, "redrawn"),
        ({"seen": OTHERS.seen}, "redrawn"),
    ],
)
def test_altered_rows_are_flagged_with_their_kind_and_columns(check, changes, kind):
    record = check(REAL.assign(**changes).sample(frac=1, random_state=0))
    assert (record["flagged"], record["kind"], record["columns"]) == (True, kind, list(changes))
    assert record["near_share"] > 0.95 > 0.05 > record["chance_share"]
    assert all(name in record["summary"] for name in changes)
    json.dumps(record)


def test_a_different_column_may_be_redrawn_in_each_row(check):
    is_redrawn = np.eye(len(SCHEMA), dtype=bool)[np.arange(len(REAL)) % len(SCHEMA)]
    record = check(REAL.mask(is_redrawn, OTHERS))
    assert record["kind"] == "redrawn" and record["near_share"] > 0.95


def test_a_fifth_of_the_rows_is_enough_wherever_they_are(check):
    copies = REAL.assign(score=REAL.score + NOISE)
    record = check(pd.concat([OTHERS[:1200], copies[:300]]))
    assert record["flagged"] and record["near_share"] == pytest.approx(0.2, abs=0.03)


def test_a_redrawn_column_is_seen_after_the_others_lose_their_last_digits(check):
    shortened = REAL.astype({"income": "float32", "score": "float32"}).assign(age=OTHERS.age)
    text = shortened.to_csv(index=False)
    record = check(SCHEMA.conform(pd.read_csv(io.StringIO(text)), "the file"))
    assert (record["kind"], record["columns"]) == ("redrawn", ["age"])
    assert record["near_share"] > 0.95


def test_new_rows_from_the_population_are_not_flagged(check):
    record = check(OTHERS)
    assert (record["flagged"], record["kind"], record["summary"]) == (False, None, "")


@pytest.mark.parametrize("output", ["new rows", "uniform", "the commonest row"])
def test_a_small_domain_is_matched_by_chance(output):
    rng, schema = np.random.default_rng(0), Schema({name: Integer(0, 5) for name in "abcde"})
    real, new = (np.minimum(rng.geometric(0.4, (4000, 5)), 6) - 1 for _ in range(2))
    rows = {"new rows": new, "uniform": rng.integers(6, size=new.shape)}.get(output, 0 * new)
    assert not CopyCheck(schema, schema.unpack(real.T)).near(schema.unpack(rows.T))["flagged"]


@pytest.mark.parametrize("tied", ["zeros", "round numbers"])
@pytest.mark.parametrize("domain", [Continuous(0, 20_000), Integer(0, 20_000)], ids=repr)
def test_private_rows_that_are_spread_among_mostly_tied_real_rows_are_not_flagged(tied, domain):
    rng, rows = np.random.default_rng(0), 3000
    schema = Schema({"sex": Categorical([0, 1]), "children": Integer(0, 2), "cost": domain})
    costs = rng.lognormal(6 if tied == "zeros" else 8.3, 0.7, rows).clip(0, 20_000).round()
    costs = np.where(rng.random(rows) < 0.8, 0 if tied == "zeros" else costs.round(-3), costs)
    columns = {"sex": rng.integers(2, size=rows), "children": rng.integers(3, size=rows)}
    real = schema.conform(pd.DataFrame(columns | {"cost": costs}), "the table")
    check = CopyCheck(schema, real).near
    for seed in range(3):
        job = Job("costs", real, schema, 1, 1e-9, fit=0, seed=seed, bootstraps=1, table_rows=rows)
        assert not check(resolve("independent", {}).draw(job).table(job, 0))["flagged"]


def test_jitter_is_seen_in_a_table_with_a_single_number():
    schema = Schema({name: SCHEMA[name] for name in ("town", "score")})
    record = CopyCheck(schema, REAL).near(REAL.assign(score=REAL.score + NOISE / 20))
    assert record["kind"] == "jittered" and record["near_share"] > 2 * record["chance_share"]


def test_a_run_checks_every_synthesizer_but_the_controls_that_hand_out_real_rows(pytester):
    names = "--synth=ceiling=resample,binned,independent"
    settings = ["--eps=1", "--synrd-fits=1", "--synrd-bootstraps=1", "--synrd-json=results.json"]
    pytester.runpytest_inprocess("--synrd-study=wooldridge2002econometric", names, *settings)
    fits = json.loads((pytester.path / "results.json").read_text("utf-8"))["fits"]
    checked = {fit["synthesizer"]: fit["near_copies"] is not None for fit in fits}
    assert checked == {"ceiling": False, "binned": False, "independent": True}


@pytest.mark.parametrize(("real_rows", "rows"), [(0, 5), (1, 5), (2, 1), (3, 3), (50, 0), (50, 1)])
@pytest.mark.parametrize("names", [list(SCHEMA), ["income"], ["sex"]])
def test_tiny_tables_are_not_flagged(real_rows, rows, names):
    check = CopyCheck(Schema({name: SCHEMA[name] for name in names}), REAL[:real_rows])
    assert not check.near(OTHERS[:rows])["flagged"]


@pytest.mark.parametrize("name", bundled.suites()["offline"])
def test_an_offline_study_is_flagged_with_a_column_redrawn_and_not_when_synthesized(name):
    study = bundled.module_of(name).study
    schema, real = study.columns, study.load()
    check = CopyCheck(schema, real).near
    job = Job(name, real, schema, 7.4, 1e-9, fit=0, seed=0, bootstraps=1, table_rows=len(real))
    assert not check(resolve("privbayes", {}).draw(job).table(job, 0))["flagged"]
    first = next(iter(schema))
    assert check(real.assign(**{first: real[first].to_numpy()[::-1]}))["flagged"]
