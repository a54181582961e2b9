"""A synthesizer that shows why OpenDP's MST scores below the built-in one.

`docs/evidence/opendp.md` has the commands and the results.
"""

import numpy as np

from synrd_pytest.methods import mst


class MatrixNormMST:
    """The built-in MST with one change: it scores a pair of columns as OpenDP 0.16.0 does."""

    synrd_input = "codes"

    def __init__(self, epsilon, delta, seed, sizes):
        rng = np.random.default_rng(seed)
        self.keywords = {"accountant": mst.accountant_for(epsilon, delta, rng), "rng": rng}
        self.sizes = tuple(sizes.values())

    def fit(self, frame):
        mst.distance = largest_column_sum  # This class has a child process to itself.
        self.model = mst.fit(frame.to_numpy(np.uint8), self.sizes, **self.keywords)

    def sample(self, rows):
        return self.model.sample(rows, self.keywords["rng"])


def largest_column_sum(counts, expected):
    """What NumPy's 1-norm is for a matrix. The MST paper sums over all cells."""
    return np.linalg.norm(counts.reshape(expected.shape) - expected, 1)
