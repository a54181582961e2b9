"""A column's distribution from its noisy counts. This spends no budget."""

import numpy as np
from scipy.linalg import solveh_banded

from synrd_pytest.methods.marginals import Table

# Prior scales: of a level's log count, and of its second difference along a scale.
_SPREAD = 3.0
_BEND = 0.5
_DEGREES = 4.0
# The second differences are expected to add up to minus this, so that tails fall ever faster.
_CONCAVE = 3.0
# A level that is lost in the noise is expected to hold this much of the noise.
_TYPICAL = 0.02
_STEPS = 25


def smoothed_shares(noisy: Table, sigma: float, rows: float, ordered: int) -> Table:
    """The likeliest positive shares, if log counts change smoothly over the first `ordered` levels.

    Noise in an empty tail bin would otherwise pass for rows, and move a mean by far more than it
    moves the distribution. Counts well above the noise stay as they are.
    """
    sigma = max(sigma, 0.1)
    typical = np.log(min(rows / len(noisy), sigma) * _TYPICAL)
    logs = np.log(np.maximum(noisy, np.exp(typical)))
    for _ in range(_STEPS):
        counts = np.exp(logs)
        gradient, curvature = _roughness(logs, ordered)
        gradient += counts * (counts - noisy) / sigma**2 + (logs - typical) / _SPREAD**2
        curvature[0] += counts * np.maximum(counts, 2 * counts - noisy) / sigma**2 + _SPREAD**-2
        sides = np.column_stack([gradient, counts])
        step, lift = solveh_banded(curvature[: len(noisy)], sides, lower=True).T
        # Lagrange's multiplier holds the total at `rows`.
        step += lift * (counts.sum() - rows - counts @ step) / (counts @ lift)
        logs -= step.clip(-1, 1)
    shares: Table = np.exp(logs - logs.max()) + 1e-12
    return shares / float(shares.sum())


def _roughness(logs: Table, ordered: int) -> tuple[Table, Table]:
    """The gradient of the penalty on bends, and the three lower bands of its curvature.

    Bends follow Student's t, so that a peak that the counts clearly show is not flattened.
    """
    gradient, bands = np.zeros(len(logs)), np.zeros((3, len(logs)))
    if ordered > 2:
        stencil = np.array([1.0, -2.0, 1.0])
        bends = np.diff(logs[:ordered], 2) + _CONCAVE / ordered
        stiffness = (_DEGREES + 1) / (_DEGREES * _BEND**2 + bends**2)
        gradient[:ordered] = np.convolve(stiffness * bends, stencil)
        for lag in range(3):
            bands[lag, : ordered - lag] = np.convolve(stiffness, stencil[: 3 - lag] * stencil[lag:])
    return gradient, bands
