"""What is run away from the real table to learn what some findings ask of a released one."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from synrd_pytest import files
from synrd_pytest.domains import Categorical, Domain
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.labelling import level_names
from synrd_pytest.run.collecting import Collected
from synrd_pytest.study.derived import with_derived
from synrd_pytest.study.expressions import NumericTable, column
from synrd_pytest.study.findings import Finding, in_workload
from synrd_pytest.study.questions import Unsupported
from synrd_pytest.study.study import Study
from synrd_pytest.workload.statistics import Asked, statistics_of
from synrd_pytest.workload.tracing.columns import LevelColumn
from synrd_pytest.workload.tracing.questions import following
from synrd_pytest.workload.tracing.tables import TracedTable


@dataclass(frozen=True)
class ReleasedView:
    """A released table as a study's findings see it, with its traced twin and its numbers."""

    columns: Schema
    table: pd.DataFrame
    traced: TracedTable
    numbers: NumericTable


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


def analysts_statistics(collected: Collected, view: ReleasedView) -> list[Asked]:
    """The statistics of an analyst's findings, whose study says only how they read the file."""
    return _statistics(collected, collected.findings, _as_read_by(collected.study, view))


def _statistics(collected: Collected, findings: list[Finding], view: ReleasedView) -> list[Asked]:
    left_out = {each: collected.pytest_only.get(each) for each in findings}
    runnable = [each for each, reason in left_out.items() if reason is None]
    return [
        *statistics_of(runnable, view.table, view.traced, view.numbers),
        *(Asked(each.id, "", Unsupported(why)) for each, why in left_out.items() if why),
    ]


def _as_read_by(analyst: Study, view: ReleasedView) -> ReleasedView:
    """A released file holds labels, which an analyst's findings may use in place of the codes."""
    table, traced = view.table.copy(), view.traced.copy()
    for name, domain in view.columns.items():
        if isinstance(domain, Categorical) and name in analyst.columns:
            codes = view.numbers.values(column(name)).astype(np.intp)
            levels = _levels_as_read(name, domain, analyst.columns[name], np.unique(codes))
            if levels is not None:
                table[name] = levels.array.take(codes)
                traced[name] = LevelColumn(column(name), levels, frozenset())
    formulas = {name: each for name, each in analyst.derived.items() if name not in table}
    with following(view.numbers):
        traced.derive(formulas)
    return replace(view, table=with_derived(formulas, table), traced=traced)


def _levels_as_read(
    name: str, released: Categorical, reader: Domain, present: np.ndarray
) -> pd.Series | None:
    """Each level as another domain reads it, or None if that cannot read the released column.

    A level that the released table lacks may be unknown to the reader, and is then missing.
    """
    values = []
    for place, shown in enumerate(level_names(released)):
        try:
            read = files.read_frame(pd.DataFrame({name: [shown]}), Schema({name: reader}), name)
            values.append(read[name].iloc[0])
        except SynrdError:
            if place in present:
                return None
            values.append(None)
    values += [None] * released.missing
    domain = reader.with_missing() if pd.isna(values).any() else reader
    return domain.conform(pd.Series(values, dtype=object))
