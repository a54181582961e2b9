"""What a user's code reads while it runs, and on which of its lines.

Python's audit hook sees every file that is opened through Python. Arrow and ReadStat open theirs
in C, so their readers are wrapped. So are those of pandas, to see what they return.
"""

import functools
import inspect
import os
import sys
import sysconfig
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any, Literal
from unittest.mock import patch

from synrd_pytest.study.study import Source, Study

# A file or a folder, or one of the sources that have no path.
ReadTarget = Path | Literal["network", "database", "program", "table"]

# For each module, how the names of its readers start.
_READERS: dict[str, str | tuple[str, ...]] = {
    "pandas": "read_",
    "pyreadstat": "read_",
    "pickle": "load",
    "pyarrow": ("input_stream", "memory_map"),
    "pyarrow.csv": ("read_csv", "open_csv"),
    "pyarrow.dataset": "dataset",
    "pyarrow.feather": "read_",
    "pyarrow.ipc": "open_",
    "pyarrow.json": ("read_json", "open_json"),
    "pyarrow.parquet": "read_",
}
_PROGRAM_EVENTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn")
_EVENTS = frozenset({"open", "sqlite3.connect", "socket.connect", *_PROGRAM_EVENTS})
# What these open is their own business, whoever called them.
_DRIVERS = (
    "importlib._bootstrap",
    "_frozen_importlib",
    "_pytest.",
    *(
        f"synrd_pytest.{name}"
        for name in ("fitting", "workload", "run", "release", "planning", "plugin", "cli")
    ),
)
_CODE_SUFFIXES = (".py", ".pyc", ".pyi", ".so", ".pyd")
_SYSTEM_FOLDERS = ("/proc", "/sys", "/etc")
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("purelib", "platlib"))

_watches: list["Watch"] = []
_lock = threading.RLock()


@dataclass(frozen=True)
class Read:
    """One read. `place` is the user's file and line, as in "test_survey.py:5".

    If a library returned a table for it, `columns` and `rows` describe that table.
    """

    target: ReadTarget
    place: str
    columns: tuple[str, ...] = ()
    rows: int = 0


@dataclass(frozen=True)
class Load:
    """One value of `data=`, what it stood for, and what was opened to get that."""

    data: object
    found: object
    opened: list[ReadTarget]


@dataclass
class Watch:
    """The reads that were made while it was `watching`. One of the `forbidden` targets fails.

    When the package itself asks a study for its data, `source` keeps the answer, and what was
    opened for each of its tables goes into `loads` and not into `reads`.
    """

    forbidden: Collection[ReadTarget] = ()
    reads: list[Read] = field(default_factory=list)
    loads: list[Load] = field(default_factory=list)
    source: Source | None = None
    is_loading: bool = False
    opened: list[ReadTarget] = field(default_factory=list)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Record what is read in the block. Blocks in other threads wait for it."""
        _add_audit_hook()
        with _lock, ExitStack() as undo:
            if not _watches:
                _wrap_readers(undo)
            _watches.append(self)
            undo.callback(_watches.pop)
            yield

    def note(self, read: Read) -> None:
        """Record a read, and stop it if it is forbidden."""
        if self.is_loading:
            self.opened.append(read.target)
            return
        is_forbidden = is_among(read.target, self.forbidden)
        if read.place or is_forbidden:
            self.reads.append(read)
        if is_forbidden:
            raise PermissionError("only the fit may read the study's table")


def is_watching() -> bool:
    """Whether this thread is running a user's code under a watch."""
    with _lock:
        return bool(_watches)


def is_among(target: ReadTarget, others: Collection[ReadTarget]) -> bool:
    """Whether a target is one of the others under any name, or lies in one, or holds one."""
    if not isinstance(target, Path):
        return target in others
    for other in others:
        if isinstance(other, Path):
            if target.is_relative_to(other) or other.is_relative_to(target):
                return True
            with suppress(OSError):
                if target.samefile(other):
                    return True
    return False


def is_users_code(names: dict[str, Any]) -> bool:
    """Whether a module, given by its global names, is neither installed nor part of Python."""
    package = str(names.get("__name__")).partition(".")[0]
    if package in sys.stdlib_module_names or package == "synrd_pytest":
        return False
    file = str(names.get("__file__"))
    return not file.startswith(_INSTALLED) and "-packages" + os.sep not in file


def place_of(frame: FrameType, line: int | None = None) -> str:
    """The file and line of a frame, as an editor takes them."""
    return f"{Path(frame.f_code.co_filename).name}:{line or frame.f_lineno}"


def note_read(
    target: ReadTarget, columns: tuple[str, ...] = (), rows: int = 0, *, at: FrameType | None = None
) -> None:
    """Tell every watch of a read that the running code is making, or the frame `at`."""
    caller = at or _caller()
    module = str(caller.f_globals.get("__name__")) if caller else ""
    place = place_of(caller) if caller and is_users_code(caller.f_globals) else ""
    for watch in list(_watches):
        # A library that data= happens to import opens files of its own.
        if not (watch.is_loading and "importlib" in module):
            watch.note(Read(target, place, columns, rows))


