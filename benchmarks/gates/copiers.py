"""Small tables, with sound methods and copiers, for the rule that copies fail every gate."""

from dataclasses import replace

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Continuous, Integer
from synrd_pytest.audit import copying
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.copies import CopyCheck
from synrd_pytest.synthesizers.protocol import Job
from synrd_pytest.synthesizers.registry import resolve


def levels(*sizes):
    return [Categorical(list(range(size))) for size in sizes]


SHAPES = {
    "2 × 2 × 3": levels(2, 2, 3),
    "5 × 5 × 5": levels(5, 5, 5),
    "2 × 3 × 4 × 5 × 5": levels(2, 3, 4, 5, 5),
    "200": levels(200),
    "20 × 20": levels(20, 20),
    "50 × 50": levels(50, 50),
    "10 × 10 × 10": levels(10, 10, 10),
    "4 levels in 8 columns": levels(*[4] * 8),
    "two integers": [Integer(0, 99, bins=50), Integer(0, 40, bins=41)],
    "two numbers and 3 levels": [Continuous(0, 1, bins=30), Continuous(0, 1, bins=30), *levels(3)],
}


class Table:
    """An invented table whose columns are correlated, and the checks of a run on it."""

    def __init__(self, domains, rows, rng):
        self.schema = Schema({f"c{at}": domain for at, domain in enumerate(domains)})
        sizes = np.array(self.schema.sizes)
        scores = 0.6 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=(rows, len(sizes)))
        codes = ((scores + 2.5) / 5 * sizes).astype(int).clip(0, sizes - 1)
        self.real = self.schema.decode(codes.T, rng)
        self._copy_check = CopyCheck(self.schema, self.real)

    def judge(self, table, epsilon):
        """Whether a synthetic table is flagged, and whether it fails a gate."""
        exact, near, least = self._copy_check.check(table)
        is_flagged = exact["copies"] or near["flagged"]
        return is_flagged, is_flagged and (least is None or epsilon < least)

    def run(self, method, epsilon, rng, fits=5):
        """Whether a run is flagged, and whether it fails a gate."""
        job = Job("invented", self.real, self.schema, epsilon, 1e-9, 0, 0, 1, len(self.real))
        tables = [synthesize(method, job, rng) for _ in range(fits)]
        is_flagged, fails = np.any([self.judge(table, epsilon) for table in tables], axis=0)
        if is_flagged and not fails:
            job = copying.invented_job(job)
            fails = copying.is_copied(job, synthesize(method, job, rng.spawn(1)[0]))
        return is_flagged, fails


def synthesize(method, job, rng) -> pd.DataFrame:
    """`histogram` adds Laplace noise to every count, and `threshold` drops those below 1."""
    if method not in ("histogram", "threshold"):
        job = replace(job, seed=int(rng.integers(2**31)))
        return resolve(method, {}).draw(job).table(job, 0)
    sizes = job.schema.sizes
    cells = np.ravel_multi_index(job.schema.encode(job.table).T, sizes)
    counts = np.bincount(cells, minlength=np.prod(sizes)).astype(float)
    counts += rng.laplace(0, 1 / job.epsilon, len(counts))
    counts[counts < (method == "threshold")] = 0
    drawn = rng.choice(len(counts), job.rows, p=counts / counts.sum())
    return job.schema.decode(np.unravel_index(drawn, sizes), rng)
