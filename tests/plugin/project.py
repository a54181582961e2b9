"""A tiny project for pytester: one study of two related columns and an unrelated one."""

import json
import textwrap

HEADER = """
import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Integer, Kind, Study, finding, per_table


def load():
    rng = np.random.default_rng(1)
    group = rng.integers(2, size=600)
    score = np.clip(rng.normal(4 + 2 * group, 1), 0, 10)
    return pd.DataFrame({"group": group, "score": score, "age": rng.integers(20, 25, size=600)})


COLUMNS = dict(group=Categorical([0, 1]), score=Continuous(0, 10, bins=10), age=Integer(20, 24))
study = Study("STUDY", data=load, columns=COLUMNS)


@per_table(uses=["score", "group"])
def gap(table):
    return table.score[table.group == 1].mean() - table.score[table.group == 0].mean()
"""

FINDINGS = '''
@finding(Kind.BETWEEN_CLASS)
def test_gap(gap, stat):
    """The second group scores higher."""
    assert stat("gap", gap, alpha=0.5, published=2, se=0.08) > 1


@finding(Kind.DESCRIPTIVE)
def test_age(table, stat):
    """People are young."""
    assert stat("age", table.age.mean(), alpha=0.5) < 30
'''

SMALL = ("--synrd-fits=3", "--synrd-bootstraps=4")


class Project:
    def __init__(self, pytester):
        self.pytester = pytester
        self.path = pytester.path

    def write(self, body=FINDINGS, study="toy", file=None):
        text = HEADER.replace("STUDY", study) + "\n\n" + textwrap.dedent(body)
        (self.path / (file or f"test_{study}.py")).write_text(text)

    def run(self, *args, json="out.json"):
        """Run pytest at a small size. The result has the results file as `document`."""
        synthetic = any(arg.startswith("--synth") for arg in args)
        extra = (*SMALL, f"--synrd-json={json}") if synthetic else ()
        result = self.pytester.runpytest(*extra, *args)
        result.document = self.read(json) if (self.path / json).is_file() else None
        result.text = " ".join((result.stdout.str() + " " + result.stderr.str()).split())
        return result

    def read(self, name):
        return json.loads((self.path / name).read_text())


def by_finding(document, key="verdict"):
    return {result["finding"]: result[key] for result in document["results"]}


def numbers(document):
    """All of a results file that must not depend on how the run was scheduled."""
    fits = [(f["study"], f["synthesizer"], f["fit"], f["checks"]) for f in document["fits"]]
    kept = ("settings", "results", "summary", "by_study", "studies", "warnings", "partial")
    return {key: document[key] for key in kept} | {"fits": fits}
