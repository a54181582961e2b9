"""A table that holds no rows, only the way in which each column was made."""

from collections.abc import Iterable, Mapping
from functools import partialmethod
from typing import Any, Self

import numpy as np
import pandas as pd

from synrd_pytest.domains import Categorical, Date, Domain, Numeric
from synrd_pytest.study.expressions import Expression, applied, column, constant, listed
from synrd_pytest.study.study import Study
from synrd_pytest.workload.tracing.columns import (
    LevelColumn,
    NumberColumn,
    Rows,
    TracedColumn,
    is_flag,
    meeting,
    numbers_of,
    rows_where,
)
from synrd_pytest.workload.tracing.numbers import NO_ESTIMATE, NumbersByName
from synrd_pytest.workload.tracing.unknown import (
    Traced,
    Unknown,
    Untraceable,
    or_unknown,
    reason_of,
)

_MOST_LISTED_VALUES = 50_000
_ALL_ROWS: Rows = frozenset()


class UnitId(Unknown):
    """The ids of the units. They can group rows and cluster errors, and are no numbers."""

    def __init__(self) -> None:
        super().__init__("it computes with the ids of the units")

    def __getitem__(self, rows: Any) -> Self:
        return self


class TracedTable(Traced):
    """The part of a DataFrame that works row by row. `rows` holds the conditions on its rows."""

    shape = size = NO_ESTIMATE

    def __init__(self, columns: Mapping[str, Any], rows: Rows = _ALL_ROWS) -> None:
        vars(self).update(_columns=dict(columns), rows=rows)

    @classmethod
    def of(cls, study: Study) -> Self:
        """A study's table, with its derived columns."""
        ids = {study.unit.id: UnitId()} if study.unit else {}
        table = cls(ids | {name: _declared(name, each) for name, each in study.columns.items()})
        table.derive(study.derived)
        return table

    def derive(self, formulas: Mapping[str, Any]) -> None:
        """Add a column for each formula. One that cannot be followed is unknown."""
        for name, formula in formulas.items():
            try:
                self[name] = formula(self.copy())
            except Exception as error:
                self[name] = Unknown(f"it uses the derived column {name!r}: {reason_of(error)}")

    @property
    def columns(self) -> pd.Index:
        return pd.Index(list(self._columns))

    @property
    def loc(self) -> "_Labels":
        return _Labels(self)

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name in self._columns:
            return self[name]
        return super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._columns:
            raise Untraceable(f"it sets .{name} of the table")
        self[name] = value

    @or_unknown
    def __getitem__(self, key: Any) -> Any:
        if callable(key) and not isinstance(key, Traced):
            return self[key(self)]
        if isinstance(key, Traced):
            return TracedTable(self._columns, rows_where(key, self.rows))
        if isinstance(key, list):
            return TracedTable({name: self._columns[name] for name in key}, self.rows)
        if key not in self._columns:
            raise Untraceable(f"the study has no column {key!r}")
        found = self._columns[key]
        return found.on(self.rows) if isinstance(found, TracedColumn) else found

    def __setitem__(self, name: str, value: Any) -> None:
        self._columns[name] = value if isinstance(value, Unknown) else self._fitted(value)

    @or_unknown
    def _fitted(self, value: Any) -> TracedColumn:
        if isinstance(value, TracedColumn):
            return value.on(self.rows)
        if isinstance(value, str):
            return LevelColumn(constant(0), pd.Series([value]), self.rows)
        return NumberColumn(numbers_of(value, self.rows), self.rows, is_flag=is_flag(value))

    def items(self) -> list[tuple[str, Any]]:
        return [(name, self[name]) for name in self._columns]

    def insert(self, place: int, name: str, value: Any) -> None:
        self[name] = value

    def copy(self, deep: bool = True) -> Self:
        return type(self)(self._columns, self.rows)

    def assign(self, **columns: Any) -> Self:
        table = self.copy()
        for name, value in columns.items():
            is_formula = callable(value) and not isinstance(value, Traced)
            table[name] = value(table) if is_formula else value
        return table

    @or_unknown
    def reset_index(self, *, drop: bool = False) -> Any:
        return self.copy() if drop else self.assign(index=Unknown("it uses the rows' labels"))

    @or_unknown
    def dropna(self, *, subset: str | Iterable[str] | None = None) -> Any:
        names = self._columns if subset is None else [subset] if isinstance(subset, str) else subset
        table: Any = self
        for name in names:
            if not isinstance(self[name], UnitId):
                table = table[self[name].notna()]
        return table

    @or_unknown
    def rename(self, *, columns: Mapping[str, str]) -> "TracedTable":
        renamed = {columns.get(name, name): each for name, each in self._columns.items()}
        return TracedTable(renamed, self.rows)

    @or_unknown
    def drop(self, *, columns: str | list[str]) -> Any:
        dropped = [columns] if isinstance(columns, str) else columns
        return self[[name for name in self._columns if name not in dropped]]

    @or_unknown
    def query(self, condition: str) -> Any:
        raise Untraceable("it uses .query; write the condition as in table[table.age > 30]")

    @or_unknown
    def groupby(self, by: Any, *, observed: bool = True, sort: bool = True) -> "_Groups":
        keys = by if isinstance(by, list) else [by]
        return _Groups(self, [self[key] if isinstance(key, str) else key for key in keys])

    def operate(self, operation: str, *operands: Any) -> Any:
        def column_of(name: str) -> Any:
            own = [each[name] if isinstance(each, TracedTable) else each for each in operands]
            return self[name].operate(operation, *own)

        return TracedTable({name: column_of(name) for name in self._columns}, self.rows)