def _frames() -> Iterator[FrameType]:
    """The callers of this module, the nearest first."""
    frame = inspect.currentframe()
    while frame:
        if frame.f_globals is not globals():
            yield frame
        frame = frame.f_back


def _caller() -> FrameType | None:
    """The nearest frame that is the user's, or that belongs to one of the drivers."""
    for frame in _frames():
        names = frame.f_globals
        if is_users_code(names) or str(names.get("__name__")).startswith(_DRIVERS):
            return frame
    return None


@functools.cache
def _add_audit_hook() -> None:
    """A hook cannot be removed, so one serves every watch."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _watches and event in _EVENTS and (target := _target_of(event, arguments)):
            note_read(target)

    sys.addaudithook(hook)


def _target_of(event: str, arguments: tuple[Any, ...]) -> ReadTarget | None:
    if event == "open":
        path, _, flags = arguments
        file = None if flags & os.O_WRONLY else _data_path(path)
        return file if file and file.is_file() else None
    if event == "sqlite3.connect":
        return _data_path(os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0])
    if event == "socket.connect":
        return "network"
    # Libraries run programs to learn about the machine, so only the user's own calls count.
    for frame in _frames():
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in sys.stdlib_module_names:
            return "program" if is_users_code(frame.f_globals) else None
    return None


def _data_path(value: object) -> Path | None:
    """The file or folder that an argument names, unless it is code or part of the system."""
    if not isinstance(value, str | bytes | os.PathLike) or not value:
        return None
    name = os.path.expanduser(os.fsdecode(value))  # noqa: PTH111
    # Unlike Path.exists, this takes any text, such as a query or a whole CSV file.
    if name.endswith(_CODE_SUFFIXES) or not os.path.exists(name):  # noqa: PTH110
        return None
    path = Path(name).resolve()
    is_system = any(map(path.is_relative_to, _SYSTEM_FOLDERS)) or "zoneinfo" in path.parts
    return None if is_system or path.parent.suffix == ".dist-info" else path


def _wrap_readers(undo: ExitStack) -> None:
    for name, starts in _READERS.items():
        module = import_module(name)
        for reader in dir(module):
            if reader.startswith(starts) and reader != "loads":
                undo.enter_context(patch.object(module, reader, _watched(getattr(module, reader))))
    parquet = import_module("pyarrow.parquet")
    for kind in (parquet.ParquetFile, parquet.ParquetDataset):
        undo.enter_context(patch.object(kind, "__init__", _watched(kind.__init__)))
    undo.enter_context(patch.object(Study, "source", _watched_source(Study.source)))
    undo.enter_context(patch.object(Study, "source_of", _watched_load(Study.source_of)))


def _watched(reader: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(reader)
    def read(*arguments: Any, **keywords: Any) -> Any:
        targets = _targets_of_call(reader, [*arguments, *keywords.values()]) if _watches else []
        for target in targets:
            note_read(target)
        returned = reader(*arguments, **keywords)
        # ReadStat returns the table and its description.
        table = returned[0] if isinstance(returned, tuple) else returned
        if targets and hasattr(table, "shape"):
            names = getattr(table, "column_names", None) or getattr(table, "columns", ())
            note_read(targets[0], tuple(map(str, names)), len(table))
        return returned

    return read


def _targets_of_call(reader: Callable[..., Any], arguments: list[Any]) -> list[ReadTarget]:
    if reader.__name__.startswith("read_sql"):
        return ["database"]
    given = arguments[1:2] if reader.__name__ == "__init__" else arguments[:1]
    if given and isinstance(given[0], list | tuple):
        given = list(given[0])
    # An open file has its path as its name.
    names = (
        each if isinstance(each, os.PathLike) else getattr(each, "name", each) for each in given
    )
    return [path for path in map(_data_path, names) if path]


def _watched_source(source: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(source)
    def watched(*arguments: Any, **keywords: Any) -> Any:
        caller, watches = _caller(), list(_watches)
        if caller and is_users_code(caller.f_globals):
            note_read("table")
            return source(*arguments, **keywords)
        with ExitStack() as undo:
            for watch in watches:
                undo.enter_context(patch.object(watch, "is_loading", True))
            found = source(*arguments, **keywords)
        for watch in watches:
            watch.source = found
        return found

    return watched


def _watched_load(source_of: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(source_of)
    def watched(study: Study, data: object, *more: Any) -> Any:
        starts = [(watch, len(watch.opened)) for watch in _watches if watch.is_loading]
        found = source_of(study, data, *more)
        for watch, start in starts:
            watch.loads.append(Load(data, found, watch.opened[start:]))
        return found

    return watched
