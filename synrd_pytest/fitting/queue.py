"""The queue of fits: it keeps an executor busy ahead of need, and the draws in the store."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from synrd_pytest.errors import FitError
from synrd_pytest.fitting.store import DrawStore
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer

_POLL_SECONDS = 0.05

Work = tuple[Synthesizer, Job]


class Pending(Protocol):
    """A fit that was submitted: the part of `concurrent.futures.Future` that the queue uses."""

    def done(self) -> bool:
        """Whether it has ended, in any way."""

    def result(self) -> Draw:
        """Its draw, once it is done. Raises `FitError` if it failed."""

    def cancel(self) -> object:
        """Give it up, if it has not started."""


class Executor(Protocol):
    """A pool of workers. It is used from one thread."""

    def slots(self) -> int:
        """How many fits it can make at once."""

    def variables(self) -> str | None:
        """A hash of its workers' environment variables, or None if they are unknown."""

    def accepts(self, synthesizer: Synthesizer) -> bool:
        """Whether it takes this synthesizer's fits. The caller makes the others itself."""

    def observe(self, synthesizer: Synthesizer, draw: Draw) -> None:
        """Learn from a fit that the caller made itself."""

    def submit(self, synthesizer: Synthesizer, job: Job, *, urgent: bool) -> Pending:
        """Start a fit. An `urgent` one is being waited for."""

    def wait(self, pending: Any, seconds: float) -> None:
        """Wait for one of its fits to end, at most this long. Raises `FitError` if it never can."""

    def close(self) -> None:
        """End the fits that are under way, and leave no process behind."""


@dataclass
class _Fit:
    """A fit that was submitted and not yet asked for. Once in the store, it is not `pending`."""

    synthesizer: Synthesizer
    job: Job
    pending: Pending | None

    @property
    def size(self) -> int:
        """About how many bytes its draw takes: a byte or two per code, and up to 8 per value."""
        return self.job.rows * len(self.job.schema) * (2 if self.synthesizer.code_version() else 8)

    @property
    def is_running(self) -> bool:
        return self.pending is not None and not self.pending.done()


