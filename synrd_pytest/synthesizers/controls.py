"""The controls that are not private: they show what sampling and binning alone cost."""

import time
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.synthesizers.options import parse
from synrd_pytest.synthesizers.protocol import About, Draw, Job, Synthesizer
from synrd_pytest.synthesizers.shapes import binning_without_noise, shaped_columns
from synrd_pytest.synthesizers.versions import own_code, package_version

PRIVACY = {
    "resample": "Not private: the real rows, drawn with replacement.",
    "binned": "Not private: the real rows, binned and drawn with replacement.",
}


class Control(Synthesizer):
    """`resample` or `binned`. With equal seeds both pick the same rows."""

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        self.about = About(
            name, package_version(), PRIVACY[name], parse(name, options, {}), claim="none"
        )

    def code_version(self) -> str:
        return own_code()

    def draw(self, job: Job) -> Draw:
        started, cpu_started = time.perf_counter(), time.thread_time()
        count = len(job.table)
        rng = np.random.default_rng(job.seed)
        rows = rng.integers(count, size=job.rows, dtype=np.min_scalar_type(count))
        draw = (
            _binned(job, rows, rng)
            if self.about.name == "binned"
            else Draw("rows", [rows], 0.0, 0.0)
        )
        return replace(
            draw,
            sample_seconds=time.perf_counter() - started,
            cpu_seconds=time.thread_time() - cpu_started,
        )


def _binned(job: Job, rows: Array, rng: np.random.Generator) -> Draw:
    """Some real rows in their stated bins, or in those that a method would choose with no noise."""
    if not (shaped := shaped_columns(job.schema, job.layout)):
        codes = [each.encode(job.table[name]).take(rows) for name, each in job.schema.items()]
        return Draw("codes", codes, 0.0, 0.0)
    values = job.schema.pack(job.table, "the table")
    binning = binning_without_noise(list(job.schema.values()), values, shaped, rng)
    return Draw("packed", binning.values_of(binning.codes_of(values)[rows], rng), 0.0, 0.0)
