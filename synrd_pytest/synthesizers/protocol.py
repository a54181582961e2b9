"""What every synthesizer is given, and what it gives back."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd

from synrd_pytest.study.domains import Array
from synrd_pytest.study.schema import Schema


@dataclass(frozen=True)
class Job:
    """One fit, and the rows wanted from it. It can be sent to another machine.

    `seed` is below 2^31 and differs between fits. `workload` holds the sets of columns that the
    study's findings declare, once for each finding that does, whichever findings were selected.
    """

    study: str
    table: pd.DataFrame
    schema: Schema
    epsilon: float
    delta: float
    fit: int
    seed: int
    bootstraps: int
    table_rows: int
    timeout: float = math.inf
    workload: tuple[tuple[str, ...], ...] = ()

    @property
    def rows(self) -> int:
        """The number of rows to ask the fit for."""
        return self.bootstraps * self.table_rows


@dataclass(frozen=True)
class Draw:
    """The rows drawn from one fit, already shuffled, as plain numeric arrays.

    The `form` says what `arrays` holds: "codes", one array of codes a column; "packed", the result
    of `Schema.pack`; "rows", a single array of positions in the real table. `output` is what the
    synthesizer printed.
    """

    form: Literal["codes", "packed", "rows"]
    arrays: Sequence[Array]
    fit_seconds: float
    sample_seconds: float
    output: str = ""

    def count(self, job: Job) -> int:
        """The number of whole tables held, up to B. A short draw is one table."""
        return max(1, min(job.bootstraps, len(self.arrays[0]) // job.table_rows))

    def table(self, job: Job, index: int) -> pd.DataFrame:
        """One of the tables. It depends on the job and the index alone."""
        start = index * job.table_rows
        part = [array[start : start + job.table_rows] for array in self.arrays]
        if self.form == "rows":
            return job.table.take(part[0]).reset_index(drop=True)
        if self.form == "packed":
            return job.schema.unpack(part)
        return job.schema.decode(part, np.random.default_rng([job.seed, index, 1]))

    def tables(self, job: Job) -> Iterator[pd.DataFrame]:
        """The tables, made one at a time."""
        return (self.table(job, index) for index in range(self.count(job)))


@dataclass(frozen=True)
class About:
    """What every report says of a synthesizer. `options` holds its settings, in JSON types."""

    name: str
    version: str
    privacy: str
    options: dict[str, Any]
    caveats: tuple[str, ...] = ()


class Synthesizer(Protocol):
    """A way to make rows. It can be pickled, to be sent to another machine.

    One that looks at `Job.workload` also has the attribute `reads_workload = True`.
    """

    @property
    def about(self) -> About:
        """Its name as the user gave it, its version and its claims."""

    def code_version(self) -> str | None:
        """Text that changes whenever its code does, or None if draws must not outlive the run."""

    def fits(self, study: str, wanted: int) -> int:
        """How many fits it has for a study: `wanted`, unless its tables were made elsewhere."""

    def draw(self, job: Job) -> Draw:
        """Fit and sample, or raise `FitError` with the cause."""


def timed_out(seconds: float) -> str:
    """The message of a fit that was stopped."""
    return f"timed out after {seconds:g} s; --synrd-timeout raises the limit"
