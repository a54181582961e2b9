"""Three ways to find the real row that a synthetic row may have been made from.

The two for near copies take arrays of rows by columns, with the codes of categories, and NaN for a
missing number.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array

_QUERY_ROWS = 150
_REAL_QUERY_ROWS = 300
# A row singles out its nearest real row if the next one is this many times further away.
_GAP = 3
# A row that is moved by so many times its distance to the second nearest has lost its source.
_SHIFTS = (0.5, 2.0)
_MOST_DIMENSIONS_PER_COLUMN = 12
_DISTANCES_AT_ONCE = 1 << 18
_MIX = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 1 << 15


@dataclass(frozen=True)
class Matches:
    """Of `checked` synthetic rows, `rows` single out the real rows `sources`.

    `chance` is the share of `chance_checked` rows that single out a real row without being its
    copy, and `excess` is the share of the synthetic rows that chance does not explain.
    """

    rows: Array
    sources: Array
    checked: int
    chance_checked: int
    chance: float
    excess: float

    @property
    def share(self) -> float:
        return len(self.rows) / self.checked


def evenly_spaced(count: int, most: int) -> Array:
    """At most `most` of the positions below `count`."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)


class SameRow:
    """Finds rows that equal a real row. It knows rows by what `hash_rows` gives."""

    def __init__(self, real: Array) -> None:
        self._known, counts = np.unique(real, return_counts=True)
        self._unique = self._known[counts == 1]
        self.distinct_rows, self.unique_rows = len(self._known), len(self._unique)

    def is_real(self, rows: Array) -> Array:
        """Whether each row is in the real table."""
        return pd.Series(rows).isin(self._known).to_numpy()

    def is_unique_real(self, rows: Array) -> Array:
        """Whether each row is in the real table exactly once."""
        return pd.Series(rows).isin(self._unique).to_numpy()


def hash_rows(columns: Sequence[Array]) -> Array:
    """A hash of each row, from one array for each column."""
    hashes = np.ones(len(columns[0]), np.uint64)
    for start in range(0, len(hashes), _CHUNK):
        chunk = hashes[start : start + _CHUNK]
        for column in columns:
            part = column[start : start + _CHUNK]
            if part.dtype.kind == "f":
                # Single precision, so that a copy is still seen after a trip through a text file.
                part = np.nan_to_num(part + 0.0, nan=np.inf).astype(np.float32).view(np.uint32)
            chunk += part.astype(np.uint64)
            chunk *= _MIX
        chunk ^= chunk >> np.uint64(29)
    return hashes


class AllButOneColumn:
    """Finds rows that equal a real row, except in one column where they may hold anything."""

    def __init__(self, real: Array) -> None:
        self.row_hashes: Array = np.zeros(len(real), np.uint64)
        for column in range(real.shape[1]):
            self.row_hashes += _value_hashes(real, column)
        self._keys, self._first_rows, self._counts = [], [], []
        repeats = np.empty(real.shape, np.int8, order="F")
        for column in range(real.shape[1]):
            positions, keys = pd.factorize(self.row_hashes - _value_hashes(real, column))
            counts = np.minimum(np.bincount(positions), 3).astype(np.int8)
            first_rows = np.empty(len(keys), np.int32)
            first_rows[positions] = np.arange(len(real))
            self._keys.append(pd.Index(keys))
            self._first_rows.append(first_rows)
            self._counts.append(counts)
            repeats[:, column] = counts[positions]
        self._real_rows = len(real)
        # A real row is compared with the others, so it does not count as its own match.
        self._chance_of_one, self._chance_of_any = _shares(repeats - 1)

    def match(self, rows: Array) -> Matches:
        """The matches for the column, or the free choice of a column, with the highest excess."""
        values = [_value_hashes(rows, column) for column in range(rows.shape[1])]
        whole = sum(values)
        counts, sources = np.zeros((2, *rows.shape), np.int32)
        for column, keys in enumerate(self._keys):
            found = keys.get_indexer(whole - values[column])
            counts[:, column] = np.where(found >= 0, self._counts[column][found], 0)
            sources[:, column] = self._first_rows[column][found]
        of_one, of_any = _shares(counts)
        # Piling up on common rows matches many, and spreading over a small domain reaches the
        # unique ones. Only copying does both.
        excess = np.minimum(of_one - self._chance_of_one, of_any - self._chance_of_any)
        best = int(excess.argmax())
        is_single = counts == 1
        if best < rows.shape[1]:
            is_single[:, np.arange(rows.shape[1]) != best] = False
        matched = np.flatnonzero(is_single.any(axis=1))
        return Matches(
            rows=matched,
            sources=sources[matched, is_single[matched].argmax(axis=1)],
            checked=len(rows),
            chance_checked=self._real_rows,
            chance=float(self._chance_of_one[best]),
            excess=float(excess[best]),
        )


def _shares(counts: Array) -> tuple[Array, Array]:
    """The shares of rows with one match and with any, for each column and then for some column."""
    of_one, of_any = (
        np.append(is_met.sum(axis=0), is_met.any(axis=1).sum()) / max(len(counts), 1)
        for is_met in (counts == 1, counts >= 1)
    )
    return of_one, of_any


