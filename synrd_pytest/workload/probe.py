"""Running findings on altered copies of a table that owes nothing to the real one."""

import copy
import io
import math
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.parity.observe import Analyst, Statistic, observe_all
from synrd_pytest.study.estimates import Coding
from synrd_pytest.study.findings import Finding
from synrd_pytest.study.study import Study
from synrd_pytest.study.watching import columns_read

# One code for each declared column.
Row: TypeAlias = tuple[int, ...]
# A column, and the code that most of its rows are given.
Crowding: TypeAlias = tuple[int, int]

_ROWS = 3000
# A row is added this many times, so that its values average over their bins.
_COPIES = 4
_CROWDED_SHARE = 0.8
_ROUNDING = 1e-9
# A statistic with no alpha counts this much, since the conclusion may still rest on it.
UNJUDGED_WEIGHT = 0.25


class Quantity(NamedTuple):
    """One statistic of one finding."""

    finding: Finding
    name: str


class FindingProbe:
    """A table drawn evenly from a study's domains, and what some findings give on it.

    `weights` holds the statistics that matter, and that are the same each time they are computed.
    """

    def __init__(self, study: Study, findings: Sequence[Finding]) -> None:
        self.study = study
        self.domains = list(study.columns.values())
        self._copies: dict[tuple[int, int], Array] = {}
        self._start_from(study.probe_table(_ROWS), findings)
        self.weights: dict[Quantity, float] = {}
        with redirect_stdout(io.StringIO()):
            observations = observe_all(findings, self.table)
        for finding, seen in zip(findings, observations, strict=True):
            for name, weight in _weights(seen.statistics).items():
                if self._change(Quantity(finding, name), seen.statistics[name].value) == 0:
                    self.weights[Quantity(finding, name)] = weight

    def value(self, quantity: Quantity) -> float:
        """A statistic on the table as it is, or NaN if it was not recorded."""
        return self._values[quantity.finding].get(quantity.name, math.nan)

    def with_link(self, finding: Finding, factors: Sequence[Coding]) -> "FindingProbe":
        """A probe for one finding, in half of whose rows these factors rise together."""
        table, names = self.table.copy(), list(self.study.columns)
        for column, values in factors:
            heights = np.take(values, self.domains[column].encode(table[names[column]]))
            order = np.arange(len(table))
            order[: len(table) // 2] = np.argsort(heights[: len(table) // 2], kind="stable")
            table[names[column]] = table[names[column]].array[order]
        linked = copy.copy(self)
        linked._start_from(table, [finding])
        return linked

    def _start_from(self, table: pd.DataFrame, findings: Sequence[Finding]) -> None:
        self.table = table = self.study.with_derived(table)
        self._packed = self.study.columns.pack(table, "an invented table")
        self._values = _values_on(table, findings)
        self._seen: dict[tuple[Finding, Row, Crowding | None], dict[str, float]] = {}

    def columns_named(self, finding: Finding) -> list[int]:
        """The columns that a finding reads, in the order in which it first names them."""

        def run(table: pd.DataFrame) -> None:
            error = Analyst(table).observe(finding).exception
            if error and not isinstance(error, AssertionError):
                raise error

        with redirect_stdout(io.StringIO()):
            read = columns_read(run, self.table)
        names = list(self.study.columns)
        return [names.index(name) for name in self.study.declared_behind(read)]

    def dependence(self) -> dict[Quantity, list[int]]:
        """For each statistic that matters, the columns that change it when they are drawn anew."""
        found: dict[Quantity, list[int]] = {quantity: [] for quantity in self.weights}
        other = self.study.probe_table(_ROWS, seed=1)
        for column, name in enumerate(self.study.columns):
            table = self.table.copy()
            table[name] = other[name].array[np.arange(len(table)) % len(other)]
            table = self.study.with_derived(table)
            values = _values_on(table, (quantity.finding for quantity in found))
            for quantity, columns in found.items():
                if self._change(quantity, values[quantity.finding].get(quantity.name)) != 0:
                    columns.append(column)
        return found

    def pulls(
        self, quantities: Sequence[Quantity], row: Row, crowding: Crowding | None = None
    ) -> Array:
        """How far each statistic moves when `row` is added. It is NaN if the finding then fails."""
        fresh = [q.finding for q in quantities if (q.finding, row, crowding) not in self._seen]
        if fresh:
            for finding, values in _values_on(self._table_with(row, crowding), fresh).items():
                self._seen[finding, row, crowding] = values
        return np.array(
            [self._change(q, self._seen[q.finding, row, crowding].get(q.name)) for q in quantities]
        )

    def _change(self, quantity: Quantity, value: float | None) -> float:
        before = self.value(quantity)
        if value is None or not math.isfinite(value - before):
            return math.nan
        return 0.0 if math.isclose(value, before, rel_tol=_ROUNDING) else value - before

    def _table_with(self, row: Row, crowding: Crowding | None) -> pd.DataFrame:
        packed = [
            np.concatenate([self._packed[column], self._values_of(column, code)])
            for column, code in enumerate(row)
        ]
        if crowding:
            crowded = int(_CROWDED_SHARE * len(self.table))
            packed[crowding[0]][:crowded] = np.resize(self._values_of(*crowding), crowded)
        table = self.study.columns.unpack(packed)
        if unit := self.study.unit:
            ids = self.table[unit.id].to_numpy()
            table.insert(0, unit.id, np.concatenate([ids, ids.max() + 1 + np.arange(_COPIES)]))
        return self.study.with_derived(table)

    def _values_of(self, column: int, code: int) -> Array:
        if (column, code) not in self._copies:
            domain = self.domains[column]
            values = domain.decode(np.full(_COPIES, code), np.random.default_rng(column))
            self._copies[column, code] = domain.pack(pd.Series(values))
        return self._copies[column, code]


def _weights(statistics: dict[str, Statistic]) -> dict[str, float]:
    """How much each of a finding's statistics matters. Its standard errors do not."""
    errors = {each.se for each in statistics.values()}
    # Where some have a standard error, those are the estimates, and the rest describe them.
    has_errors = errors != {None}
    weights = {}
    for name, statistic in statistics.items():
        if statistic.alpha is not None:
            weights[name] = 1.0
        elif statistic.se is not None or not has_errors:
            weights[name] = UNJUDGED_WEIGHT
    return weights


def _values_on(table: pd.DataFrame, findings: Iterable[Finding]) -> dict[Finding, dict[str, float]]:
    """The statistics that each finding records, even if it goes on to fail."""
    distinct = list(dict.fromkeys(findings))
    with redirect_stdout(io.StringIO()):
        observations = observe_all(distinct, table)
    return {
        finding: {name: statistic.value for name, statistic in seen.statistics.items()}
        for finding, seen in zip(distinct, observations, strict=True)
    }


def with_codes(row: Row, codes: dict[int, int]) -> Row:
    """The row with other codes in some columns."""
    return tuple(codes.get(column, code) for column, code in enumerate(row))
