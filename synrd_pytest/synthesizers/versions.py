"""Hashes of our own code, so that no draw outlives the code that made it."""

import ast
import hashlib
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np
import scipy

_ROOT = Path(__file__).parents[2]
_PARSING = threading.Lock()


@cache
def package_version() -> str:
    """The release of this package."""
    try:
        return metadata.version("synrd-pytest")
    except metadata.PackageNotFoundError:
        return "unknown"


@cache
def own_code(*modules: str) -> str:
    """A hash of these modules and all of ours that they import, and of NumPy and SciPy."""
    files: set[Path] = set()
    waiting = list(modules)
    while waiting:
        file = _source_file(waiting.pop())
        if file and file not in files:
            files.add(file)
            waiting.extend(_imports(file))
    return f"{hash_files(files, _ROOT)} numpy {np.__version__} scipy {scipy.__version__}"


def hash_files(files: Iterable[Path], root: Path) -> str:
    """A hash of the files' contents and of their paths from `root`."""
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(file.relative_to(root).as_posix().encode())
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:32]


def parse_file(file: Path) -> ast.Module:
    """The syntax tree of a file. Any thread may call this.

    In Python 3.11.7, `ast.parse` raises SystemError if another thread parses while it is at work.
    The lock keeps our own calls apart, and the repeats are for the calls of other code.
    """
    source = file.read_bytes()
    with _PARSING:
        for _ in range(5):
            with suppress(SystemError):
                return ast.parse(source)
        return ast.parse(source)


def _source_file(module: str) -> Path | None:
    if not module.startswith("synrd_pytest."):
        return None
    stem = _ROOT.joinpath(*module.split("."))
    return next((f for f in (stem.with_suffix(".py"), stem / "__init__.py") if f.is_file()), None)


@cache
def _imports(file: Path) -> tuple[str, ...]:
    return tuple(_imported_names(parse_file(file), file.parent))


def _imported_names(tree: ast.Module, folder: Path) -> Iterator[str]:
    package = folder.relative_to(_ROOT).parts
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package[: len(package) - node.level + 1] if node.level else ()
            module = ".".join([*parents, *filter(None, [node.module])])
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)
