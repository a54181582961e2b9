"""A column that remembers how it was made, as an expression, on the rows that meet conditions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, partialmethod, reduce
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from synrd_pytest.study import questions
from synrd_pytest.study.expressions import (
    ARITHMETIC,
    COMPARISONS,
    LOGIC,
    Expression,
    NumericTable,
    applied,
    constant,
    listed,
)
from synrd_pytest.study.questions import Model
from synrd_pytest.workload.tracing.numbers import NO_ESTIMATE, NumbersByName, TracedNumber
from synrd_pytest.workload.tracing.unknown import (
    COMPARISON_OPERATORS,
    OPERATORS,
    Traced,
    Unknown,
    Untraceable,
    behind,
    or_unknown,
    refuse_in_place,
)

Rows = frozenset[Expression]
ONE = constant(1)

# What NumPy's functions mean for two columns of true and false.
_ON_FLAGS = {
    "bitwise_and": "logical_and",
    "multiply": "logical_and",
    "bitwise_or": "logical_or",
    "add": "logical_or",
    "bitwise_xor": "logical_xor",
    "invert": "logical_not",
}
_METHODS = ("mean", "median", "quantile", "clip", "round", "sum")


class TracedColumn(Traced):
    """What the two kinds of column share. `is_flag` says that it holds true and false."""

    rows: Rows
    is_flag: bool
    std = var = sem = size = shape = NO_ESTIMATE

    @property
    def numbers(self) -> Expression:
        """Its values as numbers."""
        raise NotImplementedError

    def on(self, rows: Rows) -> Self:
        """The column on some of its rows."""
        if not self.rows <= rows:
            raise Untraceable("it combines columns that are taken from different rows")
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), rows=rows)
        return twin

    def values_on(self, table: NumericTable) -> pd.Series:
        """What pandas would hold for each row of a public table, conditions aside."""
        values = table.values(self.numbers)
        return pd.Series(values == 1 if self.is_flag else values)

    def operate(self, operation: str, *operands: Any) -> Any:
        return _operated(operation, *map(behind, operands))

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        if function is np.where and len(given) == 3:
            return _chosen(*given)
        if function is np.select:
            return _selected(*given, **named)
        name = function.__name__.removeprefix("nan")
        if name in (*_METHODS, "average", "percentile") and given and given[0] is self:
            return getattr(self, name if name in _METHODS else f"_{name}")(*given[1:], **named)
        return super().__array_function__(function, types, given, named)

    @or_unknown
    def __getitem__(self, condition: "TracedColumn") -> Self:
        return self.on(rows_where(condition, self.rows))

    @property
    def loc(self) -> Self:
        """The same selection of rows."""
        return self

    values = loc

    def to_numpy(self, dtype: Any = None) -> Any:
        return self if dtype is None else self.astype(dtype)

    @or_unknown
    def reset_index(self, *, drop: bool) -> Any:
        return self if drop else Unknown("it uses the rows' labels")

    def notna(self) -> Any:
        return ~self.isna()

    def dropna(self) -> Any:
        return self[self.notna()]

    def isnull(self) -> Any:
        return self.isna()

    notnull = notna

    @or_unknown
    def between(self, left: Any, right: Any, inclusive: str = "both") -> Any:
        above = self >= left if inclusive in ("both", "left") else self > left
        return above & (self <= right if inclusive in ("both", "right") else self < right)

    @or_unknown
    def where(self, cond: Any, other: Any = np.nan) -> Any:
        return _chosen(cond.on(self.rows), self, other)

    @or_unknown
    def mask(self, cond: Any, other: Any = np.nan) -> Any:
        return _chosen(cond.on(self.rows), other, self)

    @or_unknown
    def clip(self, lower: Any = None, upper: Any = None) -> Any:
        raised = self if lower is None else self.operate("maximum", self, lower)
        return raised if upper is None else raised.operate("minimum", raised, upper)

    @or_unknown
    def round(self, decimals: int = 0) -> Any:
        return np.rint(self.mul(10.0**decimals)) / 10.0**decimals

    @or_unknown
    def sum(self) -> "Total":
        return Total(applied("where", self.isna().numbers, constant(0), self.numbers), self.rows)

    def count(self) -> Any:
        return Total(ONE, self.dropna().rows)

    @or_unknown
    def mean(self, *, skipna: bool = True) -> Any:
        return self._average() if skipna else Unknown("it uses skipna=False")

    @or_unknown
    def _average(self, *, weights: Any = 1) -> TracedNumber:
        return self.weighted_mean(self.rows, numbers_of(weights, self.rows))

    def weighted_mean(self, rows: Rows, weight: Expression) -> TracedNumber:
        """The mean on some of its rows."""
        formula = questions.coefficient(Model(self.numbers, (ONE,), rows, weight), 0)
        return TracedNumber(formula, 0, 1) if self.is_flag else TracedNumber(formula)

    @or_unknown
    def quantile(self, q: float = 0.5) -> TracedNumber:
        if not 0 < q < 1:
            raise Untraceable("it is a minimum or a maximum")
        return TracedNumber(questions.quantile(Model(self.numbers, (), self.rows, ONE), float(q)))

    @or_unknown
    def _percentile(self, q: float) -> Any:
        return self.quantile(q / 100)

    @or_unknown
    def median(self, *, skipna: bool = True) -> Any:
        return self.quantile() if skipna else Unknown("it uses skipna=False")

    @or_unknown
    def corr(self, other: "TracedColumn", method: str = "pearson") -> TracedNumber:
        if method != "pearson":
            raise Untraceable("it is a correlation other than Pearson's")
        return self.weighted_correlation(other, self.rows | other.rows, ONE)

    def weighted_correlation(
        self, other: "TracedColumn", rows: Rows, weight: Expression
    ) -> TracedNumber:
        """Pearson's correlation on some of its rows."""
        model = Model(other.numbers, (ONE, self.numbers), rows, weight)
        return TracedNumber(questions.correlation(model), -1, 1)

    @or_unknown
    def value_counts(
        self, normalize: bool = False, sort: bool = True, *, dropna: bool = True
    ) -> Any:
        known = self.dropna() if dropna else self
        return NumbersByName(lambda level: (known == level).mean()) if normalize else NO_ESTIMATE

    def _as_method(self, operation: str, *others: Any) -> Any:
        return self.operate(operation, self, *others)

    abs = partialmethod(_as_method, "absolute")


