"""The child processes of all synthesizers: those at work, and those kept for the next fit.

The pool belongs to the process and not to a synthesizer, since a Dask worker unpickles a new copy
of the synthesizer for each fit. The copies share an `owner`, by which they find the same children.
"""

import atexit
import os
import threading
import time
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from synrd_pytest.errors import FitError
from synrd_pytest.processes.process import STOPPED, Process

IDLE_SECONDS = 60.0
_FEWEST_KEPT = 4


@dataclass(frozen=True)
class _Idle:
    process: Process
    owner: str
    setting: Hashable
    since: float


class ProcessPool:
    """Lends processes to threads.

    An idle process is ended after `IDLE_SECONDS`, or sooner if the idle ones are more than twice as
    many as were ever at work together.
    """

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Start afresh, as a fork must: the children are its parent's."""
        self._lock = threading.Lock()
        self._idle: list[_Idle] = []  # The oldest comes first.
        self._busy: dict[Process, str] = {}
        self._most_kept = _FEWEST_KEPT
        self._timer: threading.Timer | None = None

    @contextmanager
    def borrow(self, owner: str, setting: Hashable = None) -> Iterator[Process]:
        """An idle process of this owner and setting, or else a new one that is not yet started.

        It is kept if the block ends without an error and leaves it running.
        """
        process = self._take(owner, setting)
        keep = False
        try:
            yield process
            keep = True
        except OSError as error:
            if process not in self._busy:  # Its folder went when it was stopped.
                raise FitError(STOPPED) from None
            raise FitError(f"cannot exchange files with its process: {error}") from None
        finally:
            with self._lock:
                keep = self._busy.pop(process, None) is not None and keep and process.running
                if keep:
                    self._idle.append(_Idle(process, owner, setting, time.monotonic()))
            if not keep:
                process.close()
            self._end_surplus()

    def close(self, owner: str | None = None) -> None:
        """End the processes of one owner, or of all. A thread that waits for one gets an error."""
        with self._lock:
            busy = [process for process, its in self._busy.items() if owner in (None, its)]
            for process in busy:
                del self._busy[process]
            idle = self._remove(each for each in self._idle if owner in (None, each.owner))
        for process in [*busy, *idle]:
            process.stop()
        for process in busy:
            process.wait()
        for process in idle:
            process.close()

    def _take(self, owner: str, setting: Hashable) -> Process:
        with self._lock:
            suitable = [
                each
                for each in self._idle
                if (each.owner, each.setting) == (owner, setting) and each.process.running
            ]
            process = self._remove(suitable[-1:])[0] if suitable else Process()
            self._busy[process] = owner
            self._most_kept = max(self._most_kept, 2 * len(self._busy))
        return process

    def _remove(self, entries: Iterable[_Idle]) -> list[Process]:
        removed = list(entries)
        self._idle = [each for each in self._idle if each not in removed]
        return [each.process for each in removed]

    def _end_surplus(self) -> None:
        with self._lock:
            now = time.monotonic()
            surplus = self._remove(each for each in self._idle if now - each.since >= IDLE_SECONDS)
            surplus += self._remove(self._idle[: -self._most_kept])
            if self._timer is threading.current_thread():
                self._timer = None
            if self._idle and not self._timer:
                wait = self._idle[0].since + IDLE_SECONDS - now
                self._timer = threading.Timer(wait, self._end_surplus)
                self._timer.daemon = True
                self._timer.start()
        for process in surplus:
            process.close()


POOL = ProcessPool()
atexit.register(POOL.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=POOL.forget)
