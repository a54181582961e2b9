"""Products of features of different columns, which are the predictors of a later column."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.linalg import solve_triangular

from synrd_pytest.methods.marginals import Codes, Table
from synrd_pytest.methods.moments.features import ModelColumn

# Each factor is (column, feature). The empty term is the constant 1.
Term: TypeAlias = tuple[tuple[int, int], ...]
# Single precision for a model's rows, where speed counts, and double for the real ones.
Floats: TypeAlias = NDArray[np.floating[Any]]

# Whitening against more predictors than this gains little, and would take most of a fit's time.
LEADING = 40
# A predictor that the others nearly determine is not blown up to variance 1.
_LEAST_VARIANCE, _LEAST_LATER_VARIANCE = 0.05, 0.2


class Predictors:
    """Some terms, and their values on rows of levels."""

    def __init__(self, terms: Sequence[Term], columns: Sequence[ModelColumn]) -> None:
        self.terms = list(terms)
        factors = sorted({factor for term in terms for factor in term})
        self.parents = sorted({column for column, _ in factors})
        self._sizes = [len(columns[parent].shares) for parent in self.parents]
        self._tables = [
            columns[parent].features.T[[feature for at, feature in factors if at == parent]]
            for parent in self.parents
        ]
        row_of = {factor: row for row, factor in enumerate(factors, start=1)}
        self._first = [row_of[term[0]] if term else 0 for term in terms]
        self._further = [(at, row_of[f]) for at, term in enumerate(terms) for f in term[1:]]

    def values(self, levels: Codes, dtype: DTypeLike = np.float32) -> Floats:
        """Terms × rows."""
        factors = np.empty((1 + sum(map(len, self._tables)), len(levels)), dtype)
        factors[0], start = 1, 1
        for parent, table in zip(self.parents, self._tables, strict=True):
            part = factors[start : start + len(table)]
            table.astype(dtype).take(levels[:, parent], axis=1, out=part, mode="clip")
            start += len(table)
        values = factors[self._first]
        for at, factor in self._further:
            values[at] *= factors[factor]
        return values

    def distinct(self, levels: Codes) -> tuple[Codes, NDArray[np.intp]]:
        """Rows that cover every combination of the parents, and which of them each row has.

        Where the combinations could outnumber the rows, each row stands for itself.
        """
        index, span = np.zeros(len(levels), np.intp), 1
        for parent, size in zip(self.parents, self._sizes, strict=True):
            index, span = index * size + levels[:, parent], span * size
            if span > 8 * len(levels):
                return levels, np.arange(len(levels))
        examples = np.full(span, -1)
        examples[index] = np.arange(len(levels))
        index = ((examples >= 0).cumsum() - 1)[index]
        return np.asfortranarray(levels[examples[examples >= 0]]), index


class Whitening:
    """Leaves of each predictor what the leading ones before it do not explain, with variance 1.

    It is learnt from the `values` of the predictors on a model's rows. Noise in the moments of
    whitened predictors moves a coefficient in proportion to its standard error, however much the
    predictors overlap. `matrix` does the whitening, and `root` undoes it.
    """

    def __init__(self, values: Floats) -> None:
        lead, values = min(LEADING, len(values)), values.astype(np.float64)
        products = values @ values[:lead].T / values.shape[1]
        products[1:lead, 1:] += _LEAST_VARIANCE * np.eye(lead - 1)
        root = self.root = np.zeros((len(values), len(values)))
        root[:lead, :lead] = np.linalg.cholesky(products[:lead])
        root[lead:, :lead] = solve_triangular(root[:lead, :lead], products[lead:].T, lower=True).T
        left = np.mean(values[lead:] ** 2, axis=1) - (root[lead:] ** 2).sum(axis=1)
        root[lead:, lead:] = np.diag(np.sqrt(left.clip(0) + _LEAST_LATER_VARIANCE))
        self.matrix: Table = solve_triangular(root, np.eye(len(root)), lower=True)
        self._of_leading = np.ascontiguousarray(self.matrix[:, :LEADING])
        self._of_itself = self.matrix.diagonal()[LEADING:, None]

    def of(self, values: Floats) -> Floats:
        """The whitened predictors, as terms × rows."""
        white = self._of_leading.astype(values.dtype) @ values[:LEADING]
        white[LEADING:] += self._of_itself.astype(values.dtype) * values[LEADING:]
        return white
