"""Columns of calendar days, and of the days from one date to another.

Within the package, a day is its distance from 1 January 1970.
"""

import datetime
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains.base import Array, Missing
from synrd_pytest.domains.grains import Grain, ListedDays, Months, WholeNumbers
from synrd_pytest.domains.numeric import Integer, Numeric
from synrd_pytest.domains.spelling import is_placeholder
from synrd_pytest.errors import SynrdError

Day = str | datetime.date

MONTHS_IN = {"year": 12, "month": 1}


class Date(Numeric):
    """Calendar days from `low` to `high`, both included. Findings see them as `datetime64`.

    A day is a `datetime.date`, or text such as "2020-12-31". A time of day in the data is dropped.
    With `step="month"` or `"year"`, each value is the same day of its month or year as `low`, or
    the month's last day if `low` is. `days` lists the only days that occur, in place of a step.
    Up to 100 values each have a level of their own; more are cut into bins. `bins`, `spikes` and
    `missing` are those of `Continuous`, with days in place of numbers.

    >>> Date("2020-01-01", "2020-12-31", bins=2).code_labels()
    ['bin 2020-01-01 to 2020-07-01', 'bin 2020-07-02 to 2020-12-31']
    >>> Date("2020-01-31", "2020-03-31", step="month").code_labels()
    ['value 2020-01-31', 'value 2020-02-29', 'value 2020-03-31']
    """

    whole = True
    has_zero = False
    _gap_ratio = 10

    def __init__(
        self,
        low: Day,
        high: Day,
        *,
        step: str | None = None,
        days: Sequence[Day] | None = None,
        bins: int | Sequence[Day] | None = None,
        spikes: Sequence[Day] = (),
        missing: Missing = False,
    ) -> None:
        if isinstance(spikes, str):
            raise SynrdError(f"Date: spikes= takes a list, as in spikes=[{spikes!r}]")
        if isinstance(bins, str):
            raise SynrdError(f"Date: bins= takes a count or a list of days, not {bins!r}")
        if step not in (None, "day", *MONTHS_IN):
            raise SynrdError(f'Date: step= takes "day", "month" or "year", not {step!r}')
        if days is not None and (isinstance(days, str) or not isinstance(days, Iterable)):
            raise SynrdError(f"Date: days= takes a list, as in days=[{days!r}]")
        if days is not None and step is not None:
            raise SynrdError("Date takes step= or days=, not both")
        self._days = None if days is None else sorted({self._number(d, "a day") for d in days})
        super().__init__(low, high, step=step, bins=bins, spikes=spikes, missing=missing)  # type: ignore[arg-type]
        self._check_bounds_are_days()

    def _check_bounds_are_days(self) -> None:
        """Refuse a range that runs on to a code, where no edge tells where the real days end."""
        for role, day in (("low", self.low), ("high", self.high)):
            is_code = day in (*self.spikes, *self._missing_numbers)
            if is_code and self.has_bins and self._show(day).startswith(("0001", "9")):
                raise SynrdError(
                    f"{self!r}: {role} is a code, so days would be drawn from the centuries "
                    f"between it and the real ones. Set {role} to a real day; spikes= and "
                    "missing= may lie outside the range"
                )

    def _grain(self) -> Grain:
        if self._days is None:
            months = MONTHS_IN.get(str(self.step))
            return Months(self.low, months) if months else WholeNumbers()
        if self._days[:1] + self._days[-1:] != [self.low, self.high]:
            raise SynrdError(f"{self!r}: the first and the last of days= must be low and high")
        return ListedDays(self._days)

    def _off_grain_remedy(self) -> str:
        if self._days is not None:
            return "Add the day to days=, or correct it"
        return (
            f"Each value must be the same day of its {self.step} as low, "
            "so correct low or step=, or move the dates to that day"
        )

    def _code_number(self, code: Any) -> float | None:
        return None if np.isnan(number := _day_number(code)) else number

    def _looks_like_code(self, number: float) -> bool:
        return is_placeholder(number)

    def _number(self, value: Any, role: str) -> float:
        if np.isnan(number := _day_number(value)):
            raise SynrdError(f"Date: {role} must be a day such as '2020-12-31', not {value!r}")
        return int(number)

    @property
    def holds_integers(self) -> bool:
        return False

    def _numbers(self, column: pd.Series) -> Array:
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            column = column.dt.tz_localize(None)
        if isinstance(column.dtype, np.dtype) and column.dtype.kind == "M":
            days = column.to_numpy().astype("datetime64[D]")
            return np.where(np.isnat(days), np.nan, days.astype(np.int64))
        positions, distinct = pd.factorize(column)
        return np.array([*map(_day_number, distinct), np.nan])[positions]

    def _values(self, numbers: Array) -> Array:
        return numbers.astype("datetime64[D]").astype("datetime64[us]")

    def unpack(self, packed: Array) -> Array:
        return self._values(packed)

    def _show(self, number: float) -> str:
        return str(np.datetime64(int(number), "D"))

    def _bounds(self) -> str:
        return f"{self._show(self.low)!r}, {self._show(self.high)!r}"

    def describe(self) -> dict[str, Any]:
        return {
            "type": "date",
            "low": self._show(self.low),
            "high": self._show(self.high),
            "edges": [self._show(edge) for edge in self.edges],
            "spikes": [self._show(spike) for spike in self.spikes],
            **self._described_missing(),
            **({} if self.step is None else {"step": self.step}),
            **({} if self._days is None else {"days": [*map(self._show, self._days)]}),
        }


