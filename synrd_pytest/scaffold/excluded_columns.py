"""Columns that a study should leave out: identifiers, free text and times of day."""

import re
from collections.abc import Mapping

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.domains.limits import MAX_LEVELS
from synrd_pytest.files.cells import fold_name
from synrd_pytest.study.names import named_as

_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?!\.?\d)|\d{1,2}:\d\d")
_FEW = 20


def _is_named_identifier(name: str, distinct: int, rows: int) -> bool:
    is_fine = distinct == rows > 1 or distinct > max(_FEW, rows / 20)
    return is_fine and named_as(name, "identifier", "person", "household")


def why_integers_are_excluded(name: str, values: Array) -> str | None:
    """Why a column of whole numbers, in the order of its rows, is not data to analyse."""
    rows, distinct = len(values), len(np.unique(values))
    if _is_named_identifier(name, distinct, rows):
        return f"an identifier, by its name and its {distinct:,} different values"
    if distinct < rows or rows < 5 or "year" in fold_name(name):
        return None
    if values.max() - values.min() == rows - 1 and (values.min() in (0, 1) or rows > _FEW):
        return "an identifier: it numbers the rows"
    least, most = values.min(), values.max()
    # Amounts of eight digits are common, but unlike serial numbers they start with any digit.
    is_long = least >= 1e8 or (least >= 1e7 and most < 1.1 * least)
    same_length = len(f"{least:.0f}") == len(f"{most:.0f}")
    if rows > _FEW and is_long and same_length and not named_as(name, "amount"):
        return "an identifier: every row has its own long number"
    return None


def why_text_is_excluded(name: str, counts: Mapping[str, int]) -> str | None:
    """Why a column with these texts, each in so many rows, is not a set of categories."""
    rows, distinct = sum(counts.values()), len(counts)
    once = [text for text, count in counts.items() if count == 1]
    tally = f"{distinct:,} different values among {rows:,} answers"
    if distinct > _FEW and all(map(_DATE.match, counts)):
        return (
            f"times, or dates in an unknown form ({tally}); save them as numbers or year-month-day"
        )
    if len(once) > distinct / 2 and (distinct > _FEW or distinct == rows or len(once) > 3):
        words = sum(len(text.split()) for text in once) / len(once)
        if words >= 4 or (words >= 3 and distinct > _FEW):
            return f"free text: {tally}"
    named = _is_named_identifier(name, distinct, rows)
    if named or distinct == rows >= 8 or (distinct > _FEW and len(once) > rows / 2):
        return f"an identifier: {tally}"
    if distinct > MAX_LEVELS:
        return f"{tally}, and a column can have {MAX_LEVELS:,}; group the rare ones"
    return None
