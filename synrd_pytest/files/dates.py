"""Cells as calendar days, in the order of day and month that is declared, or else shown."""

import datetime
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.domains.spelling import fold
from synrd_pytest.files.cells import list_as_missing, means_missing
from synrd_pytest.files.conventions import (
    BY_CELL,
    UNDECLARED,
    Clash,
    Conventions,
    are_enough,
    row_counts,
)
from synrd_pytest.files.sheet import BadCell, StoredColumn

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, len(name))
}
_TIME = r"(?:(?:t|,? |:)\d{1,2}:\d\d[\d:.,]*(?: ?[ap]m)?(?: ?(?:z|utc|[+-][\d:]+))?)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY_FIRST, _MONTH_FIRST = "day first", "month first"
_EITHER = (_DAY_FIRST, _MONTH_FIRST)
_FORMS = [
    (re.compile(pattern + _TIME), orders)
    for pattern, orders in (
        (r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)", _EITHER),
        (r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)", _EITHER),
        (rf"(?P<day>\d\d?)\.?[- /]?(?P<month>[a-z]+)\.?,?[- /]?{_YEAR}", _EITHER),
        (r"(?P<month>[a-z]+)\.? (?P<day>\d\d?),? (?P<year>\d{4})", _EITHER),
        # No country writes the month first with dots.
        (rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}", _EITHER),
        (rf"(?P<day>\d\d?)([-/])(?P<month>\d\d?)\2{_YEAR}", (_DAY_FIRST,)),
        (rf"(?P<month>\d\d?)([-/])(?P<day>\d\d?)\2{_YEAR}", (_MONTH_FIRST,)),
    )
]
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_REMEDY = "save dates as year-month-day, such as 2020-12-31"
_DECLARE = f"declare Study(day_first=True) or Study(day_first=False), or {_REMEDY}"
_DOTTED = re.compile(r"^\s*(\d\d?)\. ?(\d\d?)\. ?")

DayReadings = dict[str, list[int]]


def day_readings(cell: Any) -> DayReadings:
    """The days since 1970 that a cell may mean, under each order of day and month that fits it.

    A year of two digits gives a day in each of two centuries.
    """
    text = fold(str(cell))
    found = {}
    for pattern, orders in _FORMS:
        if (match := pattern.fullmatch(text)) and (days := _days(match)):
            found.update(dict.fromkeys(orders, days))
            if orders is _EITHER:
                break
    return found


def _days(match: re.Match[str]) -> list[int]:
    month = int(match["month"]) if match["month"].isdigit() else _MONTHS.get(match["month"], 0)
    days = []
    for century in (1900, 2000) if len(match["year"]) == 2 else (0,):
        try:
            day = datetime.date(century + int(match["year"]), month, int(match["day"]))
        except ValueError:
            continue
        days.append(day.toordinal() - _EPOCH)
    return days


def day_text(day: float) -> str:
    """A count of days since 1970 as year-month-day."""
    return str(np.datetime64(int(day), "D"))


def read_days(
    column: StoredColumn,
    allowed: Callable[[float], bool] = lambda day: True,
    conventions: Conventions = UNDECLARED,
) -> Array:
    """The column as days since 1970, with NaN where a value is missing. The range is not checked.

    A cell such as 01/02/2020 follows the declared order, then the column's other cells, then the
    one order under which every such cell is `allowed`. A year of two digits is in the century
    that is allowed.
    """
    positions, cells = column.distinct()
    dated = {
        cell: _readings(cell, conventions.day_first)
        for cell in cells
        if not (column.declares_missing(cell) or means_missing(cell) or cell == "NaT")
    }
    if conventions.day_first is None:
        order = _shown_order(dated, dict(zip(cells, row_counts(positions), strict=True)), allowed)
        if conventions.by_cell:
            _check_alone(dated, allowed)
    else:
        order = _DAY_FIRST if conventions.day_first else _MONTH_FIRST
    days = {cell: _one_day(cell, found[order], allowed) for cell, found in dated.items()}
    return np.array([*(days.get(cell, np.nan) for cell in cells), np.nan])[positions]


def _readings(cell: Any, day_first: bool | None) -> DayReadings:
    """The readings of a cell that must be a date, and one in the declared order."""
    found = day_readings(_DOTTED.sub(r"\1/\2/", str(cell)) if day_first is False else cell)
    if not found:
        raise BadCell(cell, f"{cell!r} is not a date; {_REMEDY}, or {list_as_missing(cell)}")
    if day_first is not None and (_DAY_FIRST if day_first else _MONTH_FIRST) not in found:
        cause = f"{cell!r} has the {next(iter(found))}, but the study declares {day_first=}"
        raise BadCell(cell, f"{cause}; correct the cell or the declaration")
    return found


def _shown_order(
    dated: dict[Any, DayReadings], rows: dict[Any, int], allowed: Callable[[float], bool]
) -> str:
    """The order that enough cells show, or else the one that the domain leaves and none denies."""
    showing: dict[str, list[Any]] = {}
    for cell, found in dated.items():
        if len(found) == 1:
            showing.setdefault(next(iter(found)), []).append(cell)
    counts = {order: sum(map(rows.__getitem__, cells)) for order, cells in showing.items()}
    if len(showing) > 1:
        common, rare = sorted(showing, key=lambda order: -counts[order])
        raise Clash(
            showing[rare][0], f"has the {rare}", showing[common][0], f"has the {common}", _REMEDY
        )
    own = next(iter(showing), None)
    unsure = [cell for cell, found in dated.items() if _has_two_orders(found)]
    if not unsure or (own and are_enough(counts[own], sum(map(rows.__getitem__, unsure)))):
        return own or _DAY_FIRST
    fitting = [o for o in _EITHER if all(any(map(allowed, dated[cell][o])) for cell in unsure)]
    if len(fitting) == 1 and own in (None, fitting[0]):
        return fitting[0]
    either = _either(dated[unsure[0]], allowed)
    if own is None:
        raise BadCell(unsure[0], f"{unsure[0]!r} {either}; {_DECLARE}")
    remedy = f"if the first is a slip, correct it, and {_DECLARE}"
    raise Clash(showing[own][0], f"has the {own}", unsure[0], either, remedy)


def _has_two_orders(found: DayReadings) -> bool:
    return len(found) == 2 and found[_DAY_FIRST] != found[_MONTH_FIRST]


def _check_alone(dated: dict[Any, DayReadings], allowed: Callable[[float], bool]) -> None:
    """Refuse a cell that the domain holds in both orders."""
    for cell, found in dated.items():
        if _has_two_orders(found) and all(any(map(allowed, days)) for days in found.values()):
            raise BadCell(cell, f"{cell!r} {_either(found, allowed)}, {BY_CELL}; {_DECLARE}")


def _either(found: DayReadings, allowed: Callable[[float], bool]) -> str:
    early, late = sorted(max(days, key=allowed) for days in found.values())
    return f"could be {day_text(early)} or {day_text(late)}"


def _one_day(cell: Any, days: list[int], allowed: Callable[[float], bool]) -> int:
    days = [day for day in days if allowed(day)] or days
    if len(days) > 1:
        either = f"{day_text(days[0])} or {day_text(days[1])}"
        raise BadCell(cell, f"{cell!r} could be {either}; {_REMEDY}")
    return days[0]
