"""The columns that each finding uses, and the coefficients that a study's findings rest on."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from synrd_pytest.domains import Numeric
from synrd_pytest.domains.schema import Schema
from synrd_pytest.study.estimates import Answerable, Coding, Coefficient, Equation
from synrd_pytest.study.expressions import NumericTable
from synrd_pytest.study.findings import Finding
from synrd_pytest.study.questions import Question
from synrd_pytest.study.study import Study
from synrd_pytest.study.wide import ColumnSets
from synrd_pytest.synthesizers.protocol import Workload
from synrd_pytest.workload.equations import equations_of
from synrd_pytest.workload.panels import on_units
from synrd_pytest.workload.probe import FindingProbe, Quantity
from synrd_pytest.workload.profiles import profiles_of
from synrd_pytest.workload.tracing.questions import following, traces_of
from synrd_pytest.workload.tracing.tables import TracedTable

_MOST_ESTIMATES = 48


class Inference:
    """What running some findings on a probe table shows. It is never given the real table.

    `cases` holds, for each finding, the cases that can be run. A column whose bins are open is
    coded by the cells of its grid.
    """

    def __init__(self, study: Study, cases: Mapping[Finding, Sequence[Finding]]) -> None:
        self._study = study.on_grid()
        self._names = list(study.columns)
        self._cases = cases
        self._all_cases = [case for each in cases.values() for case in each]
        self._orders: dict[Finding, list[int]] = {}

    def workload(self) -> Workload:
        """The sets of a unit's columns that findings use, any `Answerable`, each `Coefficient`."""
        sets = [used for finding in self._cases for used in finding.uses or self.uses(finding)]
        wide_sets = self._study.unit_workload(sets)
        answerable = [Answerable(count)] if (count := self._count_answerable()) else []
        return (*map(tuple, wide_sets), *answerable, *self.estimates())

    def _count_answerable(self) -> int:
        study = self._probe.study
        numbers = NumericTable(self._probe.table, study.columns, study.unit)
        cases = list(dict.fromkeys(quantity.finding for quantity in self._probe.weights))
        with following(numbers):
            traced = TracedTable.of(study)
        traces = dict(zip(cases, traces_of(cases, traced, numbers), strict=True))
        questions = (traces[case].question(name) for case, name in self._probe.weights)
        return sum(isinstance(each, Question) for each in questions)

    def uses(self, finding: Finding) -> ColumnSets:
        """A set of columns for each outcome of a finding: the outcome first, and controls last."""
        sets = (columns for case in self._cases[finding] for columns in self._sets_of(case))
        return tuple(dict.fromkeys(tuple(self._names[at] for at in each) for each in sets if each))

    def estimates(self) -> tuple[Coefficient, ...]:
        """The coefficients that the findings rest on, in the columns that synthesizers see."""
        totals: dict[Finding, float] = defaultdict(float)
        for quantity, weight in self._probe.weights.items():
            totals[quantity.finding] += weight * len(self._all_cases)
        weights: dict[Equation, float] = defaultdict(float)
        for quantity, equations in self._equations.items():
            share = self._probe.weights[quantity] / totals[quantity.finding]
            for equation in equations:
                weights[equation] += share / len(equations)
        heaviest = sorted(weights, key=lambda equation: -weights[equation])[:_MOST_ESTIMATES]
        return tuple(
            Coefficient(weights[each], on_units(self._study, self._on_all_cells(each)))
            for each in heaviest
        )

    def _on_all_cells(self, equation: Equation) -> Equation:
        """Where the probe left out a zero, that counts as the next value does."""
        sizes = self._study.columns.sizes
        return equation.recoded(
            lambda at, values: values[: sizes[at] - len(values)] + values,
        )

    @cached_property
    def _probe(self) -> FindingProbe:
        probe = FindingProbe(self._study, self._all_cases)
        # A range of wages starts at 0, but a finding that takes their logarithm fails on a 0.
        positive = {
            name: cells.above_zero()
            for name, cells in self._study.columns.items()
            if isinstance(cells, Numeric) and cells.is_grid and cells.low == 0
        }
        if not positive:
            return probe
        study = self._study.with_columns(Schema({**self._study.columns, **positive}))
        other = FindingProbe(study, self._all_cases)
        return other if len(other.weights) > len(probe.weights) else probe

    @cached_property
    def _dependence(self) -> dict[Quantity, list[int]]:
        return self._probe.dependence()

    def _order(self, case: Finding) -> list[int]:
        """The columns of a case as declared, or else in the order in which it names them."""
        if case.uses:
            names = [*(used[0] for used in case.uses), *(n for used in case.uses for n in used)]
            return [self._names.index(name) for name in dict.fromkeys(names)]
        if case not in self._orders:
            named = self._probe.columns_named(case)
            # A shared value may name columns on which this finding does not depend.
            needed = [c for q, used in self._dependence.items() if q.finding is case for c in used]
            kept = [column for column in named if column in needed or not needed]
            self._orders[case] = list(dict.fromkeys([*kept, *needed]))
        return self._orders[case]

    @cached_property
    def _equations(self) -> dict[Quantity, list[Equation]]:
        """The equations of each statistic that has any, those with an alpha first."""
        found = {}
        with np.errstate(all="ignore"):
            for quantity, profiles in profiles_of(self._probe, self._dependence).items():
                order, is_declared = self._order(quantity.finding), bool(quantity.finding.uses)
                found[quantity] = equations_of(self._probe, quantity, profiles, order, is_declared)
        weights = self._probe.weights
        return {q: found[q] for q in sorted(weights, key=lambda q: -weights[q]) if found.get(q)}

    def _sets_of(self, case: Finding) -> list[list[int]]:
        order = self._order(case)
        by_outcome: dict[int, list[tuple[Quantity, Equation]]] = {}
        for quantity, equations in self._equations.items():
            if quantity.finding is case:
                for equation in equations:
                    by_outcome.setdefault(equation.outcome.column, []).append((quantity, equation))
        if not by_outcome:
            # Its outcome is likely to be one that the other findings have.
            outcomes = Counter(e.outcome.column for each in self._equations.values() for e in each)
            first = sorted(order, key=lambda column: -outcomes[column])[:1]
            return [list(dict.fromkeys([*first, *order]))]
        sets = []
        for outcome, own in by_outcome.items():
            contrasts = [factor.column for _, equation in own for factor in equation.contrasts]
            groups = [f.column for _, each in own for f in each.filters if self._selects(f)]
            needed = {column for quantity, _ in own for column in self._dependence[quantity]}
            sets.append([outcome, *contrasts, *groups, *(c for c in order if c in needed)])
        sets[0] += [column for column in order if not any(column in each for each in sets)]
        return [list(dict.fromkeys(each)) for each in sets]

    def _selects(self, factor: Coding) -> bool:
        """Whether a filter does more than leave out missing values."""
        is_missing_allowed = self._probe.domains[factor.column].missing
        return 0 in (factor.values[:-1] if is_missing_allowed else factor.values)
