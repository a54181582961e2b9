"""Built-in methods give rows that obey the rules, and keep the groups that the rules single out."""

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Date, Integer, Study, SynrdError, Unit
from synrd_pytest.methods.constrained import reconciled
from synrd_pytest.methods.constraints import Allowed, Choices
from synrd_pytest.methods.raking import chosen_evenly, raked
from synrd_pytest.options import Settings
from synrd_pytest.run.cell import make_job
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.synthesizers.builtin import BuiltIn
from synrd_pytest.synthesizers.protocol import Draw
from synrd_pytest.synthesizers.registry import Labelled
from synrd_pytest.synthesizers.rules.sampler import Sampler, check_drawable
from tests.release.surveys import QUICK

FLAG = Categorical([0, 1])


def skip_patterns(rows=6_000):
    """A fifth are children, who skip four questions. No two columns alone tell of them all."""
    rng = np.random.default_rng(0)
    age = rng.integers(0, 75, rows)
    answers = {name: np.where(age < 15, np.nan, rng.integers(5, size=rows)) for name in "abcd"}
    return Study(
        "skips",
        data=pd.DataFrame({"age": age, **answers}),
        columns={"age": Integer(0, 74, bins=15)}
        | dict.fromkeys(answers, Integer(0, 4, missing=True)),
        rules={f"{name} from 15": _asked_from_15(name) for name in answers},
    )


def _asked_from_15(name):
    return lambda t: t[name].notna() == (t.age >= 15)


def stays(rows=3_000):
    """Most stays begin and end in one bin, and a tenth are open."""
    rng = np.random.default_rng(0)
    admitted = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(700, size=rows), "D")
    discharged = admitted + pd.to_timedelta(rng.integers(9, size=rows), "D")
    return Study(
        "stays",
        data=pd.DataFrame({"came": admitted, "left": discharged.where(np.arange(rows) % 10 > 0)}),
        columns={
            "came": Date("2020-01-01", "2021-12-31", bins=6),
            "left": Date("2020-01-01", "2021-12-31", bins=6, missing=True),
        },
        rules={"leaves after coming": lambda t: t.left.isna() | (t.left >= t.came)},
    )


def panel(people=3_000, **unit):
    """The poor drop out early, so they have the fewest chances to break the rule."""
    rng = np.random.default_rng(0)
    poor = np.arange(people) % 4 == 0
    years = np.where(poor, rng.integers(1, 3, people), 4)
    person, year = np.nonzero(np.arange(4) < years[:, None])
    age = rng.integers(20, 60, people)[person] + year
    columns = {"year": Integer(0, 3), "age": Integer(20, 63, bins=6), "poor": FLAG}
    return Study(
        "panel",
        data=pd.DataFrame({"person": person, "year": year, "age": age, "poor": poor[person] * 1}),
        unit=Unit("person", fixed=["poor"], **unit or {"index": "year"}),
        columns=columns,
        rules={"nobody gets younger": lambda t: ~(t.groupby("person").age.diff() < 0)},
    )


def evaluated(study, method="mst", label=None):
    """One table as a run scores it."""
    loaded = LoadedStudy(study, study.load())
    synthesizer = BuiltIn(method, {key: str(value) for key, value in QUICK.get(method, {}).items()})
    synthesizer = Labelled(label, synthesizer) if label else synthesizer
    settings = Settings(bootstraps=1)
    job = make_job(loaded, synthesizer, loaded.units, settings, epsilon=3, fit=0, seed=1)
    (table,) = loaded.completed(job, synthesizer.draw(job)).tables(job)
    return study.from_units(table)


@pytest.mark.parametrize("method", QUICK)
def test_skip_patterns_keep_the_people_who_skip(method):
    study = skip_patterns()
    table = evaluated(study, method)
    assert len(table) == 6_000 and study.obeys_rules(table).all()
    assert (table.age < 15).mean() == pytest.approx((study.load().age < 15).mean(), abs=0.015)


