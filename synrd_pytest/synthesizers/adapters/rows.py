"""The check of the rows that other code returns, and the repair of those outside the domain."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.study.linked import join, released_pair
from synrd_pytest.study.units import check_rows, numbering
from synrd_pytest.synthesizers.protocol import Draw, Job, Outside
from synrd_pytest.synthesizers.row_order import clumping, shuffled

_REMEDY = "; to go on despite such rows, give --synrd-outside=drop or clip"


@dataclass(frozen=True)
class CheckedRows:
    """Rows that lie inside the domain. `given` is their number before any were dropped."""

    form: Literal["codes", "packed"]
    arrays: list[Array]
    given: int
    outside_share: float

    def to_draw(
        self,
        job: Job,
        fit_seconds: float,
        sample_seconds: float,
        cpu_seconds: float | None = None,
        output: str = "",
    ) -> Draw:
        """The rows without any beyond those asked for, shuffled unless the job keeps order."""
        rng = np.random.default_rng([job.seed, 2])
        ordered, kappas = self.arrays, {}
        if not job.keeps_order:
            kappas = clumping(job.schema, self.arrays, is_packed=self.form == "packed")
            ordered = shuffled(self.arrays, rng)
        return Draw(
            self.form,
            [array[: job.rows] for array in ordered],
            fit_seconds,
            sample_seconds,
            output,
            self.outside_share,
            cpu_seconds,
            kappas,
        )


def code_table(job: Job) -> pd.DataFrame:
    """The real table as codes."""
    return pd.DataFrame(job.schema.encode(job.table).astype(np.int64), columns=list(job.schema))


def code_sizes(job: Job) -> dict[str, int]:
    """The number of codes in each column."""
    return {name: int(domain.size) for name, domain in job.schema.items()}


def check(frame: Any, job: Job, source: str, *, codes: bool = False) -> CheckedRows:
    """The declared columns of `frame`, found by name, under the job's rule for values outside."""
    schema = _schema(job, codes)
    if codes and isinstance(frame, np.ndarray) and frame.shape[1:] == (len(schema),):
        frame = pd.DataFrame(frame, columns=list(schema))
    try:
        arrays, share = schema.pack(frame, source), 0.0
    except SynrdError as error:
        names = list(frame.columns) if isinstance(frame, pd.DataFrame) else []
        if any(names.count(name) != 1 for name in schema):
            raise FitError(str(error)) from None
        if job.outside == "error":
            raise FitError(f"{error}{_REMEDY}") from None
        # The codes beside a valid one may stand for anything, so there is no nearest code.
        arrays, share = _repair(frame, schema, "drop" if codes else job.outside, source)
        if not len(arrays[0]):
            raise FitError(f"{error}; no row is inside the domain") from None
    if codes:
        pairs = zip(arrays, job.schema.sizes, strict=True)
        arrays = [array.astype(np.min_scalar_type(size)) for array, size in pairs]
    return CheckedRows("codes" if codes else "packed", arrays, len(frame), share)


def read(path: Path, job: Job, *, codes: bool = False) -> CheckedRows:
    """What `check` gives, for a file."""
    from synrd_pytest.files import read_table

    schema = _schema(job, codes)
    try:
        table = read_table(path, schema, check=job.outside == "error")
    except SynrdError as error:
        repairable = job.outside == "error" and _works(
            lambda: read_table(path, schema, check=False)
        )
        raise FitError(f"{error}{_REMEDY if repairable else ''}") from None
    return check(table, job, str(path), codes=codes)


def one_for_each_table(paths: list[Path]) -> list[Path]:
    """The paths without the household file of each linked pair, which its persons stand for."""
    pairs = {path: released_pair(path) for path in paths}
    return [path for path, pair in pairs.items() if pair is None or pair.households is not path]


def read_long_or_wide(path: Path, job: Job) -> CheckedRows:
    """As `read`, but a study with a unit may also have long rows with ids, as a release does.

    Either file of a linked pair stands for both.
    """
    from synrd_pytest.files import read_table

    if (layout := job.layout) is None:
        return read(path, job)
    unit, pair = layout.unit, released_pair(path)
    columns, keep = layout.long_columns.rounding(), (unit.id,)
    if not pair and not _works(lambda: read_table(path, columns, keep=keep, check=False)):
        return read(path, job)
    try:
        if pair:
            table = join(pair, columns, unit, str(path), is_real=False).table
        else:
            table = read_table(path, columns, keep=keep, if_present=list(numbering(unit)))
            check_rows(unit, table, str(path))
    except SynrdError as error:
        raise FitError(str(error)) from None
    return check(layout.to_wide(layout.in_order(table)), job, str(path))


def require_all(count: int, job: Job, source: str) -> None:
    """Refuse fewer rows than were asked for: repeating some would hide the variance."""
    if count < job.rows:
        raise FitError(f"{source}: it gave {count:,} rows, but {job.rows:,} were asked for")


def _schema(job: Job, codes: bool) -> Schema:
    if not codes:
        return job.schema.rounding()
    return Schema({name: Integer(0, size - 1, bins=1) for name, size in code_sizes(job).items()})


def _repair(
    frame: pd.DataFrame, schema: Schema, rule: Outside, source: str
) -> tuple[list[Array], float]:
    """The packed rows, and the share that were changed. What cannot be clipped is dropped."""
    frame = frame[list(schema)].reset_index(drop=True)
    affected = dropped = _outside(frame, schema)
    if rule == "clip":
        frame = pd.DataFrame({name: domain.clip(frame[name]) for name, domain in schema.items()})
        dropped = _outside(frame, schema)
    return schema.pack(frame[~dropped], source), float(affected.mean())


def _outside(frame: pd.DataFrame, schema: Schema) -> Array:
    return np.any([domain.outside(frame[name]) for name, domain in schema.items()], axis=0)


def _works(function: Callable[[], object]) -> bool:
    try:
        function()
    except SynrdError:
        return False
    return True
