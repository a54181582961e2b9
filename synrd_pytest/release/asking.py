"""What is run away from the real table to learn what some findings ask of a released one."""

import math
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.observe import observe_all
from synrd_pytest.release.analysts_data import CHANGES_THE_TABLE, Loading, loading_of, source_of
from synrd_pytest.release.analysts_view import (
    ReleasedView,
    as_declared,
    with_formulas,
    with_undeclared,
)
from synrd_pytest.run.collecting import Collected
from synrd_pytest.study.expressions import NumericTable
from synrd_pytest.study.findings import Finding, in_workload
from synrd_pytest.study.questions import Question, Unsupported
from synrd_pytest.workload.statistics import Asked, statistics_of
from synrd_pytest.workload.tracing.questions import following
from synrd_pytest.workload.tracing.tables import TracedTable


def view_of(collected: Collected, released: pd.DataFrame, columns: Schema) -> ReleasedView:
    """The steward's view of a table with these columns. The study's formulas are run for it."""
    study = collected.study.with_columns(columns)
    numbers = NumericTable(released, columns, study.unit)
    with following(numbers):
        traced = TracedTable.of(study)
    return ReleasedView(columns, study.with_derived(released), traced, numbers)


def planned_statistics(collected: Collected, released: pd.DataFrame) -> list[Asked]:
    """The statistics of the findings that a release was tuned for."""
    view = view_of(collected, released, collected.study.columns)
    return _statistics(collected, in_workload(collected.findings), view)


def own_statistics(collected: Collected, view: ReleasedView) -> list[Asked]:
    """The statistics of the steward's findings."""
    return _statistics(collected, collected.findings, view)


def refused_for_data(
    collected: Collected, release: set[str], stewards: Loading | None = None
) -> list[Asked]:
    """A refusal of each finding if its study's `data=` may change the table, and else nothing."""
    is_changed = loading_of(collected).changes(release, stewards)
    why = Unsupported(CHANGES_THE_TABLE)
    return [Asked(each.id, "", why) for each in collected.findings if is_changed]


def analysts_statistics(collected: Collected, view: ReleasedView) -> list[Asked]:
    """The statistics of an analyst's findings, on the table that their own study gives them."""
    study, findings = collected.study, collected.findings
    declared, asked = as_declared(study, view), []
    undeclared = [name for name in view.table if name not in (*declared.table, *study.derived)]
    # If a formula needs a column that is not declared, then so does each finding.
    with suppress(SynrdError):
        own = with_formulas(study, declared)
        runnable = [each for each in findings if undeclared and each not in collected.pytest_only]
        lacking = [
            each
            for each, seen in zip(runnable, observe_all(runnable, own.table), strict=True)
            if any(name in (seen.undefined or "") for name in undeclared)
        ]
        asked = _statistics(collected, [each for each in findings if each not in lacking], own)
        findings = lacking
    if findings:
        wide = with_formulas(study, with_undeclared(declared, view, source_of(collected)))
        asked += [
            each if isinstance(each.question, Question) else replace(each, released=math.nan)
            for each in _statistics(collected, findings, wide)
        ]
    order = [each.id for each in collected.findings]
    return sorted(asked, key=lambda each: order.index(each.finding))


def _statistics(collected: Collected, findings: list[Finding], view: ReleasedView) -> list[Asked]:
    left_out = {each: collected.pytest_only.get(each) for each in findings}
    runnable = [each for each, reason in left_out.items() if reason is None]
    return [
        *statistics_of(runnable, view.table, view.traced, view.numbers),
        *(Asked(each.id, "", Unsupported(why)) for each, why in left_out.items() if why),
    ]
