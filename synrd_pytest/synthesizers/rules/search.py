"""Finding the combinations of codes that a rule forbids, by trying it on invented units.

A rule is tried on every combination of its columns in a unit of one row, and then of two. What
that suggests must not forbid any larger unit that obeys the rule, or it is dropped.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from synrd_pytest.methods.constraints import Allowed, Constraints, Truths
from synrd_pytest.methods.marginals import Codes, empty_codes
from synrd_pytest.synthesizers.rules.wide_rows import WideRows

_MOST_VALUES_TRIED = 20_000_000
_MOST_PAIRS_OF_SLOTS = 200
_LONGEST_RUN = 6
_DRAWS_INSIDE_BINS = 8
# A cell that seems forbidden gets a second look, since few of its values may obey, as Mondays do.
_MOST_SECOND_DRAWS, _MOST_VALUES_RETRIED = 96, 2_000_000
_CHECKING_UNITS = 20_000

_Slots = tuple[int, ...]


def constraints_of(units: WideRows, rng: np.random.Generator) -> Constraints:
    """What the rules and the unit forbid, as far as small tables can say it."""
    tables = [table for rule in units.study.rules for table in _Search(units, rule, rng).tables()]
    return Constraints(tuple(tables), units.presence if units.has_index else ())


def random_codes(units: WideRows, count: int, rng: np.random.Generator) -> Codes:
    """Units whose codes are all equally likely."""
    codes = empty_codes(count, units.schema.sizes)
    for column, size in enumerate(units.schema.sizes):
        codes[:, column] = rng.integers(size, size=count)
    return codes


class _Search:
    def __init__(self, units: WideRows, rule: str, rng: np.random.Generator) -> None:
        self._units, self._rule, self._rng = units, rule, rng
        self._grids: dict[_Slots, Truths | None] = {}

    def tables(self) -> list[Allowed]:
        slots = range(self._units.slots)
        if len(slots) == 1:
            return self._family([(0,)]) or []
        codes, obeys = self._checking_units()
        found: list[Allowed] = []
        is_unexplained = ~obeys
        distant = [pair for pair in itertools.combinations(slots, 2) if pair[1] > pair[0] + 1]
        for family in ([(slot,) for slot in slots], list(itertools.pairwise(slots)), distant):
            if not 0 < len(family) <= _MOST_PAIRS_OF_SLOTS:
                continue
            # Under an order such as "nobody gets younger", a household's neighbours say it all.
            if not is_unexplained.any():
                break
            for tables in self._candidates(family):
                if Constraints(tuple(tables)).hold_for(codes)[obeys].all():
                    holds = self._hold_in_a_model(tables, family, codes)
                    found += tables if (is_unexplained & ~holds).any() else []
                    is_unexplained &= holds
                    break
        return found

    def _hold_in_a_model(
        self, tables: Sequence[Allowed], family: Sequence[_Slots], codes: Codes
    ) -> Truths:
        """Whether each unit passes the tables, which do not reach over a gap in a panel."""
        is_gap = ~self._units.is_present(codes) & self._units.has_index
        pairs = zip(tables, family, strict=True)
        return np.all([each.holds_for(codes) | is_gap[:, own].any(1) for each, own in pairs], 0)

    def _candidates(self, family: Sequence[_Slots]) -> Iterator[list[Allowed]]:
        """Tables for all slots, since an empty one repeats a row, and then for filled ones only."""
        if tables := self._family(family):
            yield tables
            yield list(map(self._where_present, tables, family))

    def _family(self, family: Sequence[_Slots]) -> list[Allowed] | None:
        tables = []
        for slots in family:
            # Without an index, a unit's rows are always its first ones.
            tried = slots if self._units.has_index else tuple(range(len(slots)))
            if tried not in self._grids:
                self._grids[tried] = self._grid(tried)
            if (cells := self._grids[tried]) is None:
                return None
            tables.append(Allowed(self._units.columns_in(self._rule, slots), cells))
        return tables

    def _grid(self, slots: _Slots) -> Truths | None:
        """The cells in which a unit with rows in these slots can obey, unless they are too many."""
        units = self._units
        columns = units.columns_in(self._rule, slots)
        sizes = [units.schema.sizes[at] for at in columns]
        binned = [at for at in columns if units.domains[at].has_bins]
        tries = 2 ** len(binned) + (_DRAWS_INSIDE_BINS if binned else 1)
        # Where a grid has too many cells to try, each run of so many is tried as one.
        for run in range(1, _LONGEST_RUN + 1):
            runs = np.where([units.domains[at].is_grid for at in columns], run, 1)
            shape = (-(np.negative(sizes) // runs)).tolist()
            if math.prod(shape) * tries * len(units.domains) <= _MOST_VALUES_TRIED:
                break
        else:
            return None
        if not columns or math.prod(sizes) > _MOST_VALUES_TRIED:
            return None
        cells = np.indices(shape).reshape(len(shape), -1).T * runs
        allowed = self._can_obey(slots, cells, run, tries, binned, self._rng)
        if binned and len(doubted := cells[~allowed]):
            affordable = _MOST_VALUES_RETRIED // len(doubted) // len(units.domains)
            if more := min(affordable, _MOST_SECOND_DRAWS):
                allowed[~allowed] = self._can_obey(
                    slots, doubted, run, more, [], self._rng.spawn(1)[0]
                )
        spread = (np.arange(size) // each for size, each in zip(sizes, runs, strict=True))
        return allowed.reshape(shape)[np.ix_(*spread)]

    def _can_obey(
        self,
        slots: _Slots,
        cells: Codes,
        run: int,
        tries: int,
        cornered: list[int],
        rng: np.random.Generator,
    ) -> Truths:
        """For each cell, whether any of so many units in it obeys the rule.

        The first tries are the cell's corners in the columns `cornered`, where a rule such as
        `a <= b` is at its best. On a grid, a cell stands for the `run` that starts with it.
        """
        units = self._units
        codes = random_codes(units, len(cells) * tries, rng)
        codes[:, units.columns_in(self._rule, slots)] = cells.repeat(tries, axis=0)
        units.set_present(codes, np.isin(range(units.slots), slots))
        attempt = np.arange(len(codes)) % tries
        ends = {
            column: np.where(attempt < 2 ** len(cornered), (attempt >> bit & 1) * 2 - 1, 0)
            for bit, column in enumerate(cornered)
        }
        for column in units.columns_in(self._rule, slots):
            if run > 1 and units.domains[column].is_grid:
                at_end = ends.get(column, np.zeros(len(codes), int))
                steps = np.where(
                    at_end, (at_end > 0) * (run - 1), rng.integers(run, size=len(codes))
                )
                codes[:, column] = (codes[:, column] + steps).clip(
                    max=units.schema.sizes[column] - 1
                )
        values = units.values_of(codes, rng)
        for column, at_end in ends.items():
            values[column] = units.values_in(column, codes[:, column], at_end, rng)
        return self._obeys(codes, values).reshape(-1, tries).any(axis=-1)

    def _obeys(self, codes: Codes, values: Sequence[np.ndarray]) -> Truths:
        ((_, breaks),) = self._units.breaches(codes, values, [self._rule])
        return ~breaks.any(axis=1)

    def _checking_units(self) -> tuple[Codes, Truths]:
        """Invented units, filled as real ones are, and whether each obeys the rule.

        Most have few rows, since a large unit seldom obeys by chance.
        """
        units, rng = self._units, self._rng
        count = min(_CHECKING_UNITS, _MOST_VALUES_TRIED // 10 // len(units.domains))
        codes = random_codes(units, count, rng)
        rows = np.where(rng.random(count) < 0.7, 3, units.slots)
        rows = rng.integers(1, rows + 1)
        ranks = rng.permuted(np.tile(np.arange(units.slots), (count, 1)), axis=1)
        units.set_present(codes, ranks < rows[:, None])
        values = units.values_of(codes, rng)
        filled = units.schema.encode(units.study.to_units(units.declared_table(values)))
        return filled, self._obeys(codes, values)

    def _where_present(self, table: Allowed, slots: _Slots) -> Allowed:
        units = self._units
        if units.has_index:
            presence = tuple(units.presence[slot] for slot in slots)
            is_filled = np.indices([2] * len(slots)).all(axis=0)
        else:
            presence, is_filled = units.presence, np.arange(units.slots) >= slots[-1]
        is_empty = ~is_filled.reshape(*is_filled.shape, *[1] * table.cells.ndim)
        return Allowed((*presence, *table.columns), is_empty | table.cells)
