"""A finding bound to its study, its parameters and the `per_table` values that it needs."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from synrd_pytest.errors import SynrdError
from synrd_pytest.study.declare import Declaration, PerTable, declaration_of
from synrd_pytest.study.study import Study


@dataclass(frozen=True, eq=False)
class Finding:
    """One case of a finding. `parameters` and `fixtures` are the arguments that pytest gives."""

    id: str
    study: Study
    function: Callable[..., Any]
    declared: Declaration
    parameters: Mapping[str, Any] = field(default_factory=dict)
    fixtures: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        function: Callable[..., Any],
        study: object,
        case: str = "",
        parameters: Mapping[str, Any] | None = None,
    ) -> "Finding":
        """Bind a function marked with `@finding` to its module's `study`, and check the two."""
        name = function.__name__.removeprefix("test_")
        declared = declaration_of(function)
        if declared is None:
            raise SynrdError(f"{function.__name__} is not marked with @finding")
        if not isinstance(study, Study):
            raise SynrdError(f"finding {name} has no study: its file needs `study = Study(...)`")
        bound = cls(
            f"{name}[{case}]" if case else name, study, function, declared, parameters or {}
        )
        for column in (column for used in bound.uses for column in used):
            if column not in study.columns:
                raise SynrdError(
                    f"finding {name} uses {column!r}, which {study.id} does not declare"
                )
        return bound

    @property
    def claim(self) -> str:
        """The first paragraph of the docstring."""
        return " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())

    @cached_property
    def values(self) -> tuple[PerTable, ...]:
        """Every `per_table` value that the finding needs, directly or not."""
        return tuple(dict.fromkeys(_values_behind(self.function, ())))

    @property
    def uses(self) -> tuple[tuple[str, ...], ...]:
        """The sets of columns declared by the finding and by its `per_table` values."""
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
                "it can have `table` and other per_table values"
            )


def findings_of(module: Any) -> list[Finding]:
    """The findings of an imported module, without pytest and so without its parameters."""
    functions = [value for value in vars(module).values() if declaration_of(value)]
    return [Finding.of(function, getattr(module, "study", None)) for function in functions]


def workload_of(module: Any) -> tuple[tuple[str, ...], ...]:
    """The sets of columns that a module's scored findings declare, once for each finding."""
    return tuple(
        used
        for finding in findings_of(module)
        if finding.declared.scored and not (finding.declared.unreplicated or finding.declared.slow)
        for used in finding.uses
    )
