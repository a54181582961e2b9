"""Hashes of our own code, so that no draw outlives the code that made it."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np
import scipy

_ROOT = Path(__file__).parents[1]
# A wheel has the bundled studies inside the package, and a checkout has them beside it.
_STUDIES = ("findings", "extended")


@cache
def package_version() -> str:
    """The version of this package."""
    try:
        return metadata.version("synrd-pytest")
    except metadata.PackageNotFoundError:
        return "unknown"


@cache
def own_code() -> str:
    """A hash of this package's source, with the versions of NumPy and SciPy."""
    files = [f for f in _ROOT.rglob("*.py") if f.relative_to(_ROOT).parts[0] not in _STUDIES]
    digest = hash_files(filter(Path.is_file, files), _ROOT)
    return f"{digest} numpy {np.__version__} scipy {scipy.__version__}"


def hash_files(files: Iterable[Path], root: Path) -> str:
    """A hash of the files' contents and of their paths from `root`."""
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(file.relative_to(root).as_posix().encode())
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:32]
