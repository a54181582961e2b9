"""Letting a run in the caller's process import the author's modules as their files are now."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from synrd_pytest.study.definition import is_installed

_PROGRAM = ("__main__", "__mp_main__")


@contextmanager
def fresh_imports(*, keep_callers: bool) -> Iterator[None]:
    """Set the author's modules aside for the block, and forget those that the block imports.

    With `keep_callers`, the block shares the modules that the caller has imported.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        for name in ["conftest", *(() if keep_callers else _authors_modules())]:
            patch.delitem(sys.modules, name, raising=False)
        shared = set(sys.modules)
        try:
            yield
        finally:
            for name in _authors_modules() - shared:
                del sys.modules[name]


def _authors_modules() -> set[str]:
    packages: dict[str, dict[str, str | None]] = defaultdict(dict)
    for name, module in sys.modules.copy().items():
        if name not in _PROGRAM:
            packages[name.partition(".")[0]][name] = getattr(module, "__dict__", {}).get("__file__")
    return {name for files in packages.values() if _can_be_edited(files) for name in files}


def _can_be_edited(package: dict[str, str | None]) -> bool:
    """Whether a package is source that no installer copied. Compiled code loads only once."""
    files = {name: file for name, file in package.items() if isinstance(file, str)}
    if not files or not all(file.endswith(".py") for file in files.values()):
        return False
    name = min(files)
    file = Path(files[name])
    # An installer leaves its records beside the package, as with `pip install --target`.
    beside = file.parents[name.count(".") + (file.stem == "__init__") :][:1]
    return not is_installed(file) and not any(any(each.glob("*.dist-info")) for each in beside)
