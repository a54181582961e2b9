"""Fidelity: how far a fit's columns, and its pairs of columns, are from the real table's.

An error is a total variation distance: the share of rows that would have to move to another level
for the two tables to agree.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Domain, Numeric
from synrd_pytest.domains.schema import Schema
from synrd_pytest.methods.marginals import cells, count_pairs
from synrd_pytest.parity.measurements import ColumnFidelity

# A table of up to 25 columns has all its pairs measured. A wider one has this many, or one for
# each column, so that the time stays linear in the columns.
MOST_PAIRS = 300
_MOST_CELLS = 2**16
_PLACES = 6
_ROWS_AT_ONCE = 2**18
_CROWDED_SHARE = 0.5
_QUANTILES = (0.01, *np.linspace(0.05, 0.95, 19), 0.99)


def telling_levels(domain: Domain, real: pd.Series) -> Domain:
    """The domain itself, unless its bins are open and one of the equal ones holds most real rows.

    Those would hide nearly any error. The levels are then runs of cells of the public grid, near
    the real quantiles. They serve only for scoring, and no synthesizer is given them.
    """
    if not (isinstance(domain, Numeric) and domain.has_open_bins):
        return domain
    values = domain.pack(real)
    values = values[domain.is_in_a_bin(values)]
    if np.bincount(domain.encode_packed(values), minlength=1).max() <= _CROWDED_SHARE * len(values):
        return domain
    grid = domain.grid()
    cells = np.quantile(grid.encode_packed(values), _QUANTILES, method="lower").astype(int)
    # A cell that holds several quantiles, and the last, also end a level.
    ends = [*cells[1:][np.diff(cells) == 0] + 1, cells[-1] + 1]
    return domain.with_bins(grid.edges[[*cells, *ends]])


class FidelityMeter:
    """Compares the codes of synthetic rows with those of one real table."""

    def __init__(self, schema: Schema, real: Sequence[Array]) -> None:
        self._schema, self._sizes = schema, schema.sizes
        self._pairs = list(islice(_pairs_of(schema.sizes), max(MOST_PAIRS, len(schema))))
        self.shares = self._one_way(real)
        self._real_pairs = self._two_way(real)

    def measure(self, codes: Sequence[Array]) -> tuple[dict[str, ColumnFidelity], float | None]:
        """Each column's record, and the mean error of all pairs, from one array for each column."""
        distances = map(_distance, self._real_pairs, self._two_way(codes))
        pair_errors = dict(zip(self._pairs, distances, strict=True))
        columns: dict[str, ColumnFidelity] = {}
        drawn = self._one_way(codes)
        for at, (name, domain) in enumerate(self._schema.items()):
            columns[name] = {
                "error": round(_distance(self.shares[at], drawn[at]), _PLACES),
                "missing": round(float(drawn[at][-1]), _PLACES) if domain.missing else 0.0,
                "pair_error": _mean([error for pair, error in pair_errors.items() if at in pair]),
                "shares": rounded(drawn[at]),
            }
        return columns, _mean(list(pair_errors.values()))

    def one_way_error(self, columns: dict[str, ColumnFidelity], rows: int) -> float:
        """The mean of the columns' errors, less what sampling so many rows would give alone."""
        sampling = (np.sqrt(real * (1 - real) / (2 * np.pi * rows)).sum() for real in self.shares)
        return max(0.0, fmean(each["error"] for each in columns.values()) - fmean(sampling))

    def _one_way(self, codes: Sequence[Array]) -> list[Array]:
        columns = zip(codes, self._sizes, strict=True)
        return [np.bincount(column, minlength=size) / len(column) for column, size in columns]

    def _two_way(self, codes: Sequence[Array]) -> list[Array]:
        """The flat table of shares of each pair."""
        if not self._pairs:
            return []
        counts = [np.zeros(cells(self._sizes, pair)) for pair in self._pairs]
        for start in range(0, len(codes[0]), _ROWS_AT_ONCE):
            part = np.array([column[start : start + _ROWS_AT_ONCE] for column in codes]).T
            for at, table in count_pairs(part, self._sizes, self._pairs):
                counts[at] += table.ravel()
        return [each / len(codes[0]) for each in counts]


def rounded(shares: Array) -> list[float]:
    """Shares as a results file holds them."""
    return np.round(shares, _PLACES).tolist()


def _pairs_of(sizes: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Neighbouring columns first, then those two apart, and so on. Huge tables are left out."""
    for distance in range(1, len(sizes)):
        for first in range(len(sizes) - distance):
            if sizes[first] * sizes[first + distance] <= _MOST_CELLS:
                yield first, first + distance


def _distance(one: Array, other: Array) -> float:
    return float(abs(one - other).sum() / 2)


def _mean(errors: list[float]) -> float | None:
    return round(fmean(errors), _PLACES) if errors else None
