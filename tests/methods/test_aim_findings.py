"""aim-findings keeps what findings read."""

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Integer
from synrd_pytest.analysis import ols
from synrd_pytest.audit.bounds import gaussian_mu
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.methods import aim_findings
from synrd_pytest.methods.moments import method as moments
from synrd_pytest.methods.moments.calibration import tilted
from synrd_pytest.methods.moments.features import MOST_LEVELS
from synrd_pytest.methods.moments.plan import term_weights
from synrd_pytest.study.estimates import Coding, Coefficient, Equation
from synrd_pytest.synthesizers import registry, versions

FLAG, SCORE = Categorical([0, 1]), Continuous(-5, 5)


def fit(table, schema, uses, *, epsilon=1.0, seed=0, **options):
    rng = np.random.default_rng(seed)
    return aim_findings.fit(
        schema.encode(table),
        schema.sizes,
        accountant=aim_findings.accountant_for(epsilon, 1e-9, rng),
        rng=rng,
        uses=[tuple(map(list(schema).index, used)) for used in uses],
        domains=list(schema.values()),
        **{"population": 4000} | options,
    )


def rows_of(model, schema, rows=40_000):
    rng = np.random.default_rng(1)
    return schema.decode(model.sample(rows, rng).T, rng)


@pytest.fixture(scope="module")
def confounded():
    """x raises y by 0.3, though z makes them fall together. Nothing depends on `other`."""
    rng = np.random.default_rng(0)
    z, e1, e2, other = rng.normal(size=(4, 6000))
    x = 0.6 * z + 0.8 * e1
    table = pd.DataFrame({"y": 0.3 * x - 0.7 * z + 0.8 * e2, "x": x, "z": z, "other": other})
    return table, Schema(dict.fromkeys(table, SCORE))


@pytest.mark.parametrize("seed", range(3))
def test_a_regression_with_a_confounder_is_kept(confounded, seed):
    table, schema = confounded
    synthetic = rows_of(fit(table, schema, [("y", "x", "z")], seed=seed), schema)
    # The bins alone flatten the slopes a little, and no method sees inside them.
    binned = schema.decode(np.tile(schema.encode(table).T, 5), np.random.default_rng(0))
    found, wanted = (list(ols(rows, "y", ["x", "z"]).params) for rows in (synthetic, binned))
    assert found == pytest.approx(wanted, abs=0.07)
    assert abs(synthetic.corr().other.drop("other")).max() < 0.06


def test_an_interaction_that_no_pair_shows_is_kept():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 4000))
    table = pd.DataFrame({"y": a ^ b ^ (rng.random(4000) < 0.25), "a": a, "b": b})
    schema = Schema(dict.fromkeys(table, FLAG))
    synthetic = rows_of(fit(table, schema, [("y", "a", "b")]), schema)
    assert (synthetic.y == synthetic.a ^ synthetic.b).mean() == pytest.approx(0.75, abs=0.03)


def test_names_gaps_and_long_scales_keep_their_group_means():
    rng = np.random.default_rng(0)
    group = rng.choice(["a", "b", "c", None], 8000)
    centres = {"a": 60, "b": 35, "c": 50, None: 42}
    score = rng.normal([centres[each] for each in group], 10).round().clip(0, 99)
    schema = Schema({"score": Integer(0, 99), "group": Categorical(["a", "b", "c"], missing=True)})
    table = schema.conform(pd.DataFrame({"score": score, "group": group}), "real")
    synthetic = rows_of(fit(table, schema, [("score", "group")]), schema)
    means = synthetic.groupby("group", dropna=False).score.mean()
    assert list(means) == pytest.approx(list(centres.values()), abs=1.5)
    assert synthetic.score.nunique() > MOST_LEVELS


def test_a_large_budget_reaches_pairs_that_no_finding_uses(confounded):
    table, schema = confounded
    synthetic = rows_of(fit(table, schema, [("other",)], epsilon=20), schema)
    assert synthetic.x.corr(synthetic.z) == pytest.approx(0.6, abs=0.06)


def slope_of(schema):
    """The estimate of the first column's slope on the second."""
    y, x = (Coding(at, tuple(np.linspace(-1, 1, schema.sizes[at]))) for at in (0, 1))
    return [Coefficient(1.0, (Equation(y, (x,)),))]


@pytest.mark.parametrize("has_estimates", [False, True])
def test_the_whole_budget_is_spent(confounded, has_estimates):
    estimates = slope_of(confounded[1]) if has_estimates else []
    model = fit(*confounded, [("y", "x")], estimates=estimates)
    assert model.spent == pytest.approx(gaussian_mu(1, 1e-9) ** 2 / 2)


@pytest.mark.parametrize("seed", range(2))
def test_a_small_group_is_brought_most_of_the_way_back_from_the_crowd(seed):
    rng = np.random.default_rng(0)
    treated = np.arange(8000) < 185
    pay = np.where(treated, rng.exponential(1.5, 8000), rng.gamma(3, 4.5, 8000)).clip(0, 40)
    schema = Schema({"pay": Integer(0, 39), "treated": FLAG})
    table = pd.DataFrame({"pay": pay.astype(int).clip(0, 39), "treated": treated.astype(int)})
    own_mean = Equation(Coding(0, tuple(np.linspace(0, 1, 40))), filters=(Coding(1, (0, 1)),))
    # The first round gets next to nothing, so it leaves the group among the crowd.
    options = {"estimates": [Coefficient(1.0, (own_mean,))], "estimates_share": 0.99, "seed": seed}
    rows = rows_of(fit(table, schema, [("pay", "treated")], **options), schema)
    own, crowd = table.pay[treated].mean(), table.pay.mean()
    assert abs(rows.pay[rows.treated == 1].mean() - own) < (crowd - own) / 5


