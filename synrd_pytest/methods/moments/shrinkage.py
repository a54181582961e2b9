"""Shrinking what cannot be told from noise, by as much as the table's other effects suggest.

The effects that join the same columns form a block, and share an unknown strength, which may be 0.
How common each strength is, in the whole table and in each column, is learnt from the noisy
effects themselves (empirical Bayes). So a column that goes with nothing is left going with nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from synrd_pytest.methods.marginals import Columns, Table

# The variances that a block's leading effect may have, and how common each is thought to be in
# pairs of columns and in wider blocks.
_STRENGTHS = np.array([0, *4.0 ** np.arange(-8, 1)])
_BELIEFS = np.array([[6, 1, 1, 2, 6, 8, 8, 6, 3, 1], [10, 4, 4, 6, 6, 6, 4, 2, 0.4, 0.1]])
_BELIEFS /= _BELIEFS.sum(axis=1, keepdims=True)
# Within a block, many effects are smaller than its strength says, and a few are larger.
_SPREADS, _SPREAD_SHARES = np.array([0.3, 1.0, 3.0]), np.array([0.4, 0.5, 0.1])
# What is believed beforehand counts as this many blocks of the table, and of a column.
_TABLE_BLOCKS, _COLUMN_BLOCKS = 10.0, 5.0
# The columns of a block are not independent witnesses, so each counts for less than one.
_COLUMN_POWER = 0.7
_STEPS = 20
# An effect whose variance is below this, over the number of rows, would seldom be significant.
_WEAK = 2.0
# Noise whose variance is below this, over the number of rows, is about as large as sampling error.
_SLIGHT_NOISE = 4.0


class Effects(NamedTuple):
    """Noisy effects with their variances, and the number of each one's block.

    An effect's variance beforehand is its block's strength times its own `shapes`.
    """

    values: Table
    variances: Table
    shapes: Table
    block_of: NDArray[np.intp]


@dataclass(frozen=True)
class Strengths:
    """The expected strength of each measured block, and of other pairs and wider blocks."""

    measured: Mapping[Columns, float] = field(default_factory=dict)
    usual: Sequence[float] = tuple(_BELIEFS @ _STRENGTHS)

    def of(self, block: Columns) -> float:
        return self.measured.get(block, self.usual[len(block) > 2])


def shrunk(effects: Effects, blocks: Sequence[Columns], rows: float) -> tuple[Table, Strengths]:
    """The expected true effects. A pair that is most likely weak, or lost in noise, gets none."""
    values, variances, shapes, block_of = effects
    if not len(values):
        return values, Strengths()
    priors = np.multiply.outer(np.outer(_SPREADS, _STRENGTHS), shapes)
    totals = priors + variances
    logs = -(values**2 / totals + np.log(totals)) / 2
    highest = logs.max(axis=0)
    densities = _SPREAD_SHARES[:, None, None] * np.exp(logs - highest)
    kept = (densities * priors / totals).sum(axis=0) / densities.sum(axis=0)
    by_strength = highest + np.log(densities.sum(axis=0))
    evidence = np.column_stack([np.bincount(block_of, each, len(blocks)) for each in by_strength])
    is_wide = np.array([len(block) > 2 for block in blocks])
    likelihoods = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    chances, common = _strength_chances(likelihoods, blocks, is_wide.astype(np.intp))
    least_noise = np.full(len(blocks), 1.0)
    np.minimum.at(least_noise, block_of, variances)
    # Noise beyond a few standard errors hides stronger effects, and does more harm if let through.
    excess = np.maximum(least_noise * rows - _SLIGHT_NOISE, 0)
    is_hidden = (_WEAK + excess)[:, None] > _STRENGTHS * rows
    is_weak = ~is_wide & ((chances * is_hidden).sum(axis=1) > _WEAK / (2 * _WEAK + excess))
    means = values * (chances[block_of] * kept.T).sum(axis=1) * ~is_weak[block_of]
    measured = dict(zip(blocks, (chances @ _STRENGTHS).tolist(), strict=True))
    return means, Strengths(measured, (common @ _STRENGTHS).tolist())


def _strength_chances(
    likelihoods: Table, blocks: Sequence[Columns], kinds: NDArray[np.intp]
) -> tuple[Table, Table]:
    """The chance of each strength in each block, and in pairs and in wider blocks at large."""
    is_kind = (kinds == np.arange(2)[:, None]).astype(float)
    # A column is one member of its pairs, and another of its wider blocks.
    entries = [(at, 2 * column + kinds[at]) for at, block in enumerate(blocks) for column in block]
    members = csr_array((np.ones(len(entries)), tuple(np.transpose(entries))))
    prior = _BELIEFS[kinds]
    for _ in range(_STEPS):
        chances = _normalised(prior * likelihoods)
        common = _normalised(is_kind @ chances + _TABLE_BLOCKS * _BELIEFS)
        usual = common[np.arange(members.shape[1]) % 2]
        own = _normalised(members.T @ chances + _COLUMN_BLOCKS * usual)
        prior = common[kinds] * np.exp(_COLUMN_POWER * (members @ np.log(own / usual)))
    return _normalised(prior * likelihoods), common


def _normalised(weights: Table) -> Table:
    normalised: Table = weights / weights.sum(axis=1, keepdims=True)
    return normalised
