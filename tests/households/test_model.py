"""Released households are households, at a cost that does not grow with their size."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Kind, finding
from synrd_pytest.analysis import gap
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.run.collecting import collect_functions
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.synthesizers.builtin import BuiltIn
from tests.households.families import COLUMNS, couples, families, job_of, released, study_of

REAL = families(3000)


def sizes(table):
    return table.home.value_counts().value_counts(normalize=True)


def assert_are_families(table, least_correlation=0.9, most_same_sex=0.04):
    pairs, real = couples(table), couples(REAL)
    assert sizes(table).sub(sizes(REAL), fill_value=0).abs().sum() / 2 < 0.03
    assert pairs.home.nunique() == pytest.approx(len(real), rel=0.08)
    assert (pairs.sex_x == pairs.sex_y).mean() < most_same_sex
    assert pairs.age_x.corr(pairs.age_y) > least_correlation
    assert (pairs.origin_x != pairs.origin_y).mean() == pytest.approx(0.08, abs=0.04)


@pytest.mark.slow
def test_couples_are_kept_with_no_stated_order_from_a_shuffled_file():
    assert_are_families(released(study_of(REAL), epsilon=3))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["mst", "aim", "privmrf"])
def test_a_published_method_gets_the_same_model_of_later_members(method):
    """It draws some old heads with large families, whose members then follow no real pattern."""
    assert_are_families(released(study_of(REAL), method, 3), 0.75, 0.06)


@pytest.mark.slow
def test_a_tuned_release_keeps_its_finding_the_couples_and_the_rules():
    @finding(Kind.BETWEEN_CLASS)
    def test_the_old_work_less(table, stat):
        assert stat("gap", gap(table.works, by=table.age >= 65).diff, alpha=0.05) < 0

    rules = {
        "the first is the head": lambda t: (t.person == 1) == (t.relation == "head"),
        "children do not work": lambda t: (t.age >= 18) | (t.works == 0),
    }
    study = study_of(REAL, rules=rules, number="person")
    declared = collect_functions(study, [test_the_old_work_less]).declared
    workload = LoadedStudy(study, study.load(), declared).workload
    table = released(study, "aim-findings", 3, workload=workload)
    assert_are_families(table)
    assert study.obeys_rules(table).all()
    own, real = (gap(each.works, by=each.age >= 65).diff for each in (table, REAL))
    assert own == pytest.approx(real, abs=0.05)


def test_a_higher_limit_on_members_needs_no_more_measurements():
    def charges(limit):
        study = study_of(families(300), {k: COLUMNS[k] for k in ("region", "sex")}, max_rows=limit)
        return (
            BuiltIn("moments", {})._fit(job_of(study), np.random.default_rng(0)).accountant.charges
        )

    few, many = charges(3), charges(30)
    # Which columns count as roles follows from the noisy counts, and a role has one more table.
    assert len(many) <= len(few) + 1 and {each.sensitivity for each in many} == {1}


@pytest.mark.slow
def test_a_limit_above_a_hundred_still_has_every_row_drawn():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"home": np.arange(500).repeat(30), "x": rng.integers(4, size=15_000)})
    table = released(
        study_of(frame, {"x": Categorical(range(4))}, max_rows=120, fixed=[]), epsilon=5
    )
    assert len(table) == pytest.approx(len(frame), rel=0.05)
    assert (table.x.diff() == 0).mean() == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize(
    "frame",
    [
        REAL[REAL.relation == "head"][:50],
        REAL[REAL.home == 5],
        REAL[:200].assign(home=1, region="north"),
    ],
    ids=["all alone", "one household", "one huge household"],
)
def test_odd_tables_give_rows(frame):
    columns = {"region": COLUMNS["region"], "sex": COLUMNS["sex"], "one": Categorical([1])}
    table = released(study_of(frame.assign(one=1), columns, max_rows=3), units=20)
    assert table.home.nunique() == 20 and table.home.value_counts().max() <= 3


@pytest.mark.slow
def test_no_household_moves_a_measurement_by_more_than_its_sensitivity(monkeypatch):
    """The larger table gets the noisy answers of the smaller, so it gets the same questions."""
    study = study_of(families(400))
    job, gaussian, tape = job_of(study, 30), Accountant.gaussian, []
    odd = {"row_count": 6} | {name: 99 for name in job.table if name.startswith("age")}
    larger = job.table.iloc[[*range(400), 0]].reset_index(drop=True)
    larger.loc[400, list(odd)] = list(odd.values())

    def recorded(accountant, values, **settings):
        tape.append((np.array(values), gaussian(accountant, values, **settings)))
        return tape[-1][1].copy()

    def replayed(accountant, values, **settings):
        gaussian(accountant, values, **settings)
        exact, noisy = tape[len(moves)]
        moves.append(np.linalg.norm(values - exact) / settings["sensitivity"])
        return noisy

    moves = []
    for noise, table in ((recorded, job.table), (replayed, larger)):
        monkeypatch.setattr(Accountant, "gaussian", noise)
        BuiltIn("moments", {})._fit(replace(job, table=table), np.random.default_rng(0))
    assert len(moves) == len(tape) and max(moves) == pytest.approx(1)
