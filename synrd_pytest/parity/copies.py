"""The check for near copies: real rows that were rounded, jittered or redrawn in one column.

A synthetic row is suspect if it singles out one real row. A new row from the population would do
so about as often as a real row does among the others, and only a clear excess is flagged.
"""

import math

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Categorical
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.matching import AllButOneColumn, Matches, NearestRow, evenly_spaced
from synrd_pytest.parity.measurements import CopyKind, CopyRecord

_SAMPLE_ROWS = 1000
_LEAST_EXCESS = 0.1
_STANDARD_ERRORS = 4
# Values that agree in single precision are equal.
_PRECISION = 2e-7
# A column whose changes are typically larger than this, in standard deviations, was redrawn.
_LARGEST_JITTER = 0.3


class CopyCheck:
    """Looks for near copies of one real table. Its time is near linear in the real rows.

    >>> from synrd_pytest import Continuous
    >>> real = pd.DataFrame(np.random.default_rng(0).random((500, 2)), columns=["x", "y"])
    >>> check = CopyCheck(Schema({"x": Continuous(0, 1), "y": Continuous(0, 1)}), real)
    >>> check.check(real.round(4))["kind"]
    'rounded'
    """

    def __init__(self, schema: Schema, real: pd.DataFrame) -> None:
        self._schema = schema
        self._real = self._values(real)
        self._is_categorical = [isinstance(domain, Categorical) for domain in schema.values()]
        self._all_but_one = AllButOneColumn(self._real)
        self._nearest = NearestRow(self._real, self._is_categorical, self._all_but_one.row_hashes)

    def check(self, table: pd.DataFrame) -> CopyRecord:
        """Check a synthetic table, by an evenly spaced sample of its rows."""
        record = CopyRecord(
            flagged=False, near_share=0.0, chance_share=0.0, kind=None, columns=[], summary=""
        )
        if table.empty or not len(self._real):
            return record
        rows = self._values(table.take(evenly_spaced(len(table), _SAMPLE_ROWS)))
        nearest = self._nearest.match(rows)
        if _is_beyond_chance(nearest):
            nearest = self._nearest.allow_for_position(rows, nearest)
        candidates = [self._all_but_one.match(rows), nearest]
        best = max(candidates, key=lambda each: (_is_beyond_chance(each), each.excess))
        record["near_share"], record["chance_share"] = best.share, best.chance
        if _is_beyond_chance(best):
            kind, columns = self._changes(rows[best.rows], self._real[best.sources])
            record["flagged"], record["kind"], record["columns"] = True, kind, columns
            record["summary"] = _summary(record)
        return record

    def _values(self, table: pd.DataFrame) -> Array:
        columns = self._schema.pack(table, "the table")
        return np.array(columns, dtype=np.float64).T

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
