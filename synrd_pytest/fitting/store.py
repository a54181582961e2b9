"""The cache of draws, shared by the workers of a run and by later runs.

Each draw is an uncompressed NumPy archive, which has checksums and holds no pickles.
"""

import hashlib
import json
import os
import threading
import time
import weakref
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import FitError
from synrd_pytest.files import atomic
from synrd_pytest.fitting.variables import variables_digest
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer

_FORMAT = 2
_PRIVATE_FOLDER = 0o700
# Locks, failures and half-written files that are this old belong to no live run.
_LITTER_SECONDS = 7 * 24 * 3600
# A full cache is trimmed to this share of its limit, so that the next draws need no trimming.
_TRIMMED_SHARE = 0.9

_digests: dict[int, tuple[Schema, str]] = {}
_digests_lock = threading.Lock()


def table_digest(job: Job) -> str:
    """The hash of the job's table and domains, worked out once while the table lives."""
    at = id(job.table)
    with _digests_lock:
        if at not in _digests:
            weakref.finalize(job.table, _digests.pop, at, None)
        if at not in _digests or _digests[at][0] is not job.schema:
            _digests[at] = job.schema, job.schema.digest(job.table)
        return _digests[at][1]


class DrawStore:
    """Draws in `folder`, of which the least recently used go when they pass `max_bytes`.

    `run` is an id that all the workers of one run share. Failures, and the draws of a synthesizer
    that has no code version, are seen by that run alone. A folder that cannot be written to costs
    refits, and nothing else. Several threads may use one store.

    The draws of `private_studies` are for the owner alone, and so is a folder that is used for one.
    `variables` gives a hash of the environment in which fits are made, or None if that is unknown.
    """

    def __init__(
        self,
        folder: Path,
        run: str,
        max_bytes: int,
        private_studies: Container[str] = (),
        variables: Callable[[], str | None] = variables_digest,
    ) -> None:
        self.folder = folder
        self.run = run
        self.max_bytes = max_bytes
        self._private_studies = private_studies
        self._variables = cache(variables)
        # What may still be saved before the folder is measured again.
        self._allowance = 0.0
        self._trimming = threading.Lock()

    def key(self, synthesizer: Synthesizer, job: Job) -> str:
        """A hash of all that a draw depends on."""
        about = synthesizer.about
        parts = [
            _FORMAT,
            [about.spec or about.name, about.version, about.options],
            self._origin(synthesizer) or {"run": self.run},
            [job.study, table_digest(job), float(job.epsilon), float(job.delta)],
            [int(each) for each in (job.fit, job.seed, job.bootstraps, job.table_rows)],
            [job.outside, job.keeps_order, job.breakdowns],
            [domain.has_open_bins for domain in job.schema.values()],
            repr(job.layout.unit) if job.layout else None,
            job.workload if synthesizer.reads_workload else None,
            [job.constraints.digest(), job.spare_rows] if job.constraints else None,
        ]
        return _hash(parts)

    def has(self, synthesizer: Synthesizer, job: Job) -> bool:
        """Whether a draw, or a failure in this run, is on file."""
        key = self.key(synthesizer, job)
        return any(os.access(path, os.R_OK) for path in (self._entry(key), self._failure(key)))

    def draw(
        self, synthesizer: Synthesizer, job: Job, make: Callable[[Job], Draw] | None = None
    ) -> tuple[Draw, bool]:
        """The job's draw, and whether another run made it. Raises `FitError` if the fit failed.

        A draw that is not on file comes from `make`, by default the synthesizer's own `draw`.
        """
        key, private = self.key(synthesizer, job), job.study in self._private_studies
        if private:
            self._shut_folder()
        if found := self._load(key):
            return found
        with self._lock(key):
            if found := self._load(key):
                return found
            self._raise_remembered(key)
            try:
                draw = (make or synthesizer.draw)(job)
            except FitError as error:
                self._remember(key, error, private)
                raise
            self._save(key, draw, private)
        return draw, False

    def _origin(self, synthesizer: Synthesizer) -> str | None:
        """Its code and, for other people's code, the variables that may steer it."""
        code = synthesizer.code_version()
        if not code or not synthesizer.runs_in_child:
            return code
        variables = self._variables()
        return variables and f"{code} {variables}"

    def _shut_folder(self) -> None:
        """Take the folder from other users, with any private draws that 0.2.0 left open in it."""
        with suppress(OSError):  # In a folder of someone else's, new draws are still private.
            self.folder.mkdir(_PRIVATE_FOLDER, parents=True, exist_ok=True)
            if self.folder.stat().st_mode & 0o777 & ~_PRIVATE_FOLDER:
                self.folder.chmod(_PRIVATE_FOLDER)
                for path in [*self.folder.glob("*.npz"), *self.folder.glob("*.failed")]:
                    with suppress(OSError):
                        path.chmod(atomic.OWNER_ONLY)

    def _entry(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def _failure(self, key: str) -> Path:
        return self.folder / f"{_hash([key, self.run])}.failed"

    @contextmanager
    def _lock(self, key: str) -> Iterator[None]:
        with ExitStack() as held:
            with suppress(OSError):
                self.folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(self.folder / f"{key}.lock"))
            yield

    def _load(self, key: str) -> tuple[Draw, bool] | None:
        try:
            draw, notes = _read_draw(self._entry(key))
        except Exception:  # Absent, or damaged in any way: it is fitted again.
            return None
        if notes.get("key") != key:
            return None
        with suppress(OSError):
            os.utime(self._entry(key))
        return draw, notes.get("run") != self.run

    def _save(self, key: str, draw: Draw, private: bool) -> None:
        size = sum(array.nbytes for array in draw.arrays)
        if size > self.max_bytes:
            return
        with suppress(OSError):
            _write_draw(self._entry(key), draw, private=private, key=key, run=self.run)
            with self._trimming:
                self._allowance -= self._entry(key).stat().st_size
                if self._allowance < 0:
                    # Other processes fill the folder too, so this one takes only part of the room.
                    room = self.max_bytes - self._trim()
                    self._allowance = min(room, (1 - _TRIMMED_SHARE) * self.max_bytes)

    def _remember(self, key: str, error: FitError, private: bool) -> None:
        text = json.dumps([str(error), error.output])
        with suppress(OSError):
            atomic.write_text(self._failure(key), text, private=private)

    def _raise_remembered(self, key: str) -> None:
        try:
            message, output = json.loads(self._failure(key).read_bytes())
        except (OSError, ValueError, TypeError):
            return
        raise FitError(message, output)

    def _trim(self) -> int:
        """Delete litter and the draws that do not fit, and return the size of what is left."""
        files = []
        for path in self.folder.iterdir():
            with suppress(OSError):  # Another worker is trimming too.
                status = path.stat()
                if path.suffix in (".npz", atomic.DRAFT_SUFFIX):
                    files.append((status.st_mtime_ns, status.st_size, path))
                litter = path.suffix in (".lock", ".failed", atomic.DRAFT_SUFFIX)
                if litter and status.st_mtime < time.time() - _LITTER_SECONDS:
                    path.unlink()
        total = sum(size for _, size, _ in files)
        if total <= self.max_bytes:
            return total
        *older, newest = sorted(files)
        for _, size, path in older if newest[1] <= self.max_bytes else [*older, newest]:
            if total <= _TRIMMED_SHARE * self.max_bytes:
                break
            path.unlink(missing_ok=True)
            total -= size
        return total


def _hash(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:40]


def _write_draw(path: Path, draw: Draw, *, private: bool, **notes: str) -> None:
    """Save a draw and some notes on it. A reader sees the whole file or none."""
    header = {
        "form": draw.form,
        "columns": len(draw.arrays),
        "fit_seconds": draw.fit_seconds,
        "sample_seconds": draw.sample_seconds,
        "output": draw.output,
        "outside_share": draw.outside_share,
        "cpu_seconds": draw.cpu_seconds,
        "clumping": draw.clumping,
        "parts": draw.parts,
        "totals": draw.totals,
        "notes": notes,
    }
    with atomic.replacing(path, private=private) as draft, draft.open("wb") as file:
        np.savez(file, *draw.arrays, header=np.frombuffer(json.dumps(header).encode(), np.uint8))


def _read_draw(path: Path) -> tuple[Draw, dict[str, Any]]:
    """The draw and its notes. A damaged file raises, in one of many ways."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        header = json.loads(archive["header"].tobytes())
        arrays = [archive[f"arr_{at}"] for at in range(header.pop("columns"))]
    notes = header.pop("notes")
    return Draw(arrays=arrays, **header), notes
