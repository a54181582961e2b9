"""Functions that ask their arguments for plain values, and so are replaced during a trace."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pytest

from synrd_pytest.study.expressions import Expression, applied, listed
from synrd_pytest.study.findings import Finding
from synrd_pytest.workload.tracing.columns import ONE, LevelColumn, Total, TracedColumn, plain
from synrd_pytest.workload.tracing.numbers import NO_ESTIMATE
from synrd_pytest.workload.tracing.tables import TracedTable
from synrd_pytest.workload.tracing.unknown import Traced, Unknown, Untraceable, behind, or_unknown

_CHOSEN = Unknown("it is the largest or the smallest of several estimates")


def replace_functions(patch: pytest.MonkeyPatch, findings: Sequence[Finding]) -> None:
    """Replace some of pandas' functions, and some of Python's in the findings' own files."""
    patch.setattr(pd, "cut", _cut_with(pd.cut))
    for name in ("isna", "isnull", "notna", "notnull"):
        patch.setattr(pd, name, _as_method(getattr(pd, name), name))
    for finding in findings:
        names = inspect.unwrap(finding.function).__globals__
        for name, function in {
            "len": _length,
            "max": _choosing(max),
            "min": _choosing(min),
        }.items():
            if name not in names:
                patch.setitem(names, name, function)


@or_unknown
def _traced_cut(
    cut: Callable[..., Any], x: TracedColumn, bins: Any, right: bool = True, **named: Any
) -> LevelColumn:
    """`pandas.cut`, which is the function `cut`, with a level for each edge and each stretch."""
    if np.ndim(bins) == 0:
        raise Untraceable("it cuts a column into bins that follow from the rows")
    edges = np.array(plain(list(bins)), float)
    # A value's place is even between two edges, and odd on an edge.
    counts = (
        Expression(each, (x.numbers,), listed(edges)) for each in ("edges_below", "edges_up_to")
    )
    finite = np.nan_to_num(edges)
    between = [np.nan, *(finite[:-1] / 2 + finite[1:] / 2)]
    examples = pd.Series([*np.column_stack([between, edges]).ravel(), np.nan])
    return LevelColumn(applied("add", *counts), cut(examples, bins, right, **named), x.rows)


def _cut_with(cut: Callable[..., Any]) -> Callable[..., Any]:
    def either(x: Any, *given: Any, **named: Any) -> Any:
        is_traced = isinstance(x, Traced)
        return _traced_cut(cut, x, *given, **named) if is_traced else cut(x, *given, **named)

    return either


def _as_method(function: Callable[[Any], Any], name: str) -> Callable[[Any], Any]:
    return lambda each: getattr(each, name)() if isinstance(each, Traced) else function(each)


def _length(value: Any) -> Any:
    if isinstance(value, TracedTable | TracedColumn):
        return Total(ONE, value.rows)
    return NO_ESTIMATE if isinstance(value, Traced) else len(value)


def _choosing(function: Callable[..., Any]) -> Callable[..., Any]:
    def either(*given: Any, **named: Any) -> Any:
        looks_inside = len(given) == 1 and not isinstance(given[0], Traced)
        if looks_inside:
            given = (list(given[0]),)
        values = given[0] if looks_inside else given
        is_traced = any(isinstance(behind(each), Traced) for each in values)
        return _CHOSEN if is_traced else function(*given, **named)

    return either