class _Labels:
    """`.loc`, with a condition for the rows."""

    def __init__(self, table: TracedTable) -> None:
        self._table = table

    def __getitem__(self, key: Any) -> Any:
        rows, *names = key if isinstance(key, tuple) else (key,)
        is_whole = isinstance(rows, slice) and rows == slice(None)
        table = self._table if is_whole else self._table[rows]
        return table[names[0]] if names else table

    def __setitem__(self, key: tuple[Any, str], value: Any) -> None:
        (condition, name), table = key, self._table
        before = table[name] if name in table.columns else np.nan
        table[name] = np.where(condition, value, before)


class _Groups(Traced):
    """A table or a column, grouped by some columns or by the unit."""

    def __init__(self, grouped: Any, by: list[Any]) -> None:
        self._grouped, self._by = grouped, by

    def __getitem__(self, names: Any) -> "_Groups":
        return _Groups(self._grouped[names], self._by)

    def __getattr__(self, name: str) -> Any:
        is_column = not name.startswith("_") and isinstance(self._grouped, TracedTable)
        return self[name] if is_column and name in self._grouped else super().__getattr__(name)

    @or_unknown
    def agg(self, summary: str, *given: Any, **named: Any) -> NumbersByName:
        if summary not in ("mean", "median", "quantile", "sum", "count"):
            raise Untraceable("it summarises groups by other than one mean, quantile or total")

        def of_group(label: Any) -> Any:
            group = self._grouped
            for key, level in zip(self._by, label if self._by[1:] else [label], strict=True):
                group = group[key == level]
            return getattr(group, summary)(*given, **named)

        return NumbersByName(of_group)

    mean, median = partialmethod(agg, "mean"), partialmethod(agg, "median")
    quantile = partialmethod(agg, "quantile")
    sum, count = partialmethod(agg, "sum"), partialmethod(agg, "count")

    @or_unknown
    def cumcount(self, ascending: bool = True) -> NumberColumn:
        if self._by[1:] or not isinstance(self._by[0], UnitId):
            raise Untraceable("it numbers the rows of a group that is not their unit")
        counted = meeting(rows := self._grouped.rows)
        before = applied("unit_sum_before", counted)
        after = applied("subtract", applied("unit_sum", counted), applied("add", before, counted))
        return NumberColumn(before if ascending else after, rows)

    @or_unknown
    def transform(self, summary: str) -> Any:
        if self._by[1:] or not isinstance(self._by[0], UnitId):
            raise Untraceable("it gives each row a summary of a group that is not its unit")
        if summary not in ("sum", "count", "mean"):
            raise Untraceable('it uses transform with other than "sum", "count" or "mean"')
        if not isinstance(grouped := self._grouped, TracedTable):
            return _within_units(grouped, summary)
        names = (name for name in grouped.columns if not isinstance(grouped[name], UnitId))
        summaries = {name: _within_units(grouped[name], summary) for name in names}
        return TracedTable(summaries, grouped.rows)


@or_unknown
def groupby(values: TracedColumn, by: Any, *, observed: bool = True, sort: bool = True) -> _Groups:
    """`Series.groupby`."""
    return _Groups(values, by if isinstance(by, list) else [by])


TracedColumn.groupby = groupby  # type: ignore[attr-defined]


@or_unknown
def _within_units(values: TracedColumn, summary: str) -> NumberColumn:
    """The sum, count or mean over the rows of each row's own unit."""
    counted = meeting(values.dropna().rows)
    count = applied("unit_sum", counted)
    total = applied("unit_sum", applied("where", counted, values.numbers, constant(0)))
    summaries = {"count": count, "sum": total, "mean": applied("divide", total, count)}
    return NumberColumn(summaries[summary], values.rows)


def _declared(name: str, domain: Domain) -> Traced:
    if isinstance(domain, Categorical):
        levels = pd.Series(domain.unpack(np.arange(domain.size)))
        return LevelColumn(column(name), levels, _ALL_ROWS)
    assert isinstance(domain, Numeric)
    are_few = domain.grain is not None and domain.count_values() <= _MOST_LISTED_VALUES
    possible = domain.all_values() if are_few else None
    if not isinstance(domain, Date):
        return NumberColumn(column(name), _ALL_ROWS, possible=possible)
    if possible is None:
        return Unknown(f"the column {name!r} has more than {_MOST_LISTED_VALUES:,} days")
    days = domain.pack(pd.Series(possible))
    places = Expression("position", (column(name),), listed(days))
    return LevelColumn(places, pd.Series(domain.unpack(np.append(days, np.nan))), _ALL_ROWS)
