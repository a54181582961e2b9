import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from synrd_pytest.errors import SynrdError
from synrd_pytest.methods import privbayes
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.denoising import denoised, nearest_counts
from synrd_pytest.methods.marginals import cells, count, empty_codes
from synrd_pytest.methods.privbayes import BayesianNetwork, ParentSearch
from synrd_pytest.study import bundled


def fit(codes, sizes, epsilon=1.0, seed=0, **options):
    rng = np.random.default_rng(seed)
    accountant = privbayes.accountant_for(epsilon, 1e-9, rng)
    return privbayes.fit(codes, sizes, accountant=accountant, rng=rng, **options)


def uniform_codes(rows, sizes):
    codes = empty_codes(rows, sizes)
    codes[:] = np.random.default_rng(1).integers(sizes, size=codes.shape)
    return codes


def variation(first, second, sizes, columns):
    shares = [count(codes, sizes, columns) / len(codes) for codes in (first, second)]
    return np.abs(shares[0] - shares[1]).sum() / 2


def error(model, codes, sizes, columns):
    return variation(model.sample(50_000, np.random.default_rng(2)), codes, sizes, columns)


@pytest.mark.parametrize(
    ("rows", "sizes", "epsilon"),
    [
        (100, [5], 1),
        (100, [1], 1),
        (5000, [1, 3, 1, 2], 1),
        (0, [2, 3], 1),
        (1, [2, 3], 1e3),
        (3, [2, 3, 4], 1),
        (300, [2] * 200, 30),
        (2000, [1000, 2, 256], 100),
        (50, [1000, 1000, 1000], 1e300),
        (50, [4, 4], 1e-100),
    ],
)
def test_awkward_tables_give_rows_inside_the_domain(rows, sizes, epsilon):
    model = fit(uniform_codes(rows, sizes), sizes, epsilon)
    sample = model.sample(70, np.random.default_rng(0))
    assert sample.shape == (70, len(sizes)) and sample.flags.f_contiguous
    assert sample.dtype == np.min_scalar_type(max(sizes))
    assert (sample < sizes).all()
    assert model.spent == pytest.approx(epsilon)


