"""The first stage of a fit: bins for the columns that have none, and the way back to values."""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

import numpy as np

from synrd_pytest.domains import Array, Domain, Numeric
from synrd_pytest.methods.binning.column import BinnedColumn, oversized_bins
from synrd_pytest.methods.binning.survey import Counter, Survey
from synrd_pytest.methods.constraints import Allowed, Choices, Constraints
from synrd_pytest.methods.marginals import Codes, Columns, empty_codes
from synrd_pytest.study.estimates import Coefficient

# The shares of the budget: for the number of units, and for the columns with open bins.
_UNITS_SHARE = 0.003
_BASE_SHARE, _SHARE_PER_COLUMN, _MOST_SHARE = 0.02, 0.015, 0.097
# A small table gets a larger share, until its units are this many times the noise in a count.
_WANTED_SIGMAS = 60
_SHARE_FOR_STATED_BINS = 0.012
# Methods measure a column's counts with about this share of what is left, divided by the columns.
_GAUSSIAN_COUNTS_SHARE, _PURE_COUNTS_SHARE = 1 / 3, 0.4
_FEWEST_BINS, _MOST_BINS = 12, 32
_BINS_PER_CUBE_ROOT = 3.2
# A bin needs this many times the method's noise in rows, since noise in a far one moves the mean.
_SIGMAS_PER_BIN = 8
_MOST_BREAKS = 6
# However little its noise, a model's counts are taken to be off by this share of the units.
_LEAST_MODEL_ERROR = 0.0015
ROWS_TO_LEARN_FROM = 20_000


def needs_shape(domain: Domain, *, in_stated_bins: bool) -> bool:
    """Whether a column is measured before the method runs. The rows have no say."""
    if not isinstance(domain, Numeric) or domain.has_open_bins:
        return domain.has_open_bins
    return in_stated_bins and domain.has_bins and bool(oversized_bins(domain).any())


