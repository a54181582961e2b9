"""A column's distribution from its noisy counts. This spends no budget."""

import numpy as np
from scipy.linalg import solveh_banded

from synrd_pytest.synthesizers.marginals import Table

# Prior standard deviations: of a level's log count, and of its second difference along a scale.
_SPREAD = 3.0
_BEND = 0.8
_STEPS = 25


def smoothed_shares(noisy: Table, sigma: float, rows: float, ordered: int) -> Table:
    """The likeliest positive shares, if log counts change smoothly over the first `ordered` levels.

    Noise in an empty tail bin would otherwise pass for rows, and move a mean by far more than it
    moves the distribution. Counts well above the noise stay as they are.
    """
    sigma = max(sigma, 0.1)
    typical = np.log(min(rows / len(noisy), sigma) / 2)
    bend = np.array([1.0, -2.0, 1.0]) / _BEND
    inner = (np.arange(len(noisy)) < ordered - 2).astype(float)
    bands = np.array(
        [np.convolve(inner, bend[: 3 - lag] * bend[lag:])[: len(noisy)] for lag in range(3)]
    )
    logs = np.log(np.maximum(noisy, np.exp(typical)))
    for _ in range(_STEPS):
        counts = np.exp(logs)
        gradient = counts * (counts - noisy) / sigma**2 + (logs - typical) / _SPREAD**2
        if ordered > 2:
            gradient[:ordered] += np.convolve(np.convolve(logs[:ordered], bend, "valid"), bend)
        curvature = bands.copy()
        curvature[0] += counts * np.maximum(counts, 2 * counts - noisy) / sigma**2 + _SPREAD**-2
        sides = np.column_stack([gradient, counts])
        step, lift = solveh_banded(curvature[: len(noisy)], sides, lower=True).T
        # Lagrange's multiplier holds the total at `rows`.
        step += lift * (counts.sum() - rows - counts @ step) / (counts @ lift)
        logs -= step.clip(-1, 1)
    shares: Table = np.exp(logs - logs.max()) + 1e-12
    return shares / float(shares.sum())
