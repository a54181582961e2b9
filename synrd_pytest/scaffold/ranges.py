"""Round bounds, spikes and bins for a column of numbers or days."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.scaffold.bins import PROMISED, choose_edges, measure
from synrd_pytest.scaffold.rounding import tidy, unit_of
from synrd_pytest.study.domains import MOST_UNBINNED_INTEGERS, Array, Numeric

_SPIKE_SHARE = 0.1
_SPIKE_ROWS = 10
_REFUSAL_CODE = re.compile(r"-[1-9]|[89]|-?(9+[6-9]|99+5|88+|77+|666+)")


def round_bounds(values: Array, *, whole: bool) -> tuple[float, float]:
    """Round numbers beyond the extremes, which are two people's answers and may yet be passed."""
    least, most = float(values.min()), float(values.max())
    if whole and most - least < MOST_UNBINNED_INTEGERS:
        return int(least), int(most)
    unit = unit_of(most / 3 - least / 3 or 1)
    low = min(tidy(math.floor(least / unit) * unit), int(least) if whole else least)
    high = max(tidy(math.ceil(most / unit) * unit), int(most) if whole else most)
    return low, high


def guess_range(
    answers: Array, bounds: tuple[float, float], codes: Sequence[float], *, whole: bool
) -> tuple[float, float, dict[str, list[Any]]]:
    """The low and the high of a domain for `answers` within `bounds`, and its other keywords.

    Each of `codes`, such as -9 or 999, becomes a spike, so that it is not smeared over a bin.
    """
    low, high = min([bounds[0], *codes]), max([bounds[1], *codes])
    if whole and high - low < MOST_UNBINNED_INTEGERS:
        return low, high, {"spikes": sorted(codes)} if codes else {}
    if not whole and answers.max() == bounds[1] < high:
        # Only the last bin holds its right edge, and here the gap up to a code comes after it.
        bounds = bounds[0], min(tidy(bounds[1] + unit_of(bounds[1] - bounds[0]) / 100), high)
    spikes = _heaps(answers)
    if len(rest := answers[~np.isin(answers, spikes)]):
        edges = choose_edges(rest, *bounds, whole=whole, even=(low, high) == bounds)
    else:
        edges = []
    keywords: dict[str, list[Any]] = {}
    if spikes or codes:
        keywords["spikes"] = sorted({*spikes, *codes})
    if edges:
        # The gap up to a code gets one bin, which no row is in.
        edges = sorted({low, *edges, high + 1 if whole else high})
        if whole and edges[-2] < high:
            edges[-1] = high
        keywords["bins"] = edges
    return low, high, keywords


def _heaps(values: Array) -> list[float]:
    """The values that many rows share, as an income of 0 or a top code is."""
    distinct, counts = np.unique(values, return_counts=True)
    common = (counts >= _SPIKE_SHARE * len(values)) & ((counts >= _SPIKE_ROWS) | (distinct == 0))
    return [int(v) if v.is_integer() and abs(v) < 2**53 else v for v in distinct[common].tolist()]


def check_bins(domain: Numeric, column: pd.Series) -> list[str]:
    """A warning, if drawing within the domain's bins would move the column's mean or spread."""
    moved = measure(domain, column)
    if moved.is_within(PROMISED):
        return []
    return [
        f"These bins alone move the mean by {moved.mean:+.2f} standard deviations, and the "
        f"standard deviation by {moved.spread:+.0%}; add edges, or cap the extreme values."
    ]


def suspect_codes(values: Array) -> list[int]:
    """Values such as -9 or 999 that stand apart from the rest, as codes for "no answer" do."""
    distinct, counts = np.unique(values, return_counts=True)
    below, above = _leading_codes(distinct), _leading_codes(distinct[::-1])
    below = [code for code in below if code < 0]
    above = [code for code in above if code > 0]
    # Answers may run on into such numbers, as ages do into 97, 98 and 99.
    while above and above[-1] - 1 in distinct:
        above.pop()
    rest = distinct[~np.isin(distinct, [*below, *above])]
    if len(rest) < 2:
        return []
    # Beyond the widest gap among the outermost answers, a repeated value is hardly one of them.
    usual_gap = max(np.diff(rest[-6:]).max(), np.diff(rest[:6]).max())

    def stands_apart(code: int, nearest: float) -> bool:
        is_heaped = counts[distinct == code][0] >= 3 and abs(code - nearest) > 3 * usual_gap
        return abs(code) > 1.5 * abs(nearest) or (abs(code) > 9 and is_heaped)

    # Where answers are negative too, or a scale runs from -3 to 3, -2 is an answer.
    is_signed = rest[0] < 0 or (distinct[0] == -distinct[-1] and (np.diff(distinct) == 1).all())
    found = [c for c in below if not is_signed or (c < -9 and stands_apart(c, rest[0]))]
    found += [c for c in above if stands_apart(c, rest[-1]) and (c > 9 or not is_signed)]
    return sorted(found)


def is_spelled_as_code(value: float) -> bool:
    """Whether a number is one of those, such as -9 or 999, that often mean "no answer"."""
    return float(value).is_integer() and bool(_REFUSAL_CODE.fullmatch(str(int(value))))


def _leading_codes(distinct: Array) -> list[int]:
    """The first values, for as long as they are spelled as such codes are."""
    codes = []
    for value in distinct[:9].tolist():
        if not is_spelled_as_code(value):
            break
        codes.append(int(value))
    return codes