@pytest.mark.parametrize("method", ["mst", "aim-findings"])
def test_a_rule_within_a_bin_keeps_the_share_of_rows_that_are_free_of_it(method):
    study = stays()
    table = evaluated(study, method)
    assert study.obeys_rules(table).all()
    assert table.left.isna().mean() == pytest.approx(0.1, abs=0.015)


@pytest.mark.slow
@pytest.mark.parametrize("unit", [{"index": "year"}, {"max_rows": 4}])
def test_a_rule_across_periods_keeps_the_people_with_many_periods(unit):
    study = panel(**unit)
    table = evaluated(study)
    assert study.obeys_rules(table).all() and table.person.nunique() == 3_000
    assert table.groupby("person").poor.first().mean() == pytest.approx(0.25, abs=0.02)
    assert len(table) == pytest.approx(len(study.load()), rel=0.03)


def test_a_rule_that_few_values_of_a_bin_obey_forbids_no_bin():
    days = pd.Series(pd.date_range("2020-01-01", "2021-12-31"))
    study = Study(
        "clinic",
        data=pd.DataFrame({"day": days, "open": (days.dt.day_of_week == 0) * 1}),
        columns={"day": Date("2020-01-01", "2021-12-31"), "open": FLAG},
        rules={"open on Mondays": lambda t: (t.open == 0) | (t.day.dt.day_of_week == 0)},
    )
    assert Sampler(study).constraints.hold_for(study.columns.on_grid().encode(study.load())).all()
    assert study.obeys_rules(evaluated(study)).all()


def taxed(rule):
    income, share = np.random.default_rng(0).random((2, 500))
    return Study(
        "tax",
        data=pd.DataFrame({"income": income, "tax": income * share}),
        columns={"income": Continuous(0, 1), "tax": Continuous(0, 1)},
        derived={"decile": lambda t: pd.qcut(t.income, 10, labels=False)},
        rules={"r": rule},
    )


def test_a_formula_that_needs_a_whole_table_does_not_stop_a_rule_on_other_columns():
    study = taxed(lambda t: t.tax <= t.income)
    table = evaluated(study)
    assert study.obeys_rules(table).all() and set(table.decile.value_counts()) == {50}


def test_a_rule_that_reads_such_a_formula_is_refused_with_the_cause():
    with pytest.raises(SynrdError, match=r"'r' is tried on a few units.*'decile' failed"):
        Sampler(taxed(lambda t: (t.tax <= t.income) & t.decile.notna()))


def test_a_rule_that_only_the_limit_on_rows_breaks_is_still_kept():
    home, place = np.nonzero(np.arange(4) <= np.arange(400)[:, None] % 4)
    study = Study(
        "homes",
        data=pd.DataFrame({"home": home, "is_head": (place == 0) * 1}),
        unit=Unit("home", max_rows=3),
        columns={"is_head": FLAG},
        rules={"one head": lambda t: t.groupby("home").is_head.transform("sum") == 1},
    )
    assert evaluated(study).groupby("home").is_head.sum().tolist() == [1] * 400


def test_a_label_changes_no_row():
    study = stays(500)
    pd.testing.assert_frame_equal(evaluated(study, label="new"), evaluated(study))


def test_the_floor_relates_no_columns_even_by_a_rule():
    study = skip_patterns()
    assert study.obeys_rules(evaluated(study, "independent")).mean() < 0.5


def declared(columns, **keywords):
    return Study("toy", data=lambda: pytest.fail("the table was read"), columns=columns, **keywords)


def from_any_codes(study, units):
    """The table that the sampler makes of a model that knows nothing of the rules."""
    sampler, sizes, rng = (
        Sampler(study),
        study.on_grid().unit_columns.sizes,
        np.random.default_rng(0),
    )
    codes = rng.integers(sizes, size=(3 * units + sampler.spare_rows(units), len(sizes)))
    return sampler.table(Draw("codes", list(rng.permutation(codes).T), 0, 0), units, rng)


