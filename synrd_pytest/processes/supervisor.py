"""A script that runs one program and leaves none of its processes behind.

It stands between pytest and the program because neither can be relied on to clean up: pytest can
be killed outright, and the program can hang in native code. It imports nothing of ours, so that it
starts fast.

Its input is lines of JSON. The first describes the program, and each later one is the time limit of
a turn. `null`, or the end of its input, means "stop". It writes a JSON report after each turn. A
turn ends when the program exits or, for a program that takes many turns, when it prints its marker.
"""

import ctypes
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import psutil

KEPT_BYTES = 64 * 1024
_PR_SET_CHILD_SUBREAPER = 36
_SECONDS_BETWEEN_CHECKS = 0.1

Events = SimpleQueue[tuple[str, Any]]


def main() -> None:
    order = json.loads(sys.stdin.buffer.readline())
    events: Events = SimpleQueue()
    signal.signal(signal.SIGTERM, lambda *_: events.put(("stopped", None)))
    threading.Thread(target=_read_turns, args=[events], daemon=True).start()
    if sys.platform == "linux":
        # Orphans are handed to this process, so even a daemon stays among its descendants.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    report = _run(order, events)
    if report["end"] == "stopped":
        # The folder holds the real table, and its owner may be dead.
        shutil.rmtree(order["scratch"], ignore_errors=True)
    _send(report)
    os._exit(0)


def _send(report: dict[str, Any]) -> None:
    with suppress(OSError):
        print(json.dumps(report), flush=True)


def _read_turns(events: Events) -> None:
    while (timeout := json.loads(sys.stdin.buffer.readline() or "null")) is not None:
        events.put(("turn", timeout))
    events.put(("stopped", None))


def _run(order: dict[str, Any], events: Events) -> dict[str, Any]:
    started = time.perf_counter()
    try:
        child = subprocess.Popen(
            order["command"],
            cwd=order["folder"],
            stdin=subprocess.PIPE if order["marker"] else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        return {"end": "unstarted", "reason": error.strerror, "output": ""}
    tail = bytearray()
    reader = threading.Thread(
        target=_keep_tail, args=[child.stdout, tail, order["marker"].encode(), events], daemon=True
    )
    reader.start()
    threading.Thread(target=lambda: events.put(("exit", child.wait())), daemon=True).start()
    try:
        end = _serve_turns(child, order["parent"], events)
        seconds = time.perf_counter() - started
    finally:
        _kill_all(child)
    reader.join(5)
    return {
        "end": end,
        "status": child.returncode,
        "seconds": seconds,
        "cpu_seconds": _cpu_seconds_of_children(),
        "output": _text(tail),
    }


def _cpu_seconds_of_children() -> float | None:
    if sys.platform == "win32":  # It does not count the time of a process's children.
        return None
    import resource

    # os.times() counts in hundredths of a second, and so can give 0 for a quick command.
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _serve_turns(child: subprocess.Popen[bytes], parent: int, events: Events) -> str:
    """Pass turns to the program until it has to end, and return the reason."""
    deadline = math.inf
    while time.monotonic() < deadline:
        try:
            event, value = events.get(timeout=_SECONDS_BETWEEN_CHECKS)
        except Empty:
            # A fork of the parent would keep the input open, so the parent itself is watched too.
            if os.name != "nt" and os.getppid() != parent:
                return "stopped"
            continue
        if event == "turn":
            deadline = time.monotonic() + value
            if child.stdin:
                with suppress(OSError):
                    os.write(child.stdin.fileno(), b"\n")
        elif event == "answered":
            deadline = math.inf
            _send({"end": event, "output": value})
        else:
            return event
    return "timeout"


def _keep_tail(pipe: Any, tail: bytearray, marker: bytes, events: Events) -> None:
    while chunk := os.read(pipe.fileno(), KEPT_BYTES):
        tail += chunk
        if marker and (at := tail.find(marker)) >= 0:
            printed = _text(tail[:at])
            del tail[: at + len(marker)]
            events.put(("answered", printed))
        del tail[: -2 * KEPT_BYTES]


def _text(printed: bytearray) -> str:
    cut = "[...]" if len(printed) > KEPT_BYTES else ""
    return cut + printed[-KEPT_BYTES:].decode(errors="replace")


def _kill_all(child: subprocess.Popen[bytes]) -> None:
    descendants = psutil.Process().children(recursive=True)
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()
    # A process can fork while its siblings are being killed, so look again.
    for _ in range(10):
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(descendants, timeout=1)
        if not (descendants := psutil.Process().children(recursive=True)):
            break


if __name__ == "__main__":
    main()
