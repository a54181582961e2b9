"""What `independent`, `mst`, `aim` and `privmrf` promise, alike and each alone."""

import itertools
import math
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.methods import aim, independent, mst, privmrf
from synrd_pytest.methods.accountant import Accountant, rho_for
from synrd_pytest.methods.graphical.estimation import Measurement
from synrd_pytest.methods.marginals import count, distance

METHODS = [independent, mst, aim, privmrf]
SURVEYS = """assari2019baseline fairman2019marijuana fruiht2018naturally iverson22football
jeong2021math lee2021ability saw2018cross""".split()  # noqa: SIM905


def each(methods):
    return pytest.mark.parametrize("method", methods, ids=lambda m: m.__name__.split(".")[-1])


def as_codes(values, sizes):
    return np.asfortranarray(values, dtype=np.min_scalar_type(max(sizes)))


def correlated(rows, sizes):
    """Columns that all lean on one hidden factor, so that no tree describes them."""
    rng = np.random.default_rng(0)
    position = 0.6 * rng.random((rows, 1)) + 0.4 * rng.random((rows, len(sizes)))
    return as_codes(position * sizes, sizes)


def fit(method, codes, sizes, *, epsilon=1.0, delta=1e-9, seed=0, **options):
    rng = np.random.default_rng(seed)
    accountant = method.accountant_for(epsilon, delta, rng)
    return method.fit(codes, sizes, accountant=accountant, rng=rng, **options)


def error(fitted, codes, sizes, sets=None):
    """The mean total variation distance over the sets: by default, all pairs."""
    rows = fitted.sample(len(codes), np.random.default_rng(1))
    sets = sets or itertools.combinations(range(len(sizes)), 2)
    gaps = [distance(count(codes, sizes, s), count(rows, sizes, s)) for s in sets]
    return np.mean(gaps) / (2 * len(codes))


