"""A cell of the benchmark, one study under one synthesizer and budget, and its evaluation."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import overload

import pandas as pd

from synrd_pytest.errors import FitError
from synrd_pytest.parity.checks import Inspector
from synrd_pytest.parity.observe import Observation, observe_all
from synrd_pytest.parity.records import Discoveries, FitRecord, StudyRecord, SynthesizerRecord
from synrd_pytest.parity.settings import Settings
from synrd_pytest.study.findings import Finding
from synrd_pytest.study.limits import check_draws
from synrd_pytest.study.study import Study
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer

# Gives a job's rows, and whether they came from an earlier run.
Drawer = Callable[[Synthesizer, Job], tuple[Draw, bool]]


@dataclass(frozen=True, eq=False)
class Subject:
    """A study with its real table, and the sets of columns that its findings declare."""

    study: Study
    table: pd.DataFrame
    workload: tuple[tuple[str, ...], ...] = ()

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(self.study.columns, self.table)

    @cached_property
    def record(self) -> StudyRecord:
        return {
            "study": self.study.id,
            "citation": str(self.study.citation),
            "rows": len(self.table),
            "columns": len(self.study.columns),
            "digest": self.study.columns.digest(self.table)[:16],
            "domains_checked": bool(self.study.domains_checked),
            "verified": bool(self.study.verified),
        }


@dataclass(frozen=True)
class Cell:
    """The fits that a study's findings share."""

    subject: Subject
    synthesizer: Synthesizer
    epsilon: float
    settings: Settings

    def jobs(self) -> list[Job]:
        """One job for each fit. Seeds follow from what is fitted, never from the order of tests."""
        study, table, settings = self.subject.study, self.subject.table, self.settings
        check_draws(*table.shape, fits=settings.fits, bootstraps=settings.bootstraps)
        return [
            Job(
                study=study.id,
                table=table,
                schema=study.columns,
                epsilon=self.epsilon,
                delta=settings.delta,
                fit=fit,
                seed=derive_seed(settings.seed, study.id, self.epsilon, fit),
                bootstraps=settings.bootstraps,
                table_rows=len(table),
                timeout=settings.timeout,
                workload=self.subject.workload,
            )
            for fit in range(self.synthesizer.fits(study.id, settings.fits))
        ]


@dataclass
class Evaluation:
    """Each finding's observations, fit by fit. After a `failure`, the later fits were not tried."""

    observations: dict[Finding, list[list[Observation]]]
    fits: list[FitRecord] = field(default_factory=list)
    failure: str | None = None
    output: str = ""
    discoveries: Discoveries | None = None


def derive_seed(*parts: object) -> int:
    """A seed below 2^31, which any language's generator takes."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4]) >> 1


def evaluate_cell(
    cell: Cell,
    findings: Sequence[Finding],
    drawer: Drawer,
    *,
    on_table: Callable[[pd.DataFrame], None] = lambda table: None,
    on_fit: Callable[[], None] = lambda: None,
) -> Evaluation:
    """Run all the findings on each table in turn, so that only one table is in memory."""
    evaluation = Evaluation({finding: [] for finding in findings})
    for job in cell.jobs():
        record = _fit_record(cell, job)
        evaluation.fits.append(record)
        try:
            draw, record["cached"] = drawer(cell.synthesizer, job)
        except FitError as error:
            record["status"], record["error"] = "error", str(error)
            evaluation.failure = f"fit {job.fit + 1} of {job.study} failed: {error}"
            evaluation.output += error.output
            break
        by_table = []
        for table in draw.tables(job):
            record["checks"] = record["checks"] or cell.subject.inspector.check(draw, table)
            by_table.append(observe_all(findings, table))
            on_table(table)
        for position, finding in enumerate(findings):
            evaluation.observations[finding].append([seen[position] for seen in by_table])
        record["tables"] = len(by_table)
        record["fit_seconds"] = float(draw.fit_seconds)
        record["sample_seconds"] = float(draw.sample_seconds)
        evaluation.output += draw.output
        del draw  # or two fits' rows would be held while the next is drawn
        on_fit()
    return evaluation


def describe_synthesizer(synthesizer: Synthesizer) -> SynthesizerRecord:
    """What every report says of a synthesizer."""
    about = synthesizer.about
    return {
        "synthesizer": about.name,
        "version": about.version,
        "privacy": about.privacy,
        "caveats": list(about.caveats),
        "options": dict(about.options),
    }


def _fit_record(cell: Cell, job: Job) -> FitRecord:
    return {
        "study": job.study,
        "synthesizer": cell.synthesizer.about.name,
        "epsilon": job.epsilon,
        "fit": job.fit,
        "status": "ok",
        "error": None,
        "cached": False,
        "tables": 0,
        "fit_seconds": None,
        "sample_seconds": None,
        "checks": None,
    }


class Tables(Sequence[pd.DataFrame]):
    """The tables of every fit of a cell. Each is made when it is asked for, and none is kept."""

    def __init__(self, cell: Cell, drawer: Drawer) -> None:
        self._jobs = cell.jobs()
        self._synthesizer = cell.synthesizer
        self._drawer = drawer

    def _draw(self, job: Job) -> Draw:
        return self._drawer(self._synthesizer, job)[0]

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for job in self._jobs:
            yield from self._draw(job).tables(job)

    def __len__(self) -> int:
        return self._length

    @cached_property
    def _length(self) -> int:
        return sum(self._draw(job).count(job) for job in self._jobs)

    @overload
    def __getitem__(self, index: int) -> pd.DataFrame: ...
    @overload
    def __getitem__(self, index: slice) -> list[pd.DataFrame]: ...
    def __getitem__(self, index: int | slice) -> pd.DataFrame | list[pd.DataFrame]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = index if index >= 0 else range(len(self))[index]
        for job in self._jobs:
            draw = self._draw(job)
            if position < draw.count(job):
                return draw.table(job, position)
            position -= draw.count(job)
        raise IndexError(f"there are only {len(self)} synthetic tables")
