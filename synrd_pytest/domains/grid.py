"""The fine cells of a range whose bins are left to the methods. They follow from the range alone.

Rules and findings are tried on these cells before any fit, so that what they show can be restated
for whichever bins a fit then chooses.
"""

import numpy as np
from numpy.typing import ArrayLike

from synrd_pytest.domains.base import Array
from synrd_pytest.domains.bins import Range

_FEWEST_EVEN_CELLS = 20
# Towards zero the cells shrink with the numbers, for this many powers of ten.
_DECADES = 5
_MANTISSAS = (1, 1.5, 2, 3, 5, 7)


def grid_starts(span: Range, *, has_zero: bool) -> Array:
    """Where the cells start. The ends of the range, and zero, are cells of their own."""
    step = float(round_unit(span.high / _FEWEST_EVEN_CELLS - span.low / _FEWEST_EVEN_CELLS))
    starts = step * np.arange(np.ceil(span.low / step), span.high / step)
    if has_zero:
        top = np.floor(np.log10(max(abs(span.low), abs(span.high))))
        sizes = np.outer(10.0 ** np.arange(top - _DECADES + 1, top + 1) / 10, _MANTISSAS).ravel()
        sizes = sizes[sizes < 2 * step]
        starts = np.concatenate([starts, sizes, -sizes])
    return np.concatenate([as_spelled(starts), alone(span, landmarks(span, has_zero=has_zero))])


def landmarks(span: Range, *, has_zero: bool) -> Array:
    """The numbers that many rows are likeliest to share: the ends of the range, and zero."""
    is_inside = has_zero and span.low < 0 < span.high
    return span.nearest(np.array([span.low, *[0] * is_inside, span.high], float))


def alone(span: Range, points: Array) -> Array:
    """The starts that give each of these points a bin of its own."""
    if span.grain is None:
        return np.concatenate([points, np.nextafter(points, np.inf)])
    return np.concatenate([points, span.grain.point(span.grain.nearest(points) + 1)])


def round_unit(limit: ArrayLike) -> Array:
    """The largest of 1, 2 and 5 times a power of ten that is not above each limit."""
    limit = np.maximum(limit, 1e-300)
    power = 10.0 ** np.floor(np.log10(limit) + 1e-9)
    return power * np.select([limit / power > 4.999, limit / power > 1.999], [5, 2], 1)


def as_spelled(numbers: Array) -> Array:
    """The numbers without the dust of floating point: 0.3 in place of 3 × 0.1."""
    return np.array([float(f"{number:.15g}") for number in numbers])
