"""The functions of `synrd_pytest.analysis`, on traced tables. Each gives formulas of estimates."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial, reduce
from typing import Any, Literal

import pandas as pd

from synrd_pytest.analysis.sample import Sample
from synrd_pytest.analysis.terms import Design, Factor, columns_in, parse
from synrd_pytest.errors import SynrdError
from synrd_pytest.study.expressions import Expression, NumericTable, applied, constant
from synrd_pytest.study.questions import Model, coefficient
from synrd_pytest.workload.tracing.columns import (
    ONE,
    LevelColumn,
    Rows,
    TracedColumn,
    numbers_of,
    rows_where,
)
from synrd_pytest.workload.tracing.numbers import NO_ESTIMATE, NumbersByName, TracedNumber
from synrd_pytest.workload.tracing.tables import TracedTable, UnitId
from synrd_pytest.workload.tracing.unknown import Traced, Unknown, Untraceable, or_unknown

_MOST_REGRESSORS = 80


class _Result(Traced):
    """What an analysis returns. Its members other than those given are no estimates."""

    def __init__(self, **members: Any) -> None:
        vars(self).update(members)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return NO_ESTIMATE


class Analyses:
    """`public` is a table from which a model takes the levels that name its coefficients."""

    def __init__(self, public: NumericTable) -> None:
        self._public = public
        self._known: dict[str, Callable[..., Any]] = {
            "mean": _mean,
            "group_means": _group_means,
            "gap": _gap,
            "pearson": _pearson,
            "ols": partial(self._regression, "linear"),
            "two_stage": partial(self._regression, "linear"),
            "logit": partial(self._regression, "logit"),
            "probit": partial(self._regression, "probit"),
            "mediation": self._mediation,
        }

    def __call__(self, analysis: str, arguments: dict[str, Any]) -> Any:
        if analysis not in self._known:
            return Unknown(f"it comes from {analysis}(), which is not covered")
        return self._known[analysis](**arguments)

    @or_unknown
    def _regression(
        self,
        link: Literal["linear", "logit", "probit"],
        table: TracedTable,
        outcome: str,
        terms: Iterable[str],
        weights: str | None,
        errors: str,
        clusters: str | None,
        strata: str | None,
        endogenous: Iterable[str] = (),
        instruments: Iterable[str] = (),
    ) -> _Result:
        survey = [None if name is None else table[name] for name in (weights, strata, clusters)]
        rows, weight = _surveyed(table.rows, *survey)
        controls, treated, excluded = (parse(e, table) for e in (terms, endogenous, instruments))
        names = [outcome, *columns_in(controls + treated + excluded)]
        for name in names:
            rows |= rows_where(table[name].notna(), table.rows)
        frame = pd.DataFrame({name: table[name].values_on(self._public) for name in names})
        counted = self._public.where(rows) & (self._public.values(weight) > 0)
        try:
            sample = Sample(
                frame[counted], outcome, controls + treated + excluded, None, "HC0", None, None
            )
            _, excluded = sample.coded(controls, excluded)
            controls, treated = sample.coded(controls, treated)
            design, first_stage, exogenous = (
                sample.design(controls + more)[0] for more in (treated, excluded, [])
            )
        except SynrdError as error:
            raise Untraceable(f"it is undefined on the released table ({error})") from None
        if len(design.names) > _MOST_REGRESSORS:
            raise Untraceable(f"its model has more than {_MOST_REGRESSORS} coefficients")
        model = Model(
            table[outcome].numbers,
            (*_regressors(design, table), *_other_levels(exogenous, table)),
            rows,
            weight,
            link,
            tuple(range(len(exogenous.names), len(design.names))),
            _regressors(first_stage, table)[len(exogenous.names) :],
        )

        @or_unknown
        def combine(multipliers: Mapping[str, float]) -> _Result:
            return _Result(value=_combination(model, design, multipliers))

        return _Result(
            params=_Coefficients(lambda name: combine({name: 1}).value),
            combine=combine,
            predict=Unknown(
                "it uses a model's predictions, in which each row depends on the others"
            ),
        )

    @or_unknown
    def _mediation(
        self, table: Any, outcome: str, terms: Any, treatment: str, mediator: str, **options: Any
    ) -> _Result:
        regress = partial(
            self._regression, "linear", table.dropna(subset=[outcome, mediator]), **options
        )
        full = regress(outcome, [treatment, mediator, *terms]).params
        first = regress(mediator, [treatment, *terms]).params[treatment]
        return _Result(
            total=_Result(value=regress(outcome, [treatment, *terms]).params[treatment]),
            direct=_Result(value=full[treatment]),
            indirect=_Result(value=first * full[mediator]),
        )


class _Coefficients(NumbersByName):
    def __getattr__(self, name: str) -> Any:
        is_label = not name.startswith("_") and not hasattr(pd.Series, name)
        return self[name] if is_label else super().__getattr__(name)


def _regressors(design: Design, table: TracedTable) -> tuple[Expression, ...]:
    def part(factor: Factor, level: Any) -> Expression:
        values = table[factor.column]
        if factor.categorical:
            return (values == level).numbers
        power = applied("power", values.numbers, constant(factor.power))
        return values.numbers if factor.power == 1 else power

    products = ([part(*each) for each in product] or [ONE] for product in design.products())
    return tuple(reduce(partial(applied, "multiply"), parts) for parts in products)


def _other_levels(design: Design, table: TracedTable) -> list[Expression]:
    """An indicator of the levels that the public table lacks, and that the real one may have."""
    found = []
    for name, seen in sorted(design.levels().items()):
        values = table[name]
        possible = values.levels.dropna() if isinstance(values, LevelColumn) else values.possible
        if possible is None or not set(possible) <= set(seen):
            found.append((~values.isin(list(seen))).numbers)
    return found


def _combination(model: Model, design: Design, multipliers: Mapping[str, float]) -> Any:
    parts = []
    for name, multiplier in multipliers.items():
        if (shares := design.multipliers(name)) is None:
            raise Untraceable(f"on the released table, no coefficient is called {name!r}")
        for position in shares.nonzero()[0].tolist():
            number, factor = (
                TracedNumber(coefficient(model, position)),
                shares[position] * multiplier,
            )
            parts.append(number if factor == 1 else number * factor)
    return sum(parts[1:], parts[0])


def _surveyed(rows: Rows, weights: Any, strata: Any, clusters: Any) -> tuple[Rows, Expression]:
    """The rows that count, and their weight. Leaving strata out can only widen an interval."""
    if clusters is not None and not isinstance(clusters, UnitId):
        raise Untraceable("its errors are clustered by something other than the unit of privacy")
    weight = ONE if weights is None else numbers_of(weights, rows)
    return (rows if strata is None else rows_where(strata.notna(), rows)), weight


@or_unknown
def _mean(values: TracedColumn, weights: Any, strata: Any, clusters: Any) -> TracedNumber:
    return values.weighted_mean(*_surveyed(values.rows, weights, strata, clusters))


@or_unknown
def _group_means(values: TracedColumn, by: TracedColumn, weights: Any) -> NumbersByName:
    return NumbersByName(lambda level: _mean(values[by == level], weights, None, None))


@or_unknown
def _gap(values: TracedColumn, by: TracedColumn, **survey: Any) -> _Result:
    mean0, mean1 = (_mean(values[by.eq(group)], **survey) for group in (0, 1))
    return _Result(mean1=mean1, mean0=mean0, diff=mean1 - mean0, ratio=mean1 / mean0)


@or_unknown
def _pearson(x: TracedColumn, y: TracedColumn, **survey: Any) -> _Result:
    return _Result(r=x.weighted_correlation(y.on(x.rows), *_surveyed(x.rows, **survey)))
