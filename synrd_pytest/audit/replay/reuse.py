"""Finding noise that is used twice: by two calls, or by two fits with different seeds."""

import itertools
from collections.abc import Sequence

import numpy as np

from synrd_pytest.audit.replay.calls import Call
from synrd_pytest.audit.replay.values import is_whole

_CALLS_COMPARED, _CELLS_COMPARED = 100, 64


def repeated_noise(calls: Sequence[Call], under_another_seed: Sequence[Call]) -> str | None:
    """A description of noise that two calls have in common, within a fit or across two."""
    pairs = list(zip(calls, under_another_seed, strict=False))
    is_same = all(first.answer.matches(second.answer) for first, second in pairs)
    if is_same and sum(call.answer.numbers.size for call, _ in pairs) >= 8:
        if all(call.answer.matches(call.private) for call, _ in pairs):
            return f"{calls[0]}, returns its private argument with no noise"
        return "no call changes under another seed, so the seed is fixed or there is no noise"
    for first, second in pairs:
        if _share_noise(first, second):
            return f"{first}, adds the same noise under another seed, so its seed is fixed"
    for first, second in itertools.combinations(calls[:_CALLS_COMPARED], 2):
        if _share_noise(first, second):
            return f"{second}, adds the same noise as {first}, so their difference is exact"
    return None


def _share_noise(first: Call, second: Call) -> bool:
    """Whether their first cells have the same noise but for its scale, clipped cells aside."""
    noises = []
    for call in (first, second):
        answer = call.answer.numbers_like(call.private)
        if answer is None or not answer.size or is_whole(answer):
            return False
        noise = answer - call.private.numbers
        is_tied = (answer[:_CELLS_COMPARED, None] == answer[:_CELLS_COMPARED]).sum(axis=1) > 1
        is_free = ((answer > answer.min()) | (answer < 0))[:_CELLS_COMPARED] & ~is_tied
        noises.append(np.where(is_free, noise[:_CELLS_COMPARED], 0))
    one, other = (each[: min(map(len, noises))] for each in noises)
    is_noisy = (one != 0) & (other != 0)
    ratios = one[is_noisy] / other[is_noisy]
    # A function that turns counts into shares takes much the same from any two.
    is_added = all(each.max() > 0 for each in (one, other))
    is_varied = len(np.unique(one[is_noisy].round(9))) >= 2
    return is_added and is_varied and bool(np.ptp(ratios) < 1e-8 * ratios[0])
