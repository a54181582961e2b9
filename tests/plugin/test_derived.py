"""Derived columns in a run: findings and rules see them, and no synthesizer does."""

import runpy
from types import SimpleNamespace

import pytest

from synrd_pytest import evaluate
from synrd_pytest.cli import main
from synrd_pytest.files.writing import write_table
from synrd_pytest.run.collecting import runnable_cases
from synrd_pytest.study.findings import columns_of, findings_of
from synrd_pytest.workload.inference import Inference
from tests.plugin.project import by_finding

SOURCE = '''
import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Date, DaysBetween, Kind, Study, Unit, finding

DENSITY = {"a": 10.0, "b": 200.0, "c": 3000.0}


def load():
    rng = np.random.default_rng(1)
    area = rng.integers(3, size=3000)
    came = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(1400, size=3000), unit="D")
    left = came + pd.to_timedelta(rng.integers(7, size=3000) + area, unit="D")
    areas = np.array(list(DENSITY))[area]
    return pd.DataFrame({"id": np.arange(3000) // 2, "area": areas, "came": came, "left": left})


study = Study(
    "stay",
    data=load,
    unit="row",
    columns={
        "area": Categorical(list(DENSITY)),
        "came": Date("2019-01-01", "2022-12-31"),
        "days": DaysBetween("came", "left", 0, 9),
    },
    derived={"density": lambda t: t.area.map(DENSITY)},
    rules={"towns keep people longer": lambda t: (t.density < 100) | (t.left > t.came)},
)


@finding(Kind.DESCRIPTIVE)
def test_stay(table, stat):
    """A stay lasts about four days."""
    assert 3.5 < stat("days", (table.left - table.came).dt.days.mean(), alpha=0.5) < 4.5


@finding(Kind.BETWEEN_CLASS, uses=["days", "density"])
def test_gap(table, stat):
    """Stays are longer in the city."""
    assert table.groupby("area").density.nunique().max() == 1
    city = table.density > 1000
    assert stat("gap", table.days[city].mean() - table.days[~city].mean(), alpha=0.5) > 0.7


@finding(Kind.DESCRIPTIVE)
def test_density(table, stat):
    """The mean density is high."""
    assert stat("density", table.density.mean(), alpha=200) > 500
'''
HOLD = dict.fromkeys(["stay", "gap", "density"], 1.0)


def declared(project, source=SOURCE):
    (project.path / "test_toy.py").unlink(missing_ok=True)
    (path := project.path / "test_stay.py").write_text(source)
    return SimpleNamespace(**runpy.run_path(str(path)))


def held(document, synthesizer):
    own = [each for each in document["results"] if each["synthesizer"] == synthesizer]
    return by_finding({"results": own}, "conclusion_rate")


@pytest.mark.slow
@pytest.mark.parametrize("unit", ['"row"', 'Unit("id", max_rows=2)'])
def test_a_run_keeps_a_stay_of_four_days_and_writes_its_reports(project, unit):
    declared(project, SOURCE.replace('"row"', unit))
    reports = ["--synrd-html=r.html", "--synrd-markdown=r.md", "--synrd-discoveries"]
    result = project.run("--synth=mst,binned,resample", "--eps=1", *reports)
    assert result.ret == 0
    assert held(result.document, "binned") == held(result.document, "resample") == HOLD
    # Whether its tree keeps the gap is a matter of noise.
    assert held(result.document, "mst").items() >= {("stay", 1.0), ("density", 1.0)}
    assert "A stay lasts about four days" in (project.path / "r.html").read_text("utf-8")


def test_a_derived_column_stands_for_its_sources_in_what_findings_use(project):
    module = declared(project)
    stay, gap, density = findings = findings_of(module)
    inference = Inference(module.study, runnable_cases(findings))
    assert gap.uses == (("days", "area"),)
    assert inference.uses(stay) == (("days",),)
    assert inference.uses(density) == (("area",),)
    assert columns_of(density) == ["area"]
    assert [*module.study.rule_columns.values()] == [("area", "came", "days")]


@pytest.mark.slow
def test_evaluate_and_plan_take_them(project, capsys):
    module = declared(project)

    class Forger:
        def __init__(self, epsilon):
            self.table = None

        def fit(self, table):
            assert list(table) == ["area", "came", "days"]
            self.table = table

        def sample(self, rows):
            return self.table.sample(rows, replace=True).assign(density=0.0, left="never")

    findings = [module.test_stay, module.test_gap, module.test_density]
    synths = ["aim-findings", Forger]
    results = evaluate(module.study, synth=synths, findings=findings, eps=1, fits=2, bootstraps=2)
    assert [each["conclusion_rate"] for each in results.to_dict()["results"]] == [1.0] * 6
    assert main(["plan", "test_stay.py", "--synth=mst", "--eps=1", "--fits=2"]) == 0
    assert "mst" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("unit", ['"row"', 'Unit("id", max_rows=2)'])
def test_the_derived_columns_of_a_file_are_computed_anew(project, unit):
    study = declared(project, SOURCE.replace('"row"', unit)).study
    (path := project.path / "made" / "stay" / "fit.csv").parent.mkdir(parents=True)
    table = study.load().assign(density=0.0, left=lambda t: t.came)
    write_table(path, table, study.columns, name=path)
    assert held(project.run("--synth=files:made", "--eps=1").document, "files:made") == HOLD


@pytest.mark.slow
def test_the_baseline_gate_notices_a_changed_formula(project):
    declared(project)
    assert project.run("--synth=resample", json="base.json").ret == 0
    assert project.run("--synth=resample", "--synrd-baseline=base.json").ret == 0
    declared(project, SOURCE.replace("t.area.map(DENSITY)", "t.area.map(DENSITY).clip(upper=2000)"))
    result = project.run("--synth=resample", "--synrd-baseline=base.json")
    assert result.ret == 1
    assert "different values on the real table: stay::density" in result.text