def test_the_seed_decides_the_rows():
    codes = uniform_codes(2000, [3, 4, 2])
    first, again, other = (
        fit(codes, [3, 4, 2], seed=seed).sample(500, np.random.default_rng(0)) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("denoise", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_three_way_interaction_is_kept_unless_parents_are_capped(seed, denoise):
    sizes = [3, 4, 2]
    codes = uniform_codes(20_000, sizes)
    codes[:, 2] = (codes[:, 0] + codes[:, 1]) % 2
    full = fit(codes, sizes, seed=seed, denoise=denoise)
    tree = fit(codes, sizes, seed=seed, denoise=denoise, max_parents=1)
    assert error(full, codes, sizes, (0, 1, 2)) < 0.02
    assert error(tree, codes, sizes, (0, 1, 2)) > 0.3


@pytest.mark.parametrize("max_candidates", [1, 10_000])
def test_dependent_columns_are_found_among_unrelated_ones(max_candidates):
    sizes = [3] * 12
    codes = uniform_codes(20_000, sizes)
    codes[:, 9] = codes[:, 2]
    assert error(fit(codes, sizes, max_candidates=max_candidates), codes, sizes, (2, 9)) < 0.06


@pytest.mark.parametrize("theta", [1, 4, 16])
def test_the_network_is_ordered_and_its_tables_are_useful(theta):
    sizes = [2, 3, 5, 7, 2, 400]
    families = fit(uniform_codes(10_000, sizes), sizes, theta=theta).families
    order = [family[0] for family in families]
    assert sorted(order) == list(range(6))
    assert all(set(family[1:]) <= set(order[:at]) for at, family in enumerate(families))
    largest = max(cells(sizes, family) for family in families if len(family) > 1)
    assert 0.3 < largest / (10_000 * 0.7 / (2 * 6 * theta)) <= 1


@pytest.mark.parametrize(
    ("rows", "denoise", "scales"),
    [(20, True, [6.0] * 3), (9000, False, [6 / 0.85] * 3), (9000, True, [2 / 0.85])],
    ids=["no pair fits", "as published", "one table holds the others"],
)
def test_the_tables_get_all_that_the_network_leaves(monkeypatch, rows, denoise, scales):
    # The last column has a single candidate, so only one of the two choices is paid for.
    used = []

    def laplace(self, values, *, sensitivity, scale):
        used.append(scale)
        return values

    monkeypatch.setattr(Accountant, "laplace", laplace)
    fit(uniform_codes(rows, [2, 3, 2]), [2, 3, 2], denoise=denoise)
    assert used == pytest.approx(scales)


def test_denoising_keeps_empty_cells_nearly_empty():
    codes = empty_codes(2000, [1000])
    codes[:] = 0
    assert error(fit(codes, [1000]), codes, [1000], (0,)) < 0.02
    assert error(fit(codes, [1000], denoise=False), codes, [1000], (0,)) > 0.25


def maximal_families(search, column, placed):
    """The definition, by brute force."""
    useful = [
        {*parents}
        for length in range(search.most_parents + 1)
        for parents in itertools.combinations(placed, length)
        if cells(search.sizes, (column, *parents)) <= search.most_cells
    ]
    maximal = [parents for parents in useful if not any(parents < other for other in useful)]
    return {(column, *sorted(parents)) for parents in maximal} or {(column,)}


@given(
    sizes=st.lists(st.integers(2, 6), min_size=2, max_size=8),
    most_cells=st.integers(0, 300),
    most_parents=st.integers(1, 5),
    most_sets=st.sampled_from([1, 3, 1000]),
)
def test_candidates_are_the_maximal_parent_sets(sizes, most_cells, most_parents, most_sets):
    search = ParentSearch(sizes, most_cells, most_parents, most_sets)
    families = [(0,)]
    for newest in range(1, len(sizes)):
        placed = range(1, newest + 1)
        families = search.grow(families, placed, np.random.default_rng(0))
        expected = maximal_families(search, 0, placed)
        assert set(families) == expected if most_sets == 1000 else set(families) <= expected
        assert set().union(*families) == set().union(*expected)


@given(arrays(float, (3, 4), elements=st.floats(-100, 100)), st.integers(1, 500))
def test_nearest_counts_is_the_projection(noisy, rows):
    counts = nearest_counts(noisy, rows)
    assert counts.min() >= 0 and counts.sum() == pytest.approx(rows)
    # At the optimum, every cell that is still positive was lowered by the same, largest amount.
    lowered = noisy - counts
    assert lowered[counts > 0] == pytest.approx(lowered.max(), abs=1e-9)


def test_tables_agree_on_a_shared_column_and_the_smaller_one_counts_for_more():
    small = np.array([[30.0, 30], [20, 20]])
    large = np.array([[5.0, 20]] * 4)
    tables = denoised({(0, 1): small, (2, 0): large}, 100)
    expected = (2 * np.array([60, 40]) + np.array([20, 80])) / 3
    assert tables[0, 1].sum(axis=1) == pytest.approx(expected)
    assert tables[2, 0].sum(axis=0) == pytest.approx(expected)


def test_rows_follow_the_conditionals_and_never_take_an_impossible_value():
    parent = np.array([[0.2, 0.0, 0.8]])
    child = np.array([[0, 0.5, 0, 0.5, 0], [0.2] * 5, [0.1, 0, 0.3, 0, 0.6]])
    model = BayesianNetwork([5, 3], [(1,), (0, 1)], [parent, child], spent=0)
    shares = count(model.sample(200_000, np.random.default_rng(0)), [5, 3], (1, 0)) / 200_000
    assert shares == pytest.approx(parent.T * child, rel=0.03)


@pytest.mark.parametrize(
    ("option", "value"),
    [("beta", 0), ("beta", 1), ("theta", -1), ("max_parents", 0), ("max_candidates", 2.5)],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(SynrdError, match=f"privbayes.{option} must be"):
        fit(uniform_codes(10, [2, 2]), [2, 2], **{option: value})


@pytest.mark.real_tables
@pytest.mark.parametrize(
    "name",
    [
        "assari2019baseline",
        "fairman2019marijuana",
        "fruiht2018naturally",
        "iverson22football",
        "jeong2021math",
        "lee2021ability",
        "saw2018cross",
    ],
)
def test_more_budget_gives_less_error_on_a_survey(name):
    study = bundled.module_of(name).study
    codes, sizes = study.columns.encode(study.load()), study.columns.sizes
    pairs = list(itertools.combinations(range(len(sizes)), 2))
    errors = []
    for epsilon in (math.e**-1, math.e**2):
        sample = fit(codes, sizes, epsilon).sample(len(codes), np.random.default_rng(0))
        errors.append(np.mean([variation(sample, codes, sizes, pair) for pair in pairs]))
    assert errors[1] < 0.75 * errors[0]
