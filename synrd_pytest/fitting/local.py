"""Fits side by side on this machine. Each thread of the pool only waits for a child process."""

import math
import os
from concurrent import futures
from contextlib import suppress
from pathlib import Path

from synrd_pytest.fitting.variables import variables_digest
from synrd_pytest.synthesizers.children import close_children, draw_in_child
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer

# A child takes about this long to start, so a quicker method gains nothing from one.
SLOW_SECONDS = 1.0
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def available_cores() -> int:
    """The number of cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # A container sees all the cores of its host, and may have a quota of far fewer.
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1


class LocalExecutor:
    """Takes the synthesizers that run in children anyway, and built-in ones that prove slow."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._pool = futures.ThreadPoolExecutor(workers, thread_name_prefix="synrd-fit")
        self._slow: set[str] = set()
        self._used: dict[str, Synthesizer] = {}
        self._pending: set[futures.Future[Draw]] = set()

    def slots(self) -> int:
        return self._workers

    def variables(self) -> str:
        return variables_digest()

    def accepts(self, synthesizer: Synthesizer) -> bool:
        if self._workers == 1:
            return False
        return synthesizer.runs_in_child or synthesizer.about.name in self._slow

    def observe(self, synthesizer: Synthesizer, draw: Draw) -> None:
        is_slow = min(draw.fit_seconds, draw.cpu_seconds or 0.0) > SLOW_SECONDS
        if is_slow and not synthesizer.runs_locally:
            self._slow.add(synthesizer.about.name)

    def submit(self, synthesizer: Synthesizer, job: Job, *, urgent: bool) -> futures.Future[Draw]:
        self._used[synthesizer.about.name] = synthesizer
        future = self._pool.submit(_draw, synthesizer, job)
        self._pending = {future, *(each for each in self._pending if not each.done())}
        return future

    def wait(self, pending: futures.Future[Draw], seconds: float) -> None:
        futures.wait([pending], timeout=seconds)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        # A thread may be just about to start its child, so this is repeated until all have ended.
        while True:
            self._end_children()
            running = [each for each in self._pending if not each.cancelled()]
            if not futures.wait(running, timeout=0.1).not_done:
                break
        self._end_children()

    def _end_children(self) -> None:
        for synthesizer in self._used.values():
            synthesizer.close()
        if self._slow:
            close_children()


def _draw(synthesizer: Synthesizer, job: Job) -> Draw:
    if synthesizer.runs_in_child:
        return synthesizer.draw(job)
    return draw_in_child(synthesizer, job)
