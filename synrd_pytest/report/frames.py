"""A document's records as DataFrames, whose columns do not depend on the run."""

from collections.abc import Iterator, Mapping
from typing import Any, get_type_hints

import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.measurements import Result, StatisticRecord
from synrd_pytest.results.document import Document, StudySummary, Summary

_IDENTITY = {"study": str, "finding": str, "synthesizer": str, "epsilon": float}
_INTERVAL = list[float] | None
_COMBINED = {
    "combined_estimate": float,
    "combined_interval": _INTERVAL,
    "combined_confidence": float,
    "combined_is_95_percent": bool,
}
_SINGLE = (str, str | None, int, bool)


def frame_of(document: Document, level: str) -> pd.DataFrame:
    """The records of one level. An interval gives two columns, and null numbers are NaN."""
    levels: dict[str, tuple[Any, dict[str, Any]]] = {
        "findings": (document["results"], get_type_hints(Result) | {"verdict": str}),
        "statistics": (
            _statistics(document),
            {"statistic": str} | get_type_hints(StatisticRecord) | _COMBINED | _IDENTITY,
        ),
        "studies": (document["by_study"], get_type_hints(StudySummary)),
        "summary": (document["summary"], get_type_hints(Summary)),
    }
    if level not in levels:
        raise SynrdError(f"the level is one of {', '.join(levels)}, not {level!r}")
    records, hints = list(levels[level][0]), levels[level][1]
    columns = {}
    for key in dict.fromkeys([*filter(hints.__contains__, _IDENTITY), *hints]):
        values = [record[key] for record in records]
        if hints[key] == _INTERVAL:
            for at, end in enumerate(("low", "high")):
                ends = [pair[at] if pair else None for pair in values]
                columns[key.replace("interval", end)] = pd.Series(ends, dtype=float)
        elif hints[key] in (float, float | None, int | None):
            columns[key] = pd.Series(values, dtype=float)
        elif hints[key] in _SINGLE:
            columns[key] = pd.Series(
                values, dtype=hints[key] if hints[key] in (int, bool) else None
            )
    return pd.DataFrame(columns)


def _statistics(document: Document) -> Iterator[Mapping[str, Any]]:
    for result in document["results"]:
        for name, statistic in result["statistics"].items():
            combined = statistic["combined"]
            yield {
                **result,
                **statistic,
                "statistic": name,
                "combined_estimate": combined and combined["estimate"],
                "combined_interval": combined and combined["interval"],
                "combined_confidence": combined and combined["confidence"],
                "combined_is_95_percent": bool(combined and combined["is_95_percent"]),
            }
