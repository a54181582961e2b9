import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synrd_pytest.methods import scoring
from synrd_pytest.methods.graphical import inference, pairs
from synrd_pytest.methods.graphical.inference import Propagation
from synrd_pytest.methods.graphical.junction_tree import JunctionTree

from .models import AWKWARD, column_sets, joint_of, margin, model_of, random_potentials, structures


def assert_distances_match(sizes, potentials, wanted):
    """The marginals equal brute force, and so do their distances from a table's counts."""
    joint, model = joint_of(sizes, potentials), model_of(sizes, potentials)
    codes = np.random.default_rng(0).integers(sizes, size=(1000, len(sizes)))
    counts = np.zeros(sizes)
    np.add.at(counts, tuple(codes.T), 1)
    for columns in wanted:
        assert np.allclose(model.marginal(columns), margin(joint, columns), rtol=1e-8, atol=1e-9)
    expected = [np.abs(margin(counts - joint, columns)).sum() for columns in wanted]
    scorer = scoring.Scorer(codes, sizes, wanted)
    # What an earlier round, on another tree, leaves in the working tables must not matter.
    scorer.distances(model_of(sizes, random_potentials(sizes, [(0,)])))
    np.testing.assert_allclose(scorer.distances(model), expected, rtol=1e-8, atol=1e-8)


@pytest.mark.slow
@settings(max_examples=200)
@given(structures(), st.sampled_from([1, 1000]), st.data())
def test_any_marginals_equal_brute_force(structure, scale, data):
    sizes, sets = structure
    wanted = data.draw(st.lists(column_sets(len(sizes), 4), min_size=1, max_size=12))
    assert_distances_match(sizes, random_potentials(sizes, sets, scale), wanted)


@pytest.mark.parametrize(
    "limits",
    [
        pytest.param([(scoring, "_MOST_CELLS_PER_PAIR", 0)], id="singly"),
        pytest.param([(pairs, "_MOST_CELLS_SPREAD", 10**9)], id="dense"),
        pytest.param(
            [(pairs, "_MOST_CELLS_SPREAD", 0), (pairs, "_DENSE_ADVANTAGE", 0)], id="sparse"
        ),
        pytest.param(
            [(pairs, "_MOST_CELLS_SPREAD", 30), (scoring, "_BLOCK_COLUMNS", 2)], id="mixed"
        ),
    ],
)
@pytest.mark.parametrize("name", AWKWARD)
def test_all_pairs_and_triples_equal_brute_force(name, limits, monkeypatch):
    for limit in limits:
        monkeypatch.setattr(*limit)
    sizes, sets = AWKWARD[name]
    columns = range(len(sizes))
    wanted = [*itertools.permutations(columns, 2), *itertools.combinations(columns, 3)]
    wanted += [(column,) for column in columns]
    assert_distances_match(sizes, random_potentials(sizes, sets), wanted)


def test_a_large_clique_does_not_make_a_wide_table_score_its_pairs_singly(monkeypatch):
    monkeypatch.setattr(scoring, "_MOST_CELLS", 0)
    sizes = [3] * 20
    model = model_of(sizes, random_potentials(sizes, [(0, 1, 2, 3, 4)]))
    monkeypatch.setattr(model, "marginal", lambda columns: pytest.fail("scored singly"))
    no_rows = np.zeros((0, 20), np.uint8)
    scorer = scoring.Scorer(no_rows, sizes, list(itertools.combinations(range(20), 2)))
    np.testing.assert_allclose(scorer.distances(model), model.total)


@pytest.mark.parametrize("name", AWKWARD)
def test_gathering_and_sparse_products_agree_to_the_last_bit(name, monkeypatch):
    sizes, sets = AWKWARD[name]
    tables = []
    for most_entries in (0, 10**9):
        monkeypatch.setattr(inference, "_MOST_ENTRIES_GATHERED", most_entries)
        model = model_of(sizes, random_potentials(sizes, sets))
        tables.append(np.concatenate([model.marginal(columns) for columns in sets], axis=None))
    np.testing.assert_array_equal(*tables)


def test_a_marginal_has_its_axes_in_the_order_asked_for():
    sizes, sets = AWKWARD["forest"]
    assert model_of(sizes, random_potentials(sizes, sets)).marginal((2, 0, 1)).shape == (4, 2, 3)


def test_potentials_outside_the_tree_are_refused():
    with pytest.raises(ValueError, match="no clique holds"):
        Propagation(JunctionTree([2, 2], [])).onto([(0, 1)])
