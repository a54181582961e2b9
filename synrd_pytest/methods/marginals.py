"""Exact tables of counts over integer codes. Nothing here is private until noise is added."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Codes: TypeAlias = NDArray[np.integer[Any]]
Table: TypeAlias = NDArray[np.float64]
Columns: TypeAlias = tuple[int, ...]

# Columns are counted as one if their table is within both of these limits.
_MOST_COLUMNS_IN_BUNDLE = 8
_MOST_CELLS_IN_BUNDLE = 255
# For fewer rows, counting two at a time saves less than its larger table costs.
_FEWEST_ROWS_IN_TWOS = 100_000


def cells(sizes: Sequence[int], columns: Sequence[int]) -> int:
    """The number of cells in the table over these columns."""
    return math.prod([sizes[column] for column in columns])


def small_subsets(
    sizes: Sequence[int], columns: Sequence[int], *, max_cells: float, max_columns: int
) -> list[Columns]:
    """The non-empty subsets of `columns` within both limits, each in ascending order."""
    found: list[tuple[Columns, int]] = [((), 1)]
    for column in sorted(columns):
        found += [
            ((*subset, column), size * sizes[column])
            for subset, size in found
            if len(subset) < max_columns and size * sizes[column] <= max_cells
        ]
    return [subset for subset, _ in found[1:]]


def empty_codes(rows: int, sizes: Sequence[int]) -> Codes:
    """Room for `rows` rows, in the layout and type that every method returns."""
    return np.empty((rows, len(sizes)), dtype=np.min_scalar_type(max(sizes)), order="F")


def cell_index(codes: Codes, sizes: Sequence[int], columns: Sequence[int]) -> Codes:
    """Each row's position in the flattened table over `columns`; all 0 if there are none."""
    # The narrowest type that fits is several times faster than int64.
    count = cells(sizes, columns)
    index = np.zeros(len(codes), dtype=np.min_scalar_type(count) if count < 2**32 else np.int64)
    for place, column in enumerate(columns):
        if place:
            index *= sizes[column]
        np.add(index, codes[:, column], out=index, casting="unsafe")
    return index


def count(codes: Codes, sizes: Sequence[int], columns: Sequence[int]) -> Table:
    """The table of counts, with one axis for each of `columns`, in their order.

    Adding or removing a row changes one cell by 1.
    """
    flat = _tally(cell_index(codes, sizes, columns), cells(sizes, columns))
    return flat.astype(np.float64).reshape([sizes[column] for column in columns])


def _tally(index: Codes, size: int) -> NDArray[np.intp]:
    """How often each number below `size` occurs. Many single bytes are counted two at a time."""
    if index.itemsize > 1 or len(index) < _FEWEST_ROWS_IN_TWOS:
        return np.bincount(index, minlength=size)
    even = len(index) - len(index) % 2
    twos = np.bincount(index[:even].view(np.uint16), minlength=size * 256)
    table = twos.reshape(size, 256)[:, :size]
    return table.sum(axis=0) + table.sum(axis=1) + np.bincount(index[even:], minlength=size)


def count_pairs(
    codes: Codes, sizes: Sequence[int], pairs: Sequence[Columns]
) -> Iterator[tuple[int, Table]]:
    """The position of each pair and its table of counts, in no fixed order.

    Reading the rows is what takes time. So small columns are bundled, and one pass over the rows
    for two bundles counts all the pairs between them.
    """
    most_cells = min(_MOST_CELLS_IN_BUNDLE, math.isqrt(len(codes) // 2))
    bundles: list[Columns] = []
    for column in sorted({column for pair in pairs for column in pair}):
        has_room = bundles and len(bundles[-1]) < _MOST_COLUMNS_IN_BUNDLE
        if has_room and cells(sizes, bundles[-1]) * sizes[column] <= most_cells:
            bundles[-1] += (column,)
        else:
            bundles.append((column,))
    bundle_sizes = [cells(sizes, bundle) for bundle in bundles]
    bundled = empty_codes(len(codes), bundle_sizes)
    places: dict[int, tuple[int, slice]] = {}
    for at, bundle in enumerate(bundles):
        bundled[:, at] = cell_index(codes, sizes, bundle)
        start = 0
        for column in bundle:
            places[column] = at, slice(start, start + sizes[column])
            start += sizes[column]
    between = defaultdict(list)
    for index, (a, b) in enumerate(pairs):
        between[places[a][0], places[b][0]].append(index)

    shapes = [tuple([sizes[column] for column in bundle]) for bundle in bundles]
    for (first, second), indices in between.items():
        if first == second:
            table = np.diag(count(bundled, bundle_sizes, (first,)))
        else:
            table = count(bundled, bundle_sizes, (first, second))
        if len(shapes[first]) > 1:
            table = _values_by_cell(shapes[first]) @ table
        if len(shapes[second]) > 1:
            table = table @ _values_by_cell(shapes[second]).T
        for index in indices:
            a, b = pairs[index]
            yield index, table[places[a][1], places[b][1]]


@lru_cache(maxsize=256)
def _values_by_cell(shape: tuple[int, ...]) -> Table:
    """A row for each value of each axis, with a 1 at the cells that have that value."""
    rows = [np.eye(size)[:, cell_positions(shape, (axis,))] for axis, size in enumerate(shape)]
    return np.concatenate(rows)


def cell_positions(shape: tuple[int, ...], axes: Sequence[int]) -> NDArray[np.int32]:
    """For each cell of a table, its position in the flattened table over some of its axes."""
    kept = [shape[axis] for axis in axes]
    table = np.arange(math.prod(kept), dtype=np.int32).reshape(kept)
    aligned = table.transpose(sorted(range(len(axes)), key=axes.__getitem__))
    positions = np.empty(shape, np.int32)
    positions[...] = aligned.reshape([size if at in axes else 1 for at, size in enumerate(shape)])
    return positions.ravel()


def distance(counts: Table, estimate: Table) -> float:
    """The L1 distance between counts and an estimate of them.

    If the estimate is public, adding or removing a row changes this by at most 1.
    """
    return float(np.abs(counts - estimate).sum())


def dependence(counts: Table) -> float:
    """n·R: how far the first axis is from independent of the others, in rows.

    R is the total variation distance between the joint distribution and the product of its two
    margins. Adding or removing a row changes n·R by at most 2. Replacing one changes R by at most
    3/n + 2/n².
    """
    joint = counts.reshape(len(counts), -1)
    first = joint.sum(axis=1)
    rows = first.sum()
    if rows == 0:
        return 0.0
    return distance(joint, np.outer(first / rows, joint.sum(axis=0))) / 2