for _name, _operation in (OPERATORS | COMPARISON_OPERATORS | {"div": "divide"}).items():
    setattr(TracedColumn, _name, partialmethod(TracedColumn._as_method, _operation))


class Total(Unknown):
    """A sum over some rows. It is not answered, but the ratio of two is one of means."""

    def __init__(self, numbers: Expression, rows: Rows) -> None:
        super().__init__("it is a total or a count; ask for a mean or a share")
        self._numbers, self._rows = numbers, rows

    def operate(self, operation: str, *operands: Any) -> Any:
        return self._operated(operation, *map(behind, operands))

    @or_unknown
    def _operated(self, operation: str, *operands: Any) -> Any:
        match operation, *operands:
            case "divide", Total() as above, Total() as below:
                rows = above._rows & below._rows
                is_size = below._numbers == ONE and below._rows == rows
                return above._mean(rows) if is_size else above._mean(rows) / below._mean(rows)
            case ("multiply", Real() as factor, _) | ("multiply", _, Real() as factor):
                return Total(
                    applied("multiply", self._numbers, constant(float(factor))), self._rows
                )
        return self._itself()

    def _mean(self, rows: Rows) -> Any:
        """The total for each of some rows, which include its own."""
        numbers = applied("where", meeting(self._rows - rows), self._numbers, constant(0))
        return NumberColumn(numbers, rows).mean()


