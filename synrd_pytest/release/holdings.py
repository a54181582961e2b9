"""The values that a user's function can reach without being given them."""

import dis
import gc
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Domain
from synrd_pytest.release.reads import is_users_code
from synrd_pytest.study.declare import PerTable
from synrd_pytest.study.study import Study

# A lookup of the 50 states is smaller than this, and any useful part of a table is larger.
MOST_VALUES = 100
COLLECTIONS = (list, tuple, set, frozenset, deque)


class Holding(NamedTuple):
    """A value, the name under which the code reaches it, and the file and line of that code.

    `within` is the list, set, dict or other object that it is a part of, if it is a part.
    """

    value: Any
    name: str
    place: str
    within: Any = None


def holdings_of(function: object, name: str) -> Iterator[Holding]:
    """Its globals, closure, defaults and constants, and theirs in turn within the user's code."""
    waiting, seen = deque([(Holding(function, name, ""), frozenset[str]())]), {}
    while waiting:
        holding, names = waiting.popleft()
        value = holding.value
        # Which attributes of a module or a class count depends on who asks.
        key = (id(value), names if isinstance(value, ModuleType | type | Study) else None)
        if key in seen:
            continue
        seen[key] = value
        yield holding
        if isinstance(value, FunctionType):
            waiting.extend(_of_function(value, holding))
        elif not is_large(value):
            parts = (holding._replace(value=part, within=value) for part in _parts(value, names))
            waiting.extend((part, names) for part in parts)


def is_table(value: object) -> bool:
    """Whether a value is a table or a column of pandas, Arrow, Polars or the like."""
    kind = type(value)
    return hasattr(kind, "shape") and (hasattr(kind, "to_numpy") or hasattr(kind, "to_pandas"))


def is_large(value: object) -> bool:
    """Whether a value is a collection of more than `MOST_VALUES` values, however they nest."""
    count, waiting = 0, [value]
    for each in waiting:
        if isinstance(each, np.ndarray):
            count += each.size
        elif isinstance(each, Mapping):
            waiting += [key for key in each if isinstance(key, tuple)] + list(each.values())
        elif isinstance(each, COLLECTIONS):
            waiting += each
        else:
            count += 1
        if count > MOST_VALUES or len(waiting) > 10 * MOST_VALUES:
            return True
    return False


def numbers_in(value: object) -> Array:
    """The numbers in a table, an array or a collection, however they nest."""
    found, waiting, seen = [np.empty(0)], [value], set()
    for each in waiting:
        if id(each) in seen:
            continue
        seen.add(id(each))
        if isinstance(each, pd.DataFrame):
            waiting += [column for _, column in each.items()]
        elif isinstance(each, pd.Series | pd.Index | np.ndarray):
            cells = pd.Series(np.ravel(each) if each.dtype.kind in "iufOU" else [], dtype=object)
            found.append(pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan))
        elif isinstance(each, Mapping):
            waiting += each.values()
        elif isinstance(each, COLLECTIONS):
            waiting += each
        elif isinstance(each, int | float | np.integer | np.floating) and -1e300 < each < 1e300:
            found.append(np.array([each], float))
    return np.concatenate(found)


def _of_function(
    function: FunctionType, holding: Holding
) -> Iterator[tuple[Holding, frozenset[str]]]:
    code = function.__code__
    is_users = is_users_code(function.__globals__)
    codes = list(_codes_in(code)) if is_users else []
    names = frozenset(name for each in codes for name in each.co_names)
    place = f"{Path(code.co_filename).name}:{code.co_firstlineno}" if is_users else holding.place
    steps = (step for each in codes for step in dis.get_instructions(each))
    loaded = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    named = {name: function.__globals__[name] for name in loaded if name in function.__globals__}
    # A decorator from a library keeps the user's function in its closure.
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            named[name] = cell.cell_contents
    if is_users:
        arguments = code.co_varnames[: code.co_argcount]
        named |= dict(zip(reversed(arguments), reversed(function.__defaults__ or ()), strict=False))
        named |= function.__kwdefaults__ or {}
        named |= {key: value for key, value in vars(function).items() if key in names}
    for name, value in named.items():
        yield Holding(value, name, place), names
    texts = (text for each in codes for text in each.co_consts if isinstance(text, str))
    yield from ((Holding(text, holding.name, place), names) for text in texts)


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _parts(value: Any, names: frozenset[str]) -> list[Any]:
    """What an object holds. `names` are the attributes that the code which reached it mentions."""
    if isinstance(value, Mapping):
        return list(value.values())
    if isinstance(value, COLLECTIONS):
        return list(value)
    if isinstance(value, PerTable):
        return [value.function]
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, BuiltinMethodType):
        return [value.__self__]
    if isinstance(value, Study) or (isinstance(value, ModuleType) and is_users_code(vars(value))):
        return [part for name, part in vars(value).items() if name in names]
    # A domain, such as the one whose lengths give a second date, is screened as a domain.
    if isinstance(value, ModuleType | Domain) or is_table(value):
        return []
    if hasattr(value, "cache_info"):
        # functools gives no other way to see the answers that a cache keeps.
        return [part for part in gc.get_referents(value) if not isinstance(part, type)]
    kind = value if isinstance(value, type) else type(value)
    if not is_users_code({"__name__": kind.__module__, "__file__": _file_of(kind)}):
        # A model that a library fitted keeps its arrays in attributes.
        own = () if isinstance(value, type) else getattr(value, "__dict__", {}).values()
        return [part for part in own if isinstance(part, np.ndarray) or is_table(part)]
    attributes = getattr(value, "__dict__", {})
    parts = [part for name, part in attributes.items() if name == "__call__" or name[:2] != "__"]
    return [getattr(part, "__func__", part) for part in parts] + [kind] * (kind is not value)


def _file_of(kind: type) -> str | None:
    return getattr(sys.modules.get(kind.__module__), "__file__", None)
