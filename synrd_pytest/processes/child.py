"""Calling a function in a child interpreter that is kept alive between fits."""

import dataclasses
import json
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from synrd_pytest.errors import FitError
from synrd_pytest.processes import worker
from synrd_pytest.processes.pool import POOL

Returned = TypeVar("Returned")

# These would bring the packages of one environment into another.
_PATH_VARIABLES = ("PYTHONPATH", "PYTHONHOME")


@dataclasses.dataclass(frozen=True)
class Children:
    """A group of warm children, which work in `folder`. Its pickled copies share them.

    `python` is the interpreter of another environment, or None for this one.
    """

    folder: Path = dataclasses.field(default_factory=Path.cwd)
    python: Path | None = None
    owner: str = dataclasses.field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def working_folder(self) -> Path:
        """Where they work on this machine, which may not be the one that has `folder`."""
        return self.folder if self.folder.is_dir() else Path.cwd()

    def call(
        self, function: Callable[[], Returned], timeout: float, import_path: Sequence[str] = ()
    ) -> tuple[Returned, str]:
        """The result of `function` in an idle child, and what it printed, or else `FitError`."""
        path = None if self.python else tuple(map(str, import_path or sys.path))
        with POOL.borrow(self.owner, (self.folder, path)) as process:
            if not process.running:
                marker = uuid.uuid4().hex
                order = json.dumps([str(process.scratch), marker, path])
                command = [str(self.python or sys.executable), "-u", "-P", worker.__file__, order]
                process.start(command, self.folder, self._environment(), marker)
            with (process.scratch / worker.REQUEST).open("wb") as file:
                pickle.dump(function, file, protocol=5)
            turn = process.turn(timeout)
            if turn.status is not None:
                raise FitError(f"its process {turn.how} before it gave any rows", turn.output)
            with (process.scratch / worker.REPLY).open("rb") as file:
                result, failure, reusable = pickle.load(file)
            (process.scratch / worker.REPLY).unlink()
            if failure is not None:
                raise FitError(failure, turn.output)
            if not reusable:
                process.stop()
        return result, turn.output

    def close(self) -> None:
        """End them all. A later call starts a new one."""
        POOL.close(self.owner)

    def _environment(self) -> dict[str, str]:
        # The order of a set of column names would otherwise differ from child to child.
        variables = {"PYTHONHASHSEED": "0", **os.environ}
        if self.python:
            return {key: value for key, value in variables.items() if key not in _PATH_VARIABLES}
        return variables