class NumberColumn(TracedColumn):
    """A column of numbers. `possible` lists its values, if a domain tells them and they are few."""

    def __init__(
        self,
        numbers: Expression,
        rows: Rows,
        *,
        is_flag: bool = False,
        possible: Sequence[float] | None = None,
    ) -> None:
        self._numbers, self.rows, self.is_flag = numbers, rows, is_flag
        self.possible = [False, True] if is_flag else possible

    @property
    def numbers(self) -> Expression:
        return self._numbers

    def as_levels(self, values: Iterable[Any]) -> "LevelColumn":
        """The column with a level for each of these values. Any other value is missing."""
        keys = list(dict.fromkeys(each for each in values if isinstance(each, Real | np.bool_)))
        keys = [key for key in keys if key == key]
        places = Expression("position", (self.numbers,), listed(map(float, keys)))
        return LevelColumn(places, pd.Series([*keys, np.nan], dtype=object), self.rows)

    def isna(self) -> Any:
        return np.isnan(self)

    @or_unknown
    def fillna(self, value: Any) -> Any:
        return _chosen(self.isna(), value, self)

    @or_unknown
    def isin(self, values: Iterable[Any]) -> Any:
        values = plain(list(values))
        is_listed = self.as_levels(values).notna()
        return is_listed | self.isna() if pd.isna(values).any() else is_listed

    @or_unknown
    def map(self, lookup: Any) -> Any:
        if isinstance(lookup, dict | pd.Series) and not hasattr(lookup, "__missing__"):
            return self.as_levels(lookup.keys()).map(lookup)
        if self.possible is None:
            raise Untraceable("it applies a function of its own to a column with many values")
        return self.as_levels(self.possible).map(lookup)

    apply = map

    @or_unknown
    def replace(self, to_replace: Any, value: Any = None) -> Any:
        if isinstance(to_replace, Mapping):
            return _chosen(self.isin(to_replace), self.map(to_replace), self)
        return _chosen(self.isin(np.atleast_1d(to_replace).tolist()), value, self)

    @or_unknown
    def astype(self, dtype: Any) -> Any:
        kind = pd.api.types.pandas_dtype(dtype).kind
        if kind == "b":
            return self.ne(0)
        whole = applied("trunc", self.numbers)
        return NumberColumn({"f": self.numbers, "i": whole, "u": whole}[kind], self.rows)


class LevelColumn(TracedColumn):
    """A column with few values. `places` gives each row's place in `levels`.

    pandas itself works out on the levels whatever needs only one value at a time.
    """

    def __init__(self, places: Expression, levels: pd.Series, rows: Rows) -> None:
        self.places, self.levels, self.rows = places, levels.reset_index(drop=True), rows
        self.is_flag = pd.api.types.infer_dtype(levels) == "boolean"

    @property
    def numbers(self) -> Expression:
        levels = self.levels.astype(object)
        if not all(isinstance(each, Real | np.bool_) for each in levels.dropna()):
            raise Untraceable("it computes with text or dates from several columns")
        numbers = levels.where(levels.notna(), np.nan).astype(float)
        return Expression("lookup", (self.places,), listed(numbers))

    def values_on(self, table: NumericTable) -> pd.Series:
        places = table.values(self.places).astype(np.intp)
        return self.levels.take(places).reset_index(drop=True).infer_objects()

    @or_unknown
    def with_each_level(self, change: Callable[[pd.Series], Any]) -> "LevelColumn":
        """The column after a change that looks at one value at a time."""
        try:
            changed = change(self.levels)
        except (TypeError, ValueError):
            # It need not take a missing value, since the finding may have dropped those rows.
            changed = change(self.levels.dropna()).reindex(self.levels.index)
        return LevelColumn(self.places, plain(changed), self.rows)

    def _level_by_level(self, method: str, *given: Any, **named: Any) -> Any:
        refuse_in_place(named)
        if method == "fillna" and isinstance(behind(next(iter(given), None)), Traced):
            return _chosen(self.isna(), given[0], self)

        def change(levels: pd.Series) -> Any:
            return getattr(levels, method)(*plain(given), **plain(named))

        return self.with_each_level(change)

    isna = partialmethod(_level_by_level, "isna")
    isin = partialmethod(_level_by_level, "isin")
    fillna = partialmethod(_level_by_level, "fillna")
    replace = partialmethod(_level_by_level, "replace")
    astype = partialmethod(_level_by_level, "astype")
    map = partialmethod(_level_by_level, "map")
    apply = partialmethod(_level_by_level, "apply")

    @property
    def dt(self) -> "_Accessor":
        return _Accessor(self, "dt")

    @property
    def str(self) -> "_Accessor":
        return _Accessor(self, "str")


class _Accessor:
    """`.str` or `.dt` of a column of levels."""

    def __init__(self, column: LevelColumn, kind: str) -> None:
        self._column, self._kind = column, kind

    def __getitem__(self, key: Any) -> Any:
        return self._column.with_each_level(lambda levels: levels.str[key])

    def __getattr__(self, name: str) -> Any:
        def member(levels: pd.Series) -> Any:
            return getattr(getattr(levels, self._kind), name)

        def call(*given: Any, **named: Any) -> Any:
            return self._column.with_each_level(lambda levels: member(levels)(*given, **named))

        is_method = callable(member(self._column.levels))
        return call if is_method else self._column.with_each_level(member)


