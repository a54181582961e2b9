"""The distribution whose marginals are nearest to noisy measurements, by weighted least squares."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from synrd_pytest.methods.constraints import Constraints
from synrd_pytest.methods.graphical.inference import Beliefs, Propagation
from synrd_pytest.methods.graphical.junction_tree import JunctionTree
from synrd_pytest.methods.graphical.model import GraphicalModel
from synrd_pytest.methods.marginals import Columns, Table

# The descent stops once this many steps have together gained less than the tolerance for each
# measured cell. For scale, the noise alone adds 0.5 a cell to the loss of the true counts.
_PATIENCE = 10
_TOLERANCE = 3e-4
# However small the noise, there is no use in fitting counts to far less than a row.
_FINEST_SIGMA = 0.1
_SMOOTHING_SIGMAS = 0.3


@dataclass(frozen=True)
class Measurement:
    """Noisy counts, with an axis for each column. `sigma` is one number, or one for each cell."""

    columns: Columns
    counts: Table
    sigma: float | Table


@dataclass
class _Term:
    """All measurements of one column set, merged, with that set's log potential. All are flat."""

    counts: Table
    precision: Table
    potential: Table
    is_new: bool = True


class Estimator:
    """Collects measurements and fits a model to them. Each fit starts from the one before.

    A cell that the constraints forbid is known to be empty, so its noise is left out.
    """

    def __init__(self, sizes: Sequence[int], constraints: Constraints | None = None) -> None:
        self._constraints = constraints
        self.sizes = tuple(sizes)
        self._terms: dict[Columns, _Term] = {}
        self._propagation = Propagation(JunctionTree(sizes, []))
        self._weighted_totals = 0.0
        self._total_precision = 0.0

    @property
    def measured(self) -> list[Columns]:
        """The column sets measured so far, each in ascending order."""
        return list(self._terms)

    @property
    def total(self) -> float:
        """The number of rows, estimated from the measurements alone."""
        return max(1.0, self._weighted_totals / self._total_precision)

    def add(self, measurement: Measurement) -> None:
        """Take in a measurement. Repeats merge by inverse variance, which keeps the optimum."""
        axes = np.argsort(measurement.columns)
        counts = measurement.counts
        if self._constraints:
            counts = counts * self._constraints.cells_over(measurement.columns, counts.shape)
        counts = counts.transpose(axes).flatten()
        variance = np.full(measurement.counts.shape, measurement.sigma**2).transpose(axes).ravel()
        self._weighted_totals += counts.sum() / variance.sum()
        self._total_precision += 1 / variance.sum()
        term = self._terms.setdefault(
            tuple(sorted(measurement.columns)), _Term(*np.zeros((3, counts.size)))
        )
        term.precision += 1 / variance
        term.counts += (counts - term.counts) / (variance * term.precision)
        term.is_new = True

    def use_tree(self, tree: JunctionTree) -> None:
        """Fit on this tree for as long as it covers the measurements."""
        self._propagation = Propagation(tree)

    def fit(self, steps: int) -> GraphicalModel:
        """Fit until the loss stalls, or for `steps` steps at most."""
        if any(self._propagation.tree.home(columns) is None for columns in self._terms):
            self.use_tree(JunctionTree(self.sizes, self._terms))
        terms = list(self._terms.values())
        loss = _Loss(self._propagation, self._terms, self.total)
        bounds = [0, *itertools.accumulate(term.counts.size for term in terms)]
        spans = [slice(*pair) for pair in itertools.pairwise(bounds)]

        point = loss.at(np.concatenate([term.potential for term in terms]))
        for term, span in zip(terms, spans, strict=True):
            if term.is_new:
                point = _rescale(loss, point, span)
        point = _descend(loss, point, steps)

        for term, span in zip(terms, spans, strict=True):
            term.potential, term.is_new = point.potentials[span].copy(), False
        return GraphicalModel(self._propagation.tree, point.beliefs, self.total)


@dataclass(slots=True)
class _Point:
    """Log potentials and what follows from them. The gradient is with respect to `counts`."""

    potentials: Table
    beliefs: Beliefs
    counts: Table
    gradient: Table
    loss: float


class _Loss:
    """½ Σ (model count − noisy count)²/σ², over all measured cells laid end to end."""

    def __init__(self, propagation: Propagation, terms: dict[Columns, _Term], total: float) -> None:
        self.total = total
        self.counts = np.concatenate([term.counts for term in terms.values()])
        self.precision = np.concatenate([term.precision for term in terms.values()])
        self._propagation = propagation
        self._projection = propagation.onto(list(terms))

    def at(self, potentials: Table) -> _Point:
        beliefs = self._propagation.beliefs(self._projection.broadcast(potentials))
        counts = self.total * self._projection.marginalise(beliefs.joint)
        residual = counts - self.counts
        gradient = residual * self.precision
        return _Point(potentials, beliefs, counts, gradient, float(residual.dot(gradient)) / 2)


def _rescale(loss: _Loss, point: _Point, span: slice) -> _Point:
    """One step of proportional fitting towards a new measurement.

    Descent moves a cell at a rate in proportion to its count, so rare values would take longest.
    This puts them near their place at once. A floor on both sides leaves alone the cells that
    are lost in the noise.
    """
    floor = _SMOOTHING_SIGMAS * loss.precision[span] ** -0.5
    potentials = point.potentials.copy()
    potentials[span] += np.log((loss.counts[span].clip(0) + floor) / (point.counts[span] + floor))
    return loss.at(potentials)


def _descend(loss: _Loss, point: _Point, steps: int) -> _Point:
    """Mirror descent with Nesterov's momentum, which is dropped whenever the loss would rise.

    The rate never grows: probing for a larger one loses the momentum, which is worth more.
    """
    rate = 1 / float((point.counts * loss.precision).max())
    anchor, run = point.potentials, 0
    history = [point.loss]
    stalled = _TOLERANCE * np.maximum(1, _FINEST_SIGMA**2 * loss.precision).sum()
    for _ in range(steps):
        stepped = point.potentials - rate * point.gradient
        trial = loss.at(stepped + run / (run + 3) * (stepped - anchor))
        rate = min(rate, _stable_rate(point, trial))
        if not trial.loss <= point.loss:
            rate, run = 0.7 * rate, 0
            continue
        point, anchor, run = trial, stepped, run + 1
        history.append(point.loss)
        if len(history) > _PATIENCE and history[-_PATIENCE - 1] - point.loss < stalled:
            break
    return point


def _stable_rate(before: _Point, after: _Point) -> float:
    """The inverse of the loss's curvature between two points, relative to the entropy's."""
    moved = after.counts - before.counts
    entropy = float(moved.dot(after.potentials - before.potentials))
    loss = float(moved.dot(after.gradient - before.gradient))
    return entropy / loss if entropy > 0 and loss > 0 else np.inf
