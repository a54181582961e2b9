"""aim-findings keeps what findings read, and its parts agree with slow, plain versions."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from synrd_pytest.methods.moments.design import MomentQuery

from synrd_pytest import Categorical, Continuous, Date, Integer
from synrd_pytest.analysis import ols
from synrd_pytest.audit.bounds import gaussian_mu
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.methods import aim_findings
from synrd_pytest.methods.moments import regression
from synrd_pytest.methods.moments.calibration import tilted
from synrd_pytest.methods.moments.features import MOST_LEVELS, describe, smoothed_shares
from synrd_pytest.methods.moments.plan import allocate, plan
from synrd_pytest.methods.moments.regression import Population, thinned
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


def test_the_second_round_restores_a_slope_that_the_first_was_not_told_of(confounded):
    table, schema = confounded
    table = table.assign(y=(0.5 * table.x + table.other).clip(-5, 5))
    models = [fit(table, schema, [("z",)], estimates=slope_of(schema), epsilon=0.3)]
    models.append(fit(table, schema, [("z",)], epsilon=0.3))
    mended, plain = (ols(rows_of(model, schema), "y", ["x"]).params["x"] for model in models)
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
def test_with_nothing_to_go_by_it_relates_all_the_columns(confounded, uses):
    table = confounded[0].assign(constant=1)
    schema = Schema({"x": SCORE, "y": SCORE, "constant": Integer(1, 1)})
    plain = fit(table, schema, [("x", "y")])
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
    assert set(about.options) == {"lead", "counts_share", "estimates_share", "clip", "population"}


def test_a_change_to_any_part_makes_cached_draws_stale(monkeypatch):
    hashed = set()
    monkeypatch.setattr(versions, "hash_files", lambda files, root: hashed.update(files))
    versions.own_code.__wrapped__()
    [folder] = {file.parent for file in hashed if file.parent.name == "moments"}
    assert set(folder.glob("[a-z]*.py")) <= hashed


def test_smoothing_empties_a_noisy_tail_and_keeps_a_real_peak():
    counts = np.array([900, 3000, 500, 2000, 300, 60, 10, 0, 0, 0, 0, 0, 0, 0])
    noisy = counts + np.random.default_rng(0).normal(0, 30, (40, len(counts)))
    found = np.array([smoothed_shares(each, 30, counts.sum(), len(counts)) for each in noisy])
    mean = found.mean(axis=0) * counts.sum()
    assert mean[:5] == pytest.approx(counts[:5], abs=30)
    assert mean[7:].sum() < noisy.clip(0)[:, 7:].sum(axis=1).mean() / 2


@pytest.mark.parametrize(
    ("domain", "is_scale"),
    [
        (Integer(0, 4), True),
        (Date("2020-01-01", "2020-04-09", bins=5), True),
        (Categorical(list("abcde"), ordered=True), True),
        (Categorical([1, 1.25, 1.5, 1.75, 2]), True),
        (Categorical([1, 2, 3, 4, 5]), False),
        (Categorical(list("abcde")), False),
    ],
    ids=repr,
)
def test_a_scale_leads_with_its_slope_and_names_are_all_alike(domain, is_scale):
    column = describe(domain, np.full(5, 1000.0), 1.0, 5000)
    gram = column.features.T * column.shares @ column.features
    assert gram == pytest.approx(np.eye(4), abs=1e-6)
    if is_scale:
        assert abs(np.corrcoef(column.features[:, 0], range(5))[0, 1]) > 0.99
        assert column.relevance[1] < 0.3
    else:
        assert column.relevance == pytest.approx(1, abs=1e-3)


def test_the_allocation_is_the_optimum():
    weights, known = np.array([9, 4, 1, 0.01]), np.array([0.1, 0.3, 0.05, 0.2])
    best = minimize(
        lambda shares: (weights / (known + shares)).sum(),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda shares: shares.sum() - 1},
    )
    assert allocate(weights, known) == pytest.approx(best.x, abs=1e-3)
    assert allocate(weights, known)[3] == 0


def shares_by_columns(uses, lead):
    moments = plan([np.ones(1)] * 4, uses, range(4), lead=lead, precision=1e5)
    return {tuple(c for c, _ in m.term): m.share for each in moments.values() for m in each}


def test_the_budget_follows_the_number_of_findings_and_the_order_of_columns():
    shares = shares_by_columns([(0, 1)] * 4 + [(2, 3)], lead=1)
    assert shares[0, 1] == pytest.approx(2 * shares[2, 3], rel=0.02)
    shares = shares_by_columns([(3, 2, 1, 0)], lead=1)
    assert shares[2, 3] > shares[0, 3] > shares[0, 1]
    shares = shares_by_columns([(3, 2, 1, 0)], lead=0)
    assert shares[2, 3] == pytest.approx(shares[0, 1])


@pytest.fixture
def small():
    """All the moments of three small columns, the last of which is to be fitted."""
    rng = np.random.default_rng(0)
    columns = [describe(Integer(0, k - 1), rng.uniform(50, 300, k), 5.0, 600) for k in (2, 3, 4)]
    moments = plan([c.relevance for c in columns], [(2, 1, 0)], range(3), lead=1, precision=1e9)
    levels = rng.integers([2, 3, 4], size=(30, 3))
    return columns, moments[2], MomentQuery(2, columns, moments[2], clip=1.0), levels


def test_the_query_is_the_sum_of_shortened_products(small):
    columns, moments, design, levels = small
    vectors = design.scale * [
        [np.prod([columns[c].features[row[c], f] for c, f in m.term]) for m in moments]
        for row in levels
    ]
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    assert lengths.min() < 1 < lengths.max()
    assert design.answer(levels) == pytest.approx((vectors / lengths.clip(1)).sum(axis=0))


def test_the_jacobian_matches_finite_differences(small):
    columns, moments, design, levels = small
    rng = np.random.default_rng(0)
    rows = design.predictors(levels), np.full(30, 1 / 30)
    posterior = regression._Posterior(design, columns[2], *rows, np.zeros(len(moments)), 1.0, rng)
    point = posterior.at(rng.normal(0, 0.2, len(moments) + 4))
    nudges = 1e-6 * np.eye(len(point.parameters))
    slopes = [posterior.at(point.parameters + each).residuals - point.residuals for each in nudges]
    expected = np.transpose(slopes) / 1e-6 * posterior._errors[:, None]
    assert posterior._jacobian(point.probabilities) == pytest.approx(expected, abs=1e-4)


def test_thinning_is_unbiased():
    rng = np.random.default_rng(0)
    weights = rng.dirichlet(np.ones(30))
    draws = [np.bincount(*thinned(weights, 10, rng), minlength=30) for _ in range(3000)]
    assert np.mean(draws, axis=0) == pytest.approx(weights, abs=0.004)


def test_a_thinned_population_keeps_independent_columns_independent():
    rng, population = np.random.default_rng(0), Population.blank(20)
    for column in range(20):
        halves = np.full((2, len(population.weights)), 0.5)
        population = population.extended(column, halves, 4096, rng)
    assert len(population.weights) <= 4096
    covariance = np.cov(population.levels.T, aweights=population.weights)
    assert covariance == pytest.approx(np.eye(20) / 4, abs=0.02)
