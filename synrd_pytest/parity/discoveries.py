"""False discoveries: effects that an analyst would find only in the synthetic tables."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.parity.associations import CRITICAL_Z, Associations, PairTests
from synrd_pytest.parity.measurements import Discoveries, Invented, PairRecord, ScanRates
from synrd_pytest.parity.observe import Observation
from synrd_pytest.study.findings import Finding

_MOST_NAMED = 5

Observations = Mapping[Finding, Sequence[Sequence[Observation]]]


class Scan:
    """Counts, over synthetic tables, the pairs that turn significant or change sign."""

    def __init__(self, tests: PairTests) -> None:
        self._tests = tests
        self._real, self._real_z = tests.real
        self._signed = abs(self._real_z) > CRITICAL_Z
        self._faults = np.zeros(len(self._real))
        self._sum = np.zeros(len(self._real))
        self._tables = 0

    def add(self, table: Associations) -> None:
        """Count one synthetic table."""
        self._faults += (abs(table.z) > CRITICAL_Z) & (~self._signed | (table.z * self._real_z < 0))
        self._sum += table.correlations
        self._tables += 1

    def invented(self, cell: tuple[str, str, float], resample: "Scan") -> Invented:
        """The share of invented associations for one study, synthesizer and budget."""
        return {
            "study": cell[0],
            "synthesizer": cell[1],
            "epsilon": cell[2],
            "unassociated_pairs": int((~self._signed).sum()),
            "invented_rate": self._share(~self._signed),
            "resample_invented_rate": resample._share(~self._signed),
        }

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
        """The details for one study, synthesizer and budget."""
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
        synthetic = self._sum / self._tables
        ranked = np.lexsort((-abs(synthetic - self._real), -self._faults))
        return [
            {
                "columns": self._tests.names(pair),
                "fault": "reversed" if self._signed[pair] else "invented",
                "rate": float(self._faults[pair] / self._tables),
                "real": float(self._real[pair]),
                "synthetic": float(synthetic[pair]),
            }
            for pair in ranked[:_MOST_NAMED]
            if self._faults[pair]
        ]


def null_rates(nulls: Observations) -> dict[str, float]:
    """For each claim of no effect, the share of tables that show an effect."""
    return {
        finding.id: fmean(not seen.holds and not seen.undefined for fit in fits for seen in fit)
        for finding, fits in sorted(nulls.items(), key=lambda pair: pair[0].id)
    }
