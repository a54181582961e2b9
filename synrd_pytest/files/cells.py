"""What a single cell holds: a name, a word, a blank, a missing value or a guarded formula."""

import datetime
import decimal
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from synrd_pytest.domains.spelling import fold, readings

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

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[+-]\d*\.?\d+([eE][+-]?\d+)?")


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


def guarded(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it.

    >>> guarded("-9 refused"), guarded("-9")
    ("'-9 refused", '-9')
    """
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """The text that `guarded` made this cell from. Any other apostrophe stays.

    >>> unguarded("'-9 refused"), unguarded("'s-Hertogenbosch")
    ('-9 refused', "'s-Hertogenbosch")
    """
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell


def is_single_precision(series: pd.Series) -> bool:
    """Whether the numbers are floats of 32 bits."""
    return series.dtype.kind == "f" and series.dtype.itemsize == 4


def cells_of(series: pd.Series) -> pd.Series:
    """Numbers, text and nulls. A duration becomes seconds, and a date its ISO 8601 text."""
    series = series.reset_index(drop=True)
    if is_single_precision(series):
        return floats_as_shown(pa.array(series.to_numpy("float32", na_value=np.nan)))
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return series
    positions, distinct = pd.factorize(series)
    if isinstance(series.dtype, pd.CategoricalDtype):
        distinct = distinct.astype(series.dtype.categories.dtype)
    if is_single_precision(distinct):
        distinct = cells_of(pd.Series(distinct))
    cells = np.array([*map(plain_cell, distinct), None], object)
    return pd.Series(cells[positions], dtype=object)


def plain_cell(value: Any) -> Any:
    """A number, text or None. Booleans become text, which keeps TRUE apart from 1."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) is int or isinstance(value, str):
        return value
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float | decimal.Decimal):
        return (
            int(value) if float(value).is_integer() and abs(float(value)) < 2**63 else float(value)
        )
    return str(value).removesuffix(" 00:00:00")


def floats_as_shown(numbers: Any) -> pd.Series:
    """Floats of the digits that are shown: a single-precision 0.1 is 0.1, not 0.10000000149."""
    return numbers.cast(pa.string()).cast(pa.float64()).to_pandas()