class Binning:
    """A table's `domains`, in bins that were chosen from noisy counts. It keeps no real value.

    `values` holds each column as its domain packs it. Each of `shaped` lists columns that hold
    the same declared one, and so share their bins. `constraints` and `estimates` are given on the
    grids of the domains, and are then held as they apply to the bins.
    """

    def __init__(
        self,
        domains: Sequence[Domain],
        values: Sequence[Array],
        shaped: Sequence[Columns],
        counter: Counter,
        constraints: Constraints | None = None,
        estimates: Sequence[Coefficient] = (),
    ) -> None:
        self._declared, self._shaped = list(domains), shaped
        self._grid_constraints = constraints or Constraints()
        self._columns: dict[int, BinnedColumn] = {}
        codings = [
            coding
            for estimate in estimates
            for equation in estimate.equations
            for coding in (equation.outcome, *equation.contrasts, *equation.filters)
        ]
        # What rules and findings say of each cell, for each column of which they say anything.
        self._by_cell = [(at, np.array(values)) for at, values in codings] + [
            (at, np.moveaxis(cells, axis, 0))
            for columns, cells in self._grid_constraints.tables
            for axis, at in enumerate(columns)
        ]
        surveys = self._measure(values, counter)
        share = _PURE_COUNTS_SHARE if counter.accountant.is_pure else _GAUSSIAN_COUNTS_SHARE
        self._method_sigma = counter.sigma(share * counter.accountant.left / len(domains))
        for copies, (cells, survey) in zip(shaped, surveys, strict=True):
            column = self._binned(copies, cells, survey)
            self._columns |= dict.fromkeys(copies, column)
        self.domains = [
            self._columns[at].domain if at in self._columns else own
            for at, own in enumerate(domains)
        ]
        self.constraints = constraints and replace(
            constraints,
            tables=tuple(self._in_bins(each, self._columns) for each in constraints.tables),
        )
        self.estimates = tuple(
            each._replace(equations=tuple(e.recoded(self._coding_on_bins) for e in each.equations))
            for each in estimates
        )

    def _measure(self, values: Sequence[Array], counter: Counter) -> list[tuple[Numeric, Survey]]:
        budget = counter.accountant.budget
        units, sigma = float(len(values[0])), 0.0
        # Where a row is replaced, their number is public.
        if not counter.is_replaced:
            sigma = counter.sigma(_UNITS_SHARE * budget)
            units = float(counter.noisy(np.array([units]), _UNITS_SHARE * budget)[0])
            counter.accountant.totals.append((units, sigma**2))
        self._units = units = max(units, sigma, 1)
        are_open = [self._declared[copies[0]].has_open_bins for copies in self._shaped]
        for_stated = 0 if all(are_open) else _SHARE_FOR_STATED_BINS
        for_open = min(_open_share(counter, units, sum(are_open)), _MOST_SHARE - for_stated)
        surveys = []
        for copies, is_open in zip(self._shaped, are_open, strict=True):
            cells = self._declared[copies[0]].on_grid()
            assert isinstance(cells, Numeric)
            cost = budget * (for_open if is_open else for_stated) / are_open.count(is_open)
            survey = Survey(cells, units, sigma)
            own = [values[at] for at in copies]
            survey.measure(own, counter, cost, with_heaping=is_open and cells.has_zero)
            surveys.append((cells, survey))
        return surveys

    def _binned(self, copies: Columns, cells: Numeric, survey: Survey) -> BinnedColumn:
        if not self._declared[copies[0]].has_open_bins:
            return BinnedColumn(cells, cells, survey)
        rows = survey.rows.sum()
        wanted = _BINS_PER_CUBE_ROOT * (rows / self._method_sigma) ** (1 / 3)
        count = int(np.clip(round(wanted), _FEWEST_BINS, _MOST_BINS))
        fewest = np.clip(_SIGMAS_PER_BIN * self._method_sigma, rows / 500, rows / count / 2)
        breaks = cells.edges[list(self._breaks(copies, len(cells.edges) - 1))]
        return BinnedColumn.chosen(cells, survey, count, fewest, breaks)

    def _breaks(self, copies: Columns, count: int) -> Iterator[int]:
        """The cells at which a rule or a finding draws a line, as at an age of 18."""
        for table in (table for at, table in self._by_cell if at in copies):
            flat = table[:count].reshape(count, -1)
            if len(changes := np.flatnonzero((flat[1:] != flat[:-1]).any(axis=1))) <= _MOST_BREAKS:
                yield from (changes + 1).tolist()

    def _in_bins(self, table: Allowed, columns: Container[int]) -> Allowed:
        """A table on the grids, with bins in place of the cells of some columns."""
        cells = table.cells
        for axis, at in enumerate(table.columns):
            if at in columns:
                cells = self._columns[at].allowed(cells, axis)
        return Allowed(table.columns, cells)

    def _coding_on_bins(self, at: int, values: tuple[float, ...]) -> tuple[float, ...]:
        if at not in self._columns:
            return values
        return tuple(self._columns[at].coding(np.array(values)).round(9).tolist())

    def codes_of(self, values: Sequence[Array]) -> Codes:
        """The method's codes for packed values."""
        codes = empty_codes(len(values[0]), [domain.size for domain in self.domains])
        for at, domain in enumerate(self.domains):
            codes[:, at] = domain.encode_packed(values[at])
        return codes

    def learn(self, drawn: Codes) -> None:
        """Improve the shapes with rows of the fitted model, which has measured the bins again."""
        sigma = math.hypot(self._method_sigma, _LEAST_MODEL_ERROR * self._units)
        for copies in self._shaped:
            column, codes = self._columns[copies[0]], drawn[:, copies].ravel()
            shares = np.bincount(codes, minlength=column.domain.size) / len(codes)
            is_named = any(at in copies for at, _ in self._by_cell)
            column.learn(shares * self._units, sigma, may_move=not is_named)

    def values_of(self, codes: Codes, rng: np.random.Generator) -> list[Array]:
        """The packed values of rows of the method's codes, in cells that the constraints allow.

        The columns go from bins to cells one at a time, each given all the others as they stand.
        """
        sizes = [domain.size for domain in self.domains]
        values, waiting = [], set(self._columns)
        standing = np.array(codes, np.uint16, order="F")
        for at, domain in enumerate(self.domains):
            if at not in waiting:
                values.append(domain.decode_packed(codes[:, at], rng))
                continue
            waiting.remove(at)
            column = self._columns[at]
            sizes[at] = column.cells.size
            sets, set_of_row = np.ones((1, sizes[at]), bool), np.zeros(len(codes), np.intp)
            tables = (each for each in self._grid_constraints.tables if at in each.columns)
            if own := [self._in_bins(table, waiting) for table in tables]:
                order = (*(other for other in range(len(sizes)) if other != at), at)
                sets, set_of_row = Choices(own, sizes, order).given(standing, at)
            drawn, standing[:, at] = column.draw(codes[:, at], sets, set_of_row, rng)
            values.append(drawn)
        return values


def _open_share(counter: Counter, units: float, columns: int) -> float:
    """The share of the budget for so many columns with open bins."""
    if counter.accountant.is_pure:
        return _MOST_SHARE
    needed = columns * (_WANTED_SIGMAS * counter.sigma(counter.accountant.budget) / units) ** 2
    return max(_BASE_SHARE + _SHARE_PER_COLUMN * columns, needed)
