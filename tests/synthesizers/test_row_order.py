from collections import Counter

import numpy as np
import pytest
from scipy import stats

from synrd_pytest.synthesizers import row_order


@pytest.mark.parametrize("block", [1, 3, 4])
def test_every_order_is_equally_likely(monkeypatch, block):
    monkeypatch.setattr(row_order, "BLOCK_ROWS", block)
    rng = np.random.default_rng(0)
    orders = Counter(tuple(row_order.shuffled([np.arange(4)], rng)[0]) for _ in range(2400))
    assert len(orders) == 24
    assert stats.chisquare(list(orders.values())).pvalue > 0.001


def test_rows_stay_whole_and_sorted_rows_come_out_mixed(monkeypatch):
    monkeypatch.setattr(row_order, "BLOCK_ROWS", 300)
    rows = np.arange(10_000)
    first, second = row_order.shuffled([rows, rows / 2], np.random.default_rng(0))
    assert np.array_equal(np.sort(first), rows) and np.array_equal(first / 2, second)
    assert abs(np.corrcoef(rows, first)[0, 1]) < 0.04
