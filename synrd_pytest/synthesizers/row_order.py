"""Shuffling a synthesizer's rows, and measuring the order that the shuffle would hide."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.domains.schema import Schema

BLOCK_ROWS = 2**18
_MOST_NEIGHBOURS = 2**14


def shuffled(arrays: Sequence[Array], rng: np.random.Generator) -> list[Array]:
    """The columns with their rows in random order, since some samplers return sorted rows.

    Each row is dealt to a random pile, and each pile is then shuffled (Rao and Sandelius). So the
    time stays linear when the rows outgrow the processor's cache.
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


def clumping(schema: Schema, arrays: Sequence[Array], *, is_packed: bool) -> dict[str, float]:
    """For each column, Cohen's kappa between the level of a row and that of the next row.

    It is 0 in a random order, 1 in a sorted column, and negative where levels take turns.
    """
    neighbours = len(arrays[0]) - 1
    if neighbours < 1:
        return {}
    first = np.random.default_rng(0).choice(neighbours, min(neighbours, _MOST_NEIGHBOURS), False)
    rows = np.concatenate([first, first + 1])
    kappas = {}
    for (name, domain), array in zip(schema.items(), arrays, strict=True):
        codes = domain.encode(pd.Series(domain.unpack(array[rows]))) if is_packed else array[rows]
        alike = np.mean(codes[: len(first)] == codes[len(first) :])
        chance = np.square(np.bincount(codes) / len(codes)).sum()
        kappas[name] = round(float((alike - chance) / (1 - chance)), 3) if chance < 1 else 0.0
    return kappas
