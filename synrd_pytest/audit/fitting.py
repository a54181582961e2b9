"""Making an audit's fits, of which only the scores are kept."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from synrd_pytest.audit.plan import Batch, later_seeds
from synrd_pytest.audit.scores import OutputScores, score
from synrd_pytest.errors import FitError
from synrd_pytest.synthesizers.protocol import Draw, Job, Outside, Synthesizer

DrawSource = Callable[[Synthesizer, Sequence[Job]], Iterator[Draw]]


def draw_in_turn(synthesizer: Synthesizer, jobs: Sequence[Job]) -> Iterator[Draw]:
    """Make the fits one after another."""
    return map(synthesizer.draw, jobs)


class FitFailed(FitError):
    """A fit of the audit failed. With `has_canary`, those without the canary had not."""

    def __init__(self, error: FitError, name: str, job: Job, *, has_canary: bool) -> None:
        super().__init__(
            f'fit {job.fit + 1} failed, on the invented table "{name}" at ε = {job.epsilon:g} '
            f"with seed {job.seed}: {error}",
            error.output,
        )
        self.has_canary = has_canary


@dataclass
class Fitter:
    """Fits one synthesizer. `fits` counts those that have succeeded."""

    synthesizer: Synthesizer
    delta: float
    timeout: float = math.inf
    outside: Outside = "error"
    draw_all: DrawSource = draw_in_turn
    fits: int = 0

    def scores(self, batches: Mapping[str, Batch]) -> dict[str, OutputScores]:
        """Fit all the batches in one call of `draw_all`, or raise `FitFailed`."""
        named_jobs = list(self._jobs(batches))
        scored: dict[str, list[dict[str, float]]] = {name: [] for name in batches}
        try:
            draws = self.draw_all(self.synthesizer, [job for _, job in named_jobs])
            for (name, job), draw in zip(named_jobs, draws, strict=True):
                scored[name].append(score(draw, job))
                self.fits += 1
        except FitError as error:
            name, job = named_jobs[sum(map(len, scored.values()))]
            raise FitFailed(error, name, job, has_canary=batches[name].has_canary) from error
        return {
            name: {key: np.array([fit[key] for fit in fits]) for key in fits[0]}
            for name, fits in scored.items()
        }

    def _jobs(self, batches: Mapping[str, Batch]) -> Iterator[tuple[str, Job]]:
        number = self.fits
        for name, batch in batches.items():
            frame = batch.table.frame()
            for index in range(batch.seeds["count"]):
                yield (
                    name,
                    Job(
                        study="audit",
                        table=frame,
                        schema=batch.table.schema,
                        epsilon=batch.epsilon,
                        delta=self.delta,
                        fit=number + index,
                        seed=later_seeds(batch.seeds, index)["first"],
                        bootstraps=1,
                        table_rows=batch.table.output_rows,
                        timeout=self.timeout,
                        workload=(tuple(batch.table.schema),),
                        outside=self.outside,
                        keeps_order=True,
                        breakdowns=tuple(batch.table.schema)[:1],
                    ),
                )
            number += batch.seeds["count"]
