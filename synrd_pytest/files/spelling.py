"""The ways in which one name, label, number or missing value gets written."""

import re
import unicodedata
from typing import Any

import pandas as pd

# As R, pandas, SQL, Excel, Stata, SPSS and SAS write them.
MISSING_WORDS = (
    *("", ".", "NA", "N/A", "<NA>", "NaN", "nan", "None", "NULL", "\\N", "#NULL!"),
    *("#N/A", "#NV", "#N/D", "#N/B"),
)
_MISSING = {word.casefold() for word in MISSING_WORDS}
_LETTERED_MISSING = re.compile(r"\.[a-z]")

# A spreadsheet exports booleans in its own language.
TRUTHS = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), True),
    **dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), False),
}

_PUNCTUATION = str.maketrans("‘’“”–—−", "''\"\"---", "\0\u200b\ufeff")
# Not NFKC, which would make 102 of 10².
_SIGNS = str.maketrans("−－．，", "--.,")
_BETWEEN_WORDS = re.compile(r"[\s_.()\[\]-]+")


def fold(text: str) -> str:
    """Text without its letter case, spare spaces and typography."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).casefold().split())


def fold_name(name: str) -> str:
    """A column's name, folded so that `Net pay`, `net_pay` and `net.pay` agree."""
    return _BETWEEN_WORDS.sub(" ", fold(name)).strip() or name


def is_blank(cell: Any) -> bool:
    """Whether a cell shows nothing."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def means_missing(cell: Any) -> bool:
    """Whether a cell is a usual way to write a missing value."""
    if not isinstance(cell, str):
        return cell is pd.NA or bool(cell != cell)
    folded = fold(cell)
    return folded in _MISSING or bool(_LETTERED_MISSING.fullmatch(folded))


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


def is_word(cell: Any) -> bool:
    """Whether a cell holds text that is not a number."""
    return isinstance(cell, str) and not is_blank(cell) and not readings(cell)


def shown_decimal(number: dict[str, float]) -> str | None:
    """The decimal mark that a cell's `readings` show, if they allow only one."""
    return next(iter(number)) if len(number) == 1 else None
