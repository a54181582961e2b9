"""The rows that fill a panel's gaps do not pass for real ones in a built-in method."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Integer, Study, Unit
from synrd_pytest.domains.schema import Schema
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.binning.survey import Counter
from synrd_pytest.methods.constrained import Constrained, Uniform
from synrd_pytest.methods.graphical.estimation import Estimator, Measurement
from synrd_pytest.methods.mst import pair_scores
from synrd_pytest.methods.panels import Panel
from synrd_pytest.study.estimates import Coding, Coefficient, Equation
from synrd_pytest.study.wide import WideLayout
from synrd_pytest.synthesizers import registry
from synrd_pytest.synthesizers.protocol import Job
from synrd_pytest.synthesizers.rules.sampler import Sampler
from synrd_pytest.workload.panels import on_units
from tests.methods.recording import check_replay
from tests.methods.subjects import METHODS

FLAG, UNIT = Categorical([0, 1]), Unit("id", index="year")


def two_years_each(people=6000):
    """Each person is in two of four years. Work rises from 20% to 80%, and nobody's persists."""
    rng = np.random.default_rng(0)
    person, year = np.nonzero(rng.random((people, 4)).argsort(axis=1) < 2)
    works = 1 * (rng.random(len(year)) < 0.2 + 0.2 * year)
    return pd.DataFrame({"id": person, "year": year, "works": works})


def drawn(study, real, method, **more):
    """The model's own long rows, before any that break a rule are dropped."""
    wide, constraints = study.to_units(real), Sampler(study).constraints
    more |= {"layout": study.layout, "constraints": constraints}
    job = Job("toy", wide, study.unit_columns, 3.0, 1e-9, 0, 0, 1, len(wide), **more)
    [table] = registry.resolve(method, {}).draw(job).tables(job)
    return study.from_units(table)


def changes(table):
    return table.groupby("id").works.diff().abs().mean()


@pytest.mark.parametrize("method", ["mst", "aim-findings"])
def test_a_trend_and_the_changes_within_people_survive_the_gaps(method):
    real = two_years_each()
    study = Study("toy", data=real, columns={"year": Integer(0, 3), "works": FLAG}, unit=UNIT)
    trend = Equation(Coding(1, (0, 1)), contrasts=(Coding(0, (0, 1, 2, 3)),))
    workload = (*study.unit_workload([["works", "year"]]), Coefficient(1, on_units(study, trend)))
    table = drawn(study, real, method, workload=workload)
    assert list(table.groupby("year").works.mean()) == pytest.approx([0.2, 0.4, 0.6, 0.8], abs=0.04)
    assert changes(table) == pytest.approx(changes(real), abs=0.04)


def test_mst_keeps_what_persists_in_each_column_and_nobody_returns_after_leaving():
    rng = np.random.default_rng(0)
    person, year = np.nonzero(np.arange(4) < rng.integers(1, 5, (6000, 1)))
    real = pd.DataFrame({"id": person, "year": year, "sex": person % 2})
    for name in ("works", "owns"):
        real[name] = 1 * (rng.random(6000)[person] + 0.3 * real.sex * (year == 3) > 0.5)
    columns = {"year": Integer(0, 3), "sex": FLAG, "works": FLAG, "owns": FLAG}
    study = Study("toy", data=real, columns=columns, unit=Unit("id", index="year", fixed=["sex"]))
    steps = drawn(study, real, "mst").groupby("id").diff().abs().mean()
    assert steps.works < 0.08 and steps.owns < 0.08 and steps.year < 1.02


def test_a_rule_reaches_over_a_gap():
    real = two_years_each().sort_values(["id", "year"])
    real["works"] = real.groupby("id").works.cummax()
    rules = {"nobody stops": lambda t: ~(t.groupby("id").works.diff() < 0)}
    columns = {"year": Integer(0, 3), "works": FLAG}
    study = Study("toy", data=real, columns=columns, unit=UNIT, rules=rules)
    table = drawn(study, real, "mst")
    assert study.obeys_rules(table).all() and changes(table) > 0.3


def test_many_columns_are_absent_together_even_if_has_row_is_drawn_last():
    panel = Panel([FLAG] * 62, (60, 61), [(at, at + 30) for at in range(30)])
    sizes, rng = [domain.size for domain in panel.domains], np.random.default_rng(0)
    codes = Constrained(Uniform(sizes), sizes, panel.constraints(None), rng).sample(300, rng)
    assert ((codes[:, :60] == 2) == (codes[:, 60:] == 0).repeat(30, axis=1)).all()
    assert 0.3 < codes[:, 60].mean() < 0.9
    assert np.array_equal(panel.marked(panel.filled(codes)), codes)


@pytest.mark.parametrize(("lacking", "has_gaps"), [(0, False), (400, True)])
def test_a_balanced_panel_gets_no_more_codes(lacking, has_gaps):
    codes = np.ones((1000, 4), np.uint8)
    codes[:lacking, 1] = 0
    counter = Counter(Accountant.zcdp(1, 1e-9, np.random.default_rng(0)), is_replaced=False)
    assert Panel([FLAG] * 4, (0, 1), [(2, 3)]).has_gaps(codes, counter) is has_gaps


def as_panel(codes, sizes):
    """Three columns of three codes: which of two years a person has, and the pay in each."""
    layout = WideLayout(UNIT, Schema({"year": Integer(1, 2), "pay": Continuous(0, 5000)}))
    years, (first, second) = codes[:, 0], np.take([1000.0, 0, 4321], codes[:, 1:].T)
    second = np.where(years == 2, second, first)
    return layout.columns, [1 * (years != 0), first, 1 * (years != 1), second], layout


@pytest.mark.parametrize("name", [name for name in METHODS if name != "independent"])
def test_a_person_with_a_gap_changes_only_what_the_noise_hides(name):
    subject = replace(METHODS[name], run=partial(METHODS[name].run, declare=as_panel))
    codes = np.random.default_rng(0).integers(3, size=(1500, 3))
    codes[0, 0] = 2
    check_replay(subject, codes, subject.neighbour(codes, [0, 2, 2]), (3, 3, 3), 3.0, 0)


def test_a_person_moves_no_score_of_mst_by_more_than_1_where_the_model_is_far_off():
    known = Panel([FLAG] * 4, (0, 1), [(2, 3)]).constraints(None)
    sizes = (2, 2, 3, 3)
    estimator = Estimator(sizes)
    for at, size in enumerate(sizes):
        estimator.add(Measurement((at,), np.array([100.0, 1, 1][:size]), 1.0))
    model, codes = estimator.fit(200), np.ones((51, 4), np.uint8)
    with_them, without = (pair_scores(each, model, [(2, 3)], known) for each in (codes, codes[1:]))
    assert 0.9 < (with_them - without).item() <= 1
