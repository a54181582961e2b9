"""Each statistic of some findings as a question, or the reason why it is none."""

import builtins
import inspect
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

import pandas as pd
import pytest

from synrd_pytest.parity.observe import Analyst, Observation
from synrd_pytest.study.expressions import NumericTable
from synrd_pytest.study.findings import Finding
from synrd_pytest.study.questions import Question, Unsupported, estimates_in
from synrd_pytest.workload.tracing.analyses import Analyses
from synrd_pytest.workload.tracing.columns import traced_cut
from synrd_pytest.workload.tracing.numbers import NO_ESTIMATE, question_of
from synrd_pytest.workload.tracing.tables import TracedTable
from synrd_pytest.workload.tracing.unknown import (
    Traced,
    Unknown,
    Untraceable,
    behind,
    reason_of,
    tracing,
)

_CHOSEN = Unknown("it is the largest or the smallest of several estimates")


class Trace:
    """What one finding's statistics stand for, as far as the finding could be followed."""

    def __init__(self, seen: Observation) -> None:
        self.questions = {name: _asked(each.value) for name, each in seen.statistics.items()}
        is_lost = seen.exception is not None and not isinstance(seen.exception, AssertionError)
        reason = reason_of(seen.exception) if seen.exception and is_lost else None
        self._unreached = Unsupported(reason or "the finding records it only on some tables")

    def question(self, statistic: str) -> Question | Unsupported:
        """The question of a statistic that the finding records on some table."""
        return self.questions.get(statistic, self._unreached)


@contextmanager
def following(public: NumericTable, findings: Sequence[Finding] = ()) -> Iterator[None]:
    """A block in which the findings' code and a study's formulas can be given traced tables."""
    with (
        tracing(Analyses(public)),
        pytest.MonkeyPatch.context() as patch,
        redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        # These functions ask their arguments for plain values, so they need replacing.
        patch.setattr(pd, "cut", _cut_with(pd.cut))
        for name in ("isna", "isnull", "notna", "notnull"):
            patch.setattr(pd, name, _as_method(getattr(pd, name), name))
        for finding in findings:
            names = inspect.unwrap(finding.function).__globals__
            for name, result in (("len", NO_ESTIMATE), ("max", _CHOSEN), ("min", _CHOSEN)):
                if name not in names:
                    patch.setitem(names, name, _unless_traced(getattr(builtins, name), result))
        yield


def traces_of(findings: Sequence[Finding], table: TracedTable, public: NumericTable) -> list[Trace]:
    """Run each finding on a traced table. `public` gives the levels that name coefficients."""
    with following(public, findings):
        analyst = Analyst(table)
        return [Trace(analyst.observe(finding)) for finding in findings]


def _asked(value: float) -> Question | Unsupported:
    try:
        question = question_of(value)
    except Untraceable as error:
        return Unsupported(str(error))
    is_constant = not any(estimates_in(question.formula))
    return Unsupported("it does not depend on the table") if is_constant else question


def _cut_with(cut: Callable[..., Any]) -> Callable[..., Any]:
    def either(x: Any, *given: Any, **named: Any) -> Any:
        is_traced = isinstance(x, Traced)
        return traced_cut(cut, x, *given, **named) if is_traced else cut(x, *given, **named)

    return either


def _as_method(function: Callable[[Any], Any], name: str) -> Callable[[Any], Any]:
    return lambda each: getattr(each, name)() if isinstance(each, Traced) else function(each)


def _unless_traced(function: Callable[..., Any], result: Unknown) -> Callable[..., Any]:
    def either(*given: Any, **named: Any) -> Any:
        looks_inside = function is not len and len(given) == 1 and not isinstance(given[0], Traced)
        if looks_inside:
            given = (list(given[0]),)
        values = given[0] if looks_inside else given
        is_traced = any(isinstance(behind(each), Traced) for each in values)
        return result if is_traced else function(*given, **named)

    return either
