"""Making jobs. Seeds follow from what is fitted, and never from the order of the work."""

import hashlib

import pandas as pd

from synrd_pytest.options import Settings
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.synthesizers.protocol import Job, Synthesizer


def derive_seed(*parts: object) -> int:
    """A seed below 2^31, which any language's generator takes."""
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
        constraints=sampler.constraints if sampler else None,
        spare_rows=sampler.spare_rows(settings.bootstraps * len(table)) if sampler else 0,
    )
