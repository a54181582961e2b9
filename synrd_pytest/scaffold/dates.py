"""A `Date` domain for a column of days, or a length in place of a date close to another."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import MOST_UNBINNED_INTEGERS, Array, Date, DaysBetween
from synrd_pytest.domains.date import MONTHS_IN
from synrd_pytest.domains.grains import Months, WholeNumbers
from synrd_pytest.domains.schema import some
from synrd_pytest.domains.spelling import is_placeholder, sure_number
from synrd_pytest.files.cells import fold_name, means_missing
from synrd_pytest.files.dates import day_readings, day_text, read_days
from synrd_pytest.files.sheet import BadCell, StoredColumn
from synrd_pytest.scaffold.proposal import Guess, Proposal
from synrd_pytest.scaffold.ranges import check_outliers, guess_range, round_bounds
from synrd_pytest.study.names import named_as

_FEW_DAYS = 12
_CELLS_TRIED = 200
_COMPACT = re.compile(r"(1[89]|20)\d{6}")
_TIME_OF_DAY = re.compile(r"\d:\d\d")
_FEWEST_FOR_STEP = 3
# A spreadsheet counts days from the end of 1899. These are its numbers for 1910 and 2100.
_FIRST_SERIAL, _LAST_SERIAL = 3_654, 73_051

_FEWEST_ROWS = 30
# Two dates are close if the days between them spread over less than this share of either's span.
_CLOSE = 1 / 3
# Stata's names have at most this many characters.
_NAME_LENGTH = 32


def guess_date(column: StoredColumn, answers: Mapping[Any, int]) -> Guess | None:
    """The guess for a column of days, given the rows of each cell. None for any other column."""
    if column.numbers is None and not _look_like_days(answers):
        return None
    try:
        days = read_days(column)
    except BadCell:
        if len(answers) <= _FEW_DAYS and column.numbers is None:
            # A few days serve as well as categories, whichever way they are read.
            return None
        raise
    days = days[~np.isnan(days)]
    codes = [int(day) for day in np.unique(days) if is_placeholder(day)]
    real = days[~np.isin(days, codes)]
    if len(codes) > 3 or not len(real):
        codes, real = [], days
    distinct = np.unique(real)
    step = _step_of(distinct)
    grain = Months(distinct[0], MONTHS_IN[step]) if step else WholeNumbers()
    if len(distinct) <= _FEW_DAYS and np.ptp(grain.nearest(distinct)) >= 2 * len(distinct):
        guess = guess_periods(distinct)
        if codes:
            guess.keywords["spikes"] = [*map(day_text, codes)]
    else:
        bounds = (distinct[0], distinct[-1]) if step else _calendar_bounds(real)
        low, high, keywords = guess_range(real, bounds, codes, grain)
        texts = {key: [*map(day_text, each)] for key, each in keywords.items()}
        guess = Guess(Date, (day_text(low), day_text(high)), {"step": step} if step else {})
        guess.keywords |= texts
    guess.notes += check_outliers(real, day_text)
    if codes:
        guess.notes.append(
            f'Check {some([*map(day_text, codes)])}, which may mean "unknown"; '
            "if so, move it from spikes= to missing=[...]."
        )
    if any(_TIME_OF_DAY.search(str(cell)) for cell in answers):
        guess.notes.append("The time of day is dropped.")
    return guess


def check_serial_numbers(name: str, column: StoredColumn) -> list[str]:
    """A note for a column that is named like a date, and mostly holds a spreadsheet's days."""
    if not named_as(name, "date") or column.numbers is not None:
        return []
    cells = [cell for cell in column.distinct()[1] if not means_missing(cell)]
    numbers = filter(None, map(sure_number, cells))
    serials = [number for number in numbers if _FIRST_SERIAL <= number < _LAST_SERIAL]
    if not serials or len(serials) < len(cells) / 2:
        return []
    return [
        f"{name!r} is named like a date, but holds numbers, which are not read as dates. They may "
        "be a spreadsheet's serial numbers, where 43831 is 2020-01-01. If so, format "
        "the column as dates, save the file, and run `synrd init` again."
    ]


