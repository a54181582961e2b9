import itertools

import numpy as np
import pytest

from synrd_pytest.methods.marginals import (
    count,
    count_pairs,
    dependence,
    small_subsets,
)


@pytest.mark.parametrize("sizes", [(1, 255), (1, 256), (16, 16), (256, 256), (300, 2, 200)])
def test_counts_are_right_at_the_edges_of_the_index_types(sizes):
    codes = np.random.default_rng(0).integers(sizes, size=(500, len(sizes)))
    codes[0] = np.subtract(sizes, 1)
    expected = np.zeros(sizes)
    np.add.at(expected, tuple(codes.T), 1)
    backwards = range(len(sizes))[::-1]
    np.testing.assert_array_equal(count(codes.astype(np.uint16), sizes, backwards), expected.T)


@pytest.mark.parametrize("rows", [100_000, 100_001])
@pytest.mark.parametrize("size", [1, 7, 255])
def test_a_long_column_is_counted_to_its_last_row(rows, size):
    codes = np.random.default_rng(0).integers(size, size=(rows, 1), dtype=np.uint8)
    np.testing.assert_array_equal(count(codes, [size], (0,)), np.bincount(codes[:, 0]))


@pytest.mark.parametrize("rows", [0, 1, 300, 140_000])
def test_pairs_counted_in_bundles_equal_those_counted_singly(rows):
    sizes = [2, 1, 3, 300, 1, 15, 17, 2, 4]
    codes = np.random.default_rng(0).integers(sizes, size=(rows, len(sizes)), dtype=np.uint16)
    pairs = list(itertools.permutations([0, 1, 2, 3, 4, 5, 6, 8], 2))
    tables = dict(count_pairs(codes, sizes, pairs))
    for index, pair in enumerate(pairs):
        np.testing.assert_array_equal(tables[index], count(codes, sizes, pair), strict=True)


@pytest.mark.parametrize(
    ("counts", "expected"), [([[5, 0], [0, 5]], 5), ([[1, 2], [3, 6]], 0), ([[0, 0], [0, 0]], 0)]
)
def test_dependence(counts, expected):
    assert dependence(np.array(counts, dtype=float)) == pytest.approx(expected)


def test_small_subsets_keep_to_both_limits():
    found = small_subsets([2, 2, 2, 5, 11], range(5), max_cells=9, max_columns=2)
    assert sorted(found) == [(0,), (0, 1), (0, 2), (1,), (1, 2), (2,), (3,)]
