"""Each row's influence on the coefficients that findings estimate, as a query of sensitivity 1."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.methods.marginals import Codes, Table
from synrd_pytest.study.estimates import Coding, Coefficient, Equation

_BLOCK_ROWS = 2**14
# The regressions only aim the query, so this many of the model's rows are enough for them.
_FITTING_ROWS = 30_000
_COLLINEAR = 1e-9


class InfluenceQuery:
    """A row's vector holds its influence on each estimate, were the model's rows the population.

    Each influence has variance 1 over those rows, and is then scaled by its share of the budget,
    so that a typical vector has length 1/`clip`. That of a small group is held to the same length
    over the group's own rows. A vector that is longer than 1 is shortened to 1.
    """

    def __init__(
        self, estimates: Sequence[Coefficient], rows: Codes, weights: Table, clip: float
    ) -> None:
        rows, weights = rows[:_FITTING_ROWS], weights[:_FITTING_ROWS]
        weights = weights / weights.sum()
        self._influences = [_Influence(each.equations, rows, weights) for each in estimates]
        shares = np.sqrt([each.weight for each in estimates])
        reach = np.sqrt([influence.share_of_rows for influence in self._influences])
        self._scale = np.minimum(np.sqrt(shares / shares.sum()), reach) / clip

    def vectors(self, codes: Codes, longest: float = 1.0) -> Table:
        """Estimates × rows. A row's vector depends on no other row, and is at most so long."""
        vectors = np.array([influence.of(codes) for influence in self._influences])
        vectors = np.nan_to_num(vectors * self._scale[:, None], posinf=0, neginf=0)
        return shortened(vectors, longest)

    def of_model(self, codes: Codes, longest: float) -> NDArray[np.float32]:
        """The vectors of the model's many rows, in half the memory."""
        return np.hstack(
            [self.vectors(each, longest).astype(np.float32) for each in _blocks(codes)]
        )

    def answer(self, codes: Codes) -> Table:
        """The exact answer. Adding or removing a row moves it by at most 1 in L2."""
        sums = (self.vectors(block).sum(axis=1) for block in _blocks(codes))
        return sum(sums, np.zeros(len(self._scale)))


def shortened(vectors: NDArray[Any], longest: float) -> NDArray[Any]:
    """The columns of `vectors`, with any that is longer cut to this length."""
    return vectors / np.maximum(1, np.linalg.norm(vectors, axis=0) / longest)


class _Influence:
    """A row's residual, times the part of the last term that the other terms do not explain.

    Its mean is the error in the coefficient, and errors in the rest of the model hardly move it.
    """

    def __init__(self, equations: Sequence[Equation], rows: Codes, weights: Table) -> None:
        self._equations = equations
        products = []
        for equation in equations:
            kept, counted, terms = _terms(equation, rows)
            products.append((terms * (weights[kept] * counted)) @ terms.T)
        moments = np.sum(products, axis=0)
        lengths = np.sqrt(moments.diagonal()[:-1])
        lengths[lengths == 0] = 1
        outer = np.outer(lengths, lengths)
        inverse = np.linalg.inv(moments[:-1, :-1] / outer + _COLLINEAR * np.eye(len(outer))) / outer
        residual = np.append(-inverse @ moments[:-1, -1], 1)
        self._combinations = np.array([residual, np.append(inverse[-1] / inverse[-1, -1], 0)])
        sizes = abs(self.of(rows))
        spread = math.sqrt(weights @ sizes**2)
        # The share of rows that a normal influence of the same mean size and spread would reach.
        self.share_of_rows = math.pi / 2 * (weights @ sizes / (spread or 1)) ** 2
        self._combinations[0] *= 1 / spread if spread > 1e-7 else 0

    def of(self, codes: Codes) -> Table:
        total = np.zeros(len(codes))
        for equation in self._equations:
            kept, counted, terms = _terms(equation, codes)
            total[kept] += counted * (self._combinations @ terms).prod(axis=0)
        return total


def _terms(equation: Equation, codes: Codes) -> tuple[NDArray[np.intp] | slice, Table, Table]:
    """The rows that count, their weights and their terms.

    The last two terms are the one whose coefficient is estimated, and the outcome.
    """
    weights = np.ones(len(codes))
    for factor in equation.filters:
        weights *= np.take(factor.values, codes[:, factor.column])
    kept = np.flatnonzero(weights) if equation.filters else slice(None)
    weights = weights[kept]
    columns: dict[int, NDArray[np.intp]] = {}

    def values(factor: Coding) -> Table:
        if factor.column not in columns:
            columns[factor.column] = codes[:, factor.column][kept].astype(np.intp)
        return np.take(factor.values, columns[factor.column])

    contrasts, ones = [values(factor) for factor in equation.contrasts], np.ones(len(weights))
    subsets = (each for size in range(len(contrasts) + 1) for each in combinations(contrasts, size))
    products = [math.prod(subset, start=ones) for subset in subsets]
    # A mean is that of the whole group, and not that at some values of the controls.
    controls = [values(factor) for factor in equation.controls] if contrasts else []
    return kept, weights, np.array([*controls, *products, values(equation.outcome)])


def _blocks(codes: Codes) -> list[Codes]:
    return [codes[start : start + _BLOCK_ROWS] for start in range(0, len(codes), _BLOCK_ROWS)]
