"""Running findings on one table."""

import inspect
import math
import signal
import traceback
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pytest

from synrd_pytest.analysis.stand_ins import StandIn
from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.study.declare import PerTable
from synrd_pytest.study.findings import Finding, supplied

__tracebackhide__ = True

Number = TypeVar("Number")


@dataclass(frozen=True)
class Statistic:
    """One call of `stat`."""

    value: float
    alpha: float | None = None
    published: float | None = None
    se: float | None = None


@dataclass
class Observation:
    """What a finding gave on one table. `undefined` is why it gave no answer, if it did not."""

    holds: bool = False
    statistics: dict[str, Statistic] = field(default_factory=dict)
    undefined: str | None = None
    # Whether an assert in the finding's own file failed, and not one deep in a library.
    own_assert: bool = False
    # Whether it returned a truth value, which nothing checks.
    returned_condition: bool = False
    # Kept for the real table alone: an exception holds on to its frames, and so to the table.
    exception: BaseException | None = None

    def stat(
        self,
        name: str,
        value: Number,
        *,
        alpha: float | None = None,
        published: float | None = None,
        se: float | None = None,
    ) -> Number:
        """Record a statistic and return it.

        alpha: how far it may move from its real value and still count as the same size.
        published: its value in the source.
        se: its standard error on this table.
        """
        if not isinstance(name, str):
            raise SynrdError(f'stat() takes a name first, as in stat("b", value), not {name!r}')
        if name in self.statistics:
            raise SynrdError(f"the statistic {name!r} is recorded twice")
        self.statistics[name] = Statistic(
            math.nan if value is pd.NA else _number(value, f"the statistic {name!r}"),
            None if alpha is None else _number(alpha, f"the alpha of {name!r}"),
            None if published is None else _number(published, f"the published {name!r}"),
            None if se is None else _number(se, f"the se of {name!r}"),
        )
        return value


class Analyst:
    """Runs findings on one table, computing each `per_table` value once."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._table = table.copy()  # This joins its columns into blocks, which copy faster.
        self._values: dict[PerTable, Any] = {}
        self._failures: dict[PerTable, Exception] = {}

    def observe(self, finding: Finding) -> Observation:
        """Run a finding. Whatever its analysis raises is recorded and not passed on."""
        seen = Observation()
        try:
            inputs = self._inputs(finding.function, seen)
            try:
                returned = finding.function(**inputs, **finding.parameters, **finding.fixtures)
                seen.holds, seen.returned_condition = True, isinstance(returned, bool | np.bool_)
            except AssertionError as failure:
                seen.exception, seen.own_assert = failure, _raised_by(finding, failure)
        except BaseException as error:  # sys.exit and pytest.skip too
            if is_interruption(error):
                raise
            seen.undefined, seen.exception = describe(error), error
        for name, statistic in seen.statistics.items():
            if not math.isfinite(statistic.value) and not seen.undefined:
                seen.undefined = f"the statistic {name!r} is {statistic.value}"
        seen.holds &= not seen.undefined
        return seen

    def forget(self) -> None:
        """Drop the shared values now; a kept exception would hold them until a full collection."""
        self._values.clear()
        self._failures.clear()

    def _inputs(self, function: Callable[..., Any], seen: Observation | None) -> dict[str, Any]:
        inputs: dict[str, Any] = {}
        for name, value in supplied(function).items():
            if value is not None:
                inputs[name] = _own_copy(self._value(value))
            elif name == "table":
                inputs[name] = _own_copy(self._table)
            elif seen is not None:
                inputs[name] = seen.stat
        return inputs

    def _value(self, value: PerTable) -> Any:
        if value not in self._values and value not in self._failures:
            try:
                computed = value.function(**self._inputs(value.function, None))
                self._values[value] = _own_copy(computed)  # In blocks, like the table.
            except Exception as error:
                self._failures[value] = error
        if value in self._failures:
            raise self._failures[value]
        return self._values[value]


def observe_all(findings: Iterable[Finding], table: pd.DataFrame) -> list[Observation]:
    """Run findings on a synthetic table, keeping nothing that refers to it."""
    analyst = Analyst(table)
    # Odd tables draw floods of numerical warnings, which -W error would turn into other rates.
    with warnings.catch_warnings(), pytest.MonkeyPatch.context() as patch:
        warnings.simplefilter("ignore")
        # Nobody reads why an assert failed on a synthetic table, so pytest need not make a diff.
        patch.setattr("_pytest.assertion.util._reprcompare", None, raising=False)
        observations = [analyst.observe(finding) for finding in findings]
    for seen in observations:
        seen.exception = None
    analyst.forget()
    return observations


def is_interruption(error: BaseException) -> bool:
    """Whether an exception was thrown at the analysis from outside, and says nothing of the table.

    Ctrl-C is one, and so is what a signal handler raises, as pytest-timeout's does.
    """
    if isinstance(error, Exception):
        return isinstance(error, pytest.exit.Exception)
    handlers = {getattr(signal.getsignal(each), "__code__", None) for each in signal.Signals}
    frames = traceback.walk_tb(error.__traceback__)
    return isinstance(error, KeyboardInterrupt) or any(f.f_code in handlers for f, _ in frames)


def _raised_by(finding: Finding, error: BaseException) -> bool:
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return frame.f_globals is inspect.unwrap(finding.function).__globals__


def _own_copy(value: Any) -> Any:
    """Copy the tables and arrays in a shared value, so that no finding can change another's."""
    # The copy is deep, since a write through `.array` gets around pandas' copy-on-write.
    if isinstance(value, pd.DataFrame | pd.Series | np.ndarray | StandIn):
        return value.copy()
    if type(value) is dict:
        return {key: _own_copy(item) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_make"):  # a named tuple
        return value._make(map(_own_copy, value))
    if type(value) in (list, tuple):
        return type(value)(map(_own_copy, value))
    return value


def _number(value: Any, role: str) -> float:
    try:
        if isinstance(value, str):
            raise TypeError
        return float(value)
    except (TypeError, ValueError):
        raise SynrdError(f"{role} must be one number, not a {type(value).__name__}") from None
