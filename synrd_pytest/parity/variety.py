"""What the shares of levels cannot show: the values inside bins, and rows that repeat."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Domain
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.records import BinnedValues

_MOST_ROWS = 2000
_SLICES = 32
_PLACES = 3


class VarietyMeter:
    """Compares the first rows of a shuffled draw with as many random rows of the real table."""

    def __init__(self, schema: Schema, real: pd.DataFrame, codes: Sequence[Array]) -> None:
        rows = np.random.default_rng(0).permutation(len(real))[:_MOST_ROWS]
        self._schema = schema
        self._real_rows = _hashes([column[rows] for column in codes])
        self._columns = {
            name: _Column(domain, domain.pack(real[name].iloc[rows]), column[rows])
            for (name, domain), column in zip(schema.items(), codes, strict=True)
            if domain.has_bins
        }

    def measure(
        self, table: pd.DataFrame, codes: Sequence[Array]
    ) -> tuple[dict[str, BinnedValues], float]:
        """The record of each column with bins, and the distinct rows for each distinct real one.

        `codes` holds the draw that `table` is the start of. Rows are told apart by their levels.
        """
        table = table.iloc[: len(self._real_rows)]
        codes = [column[: len(table)] for column in codes]
        values = {
            name: self._columns[name].measure(domain.pack(table[name]), column)
            for (name, domain), column in zip(self._schema.items(), codes, strict=True)
            if domain.has_bins
        }
        distinct = len(pd.unique(_hashes(codes))) / len(pd.unique(self._real_rows[: len(table)]))
        return values, round(distinct, _PLACES)


class _Column:
    """A column whose bins are sliced further, at quantiles of its real values."""

    def __init__(self, domain: Domain, real: Array, codes: Array) -> None:
        self._size, self._real = domain.size, real
        present = np.sort(real[~np.isnan(real)])
        self._cuts = np.unique(present[:: max(1, len(present) // _SLICES)])
        counts = self._counts(real, codes)
        self._real_shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def measure(self, values: Array, codes: Array) -> BinnedValues:
        # A bin without real rows has no right shape, and its share is the column's own error.
        counts = self._counts(values, codes) * self._real_shares.any(axis=1, keepdims=True)
        expected = self._real_shares * counts.sum(axis=1, keepdims=True)
        return {
            "distinct": len(pd.unique(values)),
            "real_distinct": len(pd.unique(self._real[: len(values)])),
            "error": round(float(abs(counts - expected).sum() / 2 / len(values)), _PLACES),
        }

    def _counts(self, values: Array, codes: Array) -> Array:
        """Levels × slices."""
        slices = len(self._cuts) + 1
        cells = codes.astype(np.intp) * slices + np.searchsorted(self._cuts, values, side="right")
        return np.bincount(cells, minlength=self._size * slices).reshape(self._size, slices)


def _hashes(codes: Sequence[Array]) -> Array:
    """A random linear hash of each row."""
    weights = np.random.default_rng(0).integers(2**63, size=len(codes), dtype=np.uint64)
    return weights @ np.array(codes, np.uint64)
