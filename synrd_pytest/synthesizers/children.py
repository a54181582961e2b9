"""Making a synthesizer's draws in warm child processes."""

import dataclasses
import time
from collections.abc import Callable, Sequence
from functools import partial

from synrd_pytest.processes.child import Children
from synrd_pytest.processes.pool import POOL
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer


class FittingChildren(Children):
    """The warm children of one synthesizer."""

    def draw(
        self, function: Callable[[Job], Draw], job: Job, import_path: Sequence[str] = ()
    ) -> Draw:
        """The draw that `function` makes in a child, with what it printed."""
        draw, output = self.call(partial(function, job), job.timeout, import_path)
        return dataclasses.replace(draw, output=draw.output + output)


def draw_in_child(synthesizer: Synthesizer, job: Job) -> Draw:
    """The draw of a synthesizer that would fit in this process, made in a warm child instead."""
    return FittingChildren(owner=__name__).draw(partial(_timed_draw, synthesizer), job)


def close_children() -> None:
    """End the children of `draw_in_child`. A call that is waiting for one raises `FitError`."""
    POOL.close(__name__)


def _timed_draw(synthesizer: Synthesizer, job: Job) -> Draw:
    started = time.process_time()
    draw = synthesizer.draw(job)
    if draw.cpu_seconds is None:
        return dataclasses.replace(draw, cpu_seconds=time.process_time() - started)
    return draw