def plain(value: Any) -> Any:
    """A value that owes nothing to the table. Any other is refused."""
    if isinstance(behind(value), Traced):
        raise Untraceable("it combines each row with an estimate from all the rows")
    if isinstance(value, list | tuple | pd.Series | dict):
        for each in value.values() if isinstance(value, dict) else value:
            plain(each)
    return value


def rows_where(condition: Any, rows: Rows) -> Rows:
    """Those of the rows for which a column is true."""
    if isinstance(condition, Unknown):
        raise Untraceable(condition.reason)
    if not (isinstance(condition, TracedColumn) and condition.is_flag):
        raise Untraceable("it chooses rows by their positions or labels")
    return condition.on(rows).rows | {condition.numbers}


def meeting(conditions: Rows) -> Expression:
    """Whether a row meets all the conditions."""
    met = (applied("equal", each, ONE) for each in sorted(conditions, key=hash))
    return reduce(partial(applied, "logical_and"), met, ONE)


def numbers_of(value: Any, rows: Rows) -> Expression:
    """A column or a plain number as an expression on these rows."""
    if isinstance(value, Unknown):
        raise Untraceable(value.reason)
    if isinstance(value, TracedColumn):
        return value.on(rows).numbers
    if not isinstance(plain(value), Real | np.bool_ | None):
        raise Untraceable("it combines a column with text, or with values that are not the table's")
    return constant(np.nan if value is None else float(value))


def _shared_rows(values: Iterable[Any]) -> Rows:
    found = {each.rows for each in values if isinstance(each, TracedColumn)}
    if len(found) > 1:
        raise Untraceable("it combines columns that are taken from different rows")
    return found.pop()


def is_flag(value: Any) -> bool:
    """Whether a column or a plain value holds true and false."""
    return value.is_flag if isinstance(value, TracedColumn) else isinstance(value, bool | np.bool_)


@or_unknown
def _operated(operation: str, *operands: Any) -> Any:
    if any(isinstance(each, float) and np.isnan(each) for each in operands):
        raise Untraceable("it combines each row with an estimate from all the rows")
    traced = [each for each in operands if isinstance(each, Traced)]
    if len(traced) == 1 and isinstance(column := traced[0], LevelColumn):
        if not all(each is column or np.ndim(each) == 0 for each in operands):
            raise Untraceable("it combines a column with values that are not the table's")
        function = getattr(np, operation)
        return column.with_each_level(
            lambda levels: function(*(levels if each is column else each for each in operands))
        )
    if all(map(is_flag, operands)):
        operation = _ON_FLAGS.get(operation, operation)
    if operation not in (*COMPARISONS, *LOGIC, *ARITHMETIC):
        raise Untraceable(f"it applies {operation} to a column")
    rows = _shared_rows(operands)
    numbers = applied(operation, *(numbers_of(each, rows) for each in operands))
    return NumberColumn(numbers, rows, is_flag=operation not in ARITHMETIC)


@or_unknown
def _chosen(condition: TracedColumn, where_true: Any, where_false: Any) -> TracedColumn:
    """`numpy.where`."""
    choices, rows = (behind(where_false), behind(where_true)), condition.rows
    is_true = condition.numbers if condition.is_flag else condition.ne(0).numbers
    if any(isinstance(each, str) for each in choices):
        no, yes = (
            LevelColumn(constant(0), pd.Series([each]), rows) if isinstance(each, str) else each
            for each in choices
        )
        if not (isinstance(no, LevelColumn) and isinstance(yes, LevelColumn)):
            raise Untraceable("it chooses between text and numbers")
        later = applied("add", yes.on(rows).places, constant(len(no.levels)))
        places = applied("where", is_true, later, no.on(rows).places)
        return LevelColumn(places, pd.concat([no.levels, yes.levels]), rows)
    numbers = applied("where", is_true, *(numbers_of(each, rows) for each in choices[::-1]))
    return NumberColumn(numbers, rows, is_flag=all(map(is_flag, choices)))


@or_unknown
def _selected(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Any:
    """`numpy.select`."""
    choices = [*choicelist, default]
    if any(isinstance(each, str) for each in choices):
        places = _selected(condlist, range(len(condlist)), len(condlist))
        return LevelColumn(places.numbers, pd.Series(plain(choices)), places.rows)
    pairs = reversed(list(zip(condlist, choicelist, strict=True)))
    return reduce(lambda otherwise, pair: _chosen(*pair, otherwise), pairs, default)
