"""What findings use and estimate is read from their behaviour on a table of random rows."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Date, Integer, Kind, Study, Unit, finding, per_table
from synrd_pytest.analysis import gap, mean, ols, two_stage
from synrd_pytest.parity.observe import Analyst
from synrd_pytest.run.collecting import runnable_cases
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study.estimates import Coefficient
from synrd_pytest.study.findings import Finding
from synrd_pytest.workload.inference import Inference

FLAG = Categorical([0, 1])
COLUMNS = {
    "age": Integer(20, 59),
    "union": FLAG,
    "offer": FLAG,
    "south": Categorical([0, 1], missing=True),
    "race": Categorical(["a", "b", "c", "d"]),
    "hired": Date("2020-01-01", "2020-12-31", bins=6),
    "wage": Integer(1, 12),
}


def never():
    raise AssertionError("the real table was read")


STUDY = Study("inferred", data=never, columns=COLUMNS)


def about(statistic, study=STUDY, **declared):
    """A finding that records one statistic of the table."""

    @finding(Kind.DESCRIPTIVE, **declared)
    def test_it(table, stat):
        assert stat("b", statistic(table), alpha=0.1) > 1e9

    return Finding.of(test_it, study)


def loaded(*findings):
    return LoadedStudy(findings[0].study, table=None, declared=findings)


def equations(statistic):
    estimates = Inference(STUDY, runnable_cases([about(statistic)])).estimates()
    return [equation for estimate in estimates for equation in estimate.equations]


def named(factors):
    return {list(COLUMNS)[factor.column]: factor.values for factor in factors}


@per_table
def workers(table):
    return table.assign(senior=table.age > 50, years=table.age - 18, pay=np.log(table.wage))


def test_the_outcome_leads_though_a_shared_value_reads_other_columns_first():
    @finding(Kind.COEFFICIENT_SIGN)
    def test_premium(workers, stat):
        stat("b", ols(workers, "pay", ["years", "union"]).params["union"], alpha=0.1)

    @finding(Kind.DESCRIPTIVE)
    def test_share(workers, stat):
        stat("share", mean(workers.union), alpha=0.1)

    study = loaded(Finding.of(test_premium, STUDY), Finding.of(test_share, STUDY))
    assert study.inferred_uses == {"premium": [["wage", "union", "age"]], "share": [["union"]]}
    assert study.workload[:2] == (("wage", "union", "age"), ("union",))
    assert pickle.loads(pickle.dumps(study.workload)) == study.workload
    assert json.dumps(study.workload) == json.dumps(loaded(*study.declared).workload)


def test_declared_uses_are_kept_and_nothing_is_shown_as_inferred():
    runs = []
    declared = about(lambda t: runs.append(1) or t.wage.mean(), uses=["age", "wage"])
    study = loaded(declared)
    assert (study.inferred_uses, runs) == ({}, [])
    assert study.workload[0] == ("age", "wage")


def test_every_case_of_a_parametrized_finding_counts():
    @pytest.mark.parametrize("group", ["union", "offer"])
    @finding(Kind.BETWEEN_CLASS)
    def test_gap(table, stat, group):
        stat("gap", gap(table.wage, by=table[group]).diff, alpha=0.1)

    study = loaded(Finding.of(test_gap, STUDY))
    assert study.inferred_uses == {"gap": [["wage", "union"], ["wage", "offer"]]}
    assert [each.weight for each in study.workload if isinstance(each, Coefficient)] == [0.5, 0.5]


@pytest.mark.parametrize("error", [ZeroDivisionError(), SystemExit(), pytest.skip.Exception()])
def test_a_finding_that_fails_on_the_probe_gives_the_columns_that_it_read(error, capsys):
    def failing(table):
        print(table.wage.mean(), table.age.mean())
        raise error

    assert loaded(about(failing)).workload == (("wage", "age"),)
    assert not capsys.readouterr().out


def test_a_random_finding_gives_its_columns_and_no_estimate():
    rng = np.random.default_rng(0)
    assert loaded(about(lambda t: t.wage.mean() + rng.random())).workload == (("wage",),)


def test_a_finding_that_needs_pytest_is_not_run():
    runs = []

    @finding(Kind.DESCRIPTIVE)
    def test_fixture(table, stat, real):
        runs.append(stat("mean", table.wage.mean() - real.wage.mean(), alpha=0.1))

    @pytest.mark.skipif(False, reason="never")
    @finding(Kind.DESCRIPTIVE)
    def test_marked(table, stat):
        runs.append(stat("mean", table.wage.mean(), alpha=0.1))

    study = loaded(Finding.of(test_fixture, STUDY), Finding.of(test_marked, STUDY))
    assert (study.inferred_uses, study.workload, runs) == ({"fixture": [], "marked": []}, (), [])


@per_table
def median_age(table):
    return table.age.median()


def workload_after_scoring(function, oldest):
    """The workload once the finding has run on a real table of people up to this age."""
    real = STUDY.probe_table(200, seed=5).query(f"age <= {oldest}")
    declared = Finding.of(function, STUDY)
    assert Analyst(real).observe(declared).holds
    return LoadedStudy(STUDY, real, [declared]).workload


def test_a_shared_value_of_the_real_table_does_not_reach_the_workload():
    @finding(Kind.DESCRIPTIVE)
    def test_it(table, median_age, stat):
        stat("mean", table.wage[table.age > median_age].mean(), alpha=0.1)

    young, old = (workload_after_scoring(test_it, oldest) for oldest in (30, 50))
    assert young == old
    assert "age" in named(young[-1].equations[0].filters)


def test_a_value_that_a_finding_keeps_for_itself_reaches_the_workload_as_the_docs_warn():
    kept = {}

    @finding(Kind.DESCRIPTIVE)
    def test_it(table, stat):
        median = kept.setdefault("median", table.age.median())
        stat("mean", table.wage[table.age > median].mean(), alpha=0.1)

    [equation] = workload_after_scoring(test_it, 30)[-1].equations
    assert named(equation.filters) == {"age": tuple(age > kept["median"] for age in range(20, 60))}


def test_a_group_mean_is_a_filter_and_a_threshold_keeps_its_place():
    [found] = equations(lambda t: mean(t.wage[t.race == "c"] > 9))
    assert named([found.outcome]) == {"wage": (-1,) * 9 + (1,) * 3}
    assert (found.contrasts, named(found.filters)) == ((), {"race": (0, 0, 1, 0)})


def test_an_interaction_has_two_contrasts_and_leaves_out_missing_controls():
    terms = ["union", "offer", "union:offer", "south"]
    [found] = equations(lambda t: ols(t, "wage", terms).params["union:offer"])
    assert named(found.contrasts) == {"union": (-1, 1), "offer": (-1, 1)}
    assert named(found.filters) == {"south": (1, 1, 0)}
    assert set(named(found.controls)) == {"south"}


def test_one_level_is_contrasted_with_its_reference_alone():
    [found] = equations(lambda t: ols(t, "wage", ["C(race)"]).params["race[c vs a]"])
    assert named(found.contrasts) == {"race": (-1, 0, 1, 0)}
    assert named(found.filters) == {"race": (1, 0, 1, 0)}


def test_a_discontinuity_keeps_its_window_its_jump_and_its_trend():
    def jump(table):
        near = table[table.age.between(33, 46)]
        return ols(near.assign(over=near.age >= 40), "wage", ["over", "age"]).params["over"]

    [found] = equations(jump)
    assert named(found.filters) == {"age": tuple(33 <= age <= 46 for age in range(20, 60))}
    assert abs(np.diff(named(found.contrasts)["age"])).argmax() == 39 - 20
    assert set(named(found.controls)) == {"age"}


@pytest.mark.parametrize(("outcome", "treated"), [("wage", "union"), ("age", "wage")])
def test_an_instrumented_effect_rests_on_two_regressions_on_the_instrument(outcome, treated):
    roles = {"endogenous": [treated], "instruments": ["offer"]}
    found = equations(lambda t: two_stage(t, outcome, ["south"], **roles).params[treated])
    roles_found = [[*named([each.outcome, *each.contrasts, *each.controls])] for each in found]
    assert roles_found == [[outcome, "offer", "south"], [treated, "offer", "south"]]


def test_a_date_can_be_a_contrast():
    [found] = equations(lambda t: ols(t.assign(m=t.hired.dt.month), "wage", ["m"]).params["m"])
    assert (np.diff(named(found.contrasts)["hired"]) > 0).all()


@pytest.mark.parametrize(
    ("unit", "filled"),
    [
        (Unit("id", index="year", fixed=["sex"]), [("has_row.1", (0, 1)), ("has_row.2", (0, 1))]),
        (Unit("id", max_rows=2, fixed=["sex"]), [("row_count", (1, 1)), ("row_count", (0, 1))]),
    ],
)
def test_a_panel_pools_one_equation_for_each_slot(unit, filled):
    columns = {"sex": FLAG, "year": Integer(1, 2), "wage": Integer(1, 4)}
    study = Study("panel", data=pd.DataFrame(), unit=unit, columns=columns)
    estimate = loaded(about(lambda t: gap(t.wage, by=t.sex).diff, study)).workload[-1]
    names = list(study.unit_columns)
    assert [names[each.outcome.column] for each in estimate.equations] == ["wage.1", "wage.2"]
    assert {names[each.contrasts[0].column] for each in estimate.equations} == {"sex"}
    assert [(names[f.column], f.values) for e in estimate.equations for f in e.filters] == filled


def test_the_record_shows_what_was_inferred_only_if_the_workload_is_read():
    runs = []
    declared = [about(lambda t: runs.append(1) or t.wage.mean())]
    table = STUDY.probe_table(20)
    assert (LoadedStudy(STUDY, table, declared).record["inferred_uses"], runs) == ({}, [])
    tuned = LoadedStudy(STUDY, table, declared, is_workload_read=True)
    assert tuned.record["inferred_uses"] == {"it": [["wage"]]}