class FitQueue:
    """Gives the draws that the store would, from an executor's workers. Use it from one thread."""

    def __init__(self, store: DrawStore, executor: Executor) -> None:
        self.executor = executor
        self._store = store
        self._first: Iterator[Work] = iter(())
        self._later: Iterator[Work] = iter(())
        self._ahead: dict[str, _Fit] = {}
        self._asked: set[str] = set()

    def plan(self, work: Iterable[Work]) -> None:
        """Start on the fits that will be asked for, in this order. `work` is read as needed."""
        self._later = itertools.chain(self._later, work)
        self._top_up()

    def draw_all(
        self, synthesizer: Synthesizer, jobs: Sequence[Job]
    ) -> Iterator[tuple[Draw, bool]]:
        """The draws of some jobs, in order. Once one fails, those after it are given up."""
        is_planned = False
        for position, job in enumerate(jobs):
            # The executor may come to accept a synthesizer once it has seen how slow it is.
            if not is_planned and self.executor.accepts(synthesizer):
                self._first = ((synthesizer, each) for each in jobs[position:])
                self._top_up()
                is_planned = True
            try:
                yield self.draw(synthesizer, job)
            except FitError:
                if is_planned:
                    self._give_up(synthesizer, jobs[position + 1 :])
                raise

    def draw_unstored(self, synthesizer: Synthesizer, jobs: Sequence[Job]) -> Iterator[Draw]:
        """As `draw_all`, for draws that nobody will ask for again, and so are not worth storing."""
        if not self.executor.accepts(synthesizer):
            yield from map(synthesizer.draw, jobs)
            return
        waiting, under_way = deque(jobs), deque[Pending]()
        try:
            while waiting or under_way:
                while waiting and len(under_way) < 2 * self.executor.slots():
                    job = waiting.popleft()
                    under_way.append(self.executor.submit(synthesizer, job, urgent=False))
                self._wait(under_way[0])
                yield under_way.popleft().result()
        finally:
            for pending in under_way:
                pending.cancel()

    def close(self) -> None:
        """Keep the draws that are ready, and end the other fits."""
        try:
            self._save_finished()
        finally:
            self._first = self._later = iter(())
            self._ahead.clear()
            self.executor.close()

    def draw(self, synthesizer: Synthesizer, job: Job) -> tuple[Draw, bool]:
        """As `DrawStore.draw`. The job need not be planned, or next in the plan."""
        if not self.executor.accepts(synthesizer):
            draw, cached = self._store.draw(synthesizer, job)
            self.executor.observe(synthesizer, draw)
            return draw, cached
        key = self._store.key(synthesizer, job)
        self._asked.add(key)
        self._forget_those_passed_over(key)

        def submit() -> Pending:
            return self._submit(key, synthesizer, job, urgent=True)

        try:
            if not self._store.has(synthesizer, job):
                # Wait outside the store's lock: two runs that save each other's fits would jam.
                self._wait(submit())
            found = self._store.draw(synthesizer, job, lambda _: submit().result())
        finally:
            self._ahead.pop(key, None)
        self._top_up()
        return found

    def _wait(self, pending: Pending) -> None:
        while not pending.done():
            self._top_up()
            self.executor.wait(pending, _POLL_SECONDS)

    def _give_up(self, synthesizer: Synthesizer, jobs: Sequence[Job]) -> None:
        for job in jobs:
            self._asked.add(key := self._store.key(synthesizer, job))
            if (fit := self._ahead.pop(key, None)) and fit.pending:
                fit.pending.cancel()

    def _top_up(self) -> None:
        """Keep two fits under way for each slot, and run no further ahead than the store holds."""
        with suppress(FitError):  # A lost scheduler is reported by the draw that needs it.
            self._save_finished()
            window = 2 * self.executor.slots()
            while self._has_room(window):
                work = next(self._first, None) or next(self._later, None)
                if work is None:
                    return
                if self.executor.accepts(work[0]):
                    key = self._store.key(*work)
                    if key not in self._asked and not self._store.has(*work):
                        self._submit(key, *work)

    def _has_room(self, window: int) -> bool:
        under_way = sum(fit.pending is not None for fit in self._ahead.values())
        return under_way < window and (len(self._ahead) < window or self._store_has_room())

    def _store_has_room(self) -> bool:
        """Whether the draws ahead could all be saved without pushing each other out."""
        return sum(fit.size for fit in self._ahead.values()) <= self._store.max_bytes / 2

    def _save_finished(self) -> None:
        """Move draws to the store, so that a slow fit holds up no other and a kill loses none."""
        room = self._store.max_bytes / 2
        for fit in self._ahead.values():
            if (room := room - fit.size) < 0:
                return
            if fit.pending is not None and fit.pending.done():
                self._save(fit, fit.pending)

    def _save(self, fit: _Fit, pending: Pending) -> None:
        with suppress(FitError):  # The store keeps the failure for whoever asks.
            self._store.draw(fit.synthesizer, fit.job, lambda _: pending.result())
        if self._store.has(fit.synthesizer, fit.job):
            fit.pending = None

    def _forget_those_passed_over(self, key: str) -> None:
        """Fits that were planned earlier and never asked for must not use up the window."""
        if key in self._ahead:
            for earlier in list(itertools.takewhile(key.__ne__, self._ahead)):
                if not self._ahead[earlier].is_running:
                    del self._ahead[earlier]

    def _submit(
        self, key: str, synthesizer: Synthesizer, job: Job, *, urgent: bool = False
    ) -> Pending:
        if key in self._ahead and (pending := self._ahead[key].pending):
            return pending
        pending = self.executor.submit(synthesizer, job, urgent=urgent)
        self._ahead[key] = _Fit(synthesizer, job, pending)
        return pending
