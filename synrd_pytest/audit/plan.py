"""Which tables an audit fits, how often and with which seeds, and the making of those fits."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from synrd_pytest.audit import tables
from synrd_pytest.audit.bounds import gaussian_mu
from synrd_pytest.audit.records import Seeds
from synrd_pytest.audit.scores import Scores, score
from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.synthesizers.protocol import About, Draw, Job, Outside, Synthesizer

DEFAULT_FITS = 1200
FEWEST_FITS = 40
FEWEST_FITS_FOR_NOISE = 200

DrawAll = Callable[[Synthesizer, Sequence[Job]], Iterator[Draw]]

# An odd step visits every seed once. A long one keeps apart code that adds 1, 2, ... to its seed.
_SEED_STEP = 1_327_217_885
_SEED_LIMIT = 2**31
# The tables that test the Gaussian claim are so far apart that the claim allows about this μ.
_ALLOWED_DISTANCE = 1.6
# The share of the fits that each batch gets. The rest go to "common", the table without a canary.
_SHARES = {
    "outlier": 0.17,
    "rare row": 0.1,
    "low": 0.125,
    "nudged": 0.125,
    "high": 0.125,
    "low at a lower budget": 0.045,
    "high at a lower budget": 0.045,
}


def check_fits(fits: int | None) -> int:
    """The number of fits that an audit will make, or a `SynrdError` if they are too few.

    >>> check_fits(None) == DEFAULT_FITS
    True
    """
    if fits is None:
        return DEFAULT_FITS
    if not isinstance(fits, int) or fits < FEWEST_FITS:
        raise SynrdError(
            f"an audit needs a whole number of at least {FEWEST_FITS} fits, not {fits!r}; "
            f"the default is {DEFAULT_FITS}"
        )
    return fits


@dataclass(frozen=True)
class Batch:
    """The fits on one table at one budget."""

    table: tables.Table
    epsilon: float
    seeds: Seeds


@dataclass(frozen=True)
class Plan:
    """The audit of one claim."""

    about: About
    epsilon: float
    delta: float
    seed: int
    fits: int

    @property
    def canary_steps(self) -> int:
        """The steps between a table with one canary and the table without."""
        return 1 if self.about.neighbours else 2

    @property
    def replacement_steps(self) -> int:
        """The steps that it takes to replace a row."""
        return 1 if self.about.neighbours == "replace" else 2

    @property
    def lower_epsilon(self) -> float:
        """A budget at which the noise must be clearly larger, even beside that of sampling."""
        return min(self.epsilon / 4, 1.0)

    @cached_property
    def claimed_mu(self) -> float | None:
        """The μ that follows from a Gaussian claim."""
        if self.about.claim != "gaussian" or self.delta == 0:
            return None
        return gaussian_mu(self.epsilon, self.delta)

    @property
    def nudged_rows(self) -> int:
        """The rows of the noise table that are moved to test the claim: one, unless Gaussian."""
        if not self.claimed_mu:
            return 1
        wanted = round(_ALLOWED_DISTANCE / (self.replacement_steps * self.claimed_mu))
        return min(max(wanted, 1), tables.movable_rows(self.epsilon))

    def steps_to(self, batch: str) -> int:
        """The steps between a batch's table and the one that attacks compare it with."""
        return self.nudged_rows * self.replacement_steps if batch == "nudged" else self.canary_steps

    @cached_property
    def batches(self) -> dict[str, Batch]:
        """The batches by name. They use all the fits, and no seed twice."""
        counts = self._counts()
        first = int.from_bytes(hashlib.sha256(f"audit {self.seed}".encode()).digest()[:4])
        batches = {}
        for name, count in counts.items():
            seeds = Seeds(first=first % _SEED_LIMIT, step=_SEED_STEP, count=count)
            epsilon = self.lower_epsilon if name.endswith("lower budget") else self.epsilon
            batches[name] = Batch(self._table(name), epsilon, seeds)
            first += count * _SEED_STEP
        return batches

    def _counts(self) -> dict[str, int]:
        shares = {"outlier": 0.5} if self.fits < FEWEST_FITS_FOR_NOISE else _SHARES
        counts = {name: int(share * self.fits) for name, share in shares.items()}
        return {"common": self.fits - sum(counts.values())} | counts

    def _table(self, name: str) -> tables.Table:
        canaries = {"common": None, "outlier": tables.OUTLIER, "rare row": tables.RARE_ROW}
        if name in canaries:
            is_added = self.about.neighbours == "add-remove"
            return tables.canary_table(canaries[name], is_added=is_added)
        if name == "nudged":
            return tables.noise_table(self.epsilon, self.nudged_rows)
        moved = tables.movable_rows(self.epsilon) if name.startswith("high") else 0
        return tables.noise_table(self.epsilon, moved)


def later_seeds(seeds: Seeds, skipped: int) -> Seeds:
    """The seeds without the first few."""
    first = (seeds["first"] + skipped * seeds["step"]) % _SEED_LIMIT
    return Seeds(first=first, step=seeds["step"], count=seeds["count"] - skipped)


def draw_in_turn(synthesizer: Synthesizer, jobs: Sequence[Job]) -> Iterator[Draw]:
    """Make the fits one after another."""
    return map(synthesizer.draw, jobs)


def fit_batches(
    synthesizer: Synthesizer,
    batches: Mapping[str, Batch],
    *,
    delta: float,
    timeout: float,
    outside: Outside,
    draw_all: DrawAll,
) -> dict[str, Scores]:
    """Fit all the batches in one call of `draw_all`, and keep only the scores of each output."""
    named_jobs: list[tuple[str, Job]] = []
    for name, batch in batches.items():
        frame = batch.table.frame()
        for index in range(batch.seeds["count"]):
            job = Job(
                study="audit",
                table=frame,
                schema=batch.table.schema,
                epsilon=batch.epsilon,
                delta=delta,
                fit=len(named_jobs),
                seed=later_seeds(batch.seeds, index)["first"],
                bootstraps=1,
                table_rows=batch.table.output_rows,
                timeout=timeout,
                workload=(tuple(batch.table.schema),),
                outside=outside,
            )
            named_jobs.append((name, job))
    scored: dict[str, list[dict[str, float]]] = {name: [] for name in batches}
    try:
        draws = draw_all(synthesizer, [job for _, job in named_jobs])
        for (name, job), draw in zip(named_jobs, draws, strict=True):
            scored[name].append(score(draw, job))
    except FitError as error:
        name, job = named_jobs[sum(map(len, scored.values()))]
        # Some methods refuse a small budget. Those batches come last, and no verdict needs them.
        if not name.endswith("lower budget"):
            raise FitFailed(error, name, job) from error
        scored = {name: fits for name, fits in scored.items() if not name.endswith("lower budget")}
    return {
        name: {key: np.array([fit[key] for fit in fits]) for key in fits[0]}
        for name, fits in scored.items()
    }


class FitFailed(FitError):
    """A fit of the audit failed. It belongs to `batch`, and `done` fits came before it."""

    def __init__(self, error: FitError, batch: str, job: Job) -> None:
        super().__init__(
            f'fit {job.fit + 1} failed, on the invented table "{batch}" at ε = {job.epsilon:g} '
            f"with seed {job.seed}: {error}",
            error.output,
        )
        self.batch, self.done = batch, job.fit
