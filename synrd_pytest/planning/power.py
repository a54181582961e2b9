"""Power by Monte Carlo: how often findings would hold, had a study other rows or another budget.

The real table stands for the population. Each fit gets a sample of its own, drawn with
replacement, so power takes in the luck of the sample as well as that of the synthesizer. Where a
study has a unit of privacy, the sizes count units.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import limits
from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.measurements import RateName
from synrd_pytest.parity.observe import Observation, observe_all
from synrd_pytest.parity.rates import interval_over_fits
from synrd_pytest.parity.score import rates_by_fit
from synrd_pytest.planning.plan_file import (
    FORMAT,
    FindingPlan,
    PowerEstimate,
    PowerPlan,
    Requirements,
    smallest,
)
from synrd_pytest.run.cell import CellObservations, FitCounter, derive_seed, evaluate_fits, make_job
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.run.recording import describe_settings, describe_synthesizer
from synrd_pytest.run.runner import Runner
from synrd_pytest.study.findings import Finding
from synrd_pytest.synthesizers.protocol import Synthesizer

MAX_TABLES = 1_000_000
# Samples are made in batches of at most this many values, or one at a time if they are larger.
MAX_VALUES_HELD = 50_000_000


@dataclass(frozen=True)
class Planner:
    """Simulates a grid of sizes and of the runner's budgets. The target is its `threshold`."""

    runner: Runner
    loaded: LoadedStudy
    asked_rows: Sequence[int]
    rate: RateName = "conclusion_rate"

    @property
    def rows(self) -> list[int]:
        """The sizes in rising order, with the real one among them."""
        return sorted({*self.asked_rows, len(self.loaded.units)})

    @property
    def epsilons(self) -> list[float]:
        """The budgets in rising order."""
        return sorted(set(self.runner.options.epsilons))

    def check_limits(self) -> None:
        """Refuse a grid that would not fit in memory, or never finish."""
        bootstraps, columns = self.runner.options.settings.bootstraps, self.loaded.units.shape[1]
        tables = len(self.epsilons) * self.runner.options.settings.fits * bootstraps
        values, drawn = self.rows[-1] * columns * bootstraps, sum(self.rows) * tables
        for amount, most, what, remedy in (
            (self.rows[-1], limits.MAX_ROWS, "rows in a table", "--rows"),
            (values, limits.MAX_VALUES_PER_FIT, "values from one fit", "--rows or --bootstraps"),
            (len(self.rows) * tables, MAX_TABLES, "tables in all", "--fits or --bootstraps"),
            (drawn, limits.MAX_ROWS_PER_CELL, "rows in all", "--rows, --fits or --bootstraps"),
        ):
            if amount > most:
                raise SynrdError(f"{amount:,} {what}; the limit is {most:,}. Lower {remedy}")

    def plan(self, real: Mapping[Finding, Observation], left_out: Mapping[str, str]) -> PowerPlan:
        """The plan for findings that hold on the real table, as their observations show."""
        self.check_limits()
        synthesizers = self.runner.synthesizers
        settings = len(synthesizers) * len(self.rows) * len(self.epsilons)
        self.runner.progress.expect(settings * self.runner.options.settings.fits)
        points: dict[str, list[list[PowerEstimate]]] = {name: [] for name in synthesizers}
        with self.runner.one_thread():
            for rows in self.rows:
                unsynthesized, synthesized = self._simulate(real, rows)
                last = self._points(real, unsynthesized, rows, None)
                for name, own in points.items():
                    for epsilon in self.epsilons:
                        evaluation = synthesized[SynthesizerRun(name, epsilon)]
                        own.append(self._points(real, evaluation, rows, epsilon))
                    own.append(last)
        first, *others = (
            self._record(synthesizers[name], list(real), own, left_out)
            for name, own in points.items()
        )
        first["other_plans"] = others
        return first

    def _seed(self, *parts: object) -> int:
        return derive_seed(self.runner.options.settings.seed, self.loaded.study.id, *parts)

    def _simulate(
        self, real: Mapping[Finding, Observation], rows: int
    ) -> tuple[CellObservations, dict[SynthesizerRun, CellObservations]]:
        """What findings give at one size: on the samples, and by synthesizer and budget.

        Every budget and synthesizer gets the same samples, which sharpens comparisons.
        """
        synthesizers, fits = self.runner.synthesizers, self.runner.options.settings.fits
        unsynthesized = CellObservations({finding: [] for finding in real})
        synthesized = {
            SynthesizerRun(name, epsilon): CellObservations({finding: [] for finding in real})
            for name in synthesizers
            for epsilon in self.epsilons
        }
        at_once = max(1, MAX_VALUES_HELD // (rows * self.loaded.units.shape[1]))
        for start in range(0, fits, at_once):
            samples = {fit: self._sample(rows, fit) for fit in range(fits)[start : start + at_once]}
            for table in map(self.loaded.study.from_units, samples.values()):
                for finding, seen in zip(real, observe_all(real, table), strict=True):
                    unsynthesized.observations[finding].append([seen])
            for (name, epsilon), so_far in synthesized.items():
                if not so_far.failure:  # An error costs that setting and no other.
                    self._add_fits(so_far, synthesizers[name], samples, epsilon)
            samples.clear()
        return unsynthesized, synthesized

    def _sample(self, rows: int, fit: int) -> pd.DataFrame:
        """The imagined study of one fit."""
        units, rng = self.loaded.units, np.random.default_rng(self._seed("sample", rows, fit))
        return units.take(rng.integers(len(units), size=rows)).reset_index(drop=True)

    def _add_fits(
        self,
        so_far: CellObservations,
        synthesizer: Synthesizer,
        samples: Mapping[int, pd.DataFrame],
        epsilon: float,
    ) -> None:
        """Fit to each of these samples, and add what the findings give to `so_far`."""
        runner, settings = self.runner, self.runner.options.settings
        jobs = [
            make_job(
                self.loaded,
                synthesizer,
                sample,
                settings,
                epsilon=epsilon,
                fit=fit,
                seed=self._seed("fit", len(sample), float(epsilon), fit),
            )
            for fit, sample in samples.items()
        ]
        counter = FitCounter(runner.progress.advance, settings.fits)
        draws = runner.draw_all(synthesizer, jobs)
        added = evaluate_fits(self.loaded, jobs, draws, list(so_far.observations), [counter])
        so_far.failure = added.failure
        for finding, by_fit in added.observations.items():
            so_far.observations[finding] += by_fit

    def _points(
        self,
        real: Mapping[Finding, Observation],
        evaluation: CellObservations,
        rows: int,
        epsilon: float | None,
    ) -> list[PowerEstimate]:
        """Each finding's point at one setting."""
        if evaluation.failure:
            return [self._point(rows, epsilon, f"a fit failed: {evaluation.failure}") for _ in real]
        points: list[PowerEstimate] = []
        for finding, seen in evaluation.observations.items():
            try:
                fits, reason = rates_by_fit(finding, real[finding], seen)
            except SynrdError as error:
                points.append(self._point(rows, epsilon, str(error)))
                continue
            rates = [fit[self.rate] for fit in fits]
            points.append(
                {
                    **self._point(rows, epsilon, None),
                    "power": fmean(rates),
                    "interval": interval_over_fits(rates),
                    "undefined_rate": float(np.mean([fit["undefined_rate"] for fit in fits])),
                    "undefined_reason": reason,
                }
            )
        return points

    def _point(self, rows: int, epsilon: float | None, error: str | None) -> PowerEstimate:
        return {
            "rows": rows,
            "epsilon": epsilon,
            "extrapolated": rows > len(self.loaded.units),
            "power": None,
            "interval": None,
            "undefined_rate": None,
            "undefined_reason": None,
            "error": error,
        }

    def _record(
        self,
        synthesizer: Synthesizer,
        findings: Sequence[Finding],
        by_setting: list[list[PowerEstimate]],
        left_out: Mapping[str, str],
    ) -> PowerPlan:
        plans: list[FindingPlan] = [
            {"finding": each.id, "claim": each.claim, **self._answers(points), "points": [*points]}
            for each, points in zip(findings, zip(*by_setting, strict=True), strict=True)
        ]
        settings: dict[str, Any] = dict(describe_settings(self.runner.options.settings))
        del settings["shard"]
        return {
            "format": FORMAT,
            "settings": {"target": settings.pop("threshold"), **settings, "rate": self.rate},
            "study": self.loaded.record,
            "synthesizer": describe_synthesizer(synthesizer),
            "rows": self.rows,
            "epsilons": self.epsilons,
            "findings": plans,
            "every_finding": self._answers([point for points in by_setting for point in points]),
            "left_out": dict(left_out),
            "other_plans": [],
        }

    def _answers(self, points: Sequence[PowerEstimate]) -> Requirements:
        def at(rows: int, epsilon: float | None) -> list[PowerEstimate]:
            return [each for each in points if (each["rows"], each["epsilon"]) == (rows, epsilon)]

        target, real_rows = self.runner.options.settings.threshold, len(self.loaded.units)
        return {
            "smallest_rows": [
                {"epsilon": epsilon, **smallest({n: at(n, epsilon) for n in self.rows}, target)}
                for epsilon in (*self.epsilons, None)
            ],
            "smallest_epsilon": smallest({e: at(real_rows, e) for e in self.epsilons}, target),
        }
