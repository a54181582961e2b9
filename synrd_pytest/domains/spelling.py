"""The spellings of one value, by which a domain knows its levels and its codes for "missing"."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_PUNCTUATION = str.maketrans("‘’“”–—−", "''\"\"---", "\0\u200b\ufeff")
# Not NFKC, which would make 102 of 10².
_SIGNS = str.maketrans("−－．，", "--.,")

_REFUSAL_CODE = re.compile(r"-[1-9]|[89]|-?(9+[6-9]|99+5|88+|77+|666+)")
_PLACEHOLDER = re.compile(r"(0001|1582|1753|1800|1899|1900|2099|2999|9\d\d\d)-.*")


def fold(text: str) -> str:
    """Text without its letter case, spare spaces and typography."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).casefold().split())


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"(?!0)\d{{1,3}}(?P<gap>[{thousands}'’ \xa0\u202f\u2009])\d{{3}}(?:(?P=gap)\d{{3}})*"
    fraction = rf"[{decimal}]\d"
    # No number has both an exponent and thousands separators.
    ungrouped = rf"(?:\d+(?:{fraction}*)?|{fraction}+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"[+-]?(?:{grouped}(?:{fraction}*)?|{ungrouped})")


_WHOLE = re.compile(r"([+-]?\d+)(?:[.,]0*)?")
_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def readings(cell: Any) -> dict[str, float]:
    """The number in a cell under each decimal mark that fits it.

    `1,5` has one reading and `15` two equal ones; `1,500` has two that differ.
    """
    if not isinstance(cell, str):
        return dict.fromkeys(_NUMBERS, cell) if isinstance(cell, int | float) else {}
    text = cell.strip().translate(_SIGNS)
    found = {}
    for mark, pattern in _NUMBERS.items():
        if match := pattern.fullmatch(text):
            digits = text.replace(match["gap"], "") if match["gap"] else text
            found[mark] = number = float(digits.replace(mark, "."))
            if 2**53 <= abs(number) < 1e30 and (whole := _WHOLE.fullmatch(digits)):
                # A float would merge neighbouring codes of this size.
                found[mark] = int(whole[1])
    return found


def sure_number(cell: Any) -> float | None:
    """The number in a cell, unless there is none or it depends on the decimal mark."""
    numbers = set(readings(cell).values())
    return numbers.pop() if len(numbers) == 1 else None


def matcher(codes: Sequence[Any]) -> Callable[[Any], bool]:
    """Tells whether a cell spells one of the codes.

    >>> [*map(matcher(["N", -9]), [" n", "-9,0", -9.0, 9, "No"])]
    [True, True, True, False, False]
    """
    texts = {fold(code) for code in codes if isinstance(code, str)}
    numbers = {sure_number(code) for code in codes} - {None}
    return lambda cell: (
        (isinstance(cell, str) and fold(cell) in texts)
        or (bool(numbers) and sure_number(cell) in numbers)
    )


def is_spelled_as_code(value: float) -> bool:
    """Whether a number is one of those, such as -9 or 999, that often mean "no answer"."""
    return float(value).is_integer() and bool(_REFUSAL_CODE.fullmatch(str(int(value))))


def is_placeholder(day: float) -> bool:
    """Whether databases and statistics packages write this day for "unknown" or "not yet"."""
    return bool(_PLACEHOLDER.fullmatch(str(np.datetime64(int(day), "D"))))
