"""One column's moments as a query: products of its features with terms of the earlier columns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.methods.marginals import Codes, Table
from synrd_pytest.methods.moments.features import ModelColumn
from synrd_pytest.methods.moments.plan import Moment

_BLOCK_ROWS = 2**14


class MomentQuery:
    """Moment i is predictor `predictor_of[i]` times the column's feature `feature_of[i]`.

    A row adds the vector of these products, each times its `scale`, and shortened to length 1 if
    it is longer. The scales follow the moments' shares of the budget, and are such that a typical
    row has length 1/`clip`.
    """

    def __init__(
        self, column: int, columns: Sequence[ModelColumn], moments: Sequence[Moment], clip: float
    ) -> None:
        self.column = column
        self._columns = tuple(columns)
        self._terms = list(dict.fromkeys(moment.term[:-1] for moment in moments))
        position = {term: at for at, term in enumerate(self._terms)}
        self.parents = sorted({parent for term in self._terms for parent, _ in term})
        self.predictor_of = np.array([position[moment.term[:-1]] for moment in moments], np.intp)
        self.feature_of = np.array([moment.term[-1][1] for moment in moments], np.intp)
        self.features = columns[column].features[:, : self.feature_of.max(initial=-1) + 1]
        self.prior = np.array([moment.prior for moment in moments])
        shares = np.array([moment.share for moment in moments])
        self.share = float(shares.sum())
        self.scale = np.sqrt(shares / self.share) / clip

    def matrix(self, values: Table) -> Table:
        """One value for each moment, laid out as features × predictors."""
        matrix = np.zeros((self.features.shape[1], len(self._terms)))
        matrix[self.feature_of, self.predictor_of] = values
        return matrix

    def predictors(self, levels: Codes) -> Table:
        """Predictors × rows."""
        values = np.ones((len(self._terms), len(levels)))
        factors: dict[tuple[int, int], Table] = {}
        for value, term in zip(values, self._terms, strict=True):
            for parent, feature in term:
                if (parent, feature) not in factors:
                    by_level = self._columns[parent].features[:, feature]
                    factors[parent, feature] = by_level.take(levels[:, parent])
                value *= factors[parent, feature]
        return values

    def shortening(self, predictors: Table) -> Table:
        """Levels × rows: what a row's vector is multiplied by, were the column at that level."""
        squares = self.features**2 @ (self.matrix(self.scale**2) @ predictors**2)
        return np.maximum(squares, 1) ** -0.5

    def sums(self, predictors: Table, weights: Table) -> Table:
        """The scaled moments, summed with a weight for each level and row."""
        sums = (self.features.T @ weights) @ predictors.T
        return self.scale * sums[self.feature_of, self.predictor_of]

    def answer(self, levels: Codes) -> Table:
        """The exact answer. Adding or removing a row moves it by at most 1 in L2."""
        total = np.zeros(len(self.scale))
        for start in range(0, len(levels), _BLOCK_ROWS):
            block = levels[start : start + _BLOCK_ROWS]
            predictors = self.predictors(block)
            is_level = np.arange(len(self.features))[:, None] == block[:, self.column]
            total += self.sums(predictors, is_level * self.shortening(predictors))
        return total

    def distinct(self, levels: Codes) -> tuple[Codes, NDArray[np.intp]]:
        """One row for each combination of the parents, and which of them each row has."""
        sizes = [len(self._columns[parent].shares) for parent in self.parents]
        index, span = np.zeros(len(levels), np.intp), 1
        for parent, size in zip(self.parents, sizes, strict=True):
            if span > 2**50:
                return levels, np.arange(len(levels))
            index, span = index * size + levels[:, parent], span * size
        if span > 4 * len(levels):
            _, examples, index = np.unique(index, return_index=True, return_inverse=True)
        else:
            examples = np.full(span, -1)
            examples[index] = np.arange(len(levels))
            index = ((examples >= 0).cumsum() - 1)[index]
            examples = examples[examples >= 0]
        return np.asfortranarray(levels[examples]), index
