"""What a user's code keeps outside its instances, where one fit could leave it for the next."""

import hashlib
import inspect
import pickle
import sys
import sysconfig
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

_OURS = __name__.partition(".")[0]


class KeptState:
    """The variables of the modules and classes that belong with `cls`, as they are now.

    The modules are those of `package`, and any in the working directory that are not installed.
    """

    def __init__(self, cls: Any, package: str) -> None:
        self._cls = cls
        self._modules = _own_modules(package)
        self._names = {package, *self._modules}
        self._digest = self._current_digest()

    def has_changed(self) -> bool:
        """Whether any of the variables has been set, or its value changed in place."""
        return self._current_digest() != self._digest

    def _current_digest(self) -> bytes:
        digest = hashlib.sha256()
        pickler = _Describer(SimpleNamespace(write=digest.update), protocol=5)
        with warnings.catch_warnings(action="ignore"):
            for name, value in self._variables():
                try:
                    pickler.dump((name, value))
                except Exception:  # It is too deep to follow, or refuses to be looked at.
                    digest.update(f"{name} {id(value)}".encode())
        return digest.digest()

    def _variables(self) -> Iterator[tuple[str, Any]]:
        waiting: list[Mapping[str, Any]] = [{"": self._cls}, *map(vars, self._modules.values())]
        seen: set[int] = set()
        while waiting:
            for name, value in list(waiting.pop().items()):
                # Python itself fills in names such as __warningregistry__, and submodules.
                is_special = name.startswith("__") and name.endswith("__")
                if not is_special and not issubclass(type(value), ModuleType):
                    yield name, value
                waiting += self._namespaces_in(value, seen)

    def _namespaces_in(self, value: Any, seen: set[int]) -> list[Mapping[str, Any]]:
        """The places where one of the user's own classes or functions can keep a value."""
        if type(value) in (classmethod, staticmethod):
            value = value.__func__
        if not issubclass(type(value), type | FunctionType) or id(value) in seen:
            return []
        seen.add(id(value))
        if getattr(value, "__module__", None) not in self._names:
            return []
        if isinstance(value, type):
            return [vars(value), *({"base": base} for base in value.__bases__)]
        found = [vars(value), {"defaults": (value.__defaults__, value.__kwdefaults__)}]
        # A class from a notebook brings globals that belong to no module here.
        if value.__globals__.get("__name__") in self._names and id(value.__globals__) not in seen:
            seen.add(id(value.__globals__))
            found.append(value.__globals__)
        return found


class _Describer(pickle.Pickler):
    """Writes data by its content, code by its name, and a lock or an open file by its identity."""

    def reducer_override(self, value: Any) -> Any:
        if value is int:  # It stands in for the rest. The pickle is only hashed, and never loaded.
            return NotImplemented
        is_code = isinstance(value, type | ModuleType) or inspect.isroutine(value)
        if is_code or (callable(value) and hasattr(value, "__wrapped__")):
            return int, (f"{type(value).__name__} {getattr(value, '__name__', '')}",)
        try:
            return value.__reduce_ex__(5)
        except Exception:
            return int, (id(value),)


def _own_modules(package: str) -> dict[str, ModuleType]:
    folder, standard = Path.cwd(), sysconfig.get_path("stdlib")
    found = {}
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if type(module) is not ModuleType or top in (_OURS, "__main__"):
            continue
        file = str(vars(module).get("__file__"))
        # Python itself can lie in the working directory, as a project's conda environment does.
        is_foreign = is_installed(file) or file.startswith(standard)
        if top == package or (not is_foreign and Path(file).is_relative_to(folder)):
            found[name] = module
    return found


def is_installed(file: str) -> bool:
    """Whether a module's file lies among the installed packages."""
    return "site-packages" in file or "dist-packages" in file
