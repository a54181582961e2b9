"""False discoveries: effects that an analyst would find only in the synthetic tables.

Each pair of columns gets one test: a rank correlation over the rows that have both, with levels in
the order of their values, or as declared if they are text. A chi-square test would not do, since
with many cells it rejects on nearly every resampled table.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.measurements import Discoveries, PairRecord, ScanRates
from synrd_pytest.parity.observe import Observation
from synrd_pytest.study.findings import Finding

CRITICAL_Z = 1.96
_MOST_NAMED = 5
_VALUES_AT_ONCE = 2**20

Observations = Mapping[Finding, Sequence[Sequence[Observation]]]


class Scan:
    """Counts, over synthetic tables, the pairs that turn significant or change sign."""

    def __init__(self, schema: Schema, real: pd.DataFrame) -> None:
        self._schema = schema
        self._orders = [domain.rising_codes() for domain in schema.values()]
        self._pairs = np.triu_indices(len(schema), 1)
        self._real, self._real_z = self._associations(real)
        self._signed = abs(self._real_z) > CRITICAL_Z
        self._faults = np.zeros(len(self._real))
        self._sum = np.zeros(len(self._real))
        self._tables = 0

    def add(self, table: pd.DataFrame) -> None:
        """Count one synthetic table."""
        correlations, z = self._associations(table)
        self._faults += (abs(z) > CRITICAL_Z) & (~self._signed | (z * self._real_z < 0))
        self._sum += correlations
        self._tables += 1

    def rates(self, observations: Observations) -> ScanRates:
        """The shares of invented and reversed associations, and of null findings that fail."""
        nulls = null_rates(observations)
        return {
            "rate": self._share(~self._signed),
            "reversed_rate": self._share(self._signed),
            "null_rate": fmean(nulls.values()) if nulls else None,
        }

    def record(
        self, cell: tuple[str, str, float], observations: Observations, resample: ScanRates
    ) -> Discoveries:
        """The record for one study, synthesizer and budget."""
        return {
            "study": cell[0],
            "synthesizer": cell[1],
            "epsilon": cell[2],
            **self.rates(observations),
            "unassociated_pairs": int((~self._signed).sum()),
            "signed_pairs": int(self._signed.sum()),
            "nulls": null_rates(observations),
            "resample": resample,
            "worst": self._worst(),
        }

    def _share(self, pairs: Array) -> float | None:
        return float(self._faults[pairs].mean() / self._tables) if pairs.any() else None

    def _worst(self) -> list[PairRecord]:
        names, synthetic = list(self._schema), self._sum / self._tables
        ranked = np.lexsort((-abs(synthetic - self._real), -self._faults))
        return [
            {
                "columns": [names[side[pair]] for side in self._pairs],
                "fault": "reversed" if self._signed[pair] else "invented",
                "rate": float(self._faults[pair] / self._tables),
                "real": float(self._real[pair]),
                "synthetic": float(synthetic[pair]),
            }
            for pair in ranked[:_MOST_NAMED]
            if self._faults[pair]
        ]

    def _associations(self, table: pd.DataFrame) -> tuple[Array, Array]:
        """Each pair's correlation and z score, over the rows that have both. 0 if undefined."""
        codes = self._schema.encode(table).T
        levels = list(map(_centred_ranks, codes, self._orders, self._schema.sizes))
        # At [i, j], over the rows that have both: their count, and sums of column i's ranks.
        counts, sums, squares, products = np.zeros((4, len(codes), len(codes)))
        step = _VALUES_AT_ONCE // len(codes)
        for start in range(0, len(table), step):
            part = codes[:, start : start + step]
            ranks = np.array([own.take(each) for own, each in zip(levels, part, strict=True)])
            missing = np.isnan(ranks)
            ranks[missing] = 0
            present = 1.0 - missing
            counts += present @ present.T
            sums += ranks @ present.T
            squares += ranks**2 @ present.T
            products += ranks @ ranks.T
        counts = np.maximum(counts, 1)
        spreads = squares - sums**2 / counts
        # A column that is constant on those rows has no spread but that of rounding.
        spreads[spreads <= 1e-10 * squares] = np.inf
        correlations = (products - sums * sums.T / counts) / np.sqrt(spreads * spreads.T)
        return correlations[self._pairs], (correlations * np.sqrt(counts - 1))[self._pairs]


def null_rates(nulls: Observations) -> dict[str, float]:
    """For each claim of no effect, the share of tables that show an effect."""
    return {
        finding.id: fmean(not seen.holds and not seen.undefined for fit in fits for seen in fit)
        for finding, fits in sorted(nulls.items(), key=lambda pair: pair[0].id)
    }


def _centred_ranks(codes: Array, order: Array, size: int) -> Array:
    """Each code's mid-rank less the mean rank, and NaN for "missing"."""
    counts = np.bincount(codes, minlength=size)[order]
    ranks = np.full(size, np.nan)
    ranks[order] = np.cumsum(counts) - counts / 2 - counts.sum() / 2
    return ranks
