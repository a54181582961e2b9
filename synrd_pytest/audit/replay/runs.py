"""One taped fit, how its replay differs from it, and any noise that it uses twice."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from synrd_pytest.audit.replay.calls import Call, Tape, difference
from synrd_pytest.audit.replay.patching import Intercepted
from synrd_pytest.audit.replay.values import are_equal, is_whole
from synrd_pytest.domains import Array
from synrd_pytest.errors import FitError
from synrd_pytest.synthesizers.protocol import Exposed, Job

_CALLS_COMPARED, _CELLS_COMPARED = 100, 64


@dataclass(frozen=True)
class TapedFit:
    """The calls of a fit, and its output in the order that it gave. A failed fit has none."""

    job: Job
    tape: Tape
    columns: list[Array]
    failure: FitError | None = None

    @property
    def calls(self) -> list[Call]:
        return self.tape.calls


def taped(
    exposed: Exposed, noise: Intercepted, job: Job, recorded: TapedFit | None = None
) -> TapedFit:
    """Make a fit, and hand it the noisy answers of the `recorded` one."""
    tape = Tape(recorded.calls if recorded else ())
    try:
        with noise.sent_to(tape.handle):
            draw = exposed.draw(replace(job, table=job.table.copy()))
    except FitError as error:
        return TapedFit(job, tape, [], error)
    return TapedFit(job, tape, list(draw.arrays))


def change_in_calls(recorded: TapedFit, replayed: TapedFit) -> str | None:
    """The first thing about the calls that differs, but for their private arguments."""
    for first, second in zip(recorded.calls, replayed.calls, strict=False):
        if change := difference(first, second):
            return change
    if replayed.failure:
        # An answer that is handed back no longer fits, which is the sign and not the cause.
        for first, second in zip(recorded.calls, replayed.calls, strict=False):
            if first.private.numbers.size != second.private.numbers.size:
                return f"the private argument of {first}, changes in size, and the fit then fails"
        return f"the fit fails ({replayed.failure})"
    before, after = len(recorded.calls), len(replayed.calls)
    return None if before == after else f"it makes {after} calls in place of {before}"


def change_in_noise(replayed: TapedFit) -> str | None:
    """The first call that gave another answer, although it was given the same arguments."""
    if not replayed.tape.astray:
        return None
    return f"{replayed.tape.astray[0]}, gives another answer for the same arguments"


def change_in_output(recorded: TapedFit, replayed: TapedFit) -> str | None:
    """The columns that differ, and whether only their order does."""
    columns = zip(recorded.job.schema, recorded.columns, replayed.columns, strict=True)
    changed = {name: pair for name, *pair in columns if not are_equal(*pair)}
    if not changed:
        return None
    if all(are_equal(*map(np.sort, pair)) for pair in changed.values()):
        return "the output has the same values in another order"
    first, *others = changed
    return f"the output changes in the column {first}" + (
        f" and {len(others)} more" if others else ""
    )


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
