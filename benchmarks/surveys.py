"""The survey tables with all of their columns, and what the synthesizer benchmarks share."""

import subprocess

import pandas as pd

from synrd_pytest import Categorical, Continuous
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.study import bundled
from synrd_pytest.study.sources import table_path
from synrd_pytest.synthesizers.protocol import Job

EPSILON, DELTA = 1.0, 1e-9
STUDIES = {
    "assari": "assari2019baseline",
    "fairman": "fairman2019marijuana",
    "fruiht": "fruiht2018naturally",
    "iverson": "iverson22football",
    "jeong": "jeong2021math",
    "lee": "lee2021ability",
    "saw": "saw2018cross",
}
MOST_LEVELS = 40


def load(name):
    """A table and its schema, with the columns that its study leaves out put back."""
    study = bundled.module_of(STUDIES[name]).study
    try:
        declared = study.load()
    except SynrdError as error:
        raise SystemExit(f"{study.id}: {error}; run `synrd fetch`, or set SYNRD_DATA") from None
    whole = pd.read_csv(table_path(study.id), sep="\t").drop(columns="Unnamed: 0", errors="ignore")
    for column in declared:
        whole[column] = declared[column]
    schema = Schema({c: study.columns.get(c) or _observed_domain(whole[c]) for c in whole})
    return schema.conform(whole, study.id), schema


def _observed_domain(column):
    """A stand-in for a public domain. Both sides of a comparison get the same one."""
    values, missing = sorted(column.dropna().unique()), bool(column.isna().any())
    if len(values) > MOST_LEVELS:
        return Continuous(values[0], values[-1], missing=missing)
    return Categorical(values, missing=missing)


def job_for(table, schema, *, seed=0, tables=1):
    """One fit at the benchmarks' budget, asked for `tables` tables of the real one's size."""
    return Job(
        study="benchmark",
        table=table,
        schema=schema,
        epsilon=EPSILON,
        delta=DELTA,
        fit=0,
        seed=seed,
        bootstraps=tables,
        table_rows=len(table),
    )


def add_choice(parser, flag, known):
    """An option that picks some of `known`, and by default all."""
    parser.add_argument(flag, nargs="+", choices=list(known), default=list(known))


def output_of(python, *arguments):
    """What a peer prints when it runs under the Python of its own environment."""
    try:
        done = subprocess.run([python, *arguments], capture_output=True, text=True)
    except OSError as error:
        raise SystemExit(f"cannot run {python}: {error.strerror}") from None
    if done.returncode:
        raise SystemExit(f"the peer failed under {python}:\n{done.stderr}")
    return done.stdout.strip()


def verdict(is_met):
    return "met" if is_met else "MISSED"
