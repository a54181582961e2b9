"""Looking for false discoveries in a cell, beside one scan of `resample` for each study."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from synrd_pytest.parity.discoveries import Observations, Scan
from synrd_pytest.parity.measurements import Discoveries
from synrd_pytest.parity.observe import Observation
from synrd_pytest.run.cell import Cell, CellKey, CellWatcher, evaluate_fits
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study.findings import Finding
from synrd_pytest.synthesizers import registry


class ScanWatcher(CellWatcher):
    """Scans each table of a cell."""

    def __init__(self, loaded: LoadedStudy) -> None:
        self.scan = Scan(loaded.study.columns, loaded.table)

    def on_table(self, table: pd.DataFrame) -> None:
        self.scan.add(table)


class DiscoverySearch:
    """Keeps the scans of `resample`, and the null findings that each cell has seen so far."""

    def __init__(self) -> None:
        self._references: dict[
            tuple[LoadedStudy, frozenset[Finding]], tuple[Scan, Observations]
        ] = {}
        self._nulls: dict[CellKey, tuple[Observations, Observations]] = {}

    def record(
        self, cell: Cell, scan: Scan, real: Mapping[Finding, Observation], seen: Observations
    ) -> Discoveries:
        """A cell's record. A finding with fixtures is run apart, so earlier passes count too."""
        nulls = [each for each in real if each.declared.null and each.counts and real[each].holds]
        reference, resampled = self._reference(cell, nulls)
        own, ceiling = self._nulls.get(cell.key, ({}, {}))
        own, ceiling = {**own, **{each: seen[each] for each in nulls}}, {**ceiling, **resampled}
        self._nulls[cell.key] = own, ceiling
        return scan.record(cell.key, own, reference.rates(ceiling))

    def _reference(self, cell: Cell, nulls: list[Finding]) -> tuple[Scan, Observations]:
        if (key := (cell.loaded, frozenset(nulls))) not in self._references:
            resample, watcher = registry.resolve("resample", {}), ScanWatcher(cell.loaded)
            jobs = replace(cell, synthesizer=resample, epsilon=1.0).jobs()
            # Resampling costs less than a cache or a cluster would, and cannot fail as they can.
            draws = ((resample.draw(job), False) for job in jobs)
            evaluation = evaluate_fits(cell.loaded, jobs, draws, nulls, [watcher])
            self._references[key] = watcher.scan, evaluation.observations
        return self._references[key]
