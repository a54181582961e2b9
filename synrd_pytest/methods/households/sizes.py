"""A first-stage model whose households have the measured shares of sizes.

The number of people rests on those shares, so they are measured better than a method would.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from synrd_pytest.methods.constrained import Step
from synrd_pytest.methods.marginals import Codes, Table
from synrd_pytest.methods.raking import chosen_evenly

_ROWS_FOR_SHARES = 20_000
_POOL_PER_ROW = 1.25


class Resized:
    """`model` has the households' size in the column `size`, whose shares become `shares`."""

    def __init__(self, model: Any, size: int, shares: Table, rng: np.random.Generator) -> None:
        self._model, self._size, self._shares = model, size, shares
        self._factors = self._factors_for(model.sample(_ROWS_FOR_SHARES, rng))

    def _factors_for(self, codes: Codes) -> Table:
        counts = np.bincount(codes[:, self._size], minlength=len(self._shares))
        return self._shares * len(codes) / np.maximum(counts, 1)

    def sample(self, rows: int, rng: np.random.Generator) -> Codes:
        """Some of the model's rows, in random order."""
        return self._chosen(self._model.sample, rows, rng)

    def sample_by_rounding(self, rows: int, rng: np.random.Generator) -> Codes:
        """The same with less sampling noise."""
        return self._chosen(
            getattr(self._model, "sample_by_rounding", self._model.sample), rows, rng
        )

    def _chosen(
        self, draw: Callable[[int, np.random.Generator], Codes], rows: int, rng: np.random.Generator
    ) -> Codes:
        pool = draw(int(np.ceil(_POOL_PER_ROW * rows)), rng)
        weights = self._factors_for(pool)[pool[:, self._size]]
        # Rows are spread evenly over the columns that come first here.
        by_size = np.column_stack([pool[:, self._size], pool])
        return pool[chosen_evenly(by_size, weights, rows, rng)]

    def steps(self) -> list[Step]:
        """The model's steps, in which the chances of the sizes are scaled."""
        return [
            Step(each.column, partial(self._scaled, each)) if each.column == self._size else each
            for each in self._model.steps()
        ]

    def _scaled(self, step: Step, codes: Codes) -> tuple[Table, Codes]:
        chances, groups = step.chances(codes)
        scaled = chances * self._factors + 1e-30
        return scaled / scaled.sum(axis=1, keepdims=True), groups
