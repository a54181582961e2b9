"""A user's own class, named as `package.module:Class` or by an entry point, or handed over."""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from synrd_pytest.errors import FitError, SynrdError, describe
from synrd_pytest.synthesizers.adapters import declarations, installed
from synrd_pytest.synthesizers.adapters.recipe import ClassRecipe
from synrd_pytest.synthesizers.adapters.source import (
    Source,
    constructor_defaults,
    literal_attributes,
    locate,
)
from synrd_pytest.synthesizers.children import FittingChildren
from synrd_pytest.synthesizers.options import parse_foreign
from synrd_pytest.synthesizers.protocol import About, Draw, Exposed, Job, Returned, Synthesizer
from synrd_pytest.synthesizers.versions import own_code

_IMPORT_SECONDS = 300
_PRIVACY = "Whatever its authors claim for this ε: it was given the real {}."


def about_foreign(
    name: str, version: str, settings: dict[str, Any], declared: Mapping[str, Any]
) -> About:
    """What reports say of a class or a command, given its checked declarations."""
    codes = declared["input"] == "codes"
    if codes and (taken := {"rho", "sizes"} & set(settings)):
        raise SynrdError(f"{name}.{min(taken)} is not an option: the run sets it")
    usual = _PRIVACY.format("rows as codes" if codes else "values")
    privacy = declarations.in_words(declared, usual)
    claims = {key: declared[key] for key in ("claim", "neighbours", "noise")}
    return About(name, version, privacy, settings, **claims)


class UserClass(Synthesizer):
    """The class at `target`, which is imported only in child processes."""

    runs_in_child = True

    def __init__(
        self, name: str, target: str, options: Mapping[str, str], *, entry_point: bool = False
    ) -> None:
        module, _, attribute = target.partition(":")
        if not all(part.isidentifier() for part in [*module.split("."), *attribute.split(".")]):
            raise SynrdError(f"{target!r} is not of the form package.module:Class")
        self._name, self._module_name, self._entry_point = name, module, entry_point
        self._children = FittingChildren()
        self._first_path: list[str] | None = list(sys.path)
        source = self._source()
        settings = parse_foreign(name, options, constructor_defaults(source.file, attribute))
        owner = installed.owner(source)
        self._recipe = ClassRecipe(module, attribute, settings, not (entry_point or owner))
        self._code, fixed = self._identify(source)
        # An option that names a file brings in content that no key holds.
        self._reusable = fixed and not any(map(os.path.exists, options.values()))
        version = f"{owner.name} {owner.version}" if owner else f"source {source.digest()[:12]}"
        declared = declarations.checked(self._attributes(source), f"{name}.{declarations.PREFIX}")
        self.about = about_foreign(name, version, settings, declared)

    def __getstate__(self) -> dict[str, Any]:
        """Another machine has an import path of its own."""
        return {**self.__dict__, "_first_path": None}

    def _source(self) -> Source:
        folder = self._children.working_folder
        if source := locate(self._module_name, None if self._entry_point else folder):
            return source
        where = "" if self._entry_point else f" in {folder} or"
        raise SynrdError(
            f"{self._name}: no module {self._module_name!r}{where} on the import path; "
            "install its package, as with pip install -e ."
        )

    def _attributes(self, source: Source) -> dict[str, Any]:
        """The class's declarations: from its source if that settles them, or else from a child."""
        found = literal_attributes(source.file, self._recipe.attribute, declarations.PREFIX)
        if found is not None:
            return found
        try:
            return self._children.call(self._recipe.attributes, _IMPORT_SECONDS, self._path())[0]
        except FitError as error:  # The run goes on, and its fits tell of the fault.
            self._recipe = replace(self._recipe, unread=str(error))
            return {}

    def _identify(self, source: Source) -> tuple[str, bool]:
        """A hash of the code, and whether it covers all the code that the class can import."""
        owner = installed.owner(source)
        fingerprint = owner and installed.fingerprint(owner)
        target = f"{self._module_name}:{self._recipe.attribute}"
        code = f"{target} {source.digest()} {fingerprint or 'local'} {own_code()}"
        return code, bool(fingerprint)

    def _path(self) -> Sequence[str]:
        # pytest adds folders to the path as it collects. A local copy in one of them must not
        # stand in for the installed one whose hash is in the cache's key.
        return (self._reusable and self._first_path) or sys.path

    def code_here(self) -> str:
        """A hash of its code as found on this machine."""
        return self._code if self._first_path else self._identify(self._source())[0]

    def code_version(self) -> str | None:
        return self._code if self._reusable else None

    def draw(self, job: Job) -> Draw:
        return self._children.draw(self._recipe.draw, job, self._path())

    def expose(self, function: Callable[[Exposed], Returned], timeout: float) -> Returned:
        return self._children.call(partial(self._recipe.expose, function), timeout, self._path())[0]

    def close(self) -> None:
        self._children.close()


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