def _day_number(value: Any) -> float:
    """The number of a date, or of text in ISO 8601 form. Anything else gives NaN."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = datetime.datetime.fromisoformat(value)
    if isinstance(value, datetime.datetime) and value is not pd.NaT:
        value = value.date()
    if not isinstance(value, datetime.date | np.datetime64) or pd.isna(value):
        return np.nan
    return float(np.datetime64(value).astype("datetime64[D]").astype(np.int64))


class DaysBetween(Integer):
    """The days from the date in the column `start` to that in `end`, from `low` to `high`.

    Two close dates that are drawn apart make a stay of days into one of weeks. So declare `start`
    as a `Date`, and this length in place of `end`. The data file needs only the two dates, and
    `end` becomes a derived column. `missing` is said of `end`, and the other keywords are those
    of `Integer`.

    >>> from synrd_pytest import Study
    >>> stays = pd.DataFrame({"admitted": ["2020-02-27"], "discharged": ["2020-03-02"]})
    >>> columns = {
    ...     "admitted": Date("2020-01-01", "2020-12-31"),
    ...     "days": DaysBetween("admitted", "discharged", 0, 60),
    ... }
    >>> Study("stays", data=stays, columns=columns).load()
        admitted  days discharged
    0 2020-02-27     4 2020-03-02
    """

    def __init__(
        self, start: str, end: str, low: int, high: int, *, missing: Any = False, **keywords: Any
    ) -> None:
        if not (isinstance(start, str) and isinstance(end, str)) or start == end:
            raise SynrdError(
                "DaysBetween starts with the names of two columns of dates, as in "
                f"DaysBetween('admitted', 'discharged', 0, 60), not with {start!r} and {end!r}"
            )
        self.start, self.end = start, end
        super().__init__(low, high, **keywords)
        self._declare_missing(missing or False)
        # The codes stand in the cells of `end`, so a length that equals one is still a length.
        self._end_codes, self.missing_codes = list(self.missing_codes), ()
        self._lay_out_codes()

    def _bounds(self) -> str:
        return f"{self.start!r}, {self.end!r}, {super()._bounds()}"

    def describe(self) -> dict[str, Any]:
        codes = {"missing_codes": self._end_codes} if self._end_codes else {}
        return {**super().describe(), **codes}

    def end_domain(self, start: Date) -> Date:
        """The domain that reads the cells of `end`. It is the lengths that are checked."""
        low, high = np.array([start.low + self.low, start.high + self.high], "datetime64[D]")
        return Date(low, high, missing=self._end_codes or True)

    def lengths(self, dates: pd.DataFrame, start: Date) -> Array:
        """Each row's length, or NaN where it lacks one of the two dates."""
        return start._numbers(dates[self.end]) - start._numbers(dates[self.start])

    def end_dates(self, table: pd.DataFrame, name: str) -> Array:
        """The dates of `end`, in a table whose column `name` holds the lengths."""
        starts = table[self.start].to_numpy()
        return starts + table[name].to_numpy(float).astype("timedelta64[D]")
