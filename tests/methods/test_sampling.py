import numpy as np
import pytest
from hypothesis import given

from synrd_pytest.methods import rounding
from synrd_pytest.methods.graphical import sampling
from synrd_pytest.methods.marginals import count

from .models import AWKWARD, TOTAL, joint_of, model_of, random_potentials, structures

STAR = {pair: np.zeros((2, 2)) for pair in [(0, 1), (0, 2), (0, 3)]}
CYCLE = {pair: 1.2 * np.eye(2) - 0.6 for pair in [(0, 1), (1, 2), (2, 3), (0, 3)]}


def correlations(potentials):
    rows = sampling.sample(model_of([2] * 4, potentials), 20_000, np.random.default_rng(0))
    return np.corrcoef(rows.T)


def test_columns_that_only_share_a_parent_come_out_uncorrelated():
    np.testing.assert_allclose(correlations(STAR), np.eye(4), atol=0.03)


def test_without_the_shuffle_they_would_not(monkeypatch):
    monkeypatch.setattr(
        rounding, "shuffle_within_groups", lambda groups, rng: np.argsort(groups, kind="stable")
    )
    assert correlations(STAR)[1:, 1:].min() > 0.9


def test_a_cycle_keeps_its_adjacent_and_opposite_correlations():
    expected = [np.roll([1, 0.64, 0.53, 0.64], shift) for shift in range(4)]
    np.testing.assert_allclose(correlations(CYCLE), expected, atol=0.02)


def assert_rows_follow_the_joint(sizes, sets, rows):
    potentials = random_potentials(sizes, sets)
    codes = sampling.sample(model_of(sizes, potentials), rows, np.random.default_rng(0))
    expected = joint_of(sizes, potentials) * rows / TOTAL
    error = count(codes, sizes, range(len(sizes))) - expected
    assert np.all(np.abs(error) < 5 * np.sqrt(expected) + 4)


@given(structures(max_width=5))
def test_rows_follow_the_joint_distribution(structure):
    assert_rows_follow_the_joint(*structure, rows=20_000)


@pytest.mark.parametrize("name", AWKWARD)
def test_rows_follow_it_across_blocks(name):
    assert_rows_follow_the_joint(*AWKWARD[name], rows=300_000)


def test_rounding_is_to_a_neighbouring_number_and_unbiased():
    shares = np.array([0.0, 0.02, 0.31, 0.0, 0.67, 0.0])
    groups = np.full(20_000, 7)
    counts = rounding.round_counts(groups, np.tile(shares, (20_000, 1)), np.random.default_rng(0))
    assert np.all(counts.sum(axis=1) == 7)
    assert np.all(np.abs(counts - 7 * shares) < 1)
    np.testing.assert_allclose(counts.mean(axis=0), 7 * shares, atol=0.015)
