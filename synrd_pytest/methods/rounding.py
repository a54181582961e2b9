"""Dealing values to rows in as near to their chances as whole numbers allow."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.methods.marginals import Codes, Table, cell_index


def shuffle_within_groups(groups: Codes, rng: np.random.Generator) -> NDArray[np.intp]:
    """The row numbers in order of group, and in random order inside each group.

    Without the shuffle, columns that share parents would be dealt out in step with each other,
    and come out strongly correlated whatever the model says.
    """
    # One sort of (group, random bits, row) packed in a word beats a shuffle and an argsort.
    row_bits = len(groups).bit_length()
    group_shift = 63 - int(groups.max(initial=0)).bit_length()
    keys = rng.integers(1 << (group_shift - row_bits), size=len(groups))
    keys <<= row_bits
    keys |= np.arange(len(groups))
    keys |= np.left_shift(groups, group_shift, dtype=np.int64)
    keys.sort()
    keys &= (1 << row_bits) - 1
    return keys


def round_counts(
    group_rows: NDArray[np.intp], probabilities: Table, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Share each group's rows among the values, rounding each share up or down without bias."""
    cumulative = probabilities.cumsum(axis=1)
    cumulative /= cumulative[:, -1:]
    rows = group_rows[:, None]
    bounds = (cumulative * rows + rng.random(rows.shape)).astype(np.intp)
    return np.diff(np.minimum(bounds, rows), axis=1, prepend=0)


def fill_by_rounding(
    codes: Codes,
    sizes: Sequence[int],
    columns: Sequence[int],
    given: Sequence[int],
    conditional: Table,
    rng: np.random.Generator,
) -> None:
    """Fill in `columns`. `conditional` has a row of their chances for each cell of `given`."""
    groups = cell_index(codes, sizes, given)
    counts = round_counts(np.bincount(groups, minlength=len(conditional)), conditional, rng)
    order = shuffle_within_groups(groups, rng)
    values = np.indices([sizes[column] for column in columns], dtype=codes.dtype)
    for column, value in zip(columns, values, strict=True):
        codes[:, column][order] = np.tile(value.ravel(), len(counts)).repeat(counts.ravel())
