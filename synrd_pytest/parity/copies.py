"""The check for copies of real rows: exact ones, near ones, and the ε that would explain them.

A near copy is a real row that was rounded, jittered or redrawn in one column. A synthetic row is
suspect if it singles out one real row. A new row from the population would do so about as often as
a real row does among the others, and only a clear excess is flagged.

Under ε-DP a row that is in the real table once comes out at most e^ε times as often as it would if
it were absent. So a sound method does give real rows back, where ε is large and the domain has few
rows to choose from. Such copies are no evidence of a fault.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from synrd_pytest.domains import Array, Categorical, Domain, Numeric
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.matching import (
    AllButOneColumn,
    Matches,
    NearestRow,
    SameRow,
    evenly_spaced,
    hash_rows,
)
from synrd_pytest.parity.measurements import CopyKind, CopyRecord, ExactCopies

_SAMPLE_ROWS = 1000
_LEAST_EXCESS = 0.1
_STANDARD_ERRORS = 4
# Values that agree in single precision are equal.
_PRECISION = 2e-7
# A column whose changes are typically larger than this, in standard deviations, was redrawn.
_LARGEST_JITTER = 0.3
# An absent row that resembles real ones is likelier than the average row of the domain.
_SLACK = 1.0
# A count of 0 is what a mean of up to this many would often give.
_UNSEEN_ROWS = 3
_LUCK = 1e-3


class Copies(NamedTuple):
    """What the check found in one table.

    `least_epsilon` is the least ε at which a private method could give the copies that were
    flagged. It is None if there are none, or if no budget explains them.
    """

    exact: ExactCopies
    near: CopyRecord
    least_epsilon: float | None


class CopyCheck:
    """Looks for copies of one real table. Its time is near linear in the real rows.

    >>> from synrd_pytest import Continuous
    >>> real = pd.DataFrame(np.random.default_rng(0).random((500, 2)), columns=["x", "y"])
    >>> check = CopyCheck(Schema({"x": Continuous(0, 1), "y": Continuous(0, 1)}), real)
    >>> copies = check.check(real.round(4))
    >>> copies.exact["copies"], copies.near["kind"], copies.least_epsilon
    (False, 'rounded', None)
    """

    def __init__(self, schema: Schema, real: pd.DataFrame) -> None:
        self._schema, self._table = schema, real
        self._is_categorical = [isinstance(domain, Categorical) for domain in schema.values()]

    def check(self, table: pd.DataFrame) -> Copies:
        """Look for both kinds of copy in a synthetic table, and weigh those that it holds."""
        columns = self._columns(table)
        exact, near = self._exact(columns), self._near(columns)
        return Copies(exact, near, self._least_epsilon(table, exact, near))

    def exact(self, table: pd.DataFrame) -> ExactCopies:
        """The part of the check that looks for real rows as they are."""
        return self._exact(self._columns(table))

    def near(self, table: pd.DataFrame) -> CopyRecord:
        """The part that looks for altered real rows, in an evenly spaced sample of the table."""
        return self._near(self._columns(table))

    def _exact(self, columns: list[Array]) -> ExactCopies:
        rows = hash_rows(columns)
        copied = float(self._same.is_real(rows).mean())
        # Good-Turing: a row from the population is new about as often as a real row is unique.
        fresh = self._same.unique_rows / len(self._table)
        excess = copied - (1 - fresh)
        noise = math.sqrt(fresh * (1 - fresh) * (1 / len(self._table) + 1 / len(rows)))
        # Piling up on common rows also matches often, but only copying reaches the unique ones.
        reaches_unique = self._same.is_unique_real(rows).mean() > excess / 2
        # Where chance matches nearly every row, an honest fit of a small domain adds a little.
        least = max(0.2 * fresh, min(0.05, 0.8 * fresh), 4 * noise)
        is_flagged = bool(excess > least and reaches_unique)
        return {"copied_share": copied, "chance_share": 1 - fresh, "copies": is_flagged}

    def _near(self, columns: list[Array]) -> CopyRecord:
        record = CopyRecord(
            flagged=False, near_share=0.0, chance_share=0.0, kind=None, columns=[], summary=""
        )
        if not len(columns[0]) or self._table.empty:
            return record
        sample = evenly_spaced(len(columns[0]), _SAMPLE_ROWS)
        rows = _as_rows([column[sample] for column in columns])
        nearest = self._nearest.match(rows)
        if _is_beyond_chance(nearest):
            nearest = self._nearest.allow_for_position(rows, nearest)
        candidates = [self._all_but_one.match(rows), nearest]
        best = max(candidates, key=lambda each: (_is_beyond_chance(each), each.excess))
        record["near_share"], record["chance_share"] = best.share, best.chance
        if _is_beyond_chance(best):
            kind, changed = self._changes(rows[best.rows], self._real[best.sources])
            record["flagged"], record["kind"], record["columns"] = True, kind, changed
            record["summary"] = _summary(record)
        return record

    @cached_property
    def _same(self) -> SameRow:
        return SameRow(hash_rows(self._columns(self._table)))

    @cached_property
    def _real(self) -> Array:
        return _as_rows(self._columns(self._table))

    @cached_property
    def _all_but_one(self) -> AllButOneColumn:
        return AllButOneColumn(self._real)

    @cached_property
    def _nearest(self) -> NearestRow:
        return NearestRow(self._real, self._is_categorical, self._all_but_one.row_hashes)

    def _columns(self, table: pd.DataFrame) -> list[Array]:
        return self._schema.pack(table, "the table")

    def _changes(self, copies: Array, sources: Array) -> tuple[CopyKind, list[str]]:
        """How most of the changed values were changed, and the columns that often were."""
        is_changed = ~np.isclose(copies, sources, rtol=_PRECISION, atol=0, equal_nan=True)
        changes = is_changed.sum(axis=0)
        if changes.sum() < 0.1 * len(copies):
            return "exact", []
        votes: dict[CopyKind, int] = {"rounded": 0, "jittered": 0, "redrawn": 0}
        columns = np.flatnonzero(changes >= 0.2 * changes.max()).tolist()
        for column in columns:
            changed = is_changed[:, column]
            kind = self._kind_of_change(column, copies[changed, column], sources[changed, column])
            votes[kind] += changes[column]
        names = list(self._schema)
        return max(votes, key=votes.__getitem__), [names[column] for column in columns]

    def _kind_of_change(self, column: int, new: Array, old: Array) -> CopyKind:
        if self._is_categorical[column]:
            return "redrawn"
        for decimals in range(-6, 12):
            if np.isclose(new, old.round(decimals), rtol=_PRECISION, atol=0).mean() > 0.7:
                return "rounded"
        distance = np.median(np.nan_to_num(abs(new - old), nan=np.inf))
        is_small = distance < _LARGEST_JITTER * self._nearest.scales[column]
        return "jittered" if is_small else "redrawn"

    def _least_epsilon(
        self, table: pd.DataFrame, exact: ExactCopies, near: CopyRecord
    ) -> float | None:
        if not exact["copies"] and not near["flagged"]:
            return None
        # Copies that outlast a new draw inside each bin need only the bins to be right.
        codes = list(self._schema.encode(table).T)
        redrawn = self._schema.decode(codes, np.random.default_rng(0))
        odds = [self._odds_of_exact(table, redrawn, exact)] if exact["copies"] else []
        odds += [self._odds_of_near(table, redrawn, near)] if near["flagged"] else []
        return None if max(odds) == math.inf else max(0.0, math.log(max(odds)) - _SLACK)

    def _odds_of_exact(
        self, table: pd.DataFrame, redrawn: pd.DataFrame, exact: ExactCopies
    ) -> float:
        """How many times as often a unique real row comes out as a row that is not real."""
        kept = self.exact(redrawn)["copied_share"] / exact["copied_share"]
        absent = math.prod(self._sizes(by_bins=kept > 0.5)) - self._same.distinct_rows
        rows = np.unique(hash_rows(self._columns(table)))
        reached = int(self._same.is_unique_real(rows).sum())
        new_rows = int((~self._same.is_real(rows)).sum())
        of_unique = _at_least(reached) / self._same.unique_rows
        return of_unique * max(absent, 1) / (new_rows + _UNSEEN_ROWS)

    def _odds_of_near(self, table: pd.DataFrame, redrawn: pd.DataFrame, near: CopyRecord) -> float:
        """The share of near copies, over the share of the domain that is one column from a row."""
        kept = self.near(redrawn)["near_share"]
        sizes = self._sizes(by_bins=kept > (near["near_share"] + near["chance_share"]) / 2)
        reach = self._same.distinct_rows * sum(sizes)
        distinct = len(table.drop_duplicates())
        excess = _at_least((near["near_share"] - near["chance_share"]) * distinct) / distinct
        return math.inf if math.inf in sizes else excess * math.prod(sizes) / reach

    def _sizes(self, *, by_bins: bool) -> list[float]:
        return [
            float(each.size) if by_bins else _count_values(each) for each in self._schema.values()
        ]


def rows_digest(columns: Sequence[Array]) -> str:
    """A hash of some rows in any order, which shows fits that are copies of each other."""
    return f"{int(hash_rows(columns).sum()):016x}"


def _as_rows(columns: Sequence[Array]) -> Array:
    return np.array(columns, dtype=np.float64).T


def _at_least(count: float) -> float:
    """A lower limit for the mean of a count of distinct rows.

    A fit that noise has piled on a few rows can meet a real one by luck, so repeats do not count.
    """
    return float(special.gammaincinv(max(count, 1), _LUCK))


def _count_values(domain: Domain) -> float:
    """How many values a column can hold."""
    if not isinstance(domain, Numeric):
        return float(domain.size)
    return float(domain.high - domain.low + 1 + domain.missing) if domain.whole else math.inf


def _is_beyond_chance(matches: Matches) -> bool:
    pooled = (matches.share + matches.chance) / 2
    error = math.sqrt(pooled * (1 - pooled) * (1 / matches.checked + 1 / matches.chance_checked))
    return matches.excess > max(_LEAST_EXCESS, _STANDARD_ERRORS * error)


def _summary(record: CopyRecord) -> str:
    names = record["columns"]
    columns = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    copies = "copies of real rows"
    if names:
        copies = f"near copies of real rows, with values of {columns} {record['kind']}"
    return (
        f"The rows look like {copies}: {record['near_share']:.0%} of them single out one real "
        f"row, where chance gives {record['chance_share']:.0%}."
    )
