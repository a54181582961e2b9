"""Bins that the methods choose, and the values that they draw within them, on invented tables."""

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import (
    Categorical,
    Continuous,
    Date,
    Integer,
    Kind,
    Study,
    Unit,
    finding,
    synthesize,
)
from synrd_pytest.fitting.store import DrawStore
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.binning.stage import Binning
from synrd_pytest.methods.binning.survey import Counter
from synrd_pytest.options import Settings
from synrd_pytest.run.cell import make_job
from synrd_pytest.run.collecting import collect_functions, runnable_cases
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.synthesizers import builtin, registry
from synrd_pytest.synthesizers.rules.sampler import Sampler
from synrd_pytest.workload.inference import Inference
from tests.release.conftest import user_data  # noqa: F401

INCOME, WEIGHT = Integer(-9_000, 1_500_000, missing=True), Integer(1, 9_999)
WORKS = Categorical([0, 1])


def people(rows=20_000):
    """Incomes of which a fifth are 0, few negative, and over half of the rest whole thousands."""
    rng = np.random.default_rng(0)
    works = rng.random(rows) < 0.8
    income = np.exp(rng.normal(10.3, 0.8, rows)).clip(600, 1_400_000)
    income = np.where(rng.random(rows) < 0.55, income.round(-3), income.round(-2)) * works
    income[np.flatnonzero(works)[: rows // 700]] = -2_500
    weight = np.exp(rng.normal(4.4, 0.65, rows)).round()
    return pd.DataFrame({"income": income, "weight": weight, "works": works * 1})


def job_of(study, method, epsilon=1, seed=0):
    loaded = LoadedStudy(study, study.load())
    settings = Settings(bootstraps=1)
    return loaded, make_job(
        loaded, method, loaded.units, settings, epsilon=epsilon, fit=0, seed=seed
    )


def drawn(frame, columns, method="independent", epsilon=1, seed=0, **keywords):
    study, synthesizer = (
        Study("s", data=frame, columns=columns, **keywords),
        registry.resolve(method, {}),
    )
    loaded, job = job_of(study, synthesizer, epsilon, seed)
    return study.from_units(loaded.completed(job, synthesizer.draw(job)).table(job, 0))


def distance(real, synthetic):
    """The share of values that would have to move to another of the real 20 quantile bins."""
    cuts = np.unique(np.quantile(real, np.arange(1, 20) / 20))
    first, second = (
        np.bincount(np.searchsorted(cuts, each), minlength=len(cuts) + 1) / len(each)
        for each in (real, synthetic)
    )
    return abs(first - second).sum() / 2


def whole_thousands(income):
    return (income[income > 0] % 1000 == 0).mean()


def assert_like_people(table, real):
    assert table.weight.mean() == pytest.approx(real.weight.mean(), rel=0.03)
    assert table.income.mean() == pytest.approx(real.income.mean(), rel=0.05)
    assert (table.income < 0).sum() < 200
    assert (table.income == 0).mean() == pytest.approx((real.income == 0).mean(), abs=0.02)
    assert whole_thousands(table.income) == pytest.approx(whole_thousands(real.income), abs=0.1)
    assert max(distance(real[name], table[name].dropna()) for name in ("income", "weight")) < 0.07


@pytest.mark.slow
@pytest.mark.parametrize("method", [*builtin.MODULES, "binned"])
def test_a_codebooks_ranges_give_the_real_amounts(method):
    real = people()
    assert_like_people(
        drawn(real, {"income": INCOME, "weight": WEIGHT, "works": WORKS}, method), real
    )


@pytest.mark.release
@pytest.mark.parametrize("method", ["aim-findings", "mst", "privbayes"])
def test_a_release_chooses_bins_within_its_spend_and_keeps_the_rules(method, tmp_path):
    real, rules = people(), {"pay": lambda t: (t.works == 1) == (t.income != 0)}
    columns = {"income": Integer(-9_000, 1_500_000), "weight": WEIGHT, "works": WORKS}
    study = Study("s", data=real, columns=columns, rules=rules)
    # The noise has no seed, so the budget is one at which chance cannot fail the test.
    table = synthesize(study, synth=method, eps=8, rows=20_000, ledger=tmp_path / "ledger.json")
    assert_like_people(table, real)
    assert study.obeys_rules(table).all()


@pytest.mark.parametrize(("columns", "rows", "most"), [(1, 20_000, 0.04), (12, 700, 0.1)])
def test_the_bins_take_a_small_share_of_the_budget(columns, rows, most):
    accountant = Accountant.zcdp(1, 1e-9, np.random.default_rng(0))
    values, shaped = [people(rows).weight.to_numpy()] * columns, [(at,) for at in range(columns)]
    Binning([WEIGHT] * columns, values, shaped, Counter(accountant, is_replaced=False))
    assert 0.03 < accountant.spent / accountant.budget <= most


def test_a_top_code_is_a_bin_of_its_own_and_the_scale_holds_means():
    values = np.random.default_rng(0).exponential(400, 20_000).round().clip(max=501)
    counter = Counter(Accountant.zcdp(1, 1e-9, np.random.default_rng(0)), is_replaced=False)
    (domain,) = Binning([Integer(0, 501)], [values], [(0,)], counter).domains
    assert domain.code_labels()[-1] == "value 501" and 12 <= domain.size <= 32
    means = pd.Series(values).groupby(domain.encode_packed(values)).mean()
    assert domain.scale()[0] == pytest.approx(means.tolist(), abs=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("low", "high", "values"),
    [
        (-4, 4, lambda rng: rng.normal(size=700).clip(-4, 4)),
        (0, 10, lambda rng: 10 * rng.random(700)),
    ],
    ids=["bell", "even"],
)
def test_a_tight_range_in_a_small_table_is_no_worse_than_in_equal_bins(low, high, values):
    def error(bins, seed):
        real = pd.DataFrame(
            {name: values(np.random.default_rng([seed, at])) for at, name in enumerate("xyz")}
        )
        table = drawn(real, dict.fromkeys(real, Continuous(low, high, bins=bins)), seed=seed)
        return np.mean([distance(real[name], table[name]) for name in real])

    assert sum(error(None, seed) for seed in range(4)) <= sum(error(20, seed) for seed in range(4))


def test_a_small_table_keeps_a_skewed_mean():
    real = people(700)
    means = [drawn(real, {"weight": WEIGHT}, seed=seed).weight.mean() for seed in range(5)]
    assert means == pytest.approx([real.weight.mean()] * 5, rel=0.15)


def test_values_far_from_zero_are_found_in_a_wide_range():
    days = np.random.default_rng(0).integers(365, size=5_000)
    real = pd.DataFrame({"day": np.datetime64("2020-01-01") + days})
    table = drawn(real, {"day": Date("1900-01-01", "2099-12-31")})
    assert (table.day.dt.year == 2020).mean() > 0.9


def test_a_zero_that_no_row_has_is_never_drawn():
    real = pd.DataFrame({"wage": np.random.default_rng(0).lognormal(1.5, 0.6, 2_000)})
    tables = (drawn(real, {"wage": Continuous(0, 500)}, seed=seed) for seed in range(8))
    assert min(table.wage.min() for table in tables) > 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("epsilon", [1e-6, 1e9])
@pytest.mark.parametrize(
    ("domain", "values"),
    [
        (Continuous(-1e300, 1e300), [0, 1e299, -3.5]),
        (Continuous(0, 1e-300), [0, 1e-300]),
        (Continuous(1, 1 + 1e-15), [1]),
        (Continuous(-500, 0, step=0.01), [-0.35, -20, -20]),
        (Continuous(0, 100, missing=True), [np.nan]),
        (Integer(10**15, 10**15 + 500), [10**15 + 7]),
        (Integer(0, 999, spikes=[0, -1], missing=[999, 500]), [0, -1, 999, 500, 501, 998]),
        (Integer(3, 5_003, step=5), [3, 1_003]),
        (Date("1990-01-31", "2020-12-31", step="month"), ["2000-02-29"]),
    ],
    ids=repr,
)
def test_awkward_columns_give_values_of_their_domains(domain, values, epsilon):
    real = pd.DataFrame({"x": values * 100})
    table = drawn(real, {"x": domain}, epsilon=epsilon)
    assert not domain.outside(table.x).any()
    if epsilon > 1:
        shares = (
            np.bincount(domain.encode(each.x), minlength=domain.size) for each in (real, table)
        )
        assert abs(np.subtract(*shares)).sum() / 2 < 0.05 * len(real)


@pytest.mark.slow
def test_rules_hold_between_wide_columns_and_keep_their_means():
    rng = np.random.default_rng(0)
    parts = rng.lognormal(9, 0.7, (3, 8_000)).round()
    real = pd.DataFrame({"pay": parts[0], "rent": parts[1], "total": parts.sum(axis=0)})
    columns = dict.fromkeys(real, Integer(0, 2_000_000))
    rules = {"parts": lambda t: t.pay + t.rent <= t.total}
    table = drawn(real, columns, "mst", rules=rules)
    assert (table.pay + table.rent <= table.total).all()
    # Rows repeat where a rule leaves only the corner of a cell, and not to replace lost ones.
    assert table.duplicated().mean() < 0.02
    assert table.mean().tolist() == pytest.approx(real.mean().tolist(), rel=0.08)


@pytest.mark.slow
def test_days_that_are_drawn_again_for_a_rule_stay_in_the_year_that_was_measured():
    rng = np.random.default_rng(0)
    came = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 350, 5_000), "D")
    real = pd.DataFrame(
        {"came": came, "left": came + pd.to_timedelta(rng.integers(0, 9, 5_000), "D")}
    )
    columns = dict.fromkeys(real, Date("1900-01-01", "2030-12-31"))
    table = drawn(real, columns, "mst", epsilon=10, rules={"order": lambda t: t.came <= t.left})
    assert (table.came <= table.left).all()
    assert ((table.came.dt.year == 2020) & (table.left.dt.year == 2020)).mean() > 0.97


