"""A small table with a column of each kind, and jobs on it."""

import dataclasses
import time

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Continuous, Date, Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.synthesizers.protocol import Job

SCHEMA = Schema(
    {
        "region": Categorical(["north", "south", "never seen"]),
        "age": Integer(0, 5, missing=True),
        "wage": Continuous(0, 1, bins=4),
    }
)


def make_table(rows=40):
    rng = np.random.default_rng(0)
    columns = {
        "region": rng.choice(["north", "south"], rows),
        "age": rng.choice([1, 2, 3, np.nan], rows),
        "wage": rng.random(rows),
    }
    return SCHEMA.conform(pd.DataFrame(columns), "the test's table")


JOB = Job("toy", make_table(), SCHEMA, 1.0, 1e-9, fit=0, seed=7, bootstraps=3, table_rows=40)


def job(**changes):
    return dataclasses.replace(JOB, **changes)


def dated_job():
    """Two linked columns: days, some of them missing, and an ordered category."""
    schema = Schema(
        {
            "day": Date("2020-02-28", "2020-03-01", missing=True),
            "health": Categorical(["poor", "fair", "good"], ordered=True),
        }
    )
    days = ["2020-02-28", "2020-02-29", "2020-03-01", None]
    table = pd.DataFrame({"day": days * 10, "health": ["poor", "fair", "good", "good"] * 10})
    return job(table=schema.conform(table, "the test's table"), schema=schema)


DATED = dated_job()


def all_rows(draw, of=JOB):
    return pd.concat(draw.tables(of), ignore_index=True)


def same(one, other):
    pairs = zip(one.arrays, other.arrays, strict=True)
    return one.form == other.form and all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)


def eventually(condition, seconds=90):
    """Wait for a condition. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