def guess_periods(days: Array) -> Guess:
    """A domain that holds just these days, which rise: by a step if none is skipped."""
    bounds = (day_text(days[0]), day_text(days[-1]))
    step = _step_of(days)
    grain = Months(days[0], MONTHS_IN[step]) if step else WholeNumbers()
    if np.ptp(grain.nearest(days)) == len(days) - 1:
        return Guess(Date, bounds, {"step": step or "day"})
    return Guess(Date, bounds, {"days": [*map(day_text, days)]})


def _step_of(days: Array) -> str | None:
    """The step of rising days that are all the same day of their year, or of their month."""
    fitting = (step for step, n in MONTHS_IN.items() if Months(days[0], n).holds(days).all())
    return next(fitting, None) if len(days) >= _FEWEST_FOR_STEP else None


def _look_like_days(answers: Mapping[Any, int]) -> bool:
    """Whether most rows hold days. Bare numbers must nearly all be days of recent centuries."""
    tried = dict(list(answers.items())[:_CELLS_TRIED])
    numbers = [cell for cell in tried if str(cell).isdigit()]
    dated = sum(
        count
        for cell, count in tried.items()
        if (cell not in numbers or _COMPACT.fullmatch(str(cell))) and day_readings(cell)
    )
    return dated > (0.8 if len(numbers) == len(tried) else 0.5) * sum(tried.values())


def _calendar_bounds(days: Array) -> tuple[float, float]:
    """The ends of the months or years that hold the days, unless each day can have a level."""
    span = days.max() - days.min()
    if span < MOST_UNBINNED_INTEGERS:
        return int(days.min()), int(days.max())
    periods = "datetime64[Y]" if span > 1000 else "datetime64[M]"
    first, last = np.array([days.min(), days.max()]).astype("datetime64[D]").astype(periods)
    low, end = np.array([first, last + 1]).astype("datetime64[D]").astype(int).tolist()
    return low, end - 1


def propose_lengths(proposal: Proposal, table: pd.DataFrame) -> None:
    """Put a `DaysBetween` in place of each date that stays close to an earlier, complete one.

    `table` gains the columns of the lengths.
    """
    dates = [name for name, guess in proposal.columns.items() if _is_plain_date(guess)]
    days = {name: (table[name] - pd.Timestamp(0).as_unit("us")).dt.days for name in dates}
    starts: list[str] = []
    for end in sorted(dates, key=lambda name: (days[name].hasnans, days[name].mean())):
        close = [
            s for s in starts if _are_close(days[s], days[end]) and proposal.may_derive(end, s)
        ]
        if close:
            start = min(close, key=lambda name: _spread(days[end] - days[name]))
            _replace(proposal, table, start, end, days[end] - days[start])
        elif not days[end].hasnans:
            starts.append(end)


def _is_plain_date(guess: Guess) -> bool:
    """False for periods, and for dates among which are codes such as 9999-12-31."""
    is_date = guess.kind is Date and not guess.conflict
    return is_date and not guess.keywords.keys() & {"spikes", "step", "days"}


def _spread(days: pd.Series) -> float:
    return float(days.quantile(0.95) - days.quantile(0.05))


def _are_close(start: pd.Series, end: pd.Series) -> bool:
    span = min(_spread(start[end.notna()]), _spread(end))
    return end.count() >= _FEWEST_ROWS and _spread(end - start) < _CLOSE * span


def _replace(
    proposal: Proposal, table: pd.DataFrame, start: str, end: str, lengths: pd.Series
) -> None:
    name, taken = f"days_to_{end}"[:_NAME_LENGTH], [*table, *proposal.left_out]
    while fold_name(name) in map(fold_name, taken):
        name += "2"
    values = lengths.dropna().to_numpy(np.float64)
    low, high, keywords = guess_range(values, round_bounds(values, whole=True), [], WholeNumbers())
    old = proposal.columns[end]
    missing = {key: value for key, value in old.keywords.items() if key == "missing"}
    note = (
        f"{end!r} lies close to {start!r}, and two dates that are drawn apart would not. So the "
        f"days between them are drawn, and {end!r} is derived."
    )
    notes = [note, *check_outliers(values, "{:.0f}".format)]
    guess = Guess(DaysBetween, (start, end, low, high), {**keywords, **missing}, notes)
    table[name] = guess.domain().unpack(lengths.to_numpy(np.float64))
    proposal.replace_column(end, {name: guess})
