"""What becomes of a step that cannot be followed: a value that keeps the reason."""

import linecache
import math
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from types import FrameType
from typing import Any, NoReturn

from synrd_pytest.analysis.stand_ins import StandIn
from synrd_pytest.errors import describe
from synrd_pytest.study.expressions import TooDeep
from synrd_pytest.workload.tracing.asserts import assert_lines

# Python's operators, and the NumPy functions that do the same.
OPERATORS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "power",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
}
COMPARISON_OPERATORS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_UNARY_OPERATORS = {"neg": "negative", "abs": "absolute", "invert": "invert"}
_OUTSIDE = "it is computed by code other than pandas' arithmetic and synrd_pytest.analysis"

_AS_FLOATS: ContextVar[dict[int, tuple[float, "Traced"]]] = ContextVar("as_floats")
_FINDINGS_FILES: ContextVar[Collection[str]] = ContextVar("findings_files", default=())


class Untraceable(Exception):
    """A finding did what cannot be put as a question. The message is the reason."""

    def __init__(self, reason: str) -> None:
        super().__init__(_with_line(reason, traceback.walk_stack(sys._getframe())))


def _with_line(reason: str, frames: Iterable[tuple[FrameType, int]]) -> str:
    """A reason with the line of the first of the frames that is a finding's, unless it has one."""
    lines = (line for frame, line in frames if frame.f_code.co_filename in _FINDINGS_FILES.get())
    line = None if re.search(r"\(line \d+\)$", reason) else next(lines, None)
    return f"{reason} (line {line})" if line else reason


def reason_of(error: BaseException) -> str:
    """Why a statistic is unsupported, if tracing it raised this."""
    is_own = isinstance(error, Untraceable | TooDeep)
    reason = str(error) if is_own else f"{_OUTSIDE} ({describe(error)})"
    return _with_line(reason, reversed(list(traceback.walk_tb(error.__traceback__))))


def _is_a_librarys(frame: FrameType) -> bool:
    file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
    is_own = file in _FINDINGS_FILES.get() or module.startswith("synrd_pytest.")
    return "-packages" in file and not is_own


def refuse_in_place(keywords: Mapping[str, Any]) -> None:
    """A change in place gives no result in which to keep the reason, so it ends the trace."""
    if keywords.get("inplace"):
        raise Untraceable("it changes a table with inplace=True; assign the result")


def or_unknown(step: Callable[..., Any]) -> Callable[..., Any]:
    """Let a step that fails give an `Unknown`, so that a finding's other statistics are reached."""

    @wraps(step)
    def attempt(*given: Any, **named: Any) -> Any:
        refuse_in_place(named)
        for argument in (*given, *named.values()):
            if type(argument) is Unknown:
                return argument
        try:
            return step(*given, **named)
        except (Untraceable, TooDeep) as error:
            return Unknown(str(error))
        except Exception:
            return Unknown(f"it uses {step.__name__.strip('_')} in a way that cannot be followed")

    return attempt


class Traced(StandIn):
    """A value that is known by how it was made. Every operator ends in `operate`."""

    __hash__ = object.__hash__

    def operate(self, operation: str, *operands: Any) -> Any:
        """The result of the NumPy function of this name. This value is among the operands."""
        return Unknown(f"it applies {operation} to a whole table or fit")

    def stand_in_for(self, analysis: str, arguments: dict[str, Any]) -> Any:
        return _ANALYSES.get()(analysis, arguments)

    def __array_ufunc__(self, function: Any, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return Unknown(f"it uses numpy.{function.__name__} in a way that cannot be followed")
        return self.operate(function.__name__, *operands)

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        return Unknown(f"it uses numpy.{function.__name__}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unknown(f"it uses .{name}")

    def __float__(self) -> float:
        """A NaN, by whose identity `behind` finds this value again."""
        number = math.inf - math.inf
        _AS_FLOATS.get()[id(number)] = number, self
        return number

    def __bool__(self) -> bool:
        """An assert is taken to pass. Any other branch would choose a formula by the rows."""
        caller = sys._getframe(1)
        if _is_a_librarys(caller):
            raise Untraceable(_OUTSIDE)
        if caller.f_lineno in assert_lines("".join(linecache.getlines(caller.f_code.co_filename))):
            return True
        raise Untraceable("the finding chooses what to compute by a value from the table")

    def __iter__(self) -> NoReturn:
        raise self._escape()

    def __len__(self) -> NoReturn:
        raise self._escape()

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise self._escape()

    def _escape(self) -> Untraceable:
        return Untraceable(_OUTSIDE)


def _operator(operation: str, *, is_reflected: bool = False) -> Callable[..., Any]:
    def operate(self: Traced, *others: Any) -> Any:
        return self.operate(operation, *((*others, self) if is_reflected else (self, *others)))

    return operate


for _name, _operation in (OPERATORS | COMPARISON_OPERATORS | _UNARY_OPERATORS).items():
    setattr(Traced, f"__{_name}__", _operator(_operation))
for _name, _operation in OPERATORS.items():
    setattr(Traced, f"__r{_name}__", _operator(_operation, is_reflected=True))


class Unknown(Traced):
    """Whatever is done with it gives a plain `Unknown` with the same reason."""

    def __init__(self, reason: str) -> None:
        self.reason = _with_line(reason, traceback.walk_stack(sys._getframe()))

    def _itself(self, *given: Any, **named: Any) -> Any:
        refuse_in_place(named)
        return self if type(self) is Unknown else Unknown(self.reason)

    operate = __call__ = __getitem__ = __round__ = __array_function__ = _itself

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._itself()

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        # It may be a view, as `.iloc` is, through which a traced table would change unseen.
        raise self._escape()

    def _escape(self) -> Untraceable:
        return Untraceable(self.reason)


_ANALYSES: ContextVar[Callable[[str, dict[str, Any]], Any]] = ContextVar("analyses")


@contextmanager
def tracing(
    analyses: Callable[[str, dict[str, Any]], Any], files: Collection[str]
) -> Iterator[None]:
    """Within the block, `analyses` is called in place of an analysis that gets a traced value.

    A reason gives the line that was running in one of the findings' `files`.
    """
    floats, followed, named = (
        _AS_FLOATS.set({}),
        _ANALYSES.set(analyses),
        _FINDINGS_FILES.set(files),
    )
    try:
        yield
    finally:
        _AS_FLOATS.reset(floats)
        _ANALYSES.reset(followed)
        _FINDINGS_FILES.reset(named)


def behind(value: Any) -> Any:
    """The traced value that `float` made this from, or else the value itself."""
    return _AS_FLOATS.get().get(id(value), (None, value))[1]
