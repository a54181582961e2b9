"""A start and a length in place of two dates that lie close together."""

import numpy as np
import pandas as pd

from synrd_pytest.domains import Date, DaysBetween, Integer
from synrd_pytest.domains.grains import WholeNumbers
from synrd_pytest.files.spelling import fold_name
from synrd_pytest.scaffold.proposal import Guess, Proposal
from synrd_pytest.scaffold.ranges import check_bins, check_outliers, guess_range, round_bounds

_FEWEST_ROWS = 30
# Two dates are close if the days between them spread over less than this share of either's span.
_CLOSE = 1 / 3
# Stata's names have at most this many characters.
_NAME_LENGTH = 32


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
    return guess.kind is Date and not guess.keywords.keys() & {"spikes", "step", "days"}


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
    old, domain = proposal.columns[end], Integer(low, high, **keywords)  # type: ignore[arg-type]
    missing = {key: value for key, value in old.keywords.items() if key == "missing"}
    note = (
        f"{end!r} lies close to {start!r}, and two dates that are drawn apart would not. So the "
        f"days between them are drawn, and {end!r} is derived."
    )
    notes = [note, *check_bins(domain, pd.Series(values)), *check_outliers(values, "{:.0f}".format)]
    guess = Guess(DaysBetween, (start, end, low, high), {**keywords, **missing}, notes)
    table[name] = guess.domain().unpack(lengths.to_numpy(np.float64))
    proposal.replace_column(end, {name: guess})
