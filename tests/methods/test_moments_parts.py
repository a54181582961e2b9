"""The parts of `moments` agree with slow, plain versions."""

import numpy as np
import pytest
from scipy.optimize import minimize

from synrd_pytest import Categorical, Date, Integer
from synrd_pytest.methods.moments.dealing import dealt
from synrd_pytest.methods.moments.features import describe, smoothed_shares
from synrd_pytest.methods.moments.plan import Interest, allocate, term_weights
from synrd_pytest.methods.moments.query import ResidualQuery, Residuals
from synrd_pytest.methods.moments.regression import Move, Regression
from synrd_pytest.methods.moments.shrinkage import Effects, shrunk
from synrd_pytest.methods.moments.terms import LEADING, Predictors, Whitening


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
    assert gram == pytest.approx(np.eye(4), abs=0.2 if is_scale else 1e-6)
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


def test_a_breakdown_and_what_holds_within_its_groups_weigh_more():
    interests = [Interest(dict.fromkeys(range(20), 1.0))]
    plain, broken_down = (
        term_weights([np.ones(1)] * 20, range(20), interests, breakdowns)[5]
        for breakdowns in ((), (0,))
    )
    between, within, elsewhere = ((0, 0),), ((0, 0), (4, 0)), ((4, 0),)
    assert broken_down[between] > 2 * plain[between]
    assert broken_down[within] > 5 * plain[within]
    assert broken_down[elsewhere] == plain[elsewhere]


TERMS = [(), ((0, 0),), ((1, 0),), ((1, 1),), ((0, 0), (1, 0))]


@pytest.fixture
def small():
    """A regression of the last of three small columns, with no effects yet, and some rows."""
    rng = np.random.default_rng(0)
    columns = [describe(Integer(0, k - 1), np.full(k, 600 / k), 5.0, 600) for k in (2, 3, 4)]
    regression = Regression(2, columns[2], Predictors(TERMS, columns), np.zeros((3, len(TERMS))))
    return columns, regression, rng.integers([2, 3, 4], size=(20_000, 3))


def test_a_predictor_is_the_product_of_its_features(small):
    columns, regression, levels = small
    plain = [
        [
            np.prod([columns[at].features[row[at], feature] for at, feature in term])
            for term in TERMS
        ]
        for row in levels[:30]
    ]
    assert pytest.approx(np.array(plain)) == regression.predictors.values(levels[:30], np.float64).T


def test_whitening_leaves_nothing_of_the_leading_predictors():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(LEADING + 5, 20_000)) + rng.normal(size=20_000)
    values[0] = 1
    whitening = Whitening(values)
    white = whitening.of(values)
    assert np.allclose(white, whitening.matrix @ values)
    assert np.allclose(whitening.root @ white, values)
    products = white @ white[:LEADING].T / 20_000
    assert products == pytest.approx(np.eye(*products.shape), abs=0.07)


def test_a_regression_is_moved_to_the_moments_that_are_asked(small):
    columns, regression, levels = small
    values, weights = regression.predictors.values(levels), np.full(20_000, 1 / 20_000, "f")
    whitening, changes = Whitening(values), np.zeros((3, len(TERMS)))
    changes[0, 1], changes[1, 4] = 0.4, -0.2
    move = Move(changes, np.ones(changes.shape, bool), np.full(changes.shape, 1e-4), 1e-4)
    moved, reached = regression.moved(values, weights, whitening, move)
    gaps = moved.probabilities(values) - regression.probabilities(values)
    found = columns[2].features.T @ gaps @ whitening.of(values).T / 20_000
    assert found == pytest.approx(changes, abs=2e-3)
    assert reached == pytest.approx(found, abs=1e-4)


def test_a_reading_undoes_the_cut(small):
    _, regression, pool = small
    real = np.random.default_rng(1).integers([2, 3, 4], size=(50_000, 3))
    real[:5000, 2] = 3 * real[:5000, 0]
    part = Residuals(regression, np.ones((3, len(TERMS))), pool)
    residuals, white = part.factors(real, np.float64)
    uncut = residuals @ white.T / len(real) - part.expected
    query = ResidualQuery([part], pool, clip=0.5)
    [reading] = query.readings(query.answer(real) / len(real), 1e-6)
    assert abs(uncut).max() > 0.1
    assert reading.errors == pytest.approx(uncut, abs=0.02)


def test_shrinking_keeps_clear_effects_and_empties_a_column_that_has_none():
    rng, blocks = np.random.default_rng(0), [(a, b) for b in range(20) for a in range(b)]
    is_null = np.array([0 in block for block in blocks])
    true = rng.choice([-0.3, 0.3], len(blocks)) * ~is_null
    noisy, ones = true + rng.normal(0, 0.02, len(true)), np.ones(len(true))
    effects = Effects(noisy, 0.02**2 * ones, ones, np.arange(len(true)))
    found, strengths = shrunk(effects, blocks, rows=10_000)
    assert found[~is_null] == pytest.approx(noisy[~is_null], abs=0.01)
    assert np.median(abs(found[is_null])) == 0
    assert abs(found[is_null]).mean() < abs(noisy[is_null]).mean() / 2
    expected = np.array([strengths.of(block) for block in blocks])
    assert np.median(expected[is_null]) < np.median(expected[~is_null]) / 5


def test_dealt_rows_follow_their_chances_with_far_less_noise():
    rng = np.random.default_rng(0)
    levels = rng.integers(3, size=(3000, 3)).astype(np.uint8)
    chances = np.array([[0.6, 0.39, 0.01], [0.2, 0.8, 0.0], [0.3, 0.3, 0.4]], "f")[levels[:, 1]]
    cells = np.eye(9)[3 * levels[:, 0] + levels[:, 2]].T
    picks = [dealt(chances, levels, [0, 1, 2], [0], rng) for _ in range(20)]
    errors = np.array([cells @ (np.eye(3)[each] - chances) for each in picks])
    independent = np.sqrt(cells @ (chances * (1 - chances)))
    assert (errors / independent).std() < 0.5
    assert abs(errors.mean(axis=0) / independent).max() < 0.5
    assert not any((each[levels[:, 1] == 1] == 2).any() for each in picks)
