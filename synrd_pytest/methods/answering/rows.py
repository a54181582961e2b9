"""A model's rows as vectors, whose mean outer product holds all that its estimates depend on."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from synrd_pytest.analysis.binary import LINKS
from synrd_pytest.domains import Array
from synrd_pytest.study.expressions import Expression, NumericTable
from synrd_pytest.study.questions import Model

# Far beyond any value that counts, and small enough for its fourth power to be finite.
_LARGEST = 1e60
_LEAST_CURVATURE = 1e-3


@dataclass(frozen=True)
class Arrangement:
    """The order of a vector: the controls, then the instruments, the targets and the outcome.

    `targets` holds the positions, among the model's regressors, of those that are asked about or
    instrumented. The part of a vector that follows the controls is called its tail.
    """

    model: Model
    controls: tuple[int, ...]
    targets: tuple[int, ...]

    @classmethod
    def of(cls, model: Model, asked: Collection[int]) -> "Arrangement":
        """The arrangement for questions about the regressors at these positions."""
        targets = tuple(sorted({*asked, *model.endogenous}))
        controls = tuple(at for at in range(len(model.regressors)) if at not in targets)
        return cls(model, controls, targets)

    @property
    def columns(self) -> list[Expression]:
        """What each entry of a vector holds."""
        model = self.model
        controls, targets = (
            [model.regressors[at] for at in each] for each in (self.controls, self.targets)
        )
        return [*controls, *model.instruments, *targets, model.outcome]

    @property
    def tail(self) -> slice:
        """Where the tail of a vector is."""
        return slice(len(self.controls), None)

    def coefficients(self, moments: Array) -> Array:
        """The targets' coefficients, from a stack of the tail's moments given the controls."""
        equations = self._equations(moments)
        return np.linalg.solve(equations[..., :-1], equations[..., -1:])[..., 0]

    def strength(self, moments: Array) -> Array:
        """How strongly the instruments move the targets. The coefficients divide by it."""
        return np.sqrt(abs(np.linalg.det(self._equations(moments)[..., :-1])))

    def _equations(self, moments: Array) -> Array:
        """The moments of the targets, or of their fitted values, with the targets and outcome."""
        count = len(self.model.instruments)
        if not count:
            return moments[:, :-1]
        own = [count + at for at, t in enumerate(self.targets) if t not in self.model.endogenous]
        exogenous = [*range(count), *own]
        given = moments[:, exogenous]
        first_stage = np.linalg.solve(given[..., exogenous], given[..., count:-1])
        return first_stage.transpose(0, 2, 1) @ given[..., count:]


class ModelRows:
    """The rows of one table that a model counts. `units` holds the unit of each."""

    def __init__(self, arrangement: Arrangement, table: NumericTable) -> None:
        model = arrangement.model
        self._link = LINKS.get(model.link)
        columns = [table.values(each) for each in arrangement.columns]
        weights = table.values(model.weight)
        counts = table.where(model.rows) & (weights > 0) & (weights < _LARGEST)
        for values in columns:
            counts &= abs(values) < _LARGEST
        if self._link:
            counts &= np.isin(columns[-1], (0, 1))
        self.columns = [values[counts] for values in columns]
        self.weights = weights[counts]
        self.units, self.unit_count = table.units[counts], table.unit_count

    def vectors(self, basis: Array, slopes: Array) -> Array:
        """Rows × entries, in a basis. A row's vector depends on no other row.

        For a logit or probit they are those of the least squares whose solution is Newton's step
        from `slopes`.
        """
        vectors, roots = np.array(self.columns).T, np.sqrt(self.weights)
        with np.errstate(all="ignore"):
            if self._link:
                predictor, signs = vectors[:, :-1] @ slopes, 2 * vectors[:, -1] - 1
                _, scores, curvatures = self._link.log_likelihood(signs * predictor)
                curvatures = np.fmax(curvatures, _LEAST_CURVATURE)
                vectors[:, -1] = predictor + signs * scores / curvatures
                roots = roots * np.sqrt(curvatures)
            vectors = (vectors @ basis.T) * roots[:, None]
        vectors[~(abs(vectors) < _LARGEST)] = 0
        return vectors

    def by_unit(self, values: Array) -> Array:
        """The sum of a value over each unit's rows."""
        return np.bincount(self.units, values, self.unit_count)
