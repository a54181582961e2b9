"""Progress while fitting. A run's processes append to one file, and one of them shows it.

tqdm will not do: it leaves the cursor at the start of a line, and so would garble pytest's dots.
"""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_REDRAW_SECONDS = 0.5
_LOG_SECONDS = 20
# Make room below the cursor, write the status there, and put the cursor back among pytest's dots.
_BELOW = "\x1bD\x1bM\x1b7\x1bD\r{}\x1b[K\x1b8"
_ERASE_BELOW = "\x1b[J"


class Progress:
    """Counts fits in `file`. With no file, as on another machine, it counts nothing."""

    def __init__(self, file: str | None = None, on_change: Callable[[], None] | None = None):
        self.file = file
        self.on_change = on_change

    def expect(self, fits: int) -> None:
        """Say how many fits the findings of the whole run need. Each process may say so."""
        self._append(f"total {fits}")

    def expect_more(self, fits: int) -> None:
        """Add fits that only this process knows of."""
        self._append(f"more {fits}")

    def advance(self, fits: int = 1) -> None:
        """Say that some fits are done, or were given up."""
        self._append(f"done {fits}")
        if self.on_change:
            self.on_change()

    def _append(self, line: str) -> None:
        with suppress(OSError):
            if self.file and Path(self.file).exists():
                with Path(self.file).open("a") as opened:
                    opened.write(f"{line}\n")


def status(done: int, total: int, seconds: float) -> str:
    """The fits that are done, and the time that the rest will take at the pace so far."""
    text = f"synrd: {done} of {total} fits"
    if not 0 < done < total:
        return text
    left = seconds / done * (total - done)
    if left < 90:
        return f"{text}, about {left:.0f} s left"
    if left < 5400:
        return f"{text}, about {left / 60:.0f} min left"
    return f"{text}, about {left / 3600:.1f} h left"


class ProgressDisplay:
    """Shows the status on a line of its own if `descriptor` is a terminal, or else in a log."""

    def __init__(self, descriptor: int, log: Callable[[str], None]) -> None:
        self._log = log
        handle, self.file = tempfile.mkstemp(prefix="synrd-progress-")
        os.close(handle)
        self._started: float | None = None
        self._logged = time.monotonic()
        self._stopped = threading.Event()
        # A copy of the descriptor, since capturing points the original elsewhere during a test.
        is_live = os.isatty(descriptor) and os.environ.get("TERM") != "dumb"
        self._screen = os.dup(descriptor) if is_live else None
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def log_if_due(self) -> None:
        """Write the status to the log, if there is no terminal and it has been a while."""
        is_due = time.monotonic() - self._logged > _LOG_SECONDS
        if is_due and self._screen is None and (text := self._status()):
            self._logged = time.monotonic()
            self._log(text)

    def erase(self) -> None:
        """Make way for what is about to be printed."""
        self._draw(_ERASE_BELOW)

    def close(self) -> None:
        """Stop, and leave nothing on the screen."""
        self._stopped.set()
        self._watcher.join()
        self.erase()
        if self._screen is not None:
            os.close(self._screen)
            self._screen = None
        Path(self.file).unlink(missing_ok=True)

    def _watch(self) -> None:
        while not self._stopped.wait(_REDRAW_SECONDS):
            if text := self._status():
                self._draw(_BELOW.format(text))

    def _status(self) -> str | None:
        counts: dict[str, list[int]] = {"total": [0], "more": [], "done": []}
        with suppress(OSError, ValueError, KeyError):  # The last line may be half written.
            for word, count in map(str.split, Path(self.file).read_text().splitlines()):
                counts[word].append(int(count))
        total = max(counts["total"]) + sum(counts["more"])
        if not total:
            return None
        self._started = self._started or time.monotonic()
        return status(min(sum(counts["done"]), total), total, time.monotonic() - self._started)

    def _draw(self, text: str) -> None:
        if self._screen is not None:
            with suppress(OSError):
                os.write(self._screen, text.encode())


@contextmanager
def shown_on_stderr() -> Iterator[Progress]:
    """Progress for a run that has no pytest around it."""
    display = ProgressDisplay(2, lambda text: print(text, file=sys.stderr, flush=True))
    with closing(display):
        yield Progress(display.file, display.log_if_due)
