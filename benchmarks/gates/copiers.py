"""Small tables, with sound methods and copiers, for the rule that copies fail every gate."""

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Continuous, Integer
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

    def synthesize(self, method, epsilon, rng) -> pd.DataFrame:
        """`histogram` adds Laplace noise to every cell, and `threshold` drops those below 1."""
        rows, sizes = len(self.real), self.schema.sizes
        if method not in ("histogram", "threshold"):
            seed = int(rng.integers(2**31))
            job = Job("invented", self.real, self.schema, epsilon, 1e-9, 0, seed, 1, rows)
            return resolve(method, {}).draw(job).table(job, 0)
        cells = np.ravel_multi_index(self.schema.encode(self.real).T, sizes)
        counts = np.bincount(cells, minlength=np.prod(sizes)).astype(float)
        counts += rng.laplace(0, 1 / epsilon, len(counts))
        counts[counts < (method == "threshold")] = 0
        drawn = rng.choice(len(counts), rows, p=counts / counts.sum())
        return self.schema.decode(np.unravel_index(drawn, sizes), rng)
