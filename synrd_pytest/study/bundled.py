"""The studies that ship with the package."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from synrd_pytest.errors import SynrdError

_PACKAGE = Path(__file__).resolve().parent.parent


def folder() -> Path:
    """Their folder: inside the package in a wheel, and beside it in a checkout."""
    inside = _PACKAGE / "findings"
    return inside if inside.is_dir() else _PACKAGE.parent / "findings"


def paths() -> dict[str, Path]:
    """Each study's findings file, by the study's id."""
    return {path.stem.removeprefix("test_"): path for path in sorted(folder().glob("test_*.py"))}


def path_of(study: str) -> Path:
    """One study's findings file."""
    if study not in (known := paths()):
        raise SynrdError(f"no bundled study is called {study!r}; there are: {', '.join(known)}")
    return known[study]


def module_of(study: str) -> ModuleType:
    """One study's findings file, imported."""
    parts = path_of(study).relative_to(_PACKAGE.parent).with_suffix("").parts
    return import_module(".".join(parts))