@pytest.mark.slow
def test_the_second_round_restores_a_slope_that_the_first_was_not_told_of(confounded, monkeypatch):
    # Otherwise the first would find so strong a pair by itself.
    monkeypatch.setattr(aim_findings, "_UNPLANNED", 1e-12)
    table, schema = confounded
    table = table.assign(y=(0.5 * table.x + table.other).clip(-5, 5))

    def slope(**options):
        model = fit(table, schema, [("z",)], epsilon=0.3, **options)
        return ols(rows_of(model, schema), "y", ["x"]).params["x"]

    mended = np.mean([slope(estimates=slope_of(schema), seed=seed) for seed in range(3)])
    plain = slope()
    assert mended == pytest.approx(0.5, abs=0.07)
    assert abs(plain - 0.5) > abs(mended - 0.5)


def test_tilting_a_normal_sample_shifts_it_by_as_much_as_its_ridge_allows():
    vectors = np.random.default_rng(0).normal(size=(2, 50_000)).astype(np.float32)
    weights = tilted(vectors, vectors, np.array([0.4, 0.4]), ridge=np.array([1e-9, 1.0]))
    assert vectors @ weights == pytest.approx([0.4, 0.2], abs=0.01)


def test_a_target_beyond_every_row_does_not_put_all_the_weight_on_one():
    vectors = np.random.default_rng(0).normal(size=(1, 5_000)).astype(np.float32)
    weights = tilted(vectors, vectors, np.array([9.0]), ridge=np.array([0.01]))
    assert (vectors @ weights)[0] > 1 and 1 / (weights @ weights) > 100


@pytest.mark.parametrize("uses", [[], [("constant",)]])
def test_with_nothing_to_go_by_it_is_moments(confounded, uses):
    table = confounded[0].assign(constant=1)
    schema = Schema({"x": SCORE, "y": SCORE, "constant": Integer(1, 1)})
    rng = np.random.default_rng(0)
    public = {"domains": list(schema.values()), "population": 4000, "rng": rng}
    accountant = moments.accountant_for(1, 1e-9, rng)
    plain = moments.fit(schema.encode(table), schema.sizes, accountant=accountant, **public)
    assert rows_of(fit(table, schema, uses), schema, 500).equals(rows_of(plain, schema, 500))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("epsilon", [1e-6, 1e9])
@pytest.mark.parametrize("rows", [0, 1, 300])
def test_extreme_budgets_and_sizes_give_rows(confounded, epsilon, rows):
    schema = Schema({"y": Continuous(-5, 5, bins=4), "x": Continuous(-1e300, 1e300, bins=3)})
    for estimates in ([], slope_of(schema)):
        table, uses = confounded[0][:rows], [("y", "x", "y")]
        model = fit(table, schema, uses, epsilon=epsilon, estimates=estimates)
        assert (model.sample(50, np.random.default_rng(0)) < schema.sizes).all()


@pytest.mark.parametrize(
    "option",
    [{"lead": -1}, {"counts_share": 1}, {"estimates_share": 1}, {"clip": 0}, {"population": 0}],
    ids=str,
)
def test_a_bad_option_is_named(confounded, option):
    with pytest.raises(SynrdError, match=f"aim-findings.{next(iter(option))} must be"):
        fit(*confounded, [("y", "x")], **option)


def test_reports_say_that_it_is_tuned():
    about = registry.resolve("aim-findings", {}).about
    assert "Tuned to the findings it is scored on" in about.caveats[0]
    shares = {"counts_share", "estimates_share", "answers_share"}
    assert set(about.options) == {"lead", "clip", "population", *shares}


def test_a_change_to_any_part_makes_cached_draws_stale(monkeypatch):
    hashed = set()
    monkeypatch.setattr(versions, "hash_files", lambda files, root: hashed.update(files))
    versions.own_code.__wrapped__()
    [folder] = {file.parent for file in hashed if file.parent.name == "moments"}
    assert set(folder.glob("[a-z]*.py")) <= hashed


def weights_by_columns(uses, lead):
    interests = aim_findings.interests_of(uses, lead, 4, has_breakdowns=False)[:-1]
    weights = term_weights([np.ones(1)] * 4, range(4), interests, ())
    return {(*(c for c, _ in t), at): w for at, own in weights.items() for t, w in own.items()}


def test_the_budget_follows_the_number_of_findings_and_the_order_of_columns():
    weights = weights_by_columns([(0, 1)] * 4 + [(2, 3)], lead=1)
    assert weights[0, 1] == pytest.approx(4 * weights[2, 3])
    weights = weights_by_columns([(3, 2, 1, 0)], lead=1)
    assert weights[2, 3] > weights[0, 3] > weights[0, 1]
    weights = weights_by_columns([(3, 2, 1, 0)], lead=0)
    assert weights[2, 3] == pytest.approx(weights[0, 1])
