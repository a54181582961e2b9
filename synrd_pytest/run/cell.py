"""A cell of the benchmark, which is one study under one synthesizer and budget, and its fits."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import overload

import pandas as pd

from synrd_pytest.domains.limits import check_draws
from synrd_pytest.errors import FitError
from synrd_pytest.options import Settings
from synrd_pytest.parity.observe import Observation, observe_all
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study.findings import Finding
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer

# Gives the rows of each job in turn, and whether they came from an earlier run.
DrawAll = Callable[[Synthesizer, Sequence[Job]], Iterator[tuple[Draw, bool]]]
CellKey = tuple[str, str, float]


@dataclass(frozen=True)
class Cell:
    """The fits that a study's findings share."""

    loaded: LoadedStudy
    synthesizer: Synthesizer
    epsilon: float
    settings: Settings

    @property
    def key(self) -> CellKey:
        """Its study, synthesizer and budget, as the results name them."""
        return self.loaded.study.id, self.synthesizer.about.name, self.epsilon

    def jobs(self) -> list[Job]:
        """One job for each fit."""
        study, units, settings = self.loaded.study.id, self.loaded.units, self.settings
        check_draws(*units.shape, fits=settings.fits, bootstraps=settings.bootstraps)
        return [
            make_job(
                self.loaded,
                self.synthesizer,
                units,
                settings,
                epsilon=self.epsilon,
                fit=fit,
                seed=derive_seed(settings.seed, study, self.epsilon, fit),
            )
            for fit in range(self.synthesizer.fits(study, settings.fits))
        ]


class CellWatcher:
    """Sees a cell's fits and tables go by. A subclass overrides the steps that it needs."""

    def on_draw(self, job: Job, draw: Draw, cached: bool) -> None:
        """A fit's rows have come."""

    def on_table(self, table: pd.DataFrame) -> None:
        """One of its tables, as findings see it."""

    def on_fit_done(self) -> None:
        """The findings have seen all of its tables."""

    def on_failure(self, job: Job, error: FitError) -> None:
        """A fit failed, and no more will be tried."""


@dataclass
class CellObservations:
    """Each finding's observations, fit by fit. After a `failure`, the later fits were not used."""

    observations: dict[Finding, list[list[Observation]]]
    failure: FitError | None = None
    failed_fit: int = 0
    outputs: list[str] = field(default_factory=list)


def evaluate_fits(
    loaded: LoadedStudy,
    jobs: Sequence[Job],
    draws: Iterator[tuple[Draw, bool]],
    findings: Sequence[Finding],
    watchers: Sequence[CellWatcher] = (),
) -> CellObservations:
    """Run all the findings on each table in turn, so that only one table is in memory."""
    evaluation = CellObservations({finding: [] for finding in findings})
    for job in jobs:
        try:
            draw, cached = next(draws)
        except FitError as error:
            evaluation.failure, evaluation.failed_fit = error.with_traceback(None), job.fit
            evaluation.outputs.append(error.output)
            for watcher in watchers:
                watcher.on_failure(job, error)
            break
        draw = loaded.completed(job, draw)
        for watcher in watchers:
            watcher.on_draw(job, draw, cached)
        by_table = []
        for table in map(loaded.study.from_units, draw.tables(job)):
            by_table.append(observe_all(findings, table))
            for watcher in watchers:
                watcher.on_table(table)
        for position, finding in enumerate(findings):
            evaluation.observations[finding].append([seen[position] for seen in by_table])
        evaluation.outputs.append(draw.output)
        del draw  # Otherwise two fits' rows would be held while the next is drawn.
        for watcher in watchers:
            watcher.on_fit_done()
    return evaluation


class FitCounter(CellWatcher):
    """Tells `advance` of each of some fits as it is done or given up."""

    def __init__(self, advance: Callable[[int], None], fits: int) -> None:
        self._advance, self._fits = advance, fits

    def on_fit_done(self) -> None:
        self._advance(1)

    def on_failure(self, job: Job, error: FitError) -> None:
        self._advance(self._fits - job.fit)


def derive_seed(*parts: object) -> int:
    """A seed below 2^31, which any language takes. It never follows the order of the work."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4]) >> 1


def make_job(
    loaded: LoadedStudy,
    synthesizer: Synthesizer,
    table: pd.DataFrame,
    settings: Settings,
    *,
    epsilon: float,
    fit: int,
    seed: int,
) -> Job:
    """One fit to `table`, which has one row for each of a study's units."""
    sampler = loaded.sampler if synthesizer.keeps_rules else None
    return Job(
        study=loaded.study.id,
        table=table,
        schema=loaded.study.unit_columns,
        epsilon=epsilon,
        delta=settings.delta,
        fit=fit,
        seed=seed,
        bootstraps=settings.bootstraps,
        table_rows=len(table),
        timeout=settings.timeout,
        workload=loaded.workload if synthesizer.reads_workload else (),
        outside=settings.outside,
        layout=loaded.study.layout,
        breakdowns=loaded.study.unit_breakdowns,
        constraints=sampler.constraints if sampler else None,
        spare_rows=sampler.spare_rows(settings.bootstraps * len(table)) if sampler else 0,
    )


class SyntheticTables(Sequence[pd.DataFrame]):
    """The tables of every fit of a cell. Each is made when it is asked for, and none is kept."""

    def __init__(self, cell: Cell, draw_all: DrawAll) -> None:
        self._jobs = cell.jobs()
        self._from_units = cell.loaded.study.from_units
        self._completed = cell.loaded.completed
        self._draw_all = partial(draw_all, cell.synthesizer)

    def _draws(self) -> Iterator[tuple[Job, Draw]]:
        for job, (draw, _) in zip(self._jobs, self._draw_all(self._jobs), strict=True):
            yield job, self._completed(job, draw)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for job, draw in self._draws():
            yield from map(self._from_units, draw.tables(job))

    def __len__(self) -> int:
        return self._length

    @cached_property
    def _length(self) -> int:
        return sum(draw.count(job) for job, draw in self._draws())

    @overload
    def __getitem__(self, index: int) -> pd.DataFrame: ...
    @overload
    def __getitem__(self, index: slice) -> list[pd.DataFrame]: ...
    def __getitem__(self, index: int | slice) -> pd.DataFrame | list[pd.DataFrame]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = index if index >= 0 else range(len(self))[index]
        for job, draw in self._draws():
            if position < draw.count(job):
                return self._from_units(draw.table(job, position))
            position -= draw.count(job)
        raise IndexError(f"there are only {len(self)} synthetic tables")