def test_a_rule_over_too_many_cells_for_a_table_is_kept_by_weighting():
    names = list("abcdefgh")
    rules = {"the total is even": lambda t: t[names].sum(axis=1) % 2 == 0}
    study = declared(dict.fromkeys(names, Integer(0, 9)), rules=rules)
    assert Sampler(study).constraints.tables == ()
    table = from_any_codes(study, 2_000)
    assert len(table) == 2_000 and study.obeys_rules(table).all()
    assert table.a.value_counts(normalize=True).tolist() == pytest.approx([0.1] * 10, abs=0.02)


def test_no_unit_is_empty_and_a_rule_may_forbid_repeats_within_one():
    study = declared(
        {"year": Integer(1, 3), "job": Categorical([*"abc"])},
        unit=Unit("person", index="year"),
        rules={"a job comes once": lambda t: ~t.duplicated(["person", "job"])},
    )
    table = from_any_codes(study, 500)
    people = table.groupby("person")
    assert list(people.groups) == list(range(1, 501)) and set(people.size()) == {1, 2, 3}
    assert not table.duplicated(["person", "job"]).any()


def test_a_model_whose_rows_all_break_a_rule_still_gives_a_table():
    study = declared({"a": FLAG, "b": FLAG}, rules={"a needs b": lambda t: t.a <= t.b})
    draw = Draw("codes", [np.ones(50, int), np.zeros(50, int)], 0, 0)
    table = Sampler(study).table(draw, 50, np.random.default_rng(0))
    assert len(table) == 50 and study.obeys_rules(table).all()


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda t: t.a > 9, "no invented row obeys the rule 'r'"),
        (lambda t: ~t.a.duplicated(), "'r' compares different units"),
        (lambda t: t.a <= t.a.median(), "'r' compares different units"),
        (lambda t: ~(t.a.diff() < 0), "'r' compares different units"),
    ],
)
def test_a_rule_that_drawing_cannot_keep_is_refused_from_the_declarations(rule, message):
    with pytest.raises(SynrdError, match=message):
        Sampler(declared({"a": Integer(0, 9)}, rules={"r": rule}))


def test_a_rule_that_needs_exact_values_is_refused_with_the_remedy():
    net = np.random.default_rng(0).uniform(0, 50, 500)
    study = Study(
        "pay",
        data=pd.DataFrame({"net": net, "gross": net * 1.25}),
        columns={"net": Continuous(0, 100), "gross": Continuous(0, 100)},
        rules={"tax": lambda t: np.isclose(t.gross, t.net * 1.25, rtol=0, atol=1e-9)},
    )
    with pytest.raises(SynrdError, match=r"the rule 'tax'.*derived="):
        check_drawable(study, Sampler(study).constraints, study.load())


def test_a_choice_never_leaves_a_later_column_without_one():
    # The last column must equal both others, so the second must equal the first.
    same = np.eye(3, dtype=bool)
    choices = Choices([Allowed((0, 2), same), Allowed((1, 2), same)], [3, 3, 3], (0, 1, 2))
    sets, set_of_row = choices.given(np.array([[2, 0, 0], [0, 0, 0]]), 1)
    assert sets[set_of_row].tolist() == [[False, False, True], [True, False, False]]


def test_two_columns_that_count_one_group_come_to_agree():
    is_child_just_if_missing = np.array([[0, 1], [0, 1], [1, 0]], bool)
    shares = [np.array([0.1, 0.2, 0.7]), np.array([0.8, 0.2])]
    age, answer = reconciled(shares, [Allowed((0, 1), is_child_just_if_missing)])
    assert age[:2].sum() == pytest.approx(answer[1]) and 0.2 < answer[1] < 0.25


def test_raking_restores_each_column_and_rows_come_as_often_as_their_weights_say():
    rng = np.random.default_rng(0)
    codes, targets = rng.integers(2, size=(4_000, 2)), [np.array([0.8, 0.2]), np.array([0.4, 0.6])]
    chosen = codes[chosen_evenly(codes, raked(codes, np.ones(4_000), targets), 1_000, rng)]
    assert chosen.sum(axis=0).tolist() == pytest.approx([200, 600], abs=4)
