"""The script of a warm child: it answers one request after another.

It may run in an environment where this package is not installed, and so it loads the package from
where this file lies. A request is a pickled function without arguments.
"""

import ctypes
import faulthandler
import importlib.util
import json
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path

REQUEST, REPLY = "request.pickle", "reply.pickle"
_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    scratch, marker, import_path = json.loads(sys.argv[1])
    del sys.argv[1:]  # Research code often parses its arguments on import.
    if import_path is not None:
        sys.path[:] = import_path
    faulthandler.enable()
    # A fit may read, close or replace the standard streams, so this loop has copies of its own.
    turns, markers = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    libc = ctypes.CDLL(None) if os.name == "posix" else None
    if libc and sys.platform == "linux":
        # A daemon that a fit leaves behind becomes a child of this process, where it is noticed.
        libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _load_package()
    while os.read(turns, 1):
        _answer(Path(scratch))
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        if libc:
            libc.fflush(None)
        os.write(markers, marker.encode())
    os._exit(0)  # A normal exit would wait for any thread that a fit left running.


def _load_package() -> None:
    file = Path(__file__).parents[1] / "__init__.py"
    spec = importlib.util.spec_from_file_location("synrd_pytest", file)
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


def _answer(scratch: Path) -> None:
    """Write the result, the message of a failure, and whether another fit may follow here."""
    from synrd_pytest.errors import FitError
    from synrd_pytest.processes import steps

    steps.scratch = scratch
    reply: tuple[object, str | None, bool]
    try:
        with steps.step("its import"), (scratch / REQUEST).open("rb") as file:
            function = pickle.load(file)
        (scratch / REQUEST).unlink()
        with steps.step("the fit"):
            reply = (function(), None, steps.is_as_new())
    except FitError as error:
        reply = (None, str(error), False)
    with (scratch / REPLY).open("wb") as file:
        pickle.dump(reply, file, protocol=5)


if __name__ == "__main__":
    main()