def _value_hashes(table: Array, column: int) -> Array:
    """A hash of each value and its column. A row's hash is their sum, so one can be taken out."""
    # Single precision, so that a copy is still one after a trip through a network or a text file.
    with np.errstate(over="ignore"):
        values = table[:, column].astype(np.float32) + np.float32(0)
    values[np.isnan(values)] = np.inf
    return pd.util.hash_array(values.view(np.uint32).astype(np.uint64) + np.uint64(column << 32))


class NearestRow:
    """Finds rows that are much nearer to one real row than to any other.

    Numbers count in standard deviations, and a different category or missingness counts as one.
    """

    def __init__(self, real: Array, is_categorical: Sequence[bool], row_hashes: Array) -> None:
        frame = pd.DataFrame(real)
        self._centres = frame.mean().fillna(0).to_numpy()
        self.scales = frame.std().fillna(0).replace(0, 1).to_numpy()
        self._has_missing = frame.isna().any().tolist()
        self._levels = {
            column: _level_points(int(real[:, column].max(initial=0)) + 1)
            for column in np.flatnonzero(is_categorical).tolist()
        }
        # A third copy of a row changes neither the nearest distance nor the next, even to itself.
        hashes = pd.Series(row_hashes)
        self._kept = np.flatnonzero(hashes.groupby(hashes, sort=False).cumcount() < 3)
        self._points = self._embed(real[self._kept])
        self._half_norms = np.einsum("ij,ij->i", self._points, self._points) / 2
        self._real_checked = min(len(real), _REAL_QUERY_ROWS)
        self._chance = 0.0
        if len(real):
            _, distances = self._nearest(real[evenly_spaced(len(real), _REAL_QUERY_ROWS)], 3)
            self._chance = float(_singles_out(distances[:, 1:]).mean())

    def match(self, rows: Array) -> Matches:
        """The matches among a sample of the rows. Exact ones are left to `AllButOneColumn`."""
        sample = evenly_spaced(len(rows), _QUERY_ROWS)
        nearest, distances = self._nearest(rows[sample], 2)
        is_near = _singles_out(distances) & (distances[:, 0] > 0)
        return Matches(
            rows=sample[is_near],
            sources=self._kept[nearest[is_near, 0]],
            checked=len(sample),
            chance_checked=self._real_checked,
            chance=self._chance,
            excess=float(is_near.mean()) - self._chance,
        )

    def allow_for_position(self, rows: Array, matches: Matches) -> Matches:
        """The matches, with chance raised to the share that remains when the rows are moved.

        Real rows understate chance if most of them are tied, as on zeros or round numbers, and the
        synthetic rows are spread among the rest. A copy loses its source when its numbers are
        moved, while such rows single out another real row as often as before.
        """
        rows = rows[evenly_spaced(len(rows), _QUERY_ROWS)]
        _, distances = self._nearest(rows, 2)
        rng = np.random.default_rng(0)
        shifts = rng.uniform(*_SHIFTS, rows.shape) * rng.choice([-1, 1], rows.shape)
        shifts *= distances[:, 1:] * self.scales
        shifts[:, list(self._levels)] = 0
        is_whole = (np.nan_to_num(rows) % 1 == 0).all(axis=0)
        shifts[:, is_whole] = shifts[:, is_whole].round()
        moved = np.concatenate([rows + shifts, rows - shifts])
        _, distances = self._nearest(moved, 2)
        chance = float((_singles_out(distances) & (distances[:, 0] > 0)).mean())
        if chance <= matches.chance:
            return matches
        excess = matches.share - chance
        return replace(matches, chance_checked=len(moved), chance=chance, excess=excess)

    def _embed(self, rows: Array) -> Array:
        parts = []
        for column, values in enumerate(rows.T):
            if (levels := self._levels.get(column)) is not None:
                parts.append(levels[np.minimum(values, len(levels) - 1).astype(np.intp)])
                continue
            standard = (values - self._centres[column]) / self.scales[column]
            is_missing = np.isnan(values)
            parts.append(np.where(is_missing, 0, standard))
            if self._has_missing[column]:
                parts.append(is_missing)
        return np.column_stack(parts)

    def _nearest(self, rows: Array, count: int) -> tuple[Array, Array]:
        """The positions of the `count` nearest real rows to each row, and their distances."""
        queries = self._embed(rows)
        nearest = np.empty((len(rows), count), np.intp)
        step = max(8, _DISTANCES_AT_ONCE // len(self._points))
        for start in range(0, len(rows), step):
            closeness = queries[start : start + step] @ self._points.T
            closeness -= self._half_norms
            for rank in range(count):
                found = nearest[start : start + step, rank] = closeness.argmax(axis=1)
                closeness[np.arange(len(found)), found] = -np.inf
        return nearest, np.linalg.norm(self._points[nearest] - queries[:, None], axis=2)


def _singles_out(distances: Array) -> Array:
    return _GAP * distances[:, 0] < distances[:, 1]


def _level_points(levels: int) -> Array:
    """A point for each level and one for all higher codes, each about 1 from the others."""
    if levels <= _MOST_DIMENSIONS_PER_COLUMN:
        return np.eye(levels + 1, levels) / np.sqrt(2)
    points = np.random.default_rng(0).normal(size=(levels + 1, _MOST_DIMENSIONS_PER_COLUMN))
    return points / np.linalg.norm(points, axis=1, keepdims=True) / np.sqrt(2)
