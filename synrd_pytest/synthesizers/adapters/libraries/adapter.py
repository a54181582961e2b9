"""What an adapter states, what it is given, and how a child runs it."""

import io
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from synrd_pytest.processes import steps

if TYPE_CHECKING:
    from synrd_pytest.synthesizers.protocol import Claim, Neighbours

UNSEEDED = "Its noise ignores the seed, so a refit gives other rows."
MBI_SAMPLER = (
    "The sampler of mbi {}, which it uses, makes columns that share a parent in the model far "
    "more alike than they are. This distorts findings, but not privacy."
)


@dataclass(frozen=True)
class Task:
    """One fit, in types that any version of NumPy can read. `codes` is a saved array."""

    codes: bytes
    sizes: dict[str, int]
    epsilon: float
    delta: float
    rho: float | None
    seed: int
    rows: int
    options: dict[str, Any]

    def frame(self) -> pd.DataFrame:
        """The real table as codes, under the plain names in `sizes`, which any library takes."""
        return pd.DataFrame(from_bytes(self.codes).astype(np.int64), columns=list(self.sizes))


SampleRows = Callable[[int], pd.DataFrame]
"""Gives that many rows of codes, under the names in `Task.sizes`. An empty cell is NaN."""


@dataclass(frozen=True)
class Adapter:
    """One method of a library.

    `requirement` names the library to pip, and `modules` are imported before the clock starts.
    `options` has an example of each option's type, unless they are the keywords of `constructor`.
    `empty_cells` says what is done with cells that the library leaves empty by design.
    """

    requirement: str
    modules: tuple[str, ...]
    fit: Callable[[Task], SampleRows]
    privacy: str
    caveats: tuple[str, ...]
    claim: "Claim" = "dp"
    claim_is_false: bool = False
    neighbours: "Neighbours | None" = None
    options: Mapping[str, Any] = field(default_factory=dict)
    constructor: str | None = None
    empty_cells: Literal["drop", "fill"] | None = None
    needs_rho: bool = False
    uses_mbi: bool = False
    python: str = ">=3.11"
    companions: tuple[str, ...] = ()

    def run(self, task: Task) -> tuple[bytes, float, float, float]:
        """The saved codes, the seconds of the fit and of the sample, and the processor time."""
        steps.prepare(
            lambda: [import_module(name) for name in self.modules], self.modules[0], task.seed
        )
        started, cpu_before = time.perf_counter(), steps.cpu_seconds()
        with warnings.catch_warnings():
            with steps.step("fit()"):
                sample = self.fit(task)
            fitted = time.perf_counter()
            with steps.step("sample()"):
                frame = sample(task.rows)[list(task.sizes)]
                whole = int(frame.notna().all(axis=1).sum())
                if self.empty_cells == "drop" and 0 < whole < task.rows:
                    enough = (task.rows + 50) * min(1.1 * task.rows / whole, 10)
                    frame = sample(int(enough))[list(task.sizes)]
                codes = frame.to_numpy(np.float32, na_value=np.nan)
        cpu_seconds = steps.cpu_seconds() - cpu_before
        return to_bytes(codes), fitted - started, time.perf_counter() - fitted, cpu_seconds


def to_bytes(array: Any) -> bytes:
    """An array in NumPy's file format, which, unlike its pickles, every version reads."""
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()


def from_bytes(saved: bytes) -> Any:
    """The array that `to_bytes` was given."""
    return np.load(io.BytesIO(saved), allow_pickle=False)
