"""Letting an object that stands in for a table see which analyses it is given to."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, Self, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class StandIn:
    """It takes the place of a table or a column, and holds no rows."""

    def copy(self, deep: bool = True) -> Self:
        """One that can be changed without changing this one."""
        return self

    def stand_in_for(self, analysis: str, arguments: dict[str, Any]) -> Any:
        """What the named analysis is to return, given all its arguments by name."""
        raise NotImplementedError


def accepts_stand_ins(analysis: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Hand a call to the first of its arguments that is a `StandIn`, if one is."""
    signature = inspect.signature(analysis)

    @wraps(analysis)
    def call(*given: Arguments.args, **named: Arguments.kwargs) -> Result:
        for argument in (*given, *named.values()):
            if isinstance(argument, StandIn):
                bound = signature.bind(*given, **named)
                bound.apply_defaults()
                return argument.stand_in_for(analysis.__name__, bound.arguments)
        return analysis(*given, **named)

    return call
