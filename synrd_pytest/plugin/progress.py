"""Progress while fitting. A run's processes append to one file, which the controller reads."""

import os
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_REDRAW_SECONDS = 0.5
_LOG_SECONDS = 20
# Make room below the cursor, write the status there, and put the cursor back among pytest's dots.
_BELOW = "\x1bD\x1bM\x1b7\x1bD\r{}\x1b[K\x1b8"
_ERASE_BELOW = "\x1b[J"


def expect(file: str | None, fits: int) -> None:
    """Say how many fits the whole run has."""
    _append(file, f"{fits}\n")


def advance(file: str | None) -> None:
    """Say that one more fit is made and scored."""
    _append(file, "+\n")


def _append(file: str | None, line: str) -> None:
    # A worker on another machine has no such file.
    with suppress(OSError):
        if file and Path(file).exists():
            with Path(file).open("a") as opened:
                opened.write(line)


def status(done: int, total: int, seconds: float) -> str:
    """Fits done, and the time that the rest will take at the pace so far."""
    text = f"synrd: {done} of {total} fits"
    if not 0 < done < total:
        return text
    left = seconds / done * (total - done)
    amount = (
        f"{left:.0f} s"
        if left < 90
        else f"{left / 60:.0f} min"
        if left < 5400
        else f"{left / 3600:.1f} h"
    )
    return f"{text}, about {amount} left"


class Progress:
    """Shows the status on a line of its own on a terminal, and now and then in a log."""

    def __init__(self, terminal: Any) -> None:
        self._terminal = terminal
        handle, self.file = tempfile.mkstemp(prefix="synrd-progress-")
        os.close(handle)
        self._started: float | None = None
        self._logged = time.monotonic()
        self._stopped = threading.Event()
        # A copy of the descriptor, since capturing points the original elsewhere during a test.
        live = terminal and os.isatty(1) and os.environ.get("TERM") != "dumb"
        self._screen = os.dup(1) if live else None
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def before_report(self) -> None:
        """Make way for what pytest is about to print."""
        self._draw(_ERASE_BELOW)
        due = time.monotonic() - self._logged > _LOG_SECONDS
        if due and self._terminal and self._screen is None and (text := self._status()):
            self._logged = time.monotonic()
            self._terminal.write(f"\n{text}\n", flush=True)

    def close(self) -> None:
        """Stop, and leave nothing on the screen."""
        self._stopped.set()
        self._watcher.join()
        self._draw(_ERASE_BELOW)
        if self._screen is not None:
            os.close(self._screen)
            self._screen = None
        Path(self.file).unlink(missing_ok=True)

    def _watch(self) -> None:
        while not self._stopped.wait(_REDRAW_SECONDS):
            if text := self._status():
                self._draw(_BELOW.format(text))

    def _status(self) -> str | None:
        lines = []
        with suppress(OSError):
            lines = Path(self.file).read_text().split()
        total = max((int(line) for line in lines if line.isdigit()), default=0)
        if not total:
            return None
        self._started = self._started or time.monotonic()
        return status(min(lines.count("+"), total), total, time.monotonic() - self._started)

    def _draw(self, text: str) -> None:
        if self._screen is not None:
            with suppress(OSError):
                os.write(self._screen, text.encode())
