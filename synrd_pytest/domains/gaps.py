"""Codes such as 9999-12-31, and the empty bin that joins one to the range of the real values."""

import re
from collections.abc import Collection

import numpy as np

_REFUSAL_CODE = re.compile(r"-[1-9]|[89]|-?(9+[6-9]|99+5|88+|77+|666+)")
_PLACEHOLDER = re.compile(r"(0001|1582|1753|1800|1899|1900|2099|2999|9\d\d\d)-.*")


def is_spelled_as_code(value: float) -> bool:
    """Whether a number is one of those, such as -9 or 999, that often mean "no answer"."""
    return float(value).is_integer() and bool(_REFUSAL_CODE.fullmatch(str(int(value))))


def is_placeholder(day: float) -> bool:
    """Whether databases and statistics packages write this day for "unknown" or "not yet"."""
    return bool(_PLACEHOLDER.fullmatch(str(np.datetime64(int(day), "D"))))


def without_gaps(edges: list[float], codes: Collection[float], ratio: float) -> list[float]:
    """The edges, less an outer one that is a code and whose bin is `ratio` times all the others.

    A narrower bin may be a real tail below a top code, and so stays.

    >>> without_gaps([0, 50, 100, 999999], [999999], 1000)
    [0, 50, 100]
    >>> without_gaps([0, 50, 100, 999], [999], 1000)
    [0, 50, 100, 999]
    """
    inner = edges[edges[0] in codes : len(edges) - (edges[-1] in codes)]
    if len(inner) < 2 or inner[0] == inner[-1]:
        return edges
    least = ratio * (inner[-1] - inner[0])
    is_gap_below, is_gap_above = inner[0] - edges[0] >= least, edges[-1] - inner[-1] >= least
    return edges[is_gap_below : len(edges) - is_gap_above]
