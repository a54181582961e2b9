"""A class that is handed over as an object, perhaps from a notebook or a function."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.synthesizers.adapters import declarations
from synrd_pytest.synthesizers.adapters.classes import about_foreign
from synrd_pytest.synthesizers.adapters.recipe import ClassRecipe
from synrd_pytest.synthesizers.adapters.source import locate
from synrd_pytest.synthesizers.children import FittingChildren
from synrd_pytest.synthesizers.options import parse_foreign
from synrd_pytest.synthesizers.protocol import Draw, Exposed, Job, Returned, Synthesizer


def import_name(cls: type) -> str | None:
    """`module:Class`, if a fresh interpreter would find this class under that name."""
    found: object = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    if found is cls and _can_be_imported(cls.__module__):
        return f"{cls.__module__}:{cls.__qualname__}"
    return None


class ClassObject(Synthesizer):
    """A class that cannot be imported. Its code, and what that refers to, is sent to each child."""

    runs_in_child = True

    def __init__(self, cls: type, options: Mapping[str, str]) -> None:
        name = cls.__name__
        settings = parse_foreign(name, options, _constructor_defaults(cls))
        attributes = declarations.attributes_of(cls)
        declared = declarations.checked(attributes, f"{name}.{declarations.PREFIX}")
        pickled = _pickle(cls)
        version = f"object {hashlib.sha256(pickled).hexdigest()[:12]}"
        self.about = about_foreign(name, version, settings, declared)
        self._recipe = ClassRecipe(cls.__module__, name, settings, pickled=pickled)
        self._children = FittingChildren()

    def draw(self, job: Job) -> Draw:
        return self._children.draw(self._recipe.draw, job)

    def expose(self, function: Callable[[Exposed], Returned], timeout: float) -> Returned:
        return self._children.call(partial(self._recipe.expose, function), timeout)[0]

    def close(self) -> None:
        self._children.close()


def _can_be_imported(name: str) -> bool:
    file = getattr(sys.modules.get(name), "__file__", None)
    if name == "__main__" or not file:
        return False
    # A module that was loaded from a path is in sys.modules, but no finder knows it.
    top = name.partition(".")[0]
    finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
    source = any(finder.find_spec(top, None) for finder in finders) and locate(name, Path.cwd())
    return bool(source and source.file.resolve() == Path(file).resolve())


def _pickle(cls: type) -> bytes:
    module = None if _can_be_imported(cls.__module__) else sys.modules.get(cls.__module__)
    if module:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(cls)
    except Exception as error:
        raise SynrdError(
            f"{cls.__name__} is fitted in a child process, but it refers to something that cannot "
            f"be sent there ({describe(error)}); create that inside the class"
        ) from None
    finally:
        if module:
            cloudpickle.unregister_pickle_by_value(module)


def _constructor_defaults(cls: type) -> dict[str, Any] | None:
    try:
        parameters = inspect.signature(cls).parameters.values()
    except ValueError:
        return None
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return None
    return {each.name: each.default for each in parameters}
