"""How far a synthesizer's rows are from a random order, which shuffling them would hide."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.domains.schema import Schema

_MOST_NEIGHBOURS = 2**14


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
