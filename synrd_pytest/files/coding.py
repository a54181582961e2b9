"""A table's columns as Stata and SPSS hold them: numbers, with labels and a display format."""

import datetime
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Categorical, Date, Domain, Numeric
from synrd_pytest.files.labelling import as_text, has_text, level_names, missing_places, places_of
from synrd_pytest.files.sheet import Dictionary, Variable

_LARGEST_EXACT = 2**53
_MOST_DECIMALS = 15
_MOST_DERIVED_DECIMALS = 6
_LONGEST_LABEL_BYTES = 120
# SPSS has no earlier day, and neither program shows a later one.
_FIRST_DAY, _LAST_DAY = np.datetime64("1582-10-15"), np.datetime64("9999-12-31")
_EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Coded:
    """A column's cells and, from its domain and the dictionary alone, all that describes them.

    `extent` holds the codes, or the ends of the range. It is empty for text.
    `missing` are those codes that mean "missing". The cells of a date are days since 1970.
    """

    cells: pd.Series
    variable: Variable
    extent: Sequence[float] = ()
    labels: Mapping[Any, str] = field(default_factory=dict)
    missing: Sequence[float] = ()
    decimals: int = 0
    is_date: bool = False

    @property
    def is_text(self) -> bool:
        return self.cells.dtype.kind == "O"

    @property
    def width(self) -> int:
        """The characters that the longest number takes in the column's style."""
        style = self.variable.style
        if style == "E":
            return self.decimals + 8
        largest = round(max(map(abs, self.extent), default=10**11), self.decimals)
        whole = f"{int(largest):,}" if style in ("COMMA", "DOT", "DOLLAR") else str(int(largest))
        signs = (min(self.extent, default=0) < 0) + (style in ("DOLLAR", "PCT"))
        return len(whole) + signs + self.decimals + (self.decimals > 0)


def with_codes(
    table: pd.DataFrame, domains: Mapping[str, Domain], dictionary: Dictionary
) -> dict[str, Coded]:
    """Each column as numbers. Declared codes stay, and text is numbered from 1 in its order."""
    columns = {}
    for name in table:
        domain, variable = domains.get(name), dictionary.get(name, Variable())
        if isinstance(domain, Categorical):
            columns[name] = _coded_levels(table[name], domain, variable)
        elif isinstance(domain, Numeric):
            columns[name] = _coded_amounts(table[name], domain, variable)
        else:
            columns[name] = _coded_extra(table[name], Variable(variable.label))
    return columns


def _coded_extra(cells: pd.Series, variable: Variable) -> Coded:
    """A `plain_column`. What one of the programs could not hold in its own type is text."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        labels = dict(enumerate(cells.cat.categories, start=1))
        if all(0 < len(label.encode()) <= _LONGEST_LABEL_BYTES for label in labels.values()):
            codes = cells.cat.codes.astype(float).where(cells.notna()) + 1
            return Coded(codes, variable, list(labels), labels)
    elif cells.dtype.kind == "M":
        days = cells.to_numpy().astype("datetime64[D]")
        if not ((days < _FIRST_DAY) | (days > _LAST_DAY)).any():
            numbers = pd.Series(days.astype(float), cells.index).where(cells.notna())
            return Coded(numbers, variable, (0,), is_date=True)
        cells = pd.Series(days.astype(str), cells.index).where(cells.notna())
    elif cells.dtype.kind in "bif":
        numbers = cells.astype(float)
        values = numbers.dropna().unique()
        if not (abs(values) >= (2.0**1023 if cells.dtype.kind == "f" else _LARGEST_EXACT)).any():
            places = range(_MOST_DERIVED_DECIMALS)
            exact = (
                n for n in places if (np.round(values % 1, n) == np.round(values % 1, 9)).all()
            )
            extent = (values.min(initial=0), values.max(initial=0))
            kept = cells if cells.dtype == np.int64 else numbers
            return Coded(kept, variable, extent, decimals=next(exact, _MOST_DERIVED_DECIMALS))
    return Coded(as_text(cells).where(cells.notna(), ""), variable)


def _coded_amounts(cells: pd.Series, domain: Numeric, variable: Variable) -> Coded:
    extent = domain.extent
    if isinstance(domain, Date):
        days = pd.Series(domain.pack(cells), cells.index)
        return Coded(days, Variable(variable.label), extent, is_date=True)
    decimals = 0 if domain.holds_integers else variable.decimals
    if domain.step is not None:
        decimals = max(decimals or 0, *map(_decimals, (domain.step, domain.low, *domain.spikes)))
    elif decimals is None:
        # Enough to tell a hundred parts of the range apart.
        span = min(domain.high - domain.low, 1) or 1
        decimals = 2 + math.ceil(-math.log10(span))
    return Coded(cells, variable, extent, decimals=min(decimals, _MOST_DECIMALS))


def _coded_levels(cells: pd.Series, domain: Categorical, variable: Variable) -> Coded:
    places, missing = places_of(cells, domain), missing_places(domain, variable)
    numbers = [value for value in domain.values if not isinstance(value, str)]
    labels, days = list(domain.labels.values()), _days(domain)
    codes: Sequence[float]
    if days:
        codes, variable = days, Variable(variable.label)
    elif not has_text(domain) and all(abs(number) <= _LARGEST_EXACT for number in numbers):
        codes = [int(number) if number % 1 == 0 else number for number in numbers]
    elif not numbers:
        # What the source says of its own codes does not hold for new ones.
        codes, variable = range(1, len(domain.values) + 1), Variable(variable.label)
        labels = level_names(domain)
    else:
        # New codes would be mistaken for the declared numbers, so all are written as text.
        texts = np.array([*level_names(domain), ""], object)
        texts[missing] = ""
        return Coded(pd.Series(texts[places], cells.index, object), Variable(variable.label))
    by_code = dict(zip(codes, labels, strict=False))
    if not by_code:
        by_code = {code: text for code, text in variable.missing_labels.items() if code in codes}
    return Coded(
        pd.Series(np.array([*codes, np.nan] if domain.missing else codes)[places], cells.index),
        variable,
        codes,
        by_code,
        [codes[place] for place in missing],
        max(map(_decimals, codes), default=0),
        is_date=bool(days),
    )


def _days(domain: Categorical) -> list[int]:
    """The levels as days since 1970, if each is a date written as year-month-day."""
    try:
        dates = [datetime.date.fromisoformat(str(value)) for value in domain.values]
    except ValueError:
        return []
    if tuple(map(str, dates)) != domain.values:
        return []
    return [(date - _EPOCH).days for date in dates]


def _decimals(code: float) -> int:
    return len(
        np.format_float_positional(float(code), _MOST_DECIMALS).partition(".")[2].rstrip("0")
    )


def shortened(label: str, most: int, encoding: str) -> str:
    """A label that takes at most so many bytes, with an ellipsis where it was cut.

    >>> shortened("Größe in cm", 8, "utf-8")
    'Grö...'
    """
    encoded = label.encode(encoding)
    if len(encoded) <= most:
        return label
    return encoded[: most - len("...".encode(encoding))].decode(encoding, "ignore") + "..."
