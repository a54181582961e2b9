"""From the beliefs and a formula's measured score to its interval."""

import numpy as np
from scipy import special

from synrd_pytest.domains import Array
from synrd_pytest.methods.answering.belief import DRAWS, NEWTON_ERROR, Belief
from synrd_pytest.methods.answering.formulas import Formula
from synrd_pytest.methods.answering.scores import Gradients, Score
from synrd_pytest.study.questions import Answer, Unsupported

UNSURE = Unsupported(
    "at this budget, the noise hides the size of its group or the number that it divides by"
)
UNSETTLED = Unsupported("its model is too far from the released table's for the rounds to settle")

# The last step of Newton's method may move a typical row's linear predictor by this much.
_LONGEST_STEP = 0.5
# In a doubtful draw, some combination of the targets has less than this of its expected variance.
_LEAST_SPREAD = 0.15
_MOST_DOUBTFUL = 0.4
_LEAST_POSSIBLE = 0.99
# A denominator must be this many errors from 0. Nearer, it would pass mostly when it errs.
_LEAST_DENOMINATOR = 3.5
# Evenly spaced quantiles in place of random draws leave next to no error of simulation.
_NORMAL = special.ndtri((np.arange(DRAWS) + 0.5) / DRAWS)


def interval(
    formula: Formula, gradients: Gradients, score: Score, rng: np.random.Generator
) -> Answer | Unsupported:
    """The median and the 95% interval of the formula, over draws that agree with its score.

    Pilot rounds clip more, so the score replaces what they say of it, and is not averaged with it.
    """
    draws = {belief: belief.tail_draws() for belief in gradients}
    implied = sum(np.tensordot(draws[b][0], gradient) for b, gradient in gradients.items())
    # How far the last step of Newton's method goes, and how far it may have to go.
    length = np.linalg.norm([2 * np.linalg.norm(each[-1]) for each in gradients.values()])
    step, distance = abs(score.mean) / length, np.hypot(*score) / length
    if step * max(belief.reference.bend for belief in gradients) > _LONGEST_STEP:
        return UNSETTLED
    bendings = [_bending(belief, gradient, distance) for belief, gradient in gradients.items()]
    error = np.linalg.norm([score.error, *bendings])
    shifts = score.mean + error * rng.permutation(_NORMAL) - implied
    gains = {b: draws[b][0].var(axis=0) * gradient for b, gradient in gradients.items()}
    total = sum(np.tensordot(gains[b], gradient) for b, gradient in gradients.items())
    moments = {
        belief: own + np.multiply.outer(shifts, gains[belief] / total) - explained
        for belief, (own, explained) in draws.items()
    }
    is_doubtful = np.zeros(DRAWS, bool)
    for each in moments.values():
        is_doubtful |= _keep_spread(each)
    values = formula.values(moments)
    is_possible = np.isfinite(values)
    denominators = formula.denominators(moments)
    is_sure = all(abs(each.mean()) > _LEAST_DENOMINATOR * each.std() for each in denominators)
    if not is_sure or is_doubtful.mean() > _MOST_DOUBTFUL or is_possible.mean() < _LEAST_POSSIBLE:
        return UNSURE
    return Answer(*np.quantile(values[is_possible], [0.5, 0.025, 0.975], method="hazen").tolist())


def _keep_spread(moments: Array) -> Array:
    """Raise the targets' variances in each doubtful draw, in place, and say which those were."""
    targets = moments[:, :-1, :-1]
    lowest = (2 * np.einsum("dii->di", targets) - abs(targets).sum(axis=2)).min(axis=1)
    is_doubtful = lowest < _LEAST_SPREAD  # No variance is lower, by Gershgorin's circles.
    sizes, directions = np.linalg.eigh(targets[is_doubtful])
    raised = directions * np.maximum(sizes, _LEAST_SPREAD)[:, None]
    targets[is_doubtful] = raised @ directions.transpose(0, 2, 1)
    is_doubtful[is_doubtful] = sizes[:, 0] < _LEAST_SPREAD
    return is_doubtful


def _bending(belief: Belief, gradient: Array, distance: float) -> float:
    """What the last step of Newton's method may leave in the score of a logit or probit."""
    reference, size = belief.reference, np.linalg.norm(gradient[-1])
    if reference.is_linear or not size:
        return 0.0
    in_all = NEWTON_ERROR * reference.bend * (belief.draws[:, -1, :-1] ** 2).sum(axis=1).mean()
    bend = reference.bend_along(gradient[-1, :-1] / size, belief.basis, belief.slopes)
    return float(max(in_all, bend * distance**2 / 2) * 2 * size)
