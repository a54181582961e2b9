"""The model's distribution over the columns fitted so far, as weighted rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.methods.marginals import Codes, Table


@dataclass(frozen=True)
class Population:
    """Every possible row while they are few, and then a stratified sample. Weights sum to 1."""

    levels: Codes
    weights: Table

    @classmethod
    def blank(cls, columns: int) -> Self:
        return cls(np.zeros((1, columns), np.uint8), np.ones(1))

    def extended(
        self, column: int, probabilities: Table, most: int, rng: np.random.Generator
    ) -> Self:
        """At most `most` rows with one more column, whose `probabilities` are levels × rows."""
        kept, weights = thinned((probabilities * self.weights).T.ravel(), most, rng)
        rows, level = np.divmod(kept, len(probabilities))
        levels = self.levels.T.take(rows, axis=1).T
        levels[:, column] = level
        return type(self)(levels, weights)


def thinned(weights: Table, most: int, rng: np.random.Generator) -> tuple[NDArray[np.intp], Table]:
    """At most `most` positions, and weights for them that leave any weighted sum unbiased."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    cumulative = weights.cumsum()
    # One offset for all strata would give every row of equal weight the same level.
    points = (np.arange(most) + rng.random(most)) * (cumulative[-1] / most)
    kept, copies = np.unique(np.searchsorted(cumulative[:-1], points), return_counts=True)
    return kept, copies / most
