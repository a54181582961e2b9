"""A uniform shuffle of rows whose time stays linear when they outgrow the processor's cache."""

from collections.abc import Sequence

import numpy as np

from synrd_pytest.domains import Array

BLOCK_ROWS = 2**18


def shuffled(arrays: Sequence[Array], rng: np.random.Generator) -> list[Array]:
    """The columns with their rows in random order, since some samplers return sorted rows.

    Each row is dealt to a random pile, and each pile is then shuffled (Rao and Sandelius).
    """
    rows = len(arrays[0])
    sizes = np.diff([*range(0, rows, BLOCK_ROWS), rows])
    if len(sizes) < 2:
        order = rng.permutation(rows)
        return [array.take(order) for array in arrays]
    dealt = rng.multinomial(sizes, np.full(len(sizes), 1 / len(sizes)))  # blocks × piles
    ends = dealt.sum(axis=0).cumsum()
    free = ends - dealt.sum(axis=0)
    columns = [np.empty_like(array) for array in arrays]
    for start, counts in zip(range(0, rows, BLOCK_ROWS), dealt, strict=True):
        places = np.repeat(free - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        rng.shuffle(places)
        free += counts
        for column, array in zip(columns, arrays, strict=True):
            column[places] = array[start : start + BLOCK_ROWS]
    for start, end in zip([0, *ends[:-1]], ends, strict=True):
        order = rng.permutation(end - start)
        for column in columns:
            column[start:end] = column[start:end].take(order)
    return columns
