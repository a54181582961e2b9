"""Running a program that may crash, hang or print, and telling how it ended."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from synrd_pytest.errors import FitError, timed_out

STOPPED = "the fit was stopped from outside"
THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_SUPERVISOR = Path(__file__).with_name("supervisor.py")


@dataclass(frozen=True)
class Turn:
    """What a program did in one turn. `output` is the tail of what it printed.

    `status` is None if it is still running. The times are those of a program that has ended.
    """

    output: str
    status: int | None = None
    seconds: float = 0.0
    cpu_seconds: float | None = None

    @property
    def how(self) -> str:
        """The end of a sentence on how it ended."""
        if self.status is None or self.status >= 0:
            return f"exited with status {self.status}"
        name = {each.value: each.name for each in signal.Signals}.get(-self.status)
        hint = " (out of memory?)" if name == "SIGKILL" else ""
        return f"was killed by {name or f'signal {-self.status}'}{hint}"


class Process:
    """A supervised program, with a `scratch` folder that only this user can read.

    Whatever ends it, the death of this process included, ends its descendants too and deletes the
    folder. One thread uses it and calls `close`; any thread may call `stop`.
    """

    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="synrd-"))
        self._supervisor: subprocess.Popen[bytes] | None = None
        self._program = ""
        self._stopped = False
        self._lock = threading.RLock()

    @property
    def running(self) -> bool:
        """Whether it has been started, and can take another turn."""
        return not self._stopped and bool(self._supervisor and self._supervisor.poll() is None)

    def start(
        self, command: Sequence[str], folder: Path, environment: Mapping[str, str], marker: str = ""
    ) -> None:
        """Start `command` in `folder`.

        A program with a `marker` reads a line before each turn, and prints the marker after it.
        """
        if not any(map(environment.get, THREAD_LIMITS)):
            # Fits run side by side, and their thread pools would compete for the same cores.
            environment = {**environment, **dict.fromkeys(THREAD_LIMITS, "1")}
        order = {
            "command": list(command),
            "folder": str(folder) if folder.is_dir() else None,  # It may be another machine's.
            "scratch": str(self.scratch),
            "marker": marker,
            "parent": os.getpid(),
        }
        with self._lock:
            if self._stopped:
                raise FitError(STOPPED)
            self._program = command[0]
            self._supervisor = subprocess.Popen(
                [sys.executable, "-P", str(_SUPERVISOR)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=environment,
                start_new_session=True,
            )
            self._send(order)

    def turn(self, timeout: float) -> Turn:
        """Wait for it to answer or end. Raise `FitError` if it cannot start or takes too long."""
        assert self._supervisor and self._supervisor.stdout
        self._send(timeout)
        other_lines = b""
        for line in self._supervisor.stdout:
            if line.startswith(b'{"end"'):
                return self._read_report(line, timeout)
            other_lines += line
        message = "the process that watches the fit failed"
        raise FitError(message, other_lines.decode(errors="replace"))

    def stop(self) -> None:
        """Have it killed, so that a waiting `turn` raises `FitError`."""
        with self._lock:
            self._stopped = True
            self._send(None)

    def wait(self) -> None:
        """Wait until nothing of a stopped program is left running."""
        if self._supervisor:
            self._supervisor.wait()

    def close(self) -> None:
        """Stop it, and free all that it holds."""
        self.stop()
        if self._supervisor:
            assert self._supervisor.stdin and self._supervisor.stdout
            self._supervisor.stdout.close()
            with self._lock, suppress(OSError):
                self._supervisor.stdin.close()
        self.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _send(self, message: object) -> None:
        # A supervisor that has ended reads nothing, and its last report says why.
        with self._lock, suppress(OSError, ValueError):
            if self._supervisor and self._supervisor.stdin:
                self._supervisor.stdin.write(json.dumps(message).encode() + b"\n")
                self._supervisor.stdin.flush()

    def _read_report(self, line: bytes, timeout: float) -> Turn:
        report = json.loads(line)
        end = report.pop("end")
        if end != "answered":
            self._stopped = True
        match end:
            case "answered" | "exit":
                return Turn(**report)
            case "timeout":
                raise FitError(timed_out(timeout), report["output"])
            case "unstarted":
                raise FitError(f"cannot run {self._program}: {report['reason']}")
        raise FitError(STOPPED, report["output"])
