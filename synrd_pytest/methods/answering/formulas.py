"""A question's formula as a function of its models' moments."""

from collections.abc import Iterator, Mapping

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.methods.answering.belief import Belief
from synrd_pytest.study.expressions import FUNCTIONS, Expression
from synrd_pytest.study.questions import Model, estimates_in

_STEP = 1e-5


class Formula:
    """`beliefs` holds those of the models that the formula rests on."""

    def __init__(self, formula: Expression, beliefs: Mapping[Model, Belief]) -> None:
        self._formula = formula
        self._by_model = {e.settings[0]: beliefs[e.settings[0]] for e in estimates_in(formula)}
        self.beliefs = list(self._by_model.values())

    def values(self, moments: Mapping[Belief, Array]) -> Array:
        """Its value for a stack of each tail's moments given the controls, in its own basis."""
        own = {belief: belief.in_own_units(moments[belief]) for belief in self.beliefs}
        with np.errstate(all="ignore"):
            return self._value(self._formula, own)

    def denominators(self, moments: Mapping[Belief, Array]) -> Iterator[Array]:
        """For the same stacks, each number that the formula divides by or takes the log of."""
        own = {belief: belief.in_own_units(moments[belief]) for belief in self.beliefs}
        for belief, each in own.items():
            if (arrangement := belief.reference.arrangement).model.instruments:
                yield arrangement.strength(each)
        parts = [self._formula]
        for part in parts:
            parts += part.operands
            if part.operation in ("divide", "log"):
                with np.errstate(all="ignore"):
                    yield self._value(part.operands[-1], own)

    def centre(self) -> dict[Belief, Array]:
        """The moments that are expected, each as a stack of one."""
        return {each: np.eye(len(each.basis[each.tail]))[None] for each in self.beliefs}

    def gradients(self) -> dict[Belief, Array]:
        """For each model, the symmetric matrix of the formula's slopes in the tail's moments."""
        found = {}
        for belief, identity in (centre := self.centre()).items():
            size = identity.shape[1]
            steps = np.eye(size**2).reshape(-1, size, size) * _STEP / 2
            steps = steps + steps.transpose(0, 2, 1)
            up, down = (self.values(centre | {belief: identity + s * steps}) for s in (1, -1))
            found[belief] = ((up - down) / (2 * _STEP)).reshape(size, size)
        return found

    def _value(self, part: Expression, moments: Mapping[Belief, Array]) -> Array:
        if part.operation == "constant":
            return np.array(part.settings, float)
        if part.operation in FUNCTIONS:
            return FUNCTIONS[part.operation](*(self._value(e, moments) for e in part.operands))
        model, position = part.settings
        belief = self._by_model[model]
        own, arrangement = moments[belief], belief.reference.arrangement
        if part.operation == "coefficient":
            return arrangement.coefficients(own)[:, arrangement.targets.index(position)]
        if len(arrangement.targets) > 1:  # The constant is asked about too, so it is in the tail.
            own = own - own[:, :, :1] * own[:, :1] / own[:, :1, :1]
        return own[:, -2, -1] / np.sqrt(own[:, -2, -2] * own[:, -1, -1])