def test_a_rule_that_cuts_a_very_wide_stated_bin_keeps_its_shape():
    pay = np.random.default_rng(0).lognormal(4, 1, 6_000).round()
    real = pd.DataFrame({"pay": pay, "taxed": (pay > 250) * 1})
    columns = {"pay": Integer(0, 9_999, bins=[0, 20, 40, 60, 100, 200, 9_999]), "taxed": WORKS}
    rules = {"tax": lambda t: (t.pay > 250) == (t.taxed == 1)}
    table = drawn(real, columns, "moments", epsilon=10, rules=rules)
    assert rules["tax"](table).all()
    assert table.pay.mean() == pytest.approx(pay.mean(), rel=0.08)


@pytest.mark.slow
def test_a_rule_over_more_cells_than_can_be_tried_still_constrains_the_model():
    columns = dict.fromkeys("abc", Integer(0, 10**6)) | dict.fromkeys("defghijklm", WORKS)
    study = Study(
        "s", data=pd.DataFrame(), columns=columns, rules={"r": lambda t: t.a + t.b <= t.c}
    )
    ((_, allowed),), grid = Sampler(study).constraints.tables, columns["a"].on_grid()
    lowest, highest = grid.edges[:-1], grid.bins.tops()
    possible = lowest[:, None, None] + lowest[:, None] <= highest
    assert allowed[possible].all() and allowed[~possible].mean() < 0.2


