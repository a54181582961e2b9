"""Small results documents, from real runs in this process."""

import copy
import tempfile
from contextlib import chdir
from functools import cache

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Continuous, Kind, Study, evaluate, finding

RULE = "the second group scores"


def survey():
    rng = np.random.default_rng(1)
    group = rng.integers(2, size=600)
    score = np.clip(rng.normal(4 + 2 * group, 1), 0, 10)
    return pd.DataFrame({"group": group, "score": score.clip(group * 3.5), "pay": rng.random(600)})


@finding(Kind.BETWEEN_CLASS)
def gap(table, stat):
    first, second = (table.score[table.group == group] for group in (0, 1))
    se = np.hypot(first.sem(), second.sem())
    assert stat("gap", second.mean() - first.mean(), alpha=0.5, se=se) > 1


@finding(Kind.DESCRIPTIVE)
def pay(table, stat):
    assert stat("pay", table.pay.mean(), alpha=0.1) < 1


FINDINGS = (gap, pay)


def run(synth="resample", *, findings=FINDINGS, seed=0, most_pay=1, bootstraps=2):
    """A document that the caller may change."""
    return copy.deepcopy(_run(synth, findings, seed, most_pay, bootstraps))


@cache
def _run(synth, findings, seed, most_pay, bootstraps):
    columns = {
        "group": Categorical([0, 1]),
        "score": Continuous(0, 10, bins=20),
        "pay": Continuous(0, most_pay, bins=4),
    }
    rules = {RULE: lambda table: (table.group == 0) | (table.score >= 3.5)}
    study = Study("toy", data=survey(), columns=columns, rules=rules)
    size = {"fits": 3, "bootstraps": bootstraps, "seed": seed}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        return evaluate(study, findings=findings, synth=synth, **size).to_dict()


def audit(synthesizer="resample", verdict="none found", mu=1.0, **changes):
    """The record of an audit, with only one score of the noise."""
    scores = {"count": {"distance": mu, "variance": [0.01, 0.0, 0.0]}}
    record = {
        "synthesizer": synthesizer,
        "epsilon": 1.0,
        "delta": 1e-9,
        "claim": "dp",
        "neighbours": "add-remove",
        "outside": "error",
        "design": 1,
        "seed": 0,
        "fits": 100,
        "planned_fits": None,
        "verdict": verdict,
        "summary": f"The verdict is {verdict}.",
        "warnings": [],
        "epsilon_bound": 0.0,
        "epsilon_reach": 2.0,
        "noise": {"mu": mu, "error": 0.1, "fits": 100, "scores": scores},
        "violations": [],
        "replay": None,
    }
    return record | changes


def kinds(notices):
    return [each["kind"] for each in notices]
