"""A model on the released table, which is public. It sets every scale and clip in advance."""

from functools import cached_property

import numpy as np
from scipy import linalg

from synrd_pytest.domains import Array
from synrd_pytest.methods.answering.rows import Arrangement, ModelRows
from synrd_pytest.study.expressions import NumericTable, constant

_NEWTON_STEPS = 30
_COLLINEAR = 1e-7
# An indicator that is never 1 in the released table is taken to be so in this many real rows.
_UNSEEN_ROWS = 20
_LUMP = 0.3


class Degenerate(Exception):
    """The released table gives a model no scale. The message is the reason."""


class Reference:
    """The released table's `vectors`, in the `basis` in which their moments are the identity.

    That makes each entry the part of its column that the earlier ones do not explain, with
    variance 1. `reach` is how large each entry is in the rows where it is not small.
    """

    def __init__(self, arrangement: Arrangement, released: NumericTable) -> None:
        self.arrangement = arrangement
        self.rows = ModelRows(arrangement, released)
        self.is_linear = arrangement.model.link == "linear"
        size = len(arrangement.columns)
        if len(self.rows.units) <= size:
            raise Degenerate("the released table has too few of its rows")
        self.slopes = np.zeros(size - 1)
        for _ in range(_NEWTON_STEPS):
            self.basis = self._whitening()
            before, self.slopes = self.slopes, slopes_in(self.basis)
            if self.is_linear or np.allclose(before, self.slopes, rtol=1e-9, atol=1e-12):
                break
        self.vectors = self.rows.vectors(self.basis, self.slopes)
        self.reach = _reach(
            self.vectors, np.full(size, np.sqrt(released.unit_count / _UNSEEN_ROWS))
        )

    def possible_vectors(self, basis: Array, slopes: Array) -> tuple[Array, Array]:
        """Vectors that real rows may have in a later basis, and how far each entry's reach grew.

        Where a rare event or a group is rarer in the real table, its entry has less variance, and
        so the later basis makes it longer. An amount with less variance is taken to be smaller.
        """
        vectors = self.rows.vectors(basis, slopes)
        growth = np.maximum(_reach(vectors, self.reach) / self.reach, 1)
        of_group = growth[self.arrangement.columns.index(constant(1))]
        allowed = np.where(self._are_lumpy, growth, np.minimum(growth, of_group))
        return vectors * (allowed / growth), allowed

    @cached_property
    def _are_lumpy(self) -> Array:
        """For each entry, whether its column has one value in many of the rows."""
        counts = (np.unique(each, return_counts=True)[1] for each in self.rows.columns)
        return np.array([each.max() > _LUMP * each.sum() for each in counts])

    @cached_property
    def likeness(self) -> Array:
        """How far two entries can correlate: a rare indicator and a common column hardly can."""
        return np.minimum.outer(self.reach, self.reach) / np.maximum.outer(self.reach, self.reach)

    @cached_property
    def bend(self) -> float:
        """How far a step of length 1 in the basis moves a linear predictor, if there is a link."""
        if self.is_linear:
            return 0.0
        return float(np.average(self._curvatures(self.slopes), weights=self.rows.weights) ** -0.5)

    def bend_along(self, direction: Array, basis: Array, slopes: Array) -> float:
        """The same for a step in some of the targets, which may move a few rows very far."""
        if self.is_linear:
            return 0.0
        along = self.rows.vectors(basis, slopes)[:, self.arrangement.tail][:, :-1] @ direction
        moves = along / np.sqrt(self._curvatures(slopes) * self.rows.weights)
        return float(abs(np.average(moves, weights=along**2 + 1e-300)))

    def _curvatures(self, slopes: Array) -> Array:
        vectors = self.rows.vectors(np.eye(len(self.basis)), slopes)
        return vectors[:, self.arrangement.columns.index(constant(1))] ** 2 / self.rows.weights

    def _whitening(self) -> Array:
        size = len(self.slopes) + 1
        vectors = self.rows.vectors(np.eye(size), self.slopes)
        is_unseen = np.count_nonzero(vectors, axis=0) == 0
        is_unseen[self.arrangement.tail] = False
        unseen = np.diag(is_unseen * np.sqrt(_UNSEEN_ROWS * self.rows.weights.mean()))[is_unseen]
        upper = linalg.qr(np.vstack([vectors, unseen]), mode="raw")[1]
        if (abs(upper.diagonal()) <= _COLLINEAR * np.linalg.norm(upper, axis=0)).any():
            raise Degenerate("on the released table, its columns are constant or fit exactly")
        lower = upper.T * np.sign(upper.diagonal()) / np.sqrt(self.rows.unit_count)
        return linalg.solve_triangular(lower, np.eye(size), lower=True)


def _reach(vectors: Array, if_zero: Array) -> Array:
    sizes = abs(vectors).sum(axis=0)
    return np.divide((vectors**2).sum(axis=0), sizes, if_zero.copy(), where=sizes > 0)


def slopes_in(basis: Array) -> Array:
    """The coefficients of the outcome on all other columns: the last entry is its residual."""
    return -basis[-1, :-1] / basis[-1, -1]
