"""Checks of a fit's rows that no finding makes: copying, repetition and overwhelming noise."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.measurements import Checks
from synrd_pytest.synthesizers.protocol import Draw

_MIX = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 1 << 15


class Inspector:
    """Compares synthetic tables with one real table."""

    def __init__(self, schema: Schema, real: pd.DataFrame) -> None:
        self._schema = schema
        self._rows = len(real)
        self._known, counts = np.unique(self._hashes(real), return_counts=True)
        self._unique = self._known[counts == 1]
        self._shares = self._one_way(real)
        self.distinct_rows, self.unique_rows = len(self._known), len(self._unique)

    def check(self, draw: Draw, table: pd.DataFrame) -> Checks:
        """Check a draw, given one of its tables."""
        rows = self._hashes(table)
        copied = float(_among(rows, self._known).mean())
        # Good-Turing: a row from the population is new about as often as a real row is unique.
        fresh = len(self._unique) / self._rows
        return {
            "digest": f"{int(_row_hashes(draw.arrays).sum()):016x}",
            "copied_share": copied,
            "chance_share": 1 - fresh,
            "copies": self._copies(rows, copied - (1 - fresh), fresh),
            "one_way_error": self._one_way_error(table),
        }

    def copied_share(self, table: pd.DataFrame) -> float:
        """The share of a table's rows that are in the real table."""
        return float(_among(self._hashes(table), self._known).mean())

    def distinct_matches(self, table: pd.DataFrame) -> tuple[int, int]:
        """How many of the unique real rows a table holds, and how many rows that are not real."""
        rows = np.unique(self._hashes(table))
        return int(_among(rows, self._unique).sum()), int((~_among(rows, self._known)).sum())

    def _copies(self, rows: Array, excess: float, fresh: float) -> bool:
        noise = math.sqrt(fresh * (1 - fresh) * (1 / self._rows + 1 / len(rows)))
        # Piling up on common rows also matches often, but only copying reaches the unique ones.
        reaches_unique = _among(rows, self._unique).mean() > excess / 2
        # Where chance matches nearly every row, an honest fit of a small domain adds a little.
        least = max(0.2 * fresh, min(0.05, 0.8 * fresh), 4 * noise)
        return bool(excess > least and reaches_unique)

    def _one_way_error(self, table: pd.DataFrame) -> float:
        """The mean total variation of single columns, less what sampling alone would give."""
        errors = [
            abs(real - drawn).sum() / 2
            - np.sqrt(real * (1 - real) / (2 * math.pi * len(table))).sum()
            for real, drawn in zip(self._shares, self._one_way(table), strict=True)
        ]
        return max(0.0, float(np.mean(errors)))

    def _one_way(self, table: pd.DataFrame) -> list[Array]:
        columns = zip(self._schema.encode(table).T, self._schema.sizes, strict=True)
        return [np.bincount(codes, minlength=size) / len(table) for codes, size in columns]

    def _hashes(self, table: pd.DataFrame) -> Array:
        return _row_hashes(self._schema.pack(table, "the table"))


def _among(values: Array, known: Array) -> Array:
    return pd.Series(values).isin(known).to_numpy()


def _row_hashes(columns: Sequence[Array]) -> Array:
    hashes = np.ones(len(columns[0]), np.uint64)
    for start in range(0, len(hashes), _CHUNK):
        chunk = hashes[start : start + _CHUNK]
        for column in columns:
            part = column[start : start + _CHUNK]
            if part.dtype.kind == "f":
                # Single precision, so that a copy is still seen after a trip through a text file.
                part = np.nan_to_num(part + 0.0, nan=np.inf).astype(np.float32).view(np.uint32)
            chunk += part.astype(np.uint64)
            chunk *= _MIX
        chunk ^= chunk >> np.uint64(29)
    return hashes