@each(METHODS)
@pytest.mark.parametrize(
    ("rows", "sizes", "epsilon"),
    [
        pytest.param(50, (3,), 1, id="one column"),
        pytest.param(50, (1,), 1, id="one cell"),
        pytest.param(50, (1,) * 70 + (2, 3), 100, id="one-level columns"),
        pytest.param(0, (2, 3, 4), 1, id="no rows"),
        pytest.param(3, (2, 3, 4), 1, id="three rows"),
        pytest.param(3000, (1000, 3, 256, 255), 10, id="many levels"),
        pytest.param(200, (2, 3, 4), 1e300, id="huge epsilon"),
        pytest.param(0, (2, 3, 4), 1e300, id="huge epsilon and no rows"),
        pytest.param(200, (2, 3, 4), 1e-300, id="tiny epsilon"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_tables_give_valid_rows_within_budget(method, rows, sizes, epsilon):
    fitted = fit(method, correlated(rows, sizes), sizes, epsilon=epsilon)
    assert 0 < fitted.spent <= rho_for(epsilon, 1e-9) * (1 + 1e-9)
    for wanted in (0, 1, 100):
        codes = fitted.sample(wanted, np.random.default_rng(0))
        assert codes.shape == (wanted, len(sizes)) and codes.flags.f_contiguous
        assert codes.dtype == np.min_scalar_type(max(sizes))
        assert np.all(codes < sizes)


@pytest.mark.slow
@each(METHODS)
def test_two_hundred_columns(method):
    sizes = (2, 3) * 100
    codes = correlated(2000, sizes)
    assert error(fit(method, codes, sizes), codes, sizes, [(c,) for c in range(200)]) < 0.1


@each(METHODS)
def test_the_seed_decides_the_rows(method):
    sizes = (2, 3, 4)
    first, again, other = (
        fit(method, correlated(500, sizes), sizes, seed=seed).sample(500, np.random.default_rng(0))
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_richer_models_keep_more_of_the_pairs():
    sizes = (3, 4, 2, 5, 3, 4)
    codes = correlated(50_000, sizes)
    errors = {method: error(fit(method, codes, sizes), codes, sizes) for method in METHODS}
    assert max(errors[aim], errors[privmrf]) < errors[mst] / 2 < errors[independent] / 4


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [
        (mst, "steps", 0),
        (mst, "steps", 2.5),
        (mst, "model_cells", 0),
        (mst, "epsilon", math.nan),
        (independent, "delta", 0),
        (aim, "rounds_per_column", 0.9),
        (aim, "model_cells", -1),
        (aim, "degree", True),
        (aim, "workload", {(0, 2): 1.0}),
        (aim, "workload", {(0, 1): 0.0}),
        (privmrf, "theta", math.inf),
        (privmrf, "clique_cells", "many"),
    ],
)
def test_a_bad_option_is_named(method, option, value):
    with pytest.raises(SynrdError, match=option):
        fit(method, correlated(10, (2, 2)), (2, 2), **{option: value})


def test_mst_finds_a_chain():
    flips = np.random.default_rng(0).random((20_000, 5)) < 0.2
    tree = fit(mst, as_codes(flips.cumsum(axis=1) % 2, [2]), (2,) * 5).model.tree
    assert sorted(sorted(c.columns) for c in tree.cliques) == [[0, 1], [1, 2], [2, 3], [3, 4]]


def test_mst_leaves_out_pairs_that_are_too_large_and_still_spends_its_budget():
    sizes = (3, 40, 3, 4)
    codes = correlated(50_000, sizes)
    fitted = fit(mst, codes, sizes, model_cells=100)
    assert sorted(len(clique.columns) for clique in fitted.model.tree.cliques) == [1, 2, 2]
    assert fitted.model.tree.cells <= 100 < fit(mst, codes, sizes).model.tree.cells
    assert fitted.spent == pytest.approx(rho_for(1, 1e-9))
    assert fit(mst, codes, sizes, model_cells=1).model.tree.cells <= sum(sizes)


def test_mst_merges_rare_values_and_spreads_them_out_again():
    compression = mst.Compression(Measurement((0,), np.array([5.0, 90, -3, 40, 29, 1]), 10.0))
    assert compression.measurement.counts.tolist() == [90, 40, 32]
    assert compression.measurement.sigma.tolist() == [10, 10, 20]
    compressed = compression.compress(np.array([1, 3] + [0] * 400, dtype=np.uint8))
    values = compression.expand(compressed, np.random.default_rng(0))
    assert values[:2].tolist() == [1, 3] and set(values[2:]) == {0, 2, 4, 5}


@pytest.mark.parametrize("options", [{"workload": {(3, 0, 1): 1.0}}, {"degree": 3}])
def test_aim_keeps_an_interaction_only_if_the_workload_asks(options):
    bits = np.random.default_rng(0).integers(2, size=(10_000, 4))
    bits[:, 3] = bits[:, 0] ^ bits[:, 1]
    codes, sizes, triple = as_codes(bits, [2]), (2,) * 4, [(0, 1, 3)]
    assert error(fit(aim, codes, sizes, **options), codes, sizes, triple) < 0.02
    assert error(fit(aim, codes, sizes), codes, sizes, triple) > 0.4


def test_aim_weights_candidates_by_their_overlap_with_the_workload():
    weights = aim.candidate_weights([2] * 4, {(0, 1): 1, (1, 2): 3}, max_cells=4, max_columns=3)
    assert weights == {(0,): 1, (1,): 4, (2,): 3, (0, 1): 5, (1, 2): 7}


def test_aim_halves_its_noise_when_it_stops_learning(monkeypatch):
    sigmas, gaussian = [], Accountant.gaussian

    def record(self, values, **noise):
        sigmas.append(noise["sigma"])
        return gaussian(self, values, **noise)

    monkeypatch.setattr(Accountant, "gaussian", record)
    fitted = fit(aim, correlated(50, (2,) * 6), (2,) * 6)
    assert set(np.round(np.divide(sigmas[:-2], sigmas[1:-1]), 6)) == {1, 2}
    assert fitted.spent == pytest.approx(rho_for(1, 1e-9))


@pytest.mark.slow
@each([aim, privmrf])
def test_the_size_limit_binds_the_junction_tree(method):
    sizes = (4,) * 7
    codes = correlated(50_000, sizes)
    assert fit(method, codes, sizes, model_cells=500).model.tree.cells <= 500
    assert fit(method, codes, sizes).model.tree.cells > 500


def test_selection_among_allowed_indices_keeps_their_odds():
    accountant = Accountant(1e9, np.random.default_rng(0), is_pure=True)
    choices = [
        accountant.exponential([50, 0, math.log(3)], sensitivity=1, epsilon=2, allowed=bool)
        for _ in range(4000)
    ]
    np.testing.assert_allclose(np.bincount(choices) / 4000, [0, 0.25, 0.75], atol=0.02)


@pytest.mark.real_tables
@pytest.mark.parametrize("study", SURVEYS)
def test_every_method_fits_every_survey(study):
    table = pd.read_csv(Path(os.environ["SYNRD_DATA"]) / f"{study}.tsv", sep="\t")
    binned = [pd.cut(v, 20) if v.nunique() > 40 else v for _, v in table.items()]
    values = np.transpose([pd.factorize(v, use_na_sentinel=False)[0] for v in binned])
    sizes = tuple((values.max(axis=0) + 1).tolist())
    codes = as_codes(values, sizes)
    errors = {m: error(fit(m, codes, sizes, epsilon=math.e), codes, sizes) for m in METHODS}
    assert max(errors.values()) < 0.12
    assert errors[aim] < errors[independent]
    if study in ("saw2018cross", "fairman2019marijuana"):
        assert errors[aim] < errors[mst] < errors[independent] / 2
