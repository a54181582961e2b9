"""False discoveries: effects that an analyst would find only in the synthetic tables.

Each pair of columns gets one test: a rank correlation over the levels, in the order of their
values, or as declared for categories. A chi-square test would not do, since with many cells it
rejects on nearly every resampled table.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
import pandas as pd

from synrd_pytest.parity.cell import Cell, Drawer, Evaluation, Subject, evaluate_cell
from synrd_pytest.parity.observe import Observation
from synrd_pytest.parity.records import Discoveries, PairRecord, ScanRates
from synrd_pytest.study.domains import Array, Categorical, Domain
from synrd_pytest.study.findings import Finding
from synrd_pytest.study.schema import Schema
from synrd_pytest.synthesizers import registry

CRITICAL_Z = 1.96
_MOST_NAMED = 5

Observations = Mapping[Finding, Sequence[Sequence[Observation]]]


class DiscoverySearch:
    """Evaluates cells with a scan, beside one scan of `resample` for each study."""

    def __init__(self, drawer: Drawer) -> None:
        self._drawer = drawer
        self._references: dict[tuple[Subject, frozenset[Finding]], ScanRates] = {}

    def evaluate(
        self, cell: Cell, findings: Sequence[Finding], on_fit: Callable[[], None] = lambda: None
    ) -> Evaluation:
        """As `evaluate_cell`, with `discoveries` filled in."""
        scan = Scan(cell.subject.study.columns, cell.subject.table)
        evaluation = evaluate_cell(cell, findings, self._drawer, on_table=scan.add, on_fit=on_fit)
        if not evaluation.failure:
            names = (cell.subject.study.id, cell.synthesizer.about.name, cell.epsilon)
            reference = self._reference(cell, [each for each in findings if is_null(each)])
            evaluation.discoveries = scan.record(names, evaluation.observations, reference)
        return evaluation

    def _reference(self, cell: Cell, nulls: list[Finding]) -> ScanRates:
        if (key := (cell.subject, frozenset(nulls))) not in self._references:
            scan = Scan(cell.subject.study.columns, cell.subject.table)
            control = replace(cell, synthesizer=registry.resolve("resample", {}), epsilon=1.0)
            evaluation = evaluate_cell(control, nulls, self._drawer, on_table=scan.add)
            self._references[key] = scan.rates(evaluation.observations)
        return self._references[key]


class Scan:
    """Counts, over synthetic tables, the pairs that turn significant or change sign."""

    def __init__(self, schema: Schema, real: pd.DataFrame) -> None:
        self._schema = schema
        self._orders = [_order(domain) for domain in schema.values()]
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
        """Each pair's correlation, and its z score, which stays valid with missing values."""
        columns = zip(self._schema.encode(table).T, self._orders, self._schema.sizes, strict=True)
        ranks = np.array([_centred_ranks(*column) for column in columns])
        squares = ranks**2
        products, lengths = ranks @ ranks.T, np.sqrt(squares.sum(axis=1))
        with np.errstate(invalid="ignore"):
            correlations = products / np.outer(lengths, lengths)
            z = products / np.sqrt(squares @ squares.T)
        return np.nan_to_num(correlations[self._pairs]), np.nan_to_num(z[self._pairs])


def null_rates(observations: Observations) -> dict[str, float]:
    """For each scored claim of no effect, the share of tables that show an effect."""
    return {
        finding.id: fmean(not seen.holds and not seen.undefined for fit in fits for seen in fit)
        for finding, fits in observations.items()
        if is_null(finding)
    }


def is_null(finding: Finding) -> bool:
    """Whether a finding is a scored claim of no effect."""
    return finding.declared.null and finding.declared.scored and not finding.declared.unreplicated


def _order(domain: Domain) -> Array:
    """The codes other than "missing", from the lowest value to the highest."""
    codes = np.arange(domain.size - domain.missing)
    if isinstance(domain, Categorical):
        return codes
    return np.argsort(domain.decode(codes, np.random.default_rng(0)), kind="stable")


def _centred_ranks(codes: Array, order: Array, size: int) -> Array:
    """Each row's mid-rank less the mean rank. A missing value gets 0, and so adds nothing."""
    counts = np.bincount(codes, minlength=size)[order]
    ranks = np.zeros(size)
    ranks[order] = np.cumsum(counts) - counts / 2 - counts.sum() / 2
    return ranks[codes]
