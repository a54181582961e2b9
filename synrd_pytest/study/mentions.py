"""The columns that a finding's code mentions. Reading the code costs no run of the analysis."""

import inspect
import re
from collections.abc import Iterator
from types import CodeType
from typing import Any

from synrd_pytest.study.findings import Finding


def columns_of(finding: Finding) -> list[str]:
    """The columns that a finding declares, and then the others that it names in its own file."""
    declared = [column for used in finding.uses for column in used]
    if finding.declared.uses:
        return list(dict.fromkeys(declared))
    functions = [finding.function, *(value.function for value in finding.values if not value.uses)]
    words = _words_in([*functions, dict(finding.parameters)], finding.function.__module__, set())
    return list(dict.fromkeys([*declared, *finding.study.declared_behind(words)]))


def _words_in(value: Any, module: str, seen: set[int]) -> Iterator[str]:
    if isinstance(value, str):
        yield from (value, *re.findall(r"\w+", value))
    if id(value) in seen:
        return
    inner: list[Any] = []
    if isinstance(value, list | tuple | frozenset):
        inner = sorted(value, key=repr) if isinstance(value, frozenset) else list(value)
    elif isinstance(value, dict):
        inner = [*value, *value.values()]
    elif inspect.isfunction(value) and value.__module__ == module:
        function = inspect.unwrap(value)
        names = list(_constants_and_names(function.__code__, function.__doc__))
        inner = [*names, *(function.__globals__.get(n) for n in names if isinstance(n, str))]
    if inner:
        seen.add(id(value))
    for each in inner:
        yield from _words_in(each, module, seen)


def _constants_and_names(code: CodeType, docstring: str | None) -> Iterator[Any]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _constants_and_names(constant, docstring)
        elif constant != docstring:
            yield constant
