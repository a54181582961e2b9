"""A process that imports a findings file and runs its code, and cannot read the study's table."""

import inspect
import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import CodeType, FrameType
from typing import IO, Any

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.release.landlock import deny_reading
from synrd_pytest.release.reads import Read, ReadTarget, Watch, is_users_code, note_read, place_of
from synrd_pytest.run.collecting import Collected, collect

# A function's file, its first line, and the places of its parts, which tell two lambdas apart.
_CodeKey = tuple[str, int, tuple[object, ...]]


@dataclass(frozen=True)
class Reply:
    """What a call returned and read. If it failed, `place` is the user's line that raised."""

    value: Any
    reads: list[Read]
    error: str | None = None
    place: str = ""


class PublicProcess:
    """The parent's end. Requests and replies are pickled to the child's standard streams."""

    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        self._child = child

    def ask(self, request: object) -> Reply:
        """Send a request, and wait for its reply."""
        assert self._child.stdin and self._child.stdout
        try:
            _send(request, self._child.stdin)
            return pickle.load(self._child.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise SynrdError(
                "the process that runs the study's rules and findings ended with status "
                f"{self._child.wait()} (out of memory?)"
            ) from None


@contextmanager
def public_process() -> Iterator[PublicProcess]:
    """A child that waits for `first_request`, and then for pairs of a function and its arguments.

    It calls each function with the `Collected` findings and those arguments.
    """
    with tempfile.TemporaryDirectory(prefix="synrd-") as scratch:
        # Under Landlock, a new file can be read back only in a folder that existed before.
        settings = {"TMPDIR": scratch, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings,
        )
        try:
            yield PublicProcess(child)
        finally:
            child.kill()
            with suppress(OSError):
                child.communicate()


def first_request(
    study: str,
    forbidden: Collection[ReadTarget],
    unread: Collection[Path],
    loaders: Collection[object],
) -> tuple[object, ...]:
    """Have the child import a study. It may neither open what is forbidden nor call a loader.

    The `unread` files are kept from it too where the kernel can do so, since only a library that
    no watch sees would open them.
    """
    codes = (getattr(inspect.unwrap(each), "__code__", None) for each in loaders if callable(each))
    return study, forbidden, unread, {_key_of(code) for code in codes if code}


def serve() -> None:
    """The child's whole life."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the user's code prints must not be taken for a reply, nor a request for its input.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    study, forbidden, unread, loaders = pickle.load(requests)
    deny_reading(
        [each for each in (*forbidden, *unread) if isinstance(each, Path) and each.exists()]
    )
    watch, imported = Watch(forbidden), list[Collected]()
    with watch.watching(), suppress(EOFError):
        if loaders:
            _forbid_calling(loaders)
        _send(_reply(watch, lambda: imported.append(collect(study))), replies)
        while True:
            function, arguments = pickle.load(requests)
            _send(_reply(watch, partial(function, *imported, *arguments)), replies)


def _reply(watch: Watch, call: Callable[[], Any]) -> Reply:
    watch.reads = []
    try:
        return Reply(call(), watch.reads)
    except Exception as error:
        return Reply(None, watch.reads, describe(error), _place_of_error(error))


def _place_of_error(error: BaseException) -> str:
    """The user's last line on the way to an error or to its cause, or nothing."""
    if error.__cause__ and (place := _place_of_error(error.__cause__)):
        return place
    frames = traceback.walk_tb(error.__traceback__)
    places = [place_of(frame, line) for frame, line in frames if is_users_code(frame.f_globals)]
    return places[-1] if places else ""


def _send(message: object, stream: IO[bytes]) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _key_of(code: CodeType) -> _CodeKey:
    return code.co_filename, code.co_firstlineno, tuple(code.co_positions())


def _forbid_calling(loaders: Collection[_CodeKey]) -> None:
    """Count a call of a function that is given in data= as a read, on the caller's line."""
    lines = {line for _, line, _ in loaders}

    def on_call(frame: FrameType, event: str, _: object) -> None:
        if frame.f_code.co_firstlineno in lines and _key_of(frame.f_code) in loaders:
            note_read("table", at=frame.f_back)

    sys.settrace(on_call)
