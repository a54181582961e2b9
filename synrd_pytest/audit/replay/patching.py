"""Finding the functions that `synrd_noise` names, and standing in for them during a fit."""

import gc
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import reduce, wraps
from importlib import import_module
from typing import Any

from synrd_pytest.errors import FitError, describe


@dataclass(frozen=True, slots=True)
class NoiseFunction:
    """A function that adds noise, and the name of its private argument."""

    name: str
    function: Callable[..., Any]
    signature: inspect.Signature
    private: str


Handler = Callable[[NoiseFunction, inspect.BoundArguments], Any]


class Intercepted:
    """Where the calls of the declared functions go. Outside `sent_to`, they are simply made."""

    def __init__(self) -> None:
        self.handler: Handler | None = None

    @contextmanager
    def sent_to(self, handler: Handler) -> Iterator[None]:
        self.handler = handler
        try:
            yield
        finally:
            self.handler = None


@contextmanager
def intercepted(owner: Any, declared: Mapping[str, str]) -> Iterator[Intercepted]:
    """Stand in for the declared functions. Methods are those of `owner`."""
    calls = Intercepted()
    with ExitStack() as patches:
        for name, private in declared.items():
            holder, attribute, found = _find(owner, name)
            is_wrapped = isinstance(found, staticmethod | classmethod)
            noise = _checked(name, found.__func__ if is_wrapped else found, private)
            stand_in = _stand_in(noise, calls)
            wrapped = type(found)(stand_in) if is_wrapped else stand_in
            patches.callback(setattr, holder, attribute, found)
            setattr(holder, attribute, wrapped)
            # Other modules have imported the function by name, and a table may list it.
            for table in gc.get_referrers(noise.function):
                if type(table) is dict and not {"__module__", "__wrapped__"} & {*table}:
                    for key in [key for key, value in table.items() if value is noise.function]:
                        patches.callback(table.__setitem__, key, noise.function)
                        table[key] = stand_in
        yield calls


def _find(owner: Any, name: str) -> tuple[Any, str, Any]:
    """The class or module that defines a function, its name there, and what it holds under it."""
    module, _, path = name.rpartition(":")
    *outer, attribute = path.split(".")
    try:
        holder = reduce(getattr, outer, import_module(module) if module else owner)
        found = inspect.getattr_static(holder, attribute)
    except (ImportError, AttributeError) as error:
        raise FitError(
            f"synrd_noise names {name!r}, which was not found ({describe(error)}). Name a method "
            'as "measure", and another function as "package.module:function"'
        ) from None
    bases = inspect.getmro(holder) if isinstance(holder, type) else [holder]
    return next((each for each in bases if attribute in vars(each)), holder), attribute, found


def _checked(name: str, function: Any, private: str) -> NoiseFunction:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        raise FitError(f"synrd_noise names {name!r}, which is not a Python function") from None
    if private not in signature.parameters:
        raise FitError(
            f"synrd_noise says that {name!r} has the private argument {private!r}, but its "
            f"arguments are {', '.join(signature.parameters) or 'none'}"
        )
    return NoiseFunction(name.rpartition(":")[2], function, signature, private)


def _stand_in(noise: NoiseFunction, calls: Intercepted) -> Callable[..., Any]:
    @wraps(noise.function)
    def stand_in(*arguments: Any, **keywords: Any) -> Any:
        if not calls.handler:
            return noise.function(*arguments, **keywords)
        bound = noise.signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        return calls.handler(noise, bound)

    return stand_in
