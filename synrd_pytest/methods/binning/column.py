"""One column between the cells of its public grid and the bins that a method is run on."""

from functools import cached_property

import numpy as np

from synrd_pytest.domains import Array, Numeric
from synrd_pytest.methods.binning.cuts import bin_starts
from synrd_pytest.methods.binning.heaping import Places
from synrd_pytest.methods.binning.outlines import scaled_edges
from synrd_pytest.methods.binning.survey import Survey
from synrd_pytest.methods.constrained import deal
from synrd_pytest.methods.constraints import Truths
from synrd_pytest.methods.marginals import Codes, Table

# A stated bin is too wide to draw evenly from if it is this share of the range, and so many times
# the median bin.
_OVERSIZED_SHARE, _OVERSIZED_RATIO = 0.4, 10
# A coding with no more values than this marks groups. Any other is read as a curve.
_MOST_STEPS = 3
# A piece that is thought to be empty can still be drawn, if a rule leaves nothing else.
_NEVER = 1e-200


def oversized_bins(domain: Numeric) -> Truths:
    """Which of a domain's stated bins are far wider than the others."""
    widths = np.diff(scaled_edges(domain))
    return widths > max(_OVERSIZED_SHARE * widths.sum(), _OVERSIZED_RATIO * np.median(widths))


class BinnedColumn:
    """`cells` is the column as rules and findings know it, and `domain` as the method sees it.

    Both are made of the survey's pieces. Spikes and "missing" follow the bins in all three.
    """

    def __init__(self, cells: Numeric, bins: Numeric, survey: Survey) -> None:
        self.cells, self._bins, self._survey = cells, bins, survey
        self._model_counts: Table | None = None
        survey.divide(np.concatenate([bins.edges[:-1], survey.fine_starts()]))
        self._lay_out_pieces()
        self.domain = bins.with_means(self._means(self._pieces.bins.middles()))

    @classmethod
    def chosen(
        cls, cells: Numeric, survey: Survey, count: int, fewest: float, breaks: Array
    ) -> "BinnedColumn":
        """The column in about so many bins, each with at least the `fewest` rows."""
        starts = bin_starts(survey.pieces, survey.rows, count, fewest, breaks)
        return cls(cells, cells.with_bins(starts), survey)

    def _lay_out_pieces(self) -> None:
        self._pieces = self._survey.pieces
        self._rows: Array = self._survey.rows
        if self._bins is self.cells:
            # Stated bins are drawn from evenly, except for those that are too wide for that.
            starts = self._pieces.edges[:-1]
            inside = starts[oversized_bins(self.cells)[self.cells.bins.bins_of(starts)]]
            self._pieces = self.cells.with_bins(np.concatenate([self.cells.edges[:-1], inside]))
            self._rows = np.bincount(self._pieces.bins.bins_of(starts), self._rows)
        self._rows = self._rows + _NEVER
        self._cell_of, self._bin_of = (self._codes_in(each) for each in (self.cells, self._bins))

    def _codes_in(self, coarser: Numeric) -> Array:
        """The code in another domain of each piece, spike and "missing"."""
        others = np.arange(len(coarser.edges) - 1, coarser.size)
        return np.concatenate([coarser.bins.bins_of(self._pieces.edges[:-1]), others])

    def _means(self, by_piece: Table) -> Array:
        """The mean in each bin of something that has a value for each piece."""
        bins = self._bin_of[: len(self._rows)]
        return np.bincount(bins, self._rows / np.bincount(bins, self._rows)[bins] * by_piece)

    def coding(self, by_cell: Table) -> Table:
        """A number for each of the method's codes, from one for each cell."""
        if self._bins is self.cells:
            return by_cell
        count = len(self.cells.edges) - 1
        by_piece = by_cell[self._cell_of[: len(self._rows)]]
        if len(np.unique(by_cell[:count])) > _MOST_STEPS:
            by_piece = np.interp(
                self._pieces.bins.middles(), self.cells.bins.middles(), by_cell[:count]
            )
        return np.concatenate([self._means(by_piece), by_cell[count:]])

    def allowed(self, by_cell: Truths, axis: int) -> Truths:
        """A table with an axis of bins in place of that of cells. A bin may hold what any may."""
        own = (np.unique(self._cell_of[self._bin_of == code]) for code in range(self._bins.size))
        return np.stack([by_cell.take(cells, axis).any(axis) for cells in own], axis)

    def learn(self, counts: Table, sigma: float, *, may_move: bool) -> None:
        """Take in the counts that the fitted method gives to its codes.

        A model's noise tends to swell its small bins. With `may_move`, its rows keep their order,
        but take the shape that all the counts together suggest, even across the edge of a bin.
        """
        self._survey.add(self._bins, counts, sigma)
        self._lay_out_pieces()
        if may_move and self._bins is not self.cells:
            self._model_counts = counts[: len(self._bins.edges) - 1]

    @cached_property
    def _places(self) -> Places:
        """In order of their pieces, with each one's share of its piece in place of its rows."""
        count = len(self._rows)
        places = None if self._bins is self.cells else self._survey.heaped()
        places = places or Places(np.arange(count), np.full(count, np.nan), self._rows)
        order = np.argsort(places.piece, kind="stable")
        piece, number, rows = (each[order] for each in places)
        return Places(piece, number, rows + _NEVER * np.isnan(number))

    def draw(
        self, codes: Codes, sets: Truths, set_of_row: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """A packed value for each of the method's codes, and its cell.

        `sets` is sets × cells. A row gets a cell of its own set, from the nearest bin that has one.
        """
        places, count = self._places, len(self._rows)
        totals = np.bincount(places.piece, places.rows)
        pairs, groups = np.unique(set_of_row * self._bins.size + codes, return_inverse=True)
        own_sets, own_bins = np.divmod(pairs, self._bins.size)
        distances = abs(own_bins[:, None] - self._bin_of)
        distances += self._bins.size * ~sets[own_sets][:, self._cell_of]
        is_open = distances == distances.min(axis=1, keepdims=True)
        pieces = np.empty(len(codes), np.intp)
        chances = is_open * np.append(totals, np.ones(self._pieces.size - count))
        if self._model_counts is not None:
            overlaps = _overlaps(self._model_counts, totals)
            for group, code in enumerate(own_bins):
                if code < len(overlaps) and overlaps[code].any():
                    chances[group, :count] = overlaps[code]
        deal(pieces, chances, groups, rng)
        values = self._pieces.bins.draw(pieces, rng)
        if len(places.piece) > count:
            # The shares of a piece's places add up to 1, so piece k has those from k to k + 1.
            rows = np.flatnonzero(pieces < count)
            bounds = (places.rows / totals[places.piece]).cumsum()
            at = np.searchsorted(bounds, pieces[rows] + rng.uniform(1e-9, 1 - 1e-9, len(rows)))
            values[rows] = np.where(np.isnan(places.number[at]), values[rows], places.number[at])
        return values, self._cell_of[pieces]


def _overlaps(first: Array, second: Array) -> Table:
    """If two partitions of the rows are both in rising order: the share in each pair of parts."""
    one, other = (np.append(0, each.cumsum()) / (each.sum() or 1) for each in (first, second))
    return (np.minimum.outer(one[1:], other[1:]) - np.maximum.outer(one[:-1], other[:-1])).clip(0)
