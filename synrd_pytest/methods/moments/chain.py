"""Rows from a chain of regressions, each column drawn given those before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.methods.constrained import Step
from synrd_pytest.methods.marginals import Codes, Columns, Table, empty_codes
from synrd_pytest.methods.moments.dealing import dealt
from synrd_pytest.methods.moments.features import ModelColumn
from synrd_pytest.methods.moments.regression import Regression
from synrd_pytest.methods.moments.terms import Floats

_BLOCK_ROWS = 2**17
_BATCH_ROWS = 2**12


@dataclass(frozen=True)
class Chain:
    """A model to draw from, and the ρ that it cost."""

    columns: Sequence[ModelColumn]
    regressions: Sequence[Regression]
    breakdowns: Columns
    spent: float

    def sample(self, rows: int, rng: np.random.Generator) -> Codes:
        """Independent rows."""
        levels = blank_levels(rows, len(self.columns))
        for start in range(0, rows, _BLOCK_ROWS):
            block = levels[start : start + _BLOCK_ROWS]
            for regression in self.regressions:
                block[:, regression.at] = drawn(*level_chances(regression, block), rng)
        return self._codes(levels, rng)

    def sample_by_rounding(self, rows: int, rng: np.random.Generator) -> Codes:
        """Rows whose tables of two columns, also within each breakdown, are near the model's."""
        levels = blank_levels(rows, len(self.columns))
        for start in range(0, rows, _BLOCK_ROWS):
            block = levels[start : start + _BLOCK_ROWS]
            for place, regression in enumerate(self.regressions):
                chances, index = level_chances(regression, block)
                earlier = [each.at for each in self.regressions[:place]]
                groups = [at for at in earlier if at in self.breakdowns]
                block[:, regression.at] = dealt(chances.T[index], block, earlier, groups, rng)
        return self._codes(levels, rng)

    def steps(self) -> list[Step]:
        return [Step(each.at, partial(self._chances, each)) for each in self.regressions]

    def _chances(self, regression: Regression, codes: Codes) -> tuple[Table, Codes]:
        levels = blank_levels(*codes.shape)
        for parent in regression.predictors.parents:
            levels[:, parent] = self.columns[parent].level_of.take(codes[:, parent])
        chances, groups = level_chances(regression, levels)
        column = regression.column
        within_level = column.code_shares / column.shares[column.level_of]
        return chances.T[:, column.level_of] * within_level, groups

    def _codes(self, levels: Codes, rng: np.random.Generator) -> Codes:
        codes = empty_codes(len(levels), [len(column.level_of) for column in self.columns])
        for at, column in enumerate(self.columns):
            codes[:, at] = _codes_of(column, levels[:, at], rng)
        return codes


def blank_levels(rows: int, columns: int) -> Codes:
    """Room for the levels of some rows."""
    return np.zeros((rows, columns), np.uint8, order="F")


def level_chances(regression: Regression, levels: Codes) -> tuple[Floats, NDArray[np.intp]]:
    """Levels × the distinct combinations of the parents, and the combination of each row."""
    predictors = regression.predictors
    distinct, index = predictors.distinct(levels)
    batches = np.array_split(distinct, 1 + len(distinct) // _BATCH_ROWS)
    return np.hstack([regression.probabilities(predictors.values(b)) for b in batches]), index


def drawn(chances: Floats, index: NDArray[np.intp], rng: np.random.Generator) -> Codes:
    """A level for each row, whose chances are the column `index` of levels × combinations."""
    uniform = rng.random(len(index), np.float32)
    levels = np.zeros(len(index), np.uint8)
    below = np.zeros(chances.shape[1], np.float32)
    for chance in chances[:-1]:
        below += chance
        levels += below.take(index) <= uniform
    return levels


def _codes_of(column: ModelColumn, levels: Codes, rng: np.random.Generator) -> Codes:
    """A code of each row's level, in proportion to its share."""
    if len(column.shares) == len(column.level_of):
        return np.argsort(column.level_of).take(levels)
    by_level = np.argsort(column.level_of, kind="stable")
    # Level l owns the stretch from l to l + 1, and its codes share that out.
    ends = (column.code_shares / column.shares[column.level_of])[by_level].cumsum()
    return by_level[np.searchsorted(ends[:-1], levels + rng.random(len(levels)))]