def test_the_copies_in_a_unit_share_their_bins():
    real = people(6_000).assign(home=np.arange(6_000) // 3)
    study = Study("s", data=real, columns={"weight": WEIGHT}, unit=Unit("home", max_rows=3))
    method = registry.resolve("independent", {})
    _, first, *others = method._fit(job_of(study, method)[1], np.random.default_rng(0)).domains
    assert [each.edges.tolist() for each in others] == [first.edges.tolist()] * 2
    assert np.median(first.edges) < 150


def test_a_very_wide_stated_bin_is_shaped_only_by_a_method_that_reads_domains():
    real, edges = people(), [-9_000, *range(0, 100_001, 10_000), 1_500_000]
    columns = {"income": Integer(-9_000, 1_500_000, bins=edges), "works": WORKS}
    means = {
        method: drawn(real, columns, method).query("income >= 100_000").income.mean()
        for method in ("aim-findings", "mst")
    }
    assert means["mst"] == pytest.approx(800_000, rel=0.05)
    assert means["aim-findings"] == pytest.approx(
        real.income[real.income >= 100_000].mean(), rel=0.15
    )


def test_a_logarithm_of_a_range_from_zero_is_inferred_and_restated_for_the_bins():
    @finding(Kind.DESCRIPTIVE)
    def log_wage(table, stat):
        assert stat("mean", np.log(table.wage).mean(), alpha=0.1) > 0

    wages = np.random.default_rng(0).lognormal(3, 0.6, 20_000)
    study = Study("s", data=pd.DataFrame({"wage": wages}), columns={"wage": Continuous(0, 5_000)})
    cases = runnable_cases(collect_functions(study, [log_wage]).declared)
    counter = Counter(Accountant.zcdp(1, 1e-9, np.random.default_rng(0)), is_replaced=False)
    estimates = Inference(study, cases).estimates()
    binning = Binning([study.columns["wage"]], [wages], [(0,)], counter, None, estimates)
    (((outcome, *_),),) = (each.equations for each in binning.estimates)
    coded = np.take(outcome.values, binning.codes_of([wages])[:, 0])
    assert np.corrcoef(coded, np.log(wages))[0, 1] > 0.97


def test_stated_and_open_bins_have_one_digest_and_two_cache_keys(tmp_path):
    real, method = people(100), registry.resolve("mst", {})
    studies = [
        Study("s", data=real, columns={"weight": Integer(1, 9_999, bins=b)}) for b in (20, None)
    ]
    (first, job), (second, other) = (job_of(study, method) for study in studies)
    store = DrawStore(tmp_path, "run", 10**6)
    assert first.record["digest"] == second.record["digest"]
    assert store.key(method, job) != store.key(method, other)


def test_fidelity_sees_inside_the_first_of_twenty_equal_bins():
    real = people(5_000).assign(age=np.arange(5_000) % 120)
    columns = {"weight": WEIGHT, "age": Integer(0, 120)}
    study = Study("s", data=real, columns=columns)
    loaded = LoadedStudy(study, study.load())
    doubled = loaded.scored_columns.encode(loaded.table.assign(weight=2 * loaded.table.weight))
    assert loaded.meter.measure(list(doubled.T))[0]["weight"]["error"] > 0.3
    # A column that its equal bins tell enough of keeps them, and so its baselines.
    assert loaded.scored_columns["age"] is columns["age"]
