"""Numbers such as -9 and 999, which may stand for "no answer" and not for an amount."""

import re

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.domains.spelling import is_spelled_as_code
from synrd_pytest.scaffold.code import tidy

_WITH_DECIMALS = re.compile(r"-?99+\.9*[89]")
_REPEATED = 3
_HEAPED = 10


def looks_like_code(value: float) -> bool:
    """Whether a number is spelled as such codes are. That includes 999.99."""
    return is_spelled_as_code(value) or bool(_WITH_DECIMALS.fullmatch(str(value)))


def suspect_codes(values: Array) -> list[float]:
    """The values that are spelled as codes, and stand apart from the rest or heap at their end."""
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

    def stands_apart(code: float, nearest: float) -> bool:
        rows, gap = counts[distinct == code][0], abs(code - nearest)
        if rows >= _HEAPED and (gap > usual_gap or rows > 3 * counts[distinct == nearest][0]):
            return True
        is_alone = abs(code) > 9 and rows >= _REPEATED and gap > 3 * usual_gap
        return is_alone or abs(code) > 1.5 * abs(nearest)

    # Where answers are negative too, or a scale runs from -3 to 3, -2 is an answer.
    is_signed = rest[0] < 0 or (distinct[0] == -distinct[-1] and (np.diff(distinct) == 1).all())
    found = [c for c in below if not is_signed or (c < -9 and stands_apart(c, rest[0]))]
    found += [c for c in above if stands_apart(c, rest[-1]) and (c > 9 or not is_signed)]
    return sorted(found)


def _leading_codes(distinct: Array) -> list[float]:
    """The first values, for as long as they are spelled as such codes are."""
    codes = []
    for value in distinct[:9].tolist():
        if not looks_like_code(value):
            break
        codes.append(tidy(value))
    return codes


def plain_codes(values: Array, suspects: list[float]) -> list[float]:
    """Those of the `suspects` that lie too far out to be an answer, or a top or bottom code."""
    rest = np.unique(values[~np.isin(values, suspects)])

    def is_repeated(code: float) -> bool:
        return bool((values == code).sum() >= _REPEATED)

    def is_far(code: float, nearest: float) -> bool:
        # One row may hold a true extreme, and 99.99 may be a price.
        times = 3 if is_repeated(code) and isinstance(code, int) else 10
        return abs(code) > max(9, times * abs(nearest))

    above = [code for code in suspects if code > 0 and is_far(code, rest[-1])]
    below = [code for code in suspects if code < 0]
    if rest[0] < 0:
        return [*(code for code in below if is_far(code, rest[0])), *above]
    # Answers may run on below 0, as temperatures do, or as -5 follows 10, 5 and 0.
    inner = rest[0]
    while below:
        code = below[-1]
        is_apart = inner - code > (3 if code <= -7 else 10 * max(1, rest[1] - rest[0]))
        if inner >= 0:
            is_plain = is_repeated(code) or code <= -9
        else:
            # A centred score has gaps in its tail, but -1 and -2 often stand beside -8 and -9.
            is_plain = is_repeated(code) and (code < -9 or (code <= -7 and inner >= -2))
        if is_apart and is_plain:
            break
        inner = below.pop()
    return [*below, *above]
