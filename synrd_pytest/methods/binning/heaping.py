"""Heaping: how many of a column's values are round numbers, such as 30,000, 35,000 or 35,200."""

from typing import NamedTuple

import numpy as np

from synrd_pytest.domains import Array, Numeric
from synrd_pytest.methods.marginals import Table

# A number of four digits is of the first kind whose unit divides it. Longer ones are plain.
_UNITS = np.array([1000, 500, 100, 50, 10, 1])
_KINDS = len(_UNITS) + 1
_DIGITS = np.arange(1000, 10_000)
_KIND_OF_DIGITS = (_DIGITS[:, None] % _UNITS == 0).argmax(axis=1)
_LEAST_SHARE_OF_DECADE = 1e-3
_MOST_DECADES = 8
# In units of the noise: the rows that a run of decades needs to be counted apart, the excess that
# shows heaping, and the difference that is then believed for each kind.
_ROWS_APART, _CLEAR, _BELIEVED = 15, 3.5, 2.0
_NARROWEST_SHARE_OF_UNIT = 0.02
_REACH = 0.25
_RAKING_ROUNDS = 20


class Places(NamedTuple):
    """Where rows lie: each at a number, or anywhere in its piece if the number is NaN."""

    piece: Array
    number: Table
    rows: Table


class Roundness:
    """Sorts values into kinds by how round they are. Large and small ones have separate kinds."""

    def __init__(self, pieces: Numeric, rows: Table, sigma: float) -> None:
        sizes = np.abs(pieces.bins.middles())
        rows, sizes = rows[sizes > 0], sizes[sizes > 0]
        decades, index = np.unique(np.floor(np.log10(sizes)).clip(-290, 300), return_inverse=True)
        by_decade = np.bincount(index, rows)
        self._bounds, behind = [], 0.0
        for at, decade in enumerate(decades):
            if min(behind, by_decade[at:].sum()) >= _ROWS_APART * sigma:
                self._bounds.append(10.0**decade)
                behind = 0.0
            behind += by_decade[at]
        fullest = np.argsort(-by_decade)[:_MOST_DECADES]
        powers = decades[fullest[by_decade[fullest] >= _LEAST_SHARE_OF_DECADE * rows.sum()]] - 3
        # A quotient of two whole numbers is the very float that its digits spell.
        numbers = np.outer(10.0 ** powers.clip(0), _DIGITS) / 10.0 ** (-powers).clip(0)[:, None]
        units = np.outer(10.0**powers, _UNITS[_KIND_OF_DIGITS]).ravel()
        numbers = np.concatenate([numbers.ravel(), -numbers.ravel()])
        held = np.flatnonzero(pieces.is_in_a_bin(numbers))
        held = held[np.argsort(numbers[held])]
        self._numbers, self._units = numbers[held], units[held % max(len(units), 1)]
        self._kinds = _KIND_OF_DIGITS[held % len(_DIGITS)]
        # Zero has the last kind to itself.
        self.size = (len(self._bounds) + 1) * _KINDS + 1

    def kinds_of(self, values: Array) -> Array:
        """The kind of each value."""
        at = np.searchsorted(self._numbers, values)
        is_round = np.append(self._numbers, np.nan)[at] == values
        kinds = np.where(is_round, np.append(self._kinds, 0)[at], _KINDS - 1)
        return np.where(values == 0, self.size - 1, self._first_kinds(values) + kinds)

    def _first_kinds(self, values: Array) -> Array:
        return np.searchsorted(self._bounds, np.abs(values), side="right") * _KINDS

    def heaped(
        self, pieces: Numeric, rows: Table, intervals: Array, counts: Table, sigma: float
    ) -> Places | None:
        """The rows of the pieces, moved to round numbers as far as the noisy `counts` of kinds say.

        Each of the intervals with these starts keeps its rows. It is None if no heaping shows.
        """
        places, kinds = self._evenly(pieces, rows)
        expected = np.bincount(kinds, places.rows, self.size)
        is_clear = (counts - expected > _CLEAR * sigma + 0.05 * expected)[:-1]
        if not is_clear[np.arange(self.size - 1) % _KINDS < _KINDS - 1].any():
            return None
        is_believed = abs(counts - expected) > _BELIEVED * sigma
        wanted = np.where(is_believed | (counts < expected / 2), counts.clip(0), expected)
        wanted[-1] = expected[-1]
        # A heap draws on the rows within one unit of it, but not on those of quite another size.
        own = places.piece[: len(self._numbers)]
        widths = np.diff(pieces.edges)[own] / np.minimum(self._units, _REACH * abs(self._numbers))
        pull = np.append(rows[own] / widths.clip(_NARROWEST_SHARE_OF_UNIT), np.zeros(len(rows)))
        excess = (wanted - expected).clip(0)
        weights = places.rows + pull * _ratios(excess, kinds, pull)
        within = np.searchsorted(intervals[1:], pieces.edges[:-1], side="right")[places.piece]
        kept = np.bincount(within, places.rows)
        for _ in range(_RAKING_ROUNDS):
            weights *= _ratios(wanted + 1e-4 * expected, kinds, weights)
            weights *= _ratios(kept, within, weights)
        return places._replace(rows=weights)

    def _evenly(self, pieces: Numeric, rows: Table) -> tuple[Places, Array]:
        """The round numbers and then the rest of each piece, if none is favoured, with kinds."""
        own = pieces.bins.codes_of(self._numbers).astype(np.intp)
        points = pieces.bins.count_points()
        round_share = np.minimum(np.bincount(own, minlength=len(rows)) / points, 1)
        middles = pieces.bins.middles()
        plain = np.where(middles == 0, self.size - 1, self._first_kinds(middles) + _KINDS - 1)
        places = Places(
            np.concatenate([own, np.arange(len(rows))]),
            np.concatenate([self._numbers, np.full(len(rows), np.nan)]),
            np.concatenate([(rows / points)[own], rows * (1 - round_share)]),
        )
        return places, np.concatenate([self.kinds_of(self._numbers), plain])


def _ratios(wanted: Array, groups: Array, weights: Table) -> Table:
    """For each weight, the factor that brings its group's sum to the wanted one."""
    sums = np.bincount(groups, weights, len(wanted))
    return np.divide(wanted, sums, out=np.zeros(len(sums)), where=sums > 1e-100)[groups]
