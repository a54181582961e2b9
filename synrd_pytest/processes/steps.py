"""The steps of a fit inside a warm child, and whether the child is fit to take another.

This module needs only NumPy, so that it also works in a library's own environment.
"""

import gc
import os
import pickle
import random
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from synrd_pytest.errors import FitError, describe
from synrd_pytest.processes.kept_state import KeptState, is_installed

# The position of a Mersenne Twister that has been seeded and not yet used.
_UNUSED = 624


@dataclass(frozen=True)
class _Imported:
    """The code that this child has imported, and the state in which the import left it."""

    code: Any
    generators: list[Any]
    state: object
    drew_numbers: bool
    kept: KeptState | None


_imported: _Imported | None = None
# A folder for copies of the real table, which is deleted even if the child is killed.
scratch: Path | None = None


@contextmanager
def step(name: str) -> Iterator[None]:
    """Turn whatever the block raises into a `FitError` that names it."""
    try:
        yield
    except FitError:
        raise
    except BaseException as error:  # sys.exit() and a Rust panic are not Exceptions.
        traceback.print_exc()
        raise FitError(f"{name} raised {describe(error)}") from None


def prepare(load: Callable[[], Any], module: str, seed: int, *, watch: bool = False) -> Any:
    """Seed the global generators, and return the result of `load`, which a child calls once.

    `module` names the synthesizer's own code, as opposed to the libraries that it imports. With
    `watch`, a fit that changes a variable of that code is the last in this child.
    """
    global _imported
    if _imported is None:
        _seed_globals(seed)
        package = module.partition(".")[0]
        with step("its import"), _noting_draws(package) as drawing_modules:
            code = load()
        generators = _other_generators()
        kept = KeptState(code, package) if watch else None
        _imported = _Imported(code, generators, _state(generators), bool(drawing_modules), kept)
    _seed_globals(seed)  # After the import, which may have brought torch.
    return _imported.code


def is_as_new() -> bool:
    """Whether the next fit would go here as in a fresh process, as far as that can be seen.

    It would not if the code drew random numbers on import or from a generator that it keeps, or if
    it changed a watched variable or the working directory, or left a thread or a process running.
    """
    if _imported and (_imported.drew_numbers or _state(_imported.generators) != _imported.state):
        return False
    if _imported and _imported.kept and _imported.kept.has_changed():
        return False
    threads = [thread for thread in threading.enumerate() if not thread.daemon]
    return len(threads) == 1 and not _has_children()


def cpu_seconds() -> float:
    """The processor time so far of this process, and of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def _noting_draws(package: str) -> Iterator[list[str]]:
    """The modules that draw from a global generator as they are imported in the block.

    Installed libraries other than `package` are left out: jax, for one, draws and harms no fit.
    """
    found: list[str] = []
    running: list[ModuleType] = []
    last = _positions()

    def note() -> None:
        nonlocal last
        before, last = last, _positions()
        drew = any(new not in (old, _UNUSED) for old, new in zip(before, last, strict=True))
        if drew and running:
            name, file = running[-1].__name__, str(vars(running[-1]).get("__file__"))
            if name.partition(".")[0] == package or not is_installed(file):
                found.append(name)

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        note()
        running.append(module)
        try:
            original(loader, module)
        finally:
            note()
            running.pop()

    original = SourceFileLoader.exec_module
    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
    try:
        yield found
    finally:
        SourceFileLoader.exec_module = original  # type: ignore[method-assign]


def _numpy_global() -> Any:
    return np.random.get_bit_generator()  # type: ignore[attr-defined]


def _positions() -> tuple[object, object]:
    """Where the two global generators stand."""
    numpy_state = _numpy_global().state["state"]
    return random.getstate()[1][-1], numpy_state.get("pos")


def _other_generators() -> list[Any]:
    """The random generators in this process, except the seeded ones and that of file names."""
    harmless = [
        vars(random).get("_inst"),
        _numpy_global(),
        getattr(vars(tempfile).get("_name_sequence"), "_rng", None),
    ]
    return [
        each
        for each in gc.get_objects()
        if issubclass(type(each), random.Random | np.random.BitGenerator)
        and not isinstance(each, random.SystemRandom)
        and not any(each is other for other in harmless)
    ]


def _state(generators: list[Any]) -> object:
    states = [g.getstate() if isinstance(g, random.Random) else g.state for g in generators]
    try:
        return pickle.dumps(states), Path.cwd()
    except OSError:  # The working directory has been deleted.
        return object()


def _has_children() -> bool:
    if os.name != "posix":
        return False
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
