"""The days from one date to another, which a synthesizer draws in place of the second date."""

from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains.base import Array
from synrd_pytest.domains.date import Date
from synrd_pytest.domains.numeric import Integer
from synrd_pytest.errors import SynrdError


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
