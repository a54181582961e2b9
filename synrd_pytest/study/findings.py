"""A finding bound to its study, its parameters and the `per_table` values that it needs."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from types import CodeType
from typing import Any

from synrd_pytest.errors import SynrdError
from synrd_pytest.study.declare import Declaration, PerTable, declaration_of
from synrd_pytest.study.study import Study


@dataclass(frozen=True, eq=False)
class Finding:
    """One case of a finding. `parameters` and `fixtures` are the arguments that pytest gives.

    `code` is the hash of its code, if that was taken as it was collected.
    """

    id: str
    study: Study
    function: Callable[..., Any]
    declared: Declaration
    parameters: Mapping[str, Any] = field(default_factory=dict)
    fixtures: Mapping[str, Any] = field(default_factory=dict)
    code: str | None = None

    @classmethod
    def of(
        cls,
        function: Callable[..., Any],
        study: object,
        case: str = "",
        parameters: Mapping[str, Any] | None = None,
        *,
        prefix: str = "",
    ) -> "Finding":
        """Bind a function marked with `@finding` to its module's `study`, and check the two."""
        declared = declaration_of(function)
        if declared is None:
            raise SynrdError(
                f"{getattr(function, '__name__', function)} is not marked with @finding"
            )
        name = prefix + function.__name__.removeprefix("test_")
        if not isinstance(study, Study):
            raise SynrdError(f"finding {name} has no study: its file needs `study = Study(...)`")
        bound = cls(
            f"{name}[{case}]" if case else name, study, function, declared, parameters or {}
        )
        for column in (column for used in bound._named_uses for column in used):
            if column not in study.columns and column not in study.derived:
                raise SynrdError(
                    f"finding {name} uses {column!r}, which {study.id} does not declare"
                )
        return bound

    @property
    def claim(self) -> str:
        """The first paragraph of the docstring."""
        return " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())

    @property
    def counts(self) -> bool:
        """Whether it is declared to count in the rates."""
        return self.declared.scored and not self.declared.unreplicated

    @cached_property
    def values(self) -> tuple[PerTable, ...]:
        """Every `per_table` value that the finding needs, directly or not."""
        return tuple(dict.fromkeys(_values_behind(self.function, ())))

    @property
    def uses(self) -> tuple[tuple[str, ...], ...]:
        """The sets of columns that the finding and its `per_table` values say they use.

        A derived column stands for the declared ones that it comes from.
        """
        return tuple(dict.fromkeys(filter(None, map(self.study.declared_behind, self._named_uses))))

    @property
    def _named_uses(self) -> tuple[tuple[str, ...], ...]:
        declared = [self.declared.uses, *(value.uses for value in self.values)]
        return tuple(dict.fromkeys(used for used in declared if used))


@cache
def supplied(function: Callable[..., Any]) -> dict[str, PerTable | None]:
    """The arguments that come from the table: `per_table` values, and None for `table`, `stat`."""
    plain = inspect.unwrap(function)
    found: dict[str, PerTable | None] = {}
    # Read from the code, since the plugin takes these names out of the signature that pytest sees.
    code = plain.__code__
    for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
        if name in ("table", "stat"):
            found[name] = None
        elif isinstance(value := plain.__globals__.get(name), PerTable):
            found[name] = value
    return found


def _values_behind(function: Callable[..., Any], path: tuple[PerTable, ...]) -> Iterator[PerTable]:
    for name, value in supplied(function).items():
        if value in path:
            raise SynrdError(f"the per_table value {name} depends on itself")
        if value is not None:
            _check_arguments(name, value)
            yield value
            yield from _values_behind(value.function, (*path, value))


def _check_arguments(name: str, value: PerTable) -> None:
    known = supplied(value.function).keys() - {"stat"}
    for argument in inspect.signature(value.function).parameters.values():
        if argument.name not in known and argument.default is argument.empty:
            raise SynrdError(
                f"the per_table value {name} asks for {argument.name!r}; "
                "it may ask only for `table` and other per_table values"
            )


def findings_of(module: Any) -> list[Finding]:
    """The findings of an imported module and of its classes, without their parameters."""
    study = getattr(module, "study", None)
    findings = []
    for owner, function in _declared_in(module):
        finding = Finding.of(function, study, prefix=prefix_of(module, owner, function))
        findings.append(replace(finding, fixtures=_instance_for(owner, function)))
    return findings


def _instance_for(owner: type | None, function: Callable[..., Any]) -> dict[str, Any]:
    """The `self` of a method, as a bare instance of its class. pytest gives a test its own."""
    names = function.__code__.co_varnames[:1] if inspect.isfunction(function) else ()
    if owner is None or inspect.getattr_static(owner, function.__name__, None) is not function:
        return {}
    try:
        return dict.fromkeys(names, object.__new__(owner))
    except TypeError:  # It is abstract, or rests on a built-in type.
        return {}


def prefix_of(module: Any, owner: type | None, function: Callable[..., Any]) -> str:
    """What starts the id of a finding in a class: the class, if its own name is not enough."""
    if owner is None:
        return ""
    namesakes = [each for _, each in _declared_in(module) if each.__name__ == function.__name__]
    return f"{owner.__qualname__}." if len(namesakes) > 1 else ""


def _declared_in(module: Any) -> Iterator[tuple[type | None, Callable[..., Any]]]:
    classes = list(_classes_in(module, getattr(module, "__name__", "")))
    for value in list(vars(module).values()):
        if declaration_of(value):
            yield None, value
    for owner in classes:
        # A mixin's findings belong to the classes that inherit them.
        is_base = any(other is not owner and owner in other.__mro__ for other in classes)
        if owner.__name__.startswith("Test") or not is_base:
            names = dict.fromkeys(name for base in owner.__mro__ for name in vars(base))
            methods: list[Any] = [getattr(owner, name, None) for name in names]
            yield from ((owner, method) for method in methods if declaration_of(method))


def _classes_in(holder: Any, module: str) -> Iterator[type]:
    """The classes that a module or class defines, and the test classes that a module imports."""
    for name, value in list(vars(holder).items()):
        is_class = isinstance(value, type) and value.__name__ == name and value is not holder
        if is_class and (value.__module__ == module or name.startswith("Test")):
            yield value
            yield from _classes_in(value, module)


def in_workload(findings: Iterable[Finding]) -> list[Finding]:
    """The findings that a synthesizer is told about: those that are scored in every run."""
    return [each for each in findings if each.counts and not each.declared.slow]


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
