"""Looking for false discoveries in a cell, beside one scan of `resample` for each study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.parity.associations import PairTests
from synrd_pytest.parity.discoveries import Observations, Scan
from synrd_pytest.parity.measurements import Discoveries, Invented
from synrd_pytest.parity.observe import Observation
from synrd_pytest.run.cell import Cell, CellKey, CellWatcher, evaluate_fits
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study.findings import Finding
from synrd_pytest.synthesizers import registry
from synrd_pytest.synthesizers.protocol import Draw, Job

# Unless it is asked to be thorough, a scan takes so many tables of a fit, and columns at a time.
FEW_TABLES = 4
WIDEST = 40


class ScanWatcher(CellWatcher):
    """Scans the first `tables` tables of each fit of a cell."""

    def __init__(self, loaded: LoadedStudy, tests: PairTests, tables: int) -> None:
        self.scan, self._tests, self._tables = Scan(tests), tests, tables
        # With a unit, a draw holds a row for each person, and not the rows that are scanned.
        self._has_unit = loaded.study.layout is not None
        self._codes: Sequence[Array] | None = None
        self._seen = 0

    def on_draw(self, job: Job, draw: Draw, cached: bool) -> None:
        self._codes = draw.arrays if draw.form == "codes" and not self._has_unit else None
        self._seen = 0

    def on_table(self, table: pd.DataFrame) -> None:
        if self._seen < self._tables:
            rows = slice(self._seen * len(table), (self._seen + 1) * len(table))
            codes = None if self._codes is None else [column[rows] for column in self._codes]
            self.scan.add(self._tests.of_table(table, codes))
        self._seen += 1

    def on_fit_done(self) -> None:
        self._codes = None


class DiscoverySearch:
    """Keeps the scans of `resample`, and the null findings that each cell has seen so far.

    A `thorough` search scans every pair of every table.
    """

    def __init__(self, *, thorough: bool) -> None:
        self._is_thorough = thorough
        self._tests: dict[LoadedStudy, PairTests] = {}
        self._references: dict[LoadedStudy, Scan] = {}
        self._resampled: dict[tuple[LoadedStudy, frozenset[Finding]], Observations] = {}
        self._nulls: dict[CellKey, tuple[Observations, Observations]] = {}

    def watcher(self, cell: Cell) -> ScanWatcher:
        """What scans a cell's tables as they go by."""
        return ScanWatcher(cell.loaded, self._tests_of(cell.loaded), self._tables(cell))

    def invented(self, cell: Cell, scan: Scan) -> Invented:
        """The record that every run keeps of a cell."""
        return scan.invented(cell.key, self._reference(cell))

    def record(
        self, cell: Cell, scan: Scan, real: Mapping[Finding, Observation], seen: Observations
    ) -> Discoveries:
        """A cell's details. A finding with fixtures is run apart, so earlier passes count too."""
        nulls = [each for each in real if each.declared.null and each.counts and real[each].holds]
        own, ceiling = self._nulls.get(cell.key, ({}, {}))
        own = {**own, **{each: seen[each] for each in nulls}}
        ceiling = {**ceiling, **self._on_resampled(cell, nulls)}
        self._nulls[cell.key] = own, ceiling
        return scan.record(cell.key, own, self._reference(cell).rates(ceiling))

    def _tables(self, cell: Cell) -> int:
        tables = cell.settings.bootstraps
        return tables if self._is_thorough else min(tables, FEW_TABLES)

    def _tests_of(self, loaded: LoadedStudy) -> PairTests:
        if loaded not in self._tests:
            widest = None if self._is_thorough else WIDEST
            self._tests[loaded] = PairTests(loaded.study.columns, loaded.table, widest)
        return self._tests[loaded]

    def _reference(self, cell: Cell) -> Scan:
        """The scan of the very tables that `resample` gives at ε = 1."""
        if (loaded := cell.loaded) not in self._references:
            tests, resampling = self._tests_of(loaded), self._resampling(cell)
            scan = Scan(tests)
            for job in resampling.jobs():
                draw = resampling.synthesizer.draw(job)
                if loaded.study.layout is None:
                    for rows in draw.arrays[0].reshape(job.bootstraps, -1):
                        scan.add(tests.of_real_rows(rows))
                else:
                    for wide in draw.tables(job):
                        scan.add(tests.of_table(loaded.study.layout.to_long(wide)))
            self._references[loaded] = scan
        return self._references[loaded]

    def _on_resampled(self, cell: Cell, nulls: list[Finding]) -> Observations:
        if nulls and (key := (cell.loaded, frozenset(nulls))) not in self._resampled:
            resampling = self._resampling(cell)
            jobs = resampling.jobs()
            draws = ((resampling.synthesizer.draw(job), False) for job in jobs)
            self._resampled[key] = evaluate_fits(cell.loaded, jobs, draws, nulls).observations
        return self._resampled[key] if nulls else {}

    def _resampling(self, cell: Cell) -> Cell:
        """Its draws are made here. They cost less than a cache or a cluster, and cannot fail."""
        settings = replace(cell.settings, bootstraps=self._tables(cell))
        return Cell(cell.loaded, registry.resolve("resample", {}), 1.0, settings)
