"""What every synthesizer is given, and what it gives back."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.domains.schema import Schema
from synrd_pytest.methods.constraints import Constraints
from synrd_pytest.study.estimates import Answerable, Coefficient
from synrd_pytest.study.weights import calibrated
from synrd_pytest.study.wide import WideLayout

Claim = Literal["dp", "gaussian", "none"]
Neighbours = Literal["add-remove", "replace"]
Outside = Literal["error", "drop", "clip"]
Workload = tuple[tuple[str, ...] | Answerable | Coefficient, ...]
Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Job:
    """One fit, and the rows wanted from it. It can be sent to another machine.

    `seed` is below 2^31 and differs between fits. `workload` is empty unless the synthesizer reads
    it. It holds the declared or inferred sets of columns of each scored finding, any `Answerable`,
    and then the findings' `Coefficient` tuples, whichever findings were selected.
    `outside` says what to do with synthetic values that lie outside their domain.
    `layout` leads from a study's long rows to those of `table`, if it has a unit.
    A synthesizer that `keeps_rules` is given the `constraints` that the study's rules and unit put
    on the codes, and draws `spare_rows` more rows, since some will break a rule all the same.
    With `keeps_order`, as in an audit, the rows of other people's code are not shuffled.
    `breakdowns` names the columns of `table` by which analysts will break everything down.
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
    workload: Workload = ()
    outside: Outside = "error"
    layout: WideLayout | None = None
    constraints: Constraints | None = None
    spare_rows: int = 0
    keeps_order: bool = False
    breakdowns: tuple[str, ...] = ()

    @property
    def rows(self) -> int:
        """The number of rows to ask the fit for."""
        return self.bootstraps * self.table_rows


@dataclass(frozen=True)
class Draw:
    """The rows drawn from one fit, already shuffled, as plain numeric arrays.

    The `form` says what `arrays` holds: "codes", one array of codes a column; "packed", the result
    of `Schema.pack`; "rows", a single array of positions in the real table. `output` is what the
    synthesizer printed. `outside_share` is the share of its rows that were dropped or clipped, and
    `cpu_seconds` is the processor time of the fit and the draw, where that is known. `clumping`
    says by column how far other people's rows were from a random order before the shuffle.
    The rows are in so many equal `parts`, each of which was drawn and shuffled as one table.
    Unless `totals` is None, each table's survey weights are calibrated to the measured totals that
    it holds by their names, and to any public ones.
    """

    form: Literal["codes", "packed", "rows"]
    arrays: Sequence[Array]
    fit_seconds: float
    sample_seconds: float
    output: str = ""
    outside_share: float = 0.0
    cpu_seconds: float | None = None
    clumping: dict[str, float] = field(default_factory=dict)
    parts: int = 1
    totals: dict[str, float] | None = None

    @staticmethod
    def joined(draws: Sequence["Draw"]) -> "Draw":
        """One draw whose parts are these, which have the same form and length."""
        columns = zip(*(draw.arrays for draw in draws), strict=True)
        return replace(draws[0], arrays=list(map(np.concatenate, columns)), parts=len(draws))

    def split(self) -> list["Draw"]:
        """The reverse of `joined`."""
        parts = zip(*(np.split(array, self.parts) for array in self.arrays), strict=True)
        return [replace(self, arrays=arrays, parts=1) for arrays in parts]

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
            table = job.schema.unpack(part)
        else:
            table = job.schema.decode(part, np.random.default_rng([job.seed, index, 1]))
        return self.calibrated(table, job.schema, job.layout)

    def calibrated(
        self, table: pd.DataFrame, schema: Schema, layout: WideLayout | None
    ) -> pd.DataFrame:
        """A table of this draw's units, with the survey weights that are released."""
        if self.totals is None:
            return table
        if layout is None:
            return calibrated(table, schema, None, self.totals)
        long = calibrated(layout.to_long(table), layout.long_columns, layout.unit, self.totals)
        return layout.to_wide(long)

    def tables(self, job: Job) -> Iterator[pd.DataFrame]:
        """The tables, made one at a time."""
        return (self.table(job, index) for index in range(self.count(job)))


@dataclass(frozen=True)
class About:
    """What every report says of a synthesizer. `options` holds its settings, in JSON types.

    `claim` is the kind of guarantee that it gives, and `neighbours` says for which pairs of tables,
    if that is known. `spec` is what a label stands for, and `packages` holds the versions in an
    environment that was built for it. `noise` names each function that adds its noise, with the
    name of that function's private argument. If `claim_is_false`, it is known not to be private,
    and is still held to its claim.
    """

    name: str
    version: str
    privacy: str
    options: dict[str, Any]
    caveats: tuple[str, ...] = ()
    claim: Claim = "dp"
    neighbours: Neighbours | None = None
    spec: str | None = None
    packages: dict[str, str] = field(default_factory=dict)
    noise: dict[str, str] = field(default_factory=dict)
    claim_is_false: bool = False


class Exposed(NamedTuple):
    """A synthesizer's code in this very process: the class with its methods, and its fit."""

    owner: Any
    draw: Callable[[Job], Draw]


class Synthesizer(Protocol):
    """A way to make rows. It can be pickled, to be sent to another machine.

    A synthesizer inherits from this class to get the defaults below.
    """

    about: About
    # Whether its rows depend on `Job.workload`.
    reads_workload: bool = False
    # Whether its rows are made to obey the study's rules, as those of a release are.
    keeps_rules: bool = False
    # Whether it needs this machine's files, and so cannot be sent to a cluster.
    runs_locally: bool = False
    # Whether `draw` only waits for another process, so that several threads can call it at once.
    runs_in_child: bool = False
    # Whether it is told the job's budget. A command can have a budget of its own written into it.
    takes_budget: bool = True

    def draw(self, job: Job) -> Draw:
        """Fit and sample, or raise `FitError` with the cause."""

    def expose(self, function: Callable[[Exposed], Returned], timeout: float) -> Returned:
        """The result of a function that can be pickled, called where the synthesizer's code is."""
        return function(Exposed(type(self), self.draw))

    def code_version(self) -> str | None:
        """Text that changes whenever its code does, or None if draws must not outlive the run."""
        return None

    def code_here(self) -> str | None:
        """A hash of its code as it is found on this machine, even if its draws are not reusable."""
        return self.code_version()

    def fits(self, study: str, wanted: int) -> int:
        """How many fits it has for a study: `wanted`, unless its tables were made elsewhere."""
        return wanted

    def close(self) -> None:
        """End its child processes. A `draw` that is waiting for one raises `FitError`."""
        return
