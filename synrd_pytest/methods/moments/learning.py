"""What the rounds so far have shown of one column: of its shares, and of its effects."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.methods.marginals import Codes, Columns, Table
from synrd_pytest.methods.moments.chain import drawn, level_chances
from synrd_pytest.methods.moments.features import ModelColumn
from synrd_pytest.methods.moments.query import Reading, Residuals
from synrd_pytest.methods.moments.regression import Move, Regression
from synrd_pytest.methods.moments.shrinkage import Effects, Strengths
from synrd_pytest.methods.moments.terms import Predictors, Term

_MOST_TERMS = 200
# Every slope depends on the spreads of its columns, so a margin's later features keep more weight.
_MARGIN_POWER = 0.5
# The likely size of an effect goes with this power of its features' relevance.
_SMOOTH = 0.85
# How much the planning trusts that an effect is no larger than is expected of it.
_TRUST = 1.5
# Predictors are whitened in the order of their effects so far. This is added to each one's square.
_LEAST_EFFECT = 1e-3
# A reading is kept if its variance is below twice its effect's, taken to be at least this.
_LEAST_STRENGTH = 0.01
# A reading is linear in the model's error, so it is taken to miss by this share of a large one,
# and by that share of the column's other errors.
_CURVED, _CURVED_ELSEWHERE = 0.15, 0.05
# A moment's ridge is from 0.7 to 25 times its noise: the more, the less relevant its features are,
# and the more factors it has.
_RIDGES, _RIDGE_POWER, _RELEVANCE_OF_A_FACTOR = (0.7, 25.0), 0.6, 0.1
# The population's own luck is in a moment twice, and so cancels but for this share.
_POPULATION_NOISE = 0.1
_RIDGE_OF_MARGINS, _RIDGE_OF_INTERCEPTS = 0.02, 0.001
_LEAST_VARIANCE = 1e-14
_ONE_ROW = np.ones((1, 1), np.float32)


def _blank_regression(at: int, columns: Sequence[ModelColumn]) -> Regression:
    coefficients = np.zeros((len(columns[at].relevance), 1))
    return Regression(at, columns[at], Predictors([()], columns), coefficients)


class Margin:
    """A column's shares. They start from its counts, which tell its mean and spread poorly."""

    def __init__(self, at: int, columns: Sequence[ModelColumn]) -> None:
        self._regression, column = _blank_regression(at, columns), columns[at]
        # Smoothing took most of the noise out of the shares that were lost in it.
        errors = np.minimum(column.error, column.shares + column.error / 3)
        self.variances: Table = (column.features.T**2 @ errors**2)[:, None] + _LEAST_VARIANCE

    @property
    def shares(self) -> Table:
        return self._regression.probabilities(_ONE_ROW)[:, 0].astype(np.float64)

    def question(self, shares: Table, pool: Codes) -> Residuals:
        """The column's part of a query, whose features have these `shares` of the budget."""
        self._part = Residuals(self._regression, shares, pool)
        return self._part

    def learn(self, reading: Reading) -> None:
        variances = 1 / (1 / self.variances + 1 / reading.variances)
        changes = reading.errors * variances / reading.variances
        ridge = np.full(changes.shape, _RIDGE_OF_MARGINS)
        move = Move(changes, np.isfinite(reading.variances), ridge, 1e-4)
        moved = self._regression.moved(_ONE_ROW, _ONE_ROW[0], self._part.whitening, move)
        self._regression, self.variances = moved[0], variances + (_CURVED * changes) ** 2


