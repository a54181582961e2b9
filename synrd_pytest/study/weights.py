"""The totals that a study's survey weights should add up to, and their scaling to those."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Categorical, Domain, Weight
from synrd_pytest.domains.schema import Schema, some
from synrd_pytest.errors import SynrdError
from synrd_pytest.study.units import Unit, first_rows

_ROUNDS = 200
_TOLERANCE = 1e-10
# Published totals are rounded, so two columns' sums may differ by this share.
_AGREEMENT = 1e-3


class Totals(NamedTuple):
    """What a weight adds up to within each code of the column `by`. None is an unknown sum."""

    weight: str
    by: str
    sums: Sequence[float | None]

    @property
    def is_whole(self) -> bool:
        """Whether every row is in a level whose total is known."""
        return None not in self.sums


def weights_in(columns: Schema) -> dict[str, Weight]:
    """The columns that are declared as survey weights."""
    return {name: domain for name, domain in columns.items() if isinstance(domain, Weight)}


def public_totals(columns: Schema, unit: Unit | None) -> list[Totals]:
    """The totals that the weights declare. Any that no table could have are refused."""
    found = []
    for name, domain in weights_in(columns).items():
        own = [_declared(name, by, columns, unit) for by in domain.totals]
        whole = {each.by: math.fsum(filter(None, each.sums)) for each in own if each.is_whole}
        if whole and not math.isclose(min(whole.values()), max(whole.values()), rel_tol=_AGREEMENT):
            sums = ", ".join(f"{total:,.10g} by {by!r}" for by, total in whole.items())
            raise SynrdError(f"the totals of {name!r} must agree, but they add up to {sums}")
        found += own
    return found


def _declared(weight: str, by: str, columns: Schema, unit: Unit | None) -> Totals:
    about = f"the totals of {weight!r} are by {by!r}"
    if by not in columns:
        raise SynrdError(f"{about}, which columns= does not declare; it has {some(list(columns))}")
    domain, declared = columns[by], weights_in(columns)[weight].totals[by]
    if domain.has_bins or domain.is_weight:
        raise SynrdError(f"{about}, whose values are in bins; use a column of groups")
    if unit and weight in unit.fixed and by not in unit.fixed:
        raise SynrdError(
            f"{about}, which varies within a {unit.id}. A fixed weight counts once for each "
            f"{unit.id}, so give its totals by a fixed column"
        )
    sums: list[float | None] = [None] * domain.size
    for level, total in declared.items():
        if (code := _code_of(level, domain)) is None:
            raise SynrdError(f"{about}, which has no level {level!r}; its domain is {domain!r}")
        if sums[code] is not None:
            raise SynrdError(f"{about}, and give the level {level!r} twice")
        sums[code] = total
    return Totals(weight, by, sums)


def _code_of(level: object, domain: Domain) -> int | None:
    if isinstance(domain, Categorical) and level not in domain.values:
        level = next((value for value, label in domain.labels.items() if label == level), level)
    column = pd.Series([level], dtype=object)
    return None if domain.outside(column)[0] else int(domain.encode(column)[0])


class WeightedRows:
    """The rows of a long table in which a weight counts. A fixed weight counts once for a unit.

    `values` holds their weights, with 0 for a missing one, and `units` numbers their units from 0.
    """

    def __init__(
        self, table: pd.DataFrame, weight: str, columns: Schema, unit: Unit | None
    ) -> None:
        self._columns, self.row_of = columns, np.arange(len(table))
        self.units = self.row_of if unit is None else pd.factorize(table[unit.id])[0]
        if unit and weight in unit.fixed:
            table, self.row_of = table.take(first_rows(self.units)), self.units
            self.units = np.arange(len(table))
        self._table, self.values = table, table[weight].to_numpy(float, na_value=0.0)

    def groups(self, by: str) -> Array:
        """The code of each row in a column."""
        return self._columns[by].encode(self._table[by]).astype(np.intp)


def calibrated(
    table: pd.DataFrame, columns: Schema, unit: Unit | None, measured: Mapping[str, float]
) -> pd.DataFrame:
    """A long table whose weights are scaled to the measured totals, and raked to the public ones.

    A weight of 0 stays 0, and none passes its domain's limit.
    """
    public, scaled = public_totals(columns, unit), {}
    for name, domain in weights_in(columns).items():
        rows = WeightedRows(table, name, columns, unit)
        values, own = rows.values, [each for each in public if each.weight == name]
        if name in measured:
            whole = np.zeros(len(values), np.intp), np.array([measured[name]])
            values = _raked(values, [whole], domain.high)
        margins = [(rows.groups(each.by), np.array(each.sums, float)) for each in own]
        values = _raked(values, margins, domain.high)
        values = _on_steps(values, domain, [groups for groups, _ in margins])
        scaled[name] = domain.unpack(np.where(table[name].isna(), np.nan, values[rows.row_of]))
    return table.assign(**scaled)


def _raked(values: Array, margins: Sequence[tuple[Array, Array]], high: float) -> Array:
    """Each margin has the group of each row, and each group's total or NaN."""
    for _ in range(_ROUNDS):
        before = values
        for groups, wanted in margins:
            sums = np.bincount(groups, values, len(wanted))
            can_scale = (sums > 0) & ~np.isnan(wanted)
            factors = np.divide(wanted, sums, np.ones(len(sums)), where=can_scale)
            values = np.minimum(values * factors[groups], high)
        if np.allclose(values, before, rtol=_TOLERANCE, atol=0):
            break
    return values


def _on_steps(values: Array, domain: Weight, groups: Sequence[Array]) -> Array:
    """Each weight is rounded with what the one before it left, so a group's total stays."""
    if domain.grain is None:
        return values
    step, order = domain.step or 1, np.lexsort([np.arange(len(values)), *reversed(groups)])
    rounded = np.empty(len(values))
    rounded[order] = np.diff(np.rint(values[order].cumsum() / step), prepend=0) * step
    # A row that counted still does.
    return domain.span.nearest(np.where(values > 0, np.maximum(rounded, step), 0))


def missed_totals(
    table: pd.DataFrame, columns: Schema, unit: Unit | None, measured: Mapping[str, float]
) -> list[str]:
    """Each total that a calibrated table misses, as for a level that has no rows."""
    compared = [
        (name, name, total, WeightedRows(table, name, columns, unit).values.sum())
        for name, total in measured.items()
        # Public totals go before a measured one.
        if not weights_in(columns)[name].totals
    ]
    for weight, by, wanted in public_totals(columns, unit):
        rows = WeightedRows(table, weight, columns, unit)
        sums = np.bincount(rows.groups(by), rows.values, len(wanted))
        levels = zip(columns[by].code_labels(), wanted, sums, strict=True)
        compared += [
            (weight, f"{weight} in {by} {label}", total, found)
            for label, total, found in levels
            if total is not None
        ]
    rounding = {name: 10 * (domain.step or 1) for name, domain in weights_in(columns).items()}
    return [
        f"{what}: {found:,.0f} for {total:,.0f}"
        for weight, what, total, found in compared
        if abs(found - total) > max(rounding[weight], _AGREEMENT * total)
    ]
