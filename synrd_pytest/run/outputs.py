"""The files that a command writes: checking their paths first, and where its cache lies."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import TypeVar

from synrd_pytest.errors import SynrdError

CACHE_NAME = "synrd-draws"

AnyPath = TypeVar("AnyPath", bound=PurePath)


def check_outputs(outputs: Mapping[str, Path | None], inputs: Mapping[str, Path | None]) -> None:
    """Refuse now what would fail, or destroy something, after a long run.

    The keys of `outputs` are their options, and those of `inputs` say what each file is.
    """
    taken = {path.resolve(): name for name, path in inputs.items() if path}
    for option, path in outputs.items():
        if path is None:
            continue
        if path.is_dir():
            raise SynrdError(f"{option} cannot write {path}: it is a folder")
        nearest = next(folder for folder in path.absolute().parents if folder.exists())
        if not nearest.is_dir() or not os.access(path if path.exists() else nearest, os.W_OK):
            raise SynrdError(f"{option} cannot write {path}: {nearest} is not a writable folder")
        if path.resolve() in taken:
            raise SynrdError(
                f"{option} needs a file of its own: {path} would overwrite {taken[path.resolve()]}"
            )
        taken[path.resolve()] = f"the file of {option}"


def common_folder(paths: Sequence[AnyPath]) -> AnyPath | None:
    """The deepest path that holds all of these. On Windows, paths on two drives have none."""
    shared = (
        each for each in (paths[0], *paths[0].parents) if all(p.is_relative_to(each) for p in paths)
    )
    return next(shared, None)


def temporary_folder(cleanup: ExitStack) -> Path:
    """A folder for draws that ends with the run, for when no cache can be written."""
    return Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix=f"{CACHE_NAME}-")))


def cache_here(cleanup: ExitStack) -> Path:
    """The folder in which pytest, run in the working directory, keeps its draws."""
    root = Path.cwd() / ".pytest_cache"
    try:
        (folder := root / "d" / CACHE_NAME).mkdir(parents=True, exist_ok=True)
        # Draws can hold real rows, so they must stay out of version control.
        if not (root / ".gitignore").exists():
            (root / ".gitignore").write_text("*\n")
    except OSError:
        return temporary_folder(cleanup)
    return folder