class Learner:
    """A column's regression on the earlier ones, and what is known of the errors in its moments.

    `weights` holds the terms that may predict it. A round calls `wishes`, `question`, `effects`,
    `move` and `draw` in turn. The tables are features × terms: all of them in `wishes`, and
    otherwise those in use, in the order in which they are whitened.
    """

    def __init__(
        self, at: int, columns: Sequence[ModelColumn], weights: Mapping[Term, float]
    ) -> None:
        self.at, self._columns = at, columns
        self.regression, self.margin = _blank_regression(at, columns), Margin(at, columns)
        self._terms, self._weights = list(weights), np.array(list(weights.values()))
        self._blocks = [(*(parent for parent, _ in term), at) for term in self._terms]
        involved = {column for block in self._blocks for column in block}
        shapes = {column: _shapes(columns[column].relevance) for column in involved}
        self._shapes = np.outer(shapes[at], [_product(shapes, term) for term in self._terms])
        relevance = {column: columns[column].relevance for column in involved}
        own = [_product(relevance, t) * _RELEVANCE_OF_A_FACTOR ** len(t[1:]) for t in self._terms]
        self._ridges = (_RIDGES[0] * np.outer(relevance[at], own) ** -_RIDGE_POWER).clip(*_RIDGES)
        self._used, self._root = np.zeros(1, np.intp), np.ones((1, 1))
        self._errors = np.zeros(self.regression.coefficients.shape)
        self._variances = np.full(self._errors.shape, np.inf)

    def wishes(self, strengths: Strengths) -> tuple[Table, Table]:
        """Each moment's weight, and the precision with which it is known already.

        The first term is the constant, whose moments are those of the column's margin.
        """
        self._priors = self._shapes * [strengths.of(block) + 1e-12 for block in self._blocks]
        known = _TRUST / self._priors
        known[:, self._used] += 1 / self._variances
        known[:, :1] = 1 / self.margin.variances
        promise = np.sqrt(self._weights) * self._priors.max(axis=0, initial=0)
        promise[self._used] = np.inf
        self._offered = np.sort(np.argsort(-promise, kind="stable")[:_MOST_TERMS])
        weights = np.outer(self._columns[self.at].relevance, self._weights)
        weights[:, 0] = self._weights[0] * self._columns[self.at].relevance ** _MARGIN_POWER
        return weights[:, self._offered], known[:, self._offered]

    def question(self, offered: Table, pool: Codes) -> tuple[Residuals, Residuals]:
        """The parts of a query for the effects and the margin, given the budget of each wish."""
        shares = np.zeros(self._shapes.shape)
        shares[:, self._offered[1:]] = offered[:, 1:]
        sizes = np.full(len(self._terms), _LEAST_EFFECT)
        sizes[self._used] += self._columns[self.at].relevance @ self.regression.coefficients**2
        terms = np.union1d(self._used, np.flatnonzero(shares.any(axis=0)))[1:]
        self._asked = np.append(0, terms[np.argsort(-(self._weights * sizes)[terms])])
        predictors = Predictors([self._terms[at] for at in self._asked], self._columns)
        self.regression = self.regression.on(predictors)
        self._part = Residuals(self.regression, shares[:, self._asked], pool)
        return self._part, self.margin.question(offered[:, :1], pool)

    def effects(self, reading: Reading, numbers: dict[Columns, int]) -> Effects:
        """Each effect as all the readings show it. `numbers` gains the blocks that it lacks."""
        errors, variances = self._carried_over()
        precision = 1 / variances + 1 / reading.variances
        self._is_read = precision > 0
        with np.errstate(divide="ignore"):
            self._variances = 1 / precision
        weighted = errors / variances + reading.errors / reading.variances
        self._errors = weighted * np.where(self._is_read, self._variances, 0)
        self._used, self._root = self._asked, self._part.whitening.root
        self._fitted = self.regression.coefficients @ self._root * reading.slopes
        blocks = [numbers.setdefault(self._blocks[at], len(numbers)) for at in self._used[1:]]
        return Effects(
            (self._fitted + self._errors)[self._is_read],
            self._variances[self._is_read] + _LEAST_VARIANCE,
            self._shapes[:, self._used][self._is_read],
            np.broadcast_to([-1, *blocks], precision.shape)[self._is_read],
        )

    def _carried_over(self) -> tuple[Table, Table]:
        """The errors that earlier rounds left, and their variances, as this round whitens them."""
        position = np.zeros(len(self._terms), np.intp)
        position[self._asked] = np.arange(len(self._asked))
        old, whitening = position[self._used], self._part.whitening.matrix
        unread = self._priors[:, self._asked]
        unread[:, 0] = 0
        largest = np.maximum(self._priors, _LEAST_STRENGTH * self._shapes)[:, self._used]
        is_kept = np.zeros(unread.shape, bool)
        is_kept[:, old] = self._variances < 2 * largest
        turn = whitening[:, old] @ self._root
        variances = np.where(is_kept[:, old], self._variances, unread[:, old]) @ (turn**2).T
        unread[:, old] = 0
        variances += unread @ (whitening**2).T + _LEAST_VARIANCE
        return (self._errors * is_kept[:, old]) @ turn.T, np.where(is_kept, variances, np.inf)

    def move(self, effects: Table, population: Codes, tolerance: float) -> None:
        """Give the regression these effects, on rows that hold the earlier columns as moved."""
        distinct, index = self.regression.predictors.distinct(population)
        values, weights = self.regression.predictors.values(distinct), _weights(index)
        regression, chances = self.regression.raked(
            self.regression.probabilities(values), weights, self.margin.shares
        )
        is_read = self._is_read
        drift = self._part.drift(values, chances, weights) * is_read
        changes, ridge = -drift, np.full(drift.shape, _RIDGE_OF_INTERCEPTS)
        changes[is_read] += effects - self._fitted[is_read]
        noise = np.sqrt(self._variances[is_read] + _POPULATION_NOISE / len(population))
        ridge[is_read] = noise * self._ridges[:, self._used][is_read]
        move = Move(changes, is_read | (self._used == 0), ridge, tolerance)
        self.regression, reached = regression.moved(values, weights, self._part.whitening, move)
        moves = reached + drift
        self._errors -= moves
        self._variances += (_CURVED * moves) ** 2 + np.square(_CURVED_ELSEWHERE * moves).sum()

    def draw(self, levels: Codes, rng: np.random.Generator) -> None:
        """Fill in the column, once its intercepts give these rows the shares of its margin."""
        chances, index = level_chances(self.regression, levels)
        raked = self.regression.raked(chances, _weights(index), self.margin.shares)
        self.regression, levels[:, self.at] = raked[0], drawn(raked[1], index, rng)


def _shapes(relevance: Table) -> Table:
    """How the strength of an effect spreads over a column's features: thinly, if they are many."""
    shapes: Table = relevance**_SMOOTH
    return shapes / math.sqrt(shapes.sum() or 1)


def _product(by_feature: Mapping[int, Table], term: Term) -> float:
    return math.prod(by_feature[column][feature] for column, feature in term)


def _weights(index: NDArray[np.intp]) -> NDArray[np.float32]:
    return (np.bincount(index) / len(index)).astype(np.float32)
