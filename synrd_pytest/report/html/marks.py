"""The page's small graphics, as numbers for its style sheet."""

import math
from collections.abc import Iterable
from typing import get_args

from synrd_pytest.parity.measurements import FindingVerdict, Result, StatisticRecord
from synrd_pytest.report.grid import FindingRow

SHADES = 5
# The widest that an axis gets, in alphas either side of the real value.
_REACH = 12


def shade(rate: float) -> int:
    """Which fifth of the scale a rate is in, as it is printed."""
    return min(SHADES - 1, cell_percent(rate) * SHADES // 100)


def cell_percent(rate: float) -> int:
    """A rate in whole percent, where 0 and 100 are exact. `filters.js` rounds in the same way."""
    rounded = math.floor(100 * rate + 0.5 + 1e-6)
    return rounded if rate in (0, 1) else min(99, max(1, rounded))


def verdict_choices(results: Iterable[Result]) -> list[str]:
    """The verdicts to filter by. A fragile finding is lost too."""
    given = {result["verdict"] for result in results}
    if "fragile" in given:
        given.add("lost")
    return [verdict for verdict in get_args(FindingVerdict) if verdict in given]


def flags(result: Result) -> list[str]:
    """What was declared of a finding."""
    declared = {
        "claims no effect": result["null"],
        "fragile": result["fragile"],
        "unreplicated": result["verdict"] == "unreplicated",
        "in no rate": not result["scored"],
    }
    return [flag for flag, holds in declared.items() if holds]


class Axis:
    """One statistic's scale, which every run shares. Places run from 0 to 100."""

    def __init__(self, records: Iterable[StatisticRecord]) -> None:
        records = list(records)
        self.first = first = records[0]
        real, alpha = first["real"], first["alpha"] or 0.0
        drawn = [each[end] for each in records for end in ("low", "high")]
        values = [value for value in (*drawn, first["published"]) if value is not None]
        low, high = min(real - 1.5 * alpha, *values, real), max(real + 1.5 * alpha, *values, real)
        if alpha:  # One wild run must not shrink the band to a line.
            low, high = max(low, real - _REACH * alpha), min(high, real + _REACH * alpha)
        margin = (high / 25 - low / 25) or abs(real) or 1.0
        self.low, self.high = low - margin, high + margin
        combined = next(filter(None, (each["combined"] for each in records)), None)
        self.real_interval = combined["real_interval"] if combined else None

    def place(self, value: float) -> float:
        """Where a value falls; one beyond the axis is put at its end."""
        share = (value - self.low) / (self.high - self.low)
        return round(100 * min(1.0, max(0.0, share)), 1)


def axes(row: FindingRow) -> dict[str, Axis]:
    """An axis for each statistic of a finding, those with an alpha first."""
    statistics = [result["statistics"] for result in row.cells.values()]
    names = dict.fromkeys(name for each in statistics for name in each)
    made = {name: Axis(each[name] for each in statistics if name in each) for name in names}
    return dict(sorted(made.items(), key=lambda pair: pair[1].first["alpha"] is None))
