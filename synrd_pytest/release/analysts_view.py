"""A released table as an analyst's study reads it, with its traced twin."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from synrd_pytest import files
from synrd_pytest.domains import Categorical, Date, Domain, Numeric
from synrd_pytest.domains.schema import Schema
from synrd_pytest.domains.spelling import sure_number
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.header import locate
from synrd_pytest.files.labelling import level_names, with_labels
from synrd_pytest.study.derived import with_derived
from synrd_pytest.study.expressions import NumericTable
from synrd_pytest.study.study import Study
from synrd_pytest.study.units import id_columns
from synrd_pytest.workload.tracing.columns import LevelColumn, NumberColumn
from synrd_pytest.workload.tracing.questions import following
from synrd_pytest.workload.tracing.tables import TracedTable
from synrd_pytest.workload.tracing.unknown import Traced, Unknown

_WHICH_COLUMNS = "it uses all the table's columns, and some that its study lacks; declare those"


@dataclass(frozen=True)
class ReleasedView:
    """A released table as a study's findings see it, with its traced twin and its numbers."""

    columns: Schema
    table: pd.DataFrame
    traced: TracedTable
    numbers: NumericTable


def as_declared(analyst: Study, view: ReleasedView) -> ReleasedView:
    """Just the columns that the analyst's study declares, as their own run of pytest has them."""
    shown = with_labels(view.table, view.columns)
    table: dict[str, pd.Series | None] = {}
    traced: dict[str, Traced] = {}
    for name in (*id_columns(analyst.unit), *analyst.columns):
        try:
            [place] = locate([name], list(shown.columns), "the released table")
        except SynrdError:
            table[name], traced[name] = None, Unknown(f"the released table has no column {name!r}")
            continue
        own = shown.columns[place]
        table[name], traced[name] = view.table[own], view.traced[own]
        if name in analyst.columns:
            with following(view.numbers):
                table[name], traced[name] = _as_read(shown[own], analyst.columns[name], view)
    return replace(view, table=pd.DataFrame(table, shown.index), traced=TracedTable(traced))


def with_undeclared(declared: ReleasedView, view: ReleasedView, code: str) -> ReleasedView:
    """The steward's other columns too, for findings that fail without them.

    What those findings would do with a declaration is unknown if they take the table whole, or if
    their `code` quotes a label of a column that has the steward's codes.
    """
    lent = {name: each for name, each in view.traced.items() if name not in declared.table}
    for name in lent.keys() & view.columns.keys():
        domain = view.columns[name]
        labels = domain.labels.items() if isinstance(domain, Categorical) else ()
        if any(f"{q}{text}{q}" in code for value, text in labels if text != value for q in "'\""):
            lent[name] = Unknown(f"it may mean the codes or the labels of {name!r}; declare it")
    table = declared.table.join(view.table[list(lent)])
    traced = {**dict(declared.traced.items()), **lent, "": Unknown(_WHICH_COLUMNS)}
    return replace(view, table=table, traced=TracedTable(traced))


def with_formulas(analyst: Study, view: ReleasedView) -> ReleasedView:
    """The view with the analyst's derived columns, which replace any of the same names."""
    table, traced = with_derived(analyst.derived, view.table), view.traced.copy()
    with following(view.numbers):
        traced.derive(analyst.derived)
    return replace(view, table=table, traced=traced)


def _as_read(shown: pd.Series, reader: Domain, view: ReleasedView) -> tuple[pd.Series, Traced]:
    """A column as a domain reads its labels, or else its codes."""
    name = shown.name
    domain, source, codes = view.columns.get(name), view.traced[name], view.table[name]
    labels = level_names(domain) if isinstance(domain, Categorical) else None
    for cells, levels in ((shown, labels), (codes, None)):
        with suppress(SynrdError):
            values = _read(cells, reader.with_missing() if cells.hasnans else reader)
            return values.set_axis(shown.index), _traced(source, levels, reader, codes)
    return codes, Unknown(f"its study's domain of {name!r} does not hold the released values")


def _traced(source: Traced, labels: list[str] | None, reader: Domain, seen: pd.Series) -> Traced:
    """A range does not cut the real values, since it was most often guessed from the released."""
    if isinstance(source, NumberColumn):
        if isinstance(reader, Numeric):
            codes = [each for each in map(sure_number, reader.missing_codes) if each is not None]
            numbers = source.mask(source.isin(codes)) if codes else source
            return NumberColumn(numbers.numbers, source.rows, possible=source.possible)
        assert isinstance(reader, Categorical)
        source = source.as_levels([False, True] if source.is_flag else [*seen, *reader.values])
    if not isinstance(source, LevelColumn):
        return source
    if isinstance(reader, Date) and source.levels.dtype.kind == "M":
        days = pd.to_datetime(
            list(map(str, reader.missing_codes)), format="ISO8601", errors="coerce"
        )
        return LevelColumn(source.places, source.levels.mask(source.levels.isin(days)), source.rows)
    cells = source.levels if labels is None else pd.Series(labels).reindex(source.levels.index)
    values = pd.Series(_each_read(cells, reader.with_missing()), dtype=object)
    domain = reader.with_missing() if values.hasnans else reader
    return LevelColumn(source.places, domain.conform(values), source.rows)


def _each_read(cells: pd.Series, reader: Domain) -> Iterable[Any]:
    """A level that the released table lacks may be unknown to the reader, and is then missing."""
    with suppress(SynrdError):
        return list(_read(cells, reader))
    if not (half := len(cells) // 2):
        return [None]
    return [*_each_read(cells.iloc[:half], reader), *_each_read(cells.iloc[half:], reader)]


def _read(cells: pd.Series, reader: Domain) -> pd.Series:
    return files.read_frame(cells.to_frame("cell"), Schema({"cell": reader}), "the release")["cell"]
