"""The ways in which one name, label, number or missing value gets written."""

import re
from typing import Any

import pandas as pd

from synrd_pytest.domains.spelling import (
    fold,
    readings,
)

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
_BETWEEN_WORDS = re.compile(r"[\s_.()\[\]-]+")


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


def is_word(cell: Any) -> bool:
    """Whether a cell holds text that is not a number."""
    return isinstance(cell, str) and not is_blank(cell) and not readings(cell)


def shown_decimal(number: dict[str, float]) -> str | None:
    """The decimal mark that a cell's `readings` show, if they allow only one."""
    return next(iter(number)) if len(number) == 1 else None


def list_as_missing(cell: Any) -> str:
    """The remedy for a cell that cannot be read."""
    return f'declare missing=[{cell!r}] if it means "no answer"'
