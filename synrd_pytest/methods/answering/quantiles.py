"""A quantile, from two noisy histograms: one of the whole range, and one of where it lies.

Its interval holds the cuts at which the share of rows below cannot be told from the asked one.
"""

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.study.expressions import Expression, NumericTable
from synrd_pytest.study.questions import Answer, Unsupported

BEYOND = Unsupported("at this budget, its interval runs beyond the released table's values")

_CUTS = 16
# Each round's share of the budget, and the errors by which a cut must miss to be ruled out.
_ROUNDS = ((0.3, 3.5), (0.7, 1.96))


class Quantile:
    """A question's quantile. `most_rows` is the public limit on the rows of a unit."""

    def __init__(self, formula: Expression, released: NumericTable, most_rows: int) -> None:
        self._model, self._share = formula.settings
        self._most_rows = most_rows
        values, units = self._values(released)
        self.released, self.released_units = np.sort(values), len(np.unique(units))

    def released_value(self) -> float:
        """The quantile of the released table."""
        return float(np.quantile(self.released, self._share))

    def answer(
        self, real: NumericTable, rho: float, accountant: Accountant
    ) -> Answer | Unsupported:
        """Spend `rho` on the real quantile."""
        values, units = self._values(real)
        # A unit with more rows than the limit counts as if it had the limit.
        counted = 1 / np.maximum(np.bincount(units)[units], self._most_rows)
        low, high = -np.inf, np.inf
        for share, errors in _ROUNDS:
            cuts, sigma = self._cuts(low, high), sigma_for(rho * share)
            # A cut is a cell of its own, since many rows may have just that value.
            cells = np.searchsorted(cuts, values) + np.searchsorted(cuts, values, side="right")
            exact = np.bincount(cells, counted, 2 * len(cuts) + 1)
            misses = self._misses(accountant.gaussian(exact, sensitivity=1, sigma=sigma), sigma)
            below, up_to = misses[0::2], misses[1::2]
            low = max(cuts[below < -errors], default=-np.inf)
            high = min(cuts[up_to > errors], default=np.inf)
        if not -np.inf < low <= high < np.inf:
            return BEYOND
        return Answer(
            float(np.clip(cuts[np.argmax(up_to >= 0)], low, high)), float(low), float(high)
        )

    def _values(self, table: NumericTable) -> tuple[Array, Array]:
        values = table.values(self._model.outcome)
        counts = table.where(self._model.rows) & np.isfinite(values)
        return values[counts], table.units[counts]

    def _cuts(self, low: float, high: float) -> Array:
        inside = self.released[(self.released >= low) & (self.released <= high)]
        cuts = (
            np.quantile(inside, np.linspace(0, 1, _CUTS), method="nearest") if len(inside) else []
        )
        return np.unique([*cuts, *(end for end in (low, high) if np.isfinite(end))])

    def _misses(self, counts: Array, sigma: float) -> Array:
        """By how many errors the count up to each cell but the last passes the asked share."""
        share, total = self._share, max(counts.sum(), sigma * np.sqrt(len(counts)))
        cells = np.arange(1, len(counts))
        noise = sigma**2 * (cells * (1 - share) ** 2 + (len(counts) - cells) * share**2)
        # The rows of a unit may all be alike, and then only the units count.
        return (counts.cumsum()[:-1] - share * total) / np.sqrt(total * share * (1 - share) + noise)
