"""One taped fit, and how the replay of one differs from it."""

from dataclasses import dataclass, replace

import numpy as np

from synrd_pytest.audit.replay.calls import Call, Tape, difference
from synrd_pytest.audit.replay.patching import Intercepted
from synrd_pytest.audit.replay.values import are_equal
from synrd_pytest.domains import Array
from synrd_pytest.errors import FitError
from synrd_pytest.synthesizers.protocol import Exposed, Job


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
