"""Rows from a chain of regressions, each column drawn given those before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from synrd_pytest.methods.constrained import Step
from synrd_pytest.methods.marginals import Codes, Table, empty_codes
from synrd_pytest.methods.moments.features import ModelColumn
from synrd_pytest.methods.moments.regression import Regression

_BLOCK_ROWS = 2**17
_BATCH_ROWS = 2**12


@dataclass(frozen=True)
class Chain:
    """A model to draw from, and the ρ that it cost."""

    columns: Sequence[ModelColumn]
    regressions: Sequence[Regression]
    spent: float

    def sample(self, rows: int, rng: np.random.Generator) -> Codes:
        """Independent rows."""
        codes = empty_codes(rows, [len(column.level_of) for column in self.columns])
        for start in range(0, rows, _BLOCK_ROWS):
            block = codes[start : start + _BLOCK_ROWS]
            for regression in self.regressions:
                block[:, regression.design.column] = _draw(regression, block, rng)
            for at, column in enumerate(self.columns):
                if len(column.shares) < len(column.level_of):
                    block[:, at] = _codes(column, block[:, at], rng)
        return codes

    def steps(self) -> list[Step]:
        return [Step(each.design.column, partial(self._chances, each)) for each in self.regressions]

    def _chances(self, regression: Regression, codes: Codes) -> tuple[Table, Codes]:
        levels = np.zeros(codes.shape, np.uint8, order="F")
        for parent in regression.design.parents:
            levels[:, parent] = self.columns[parent].level_of.take(codes[:, parent])
        chances, groups = _level_chances(regression, levels)
        column = self.columns[regression.design.column]
        within_level = column.code_shares / column.shares[column.level_of]
        return chances.T[:, column.level_of] * within_level, groups


def _level_chances(regression: Regression, levels: Codes) -> tuple[Table, Codes]:
    """Levels × the distinct combinations of the parents, and the combination of each row."""
    distinct, index = regression.design.distinct(levels)
    batches = np.array_split(distinct, 1 + len(distinct) // _BATCH_ROWS)
    return np.hstack([regression.probabilities(batch) for batch in batches]), index


def _draw(regression: Regression, levels: Codes, rng: np.random.Generator) -> Codes:
    probabilities, index = _level_chances(regression, levels)
    uniform = rng.random(len(levels))
    drawn = np.zeros(len(levels), np.uint8)
    below: Table = np.zeros(probabilities.shape[1])
    for probability in probabilities[:-1]:
        below += probability
        drawn += below.take(index) <= uniform
    return drawn


def _codes(column: ModelColumn, levels: Codes, rng: np.random.Generator) -> Codes:
    """A code of each row's level, in proportion to its share."""
    codes = np.empty_like(levels)
    for level, share in enumerate(column.shares):
        (members,), (rows,) = np.nonzero(column.level_of == level), np.nonzero(levels == level)
        codes[rows] = rng.choice(members, len(rows), p=column.code_shares[members] / share)
    return codes
