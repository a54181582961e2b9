"""The shape of a plan file, and the answers that are read off its points."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from synrd_pytest.parity.measurements import Interval
from synrd_pytest.parity.rates import reaches
from synrd_pytest.results.document import StudyRecord, SynthesizerRecord

FORMAT = 1


class PowerEstimate(TypedDict):
    """A finding's power at one setting. With no `epsilon`, it is that of the samples themselves."""

    rows: int
    epsilon: float | None
    extrapolated: bool
    power: float | None
    interval: Interval
    undefined_rate: float | None
    undefined_reason: str | None
    error: str | None


class Requirement(TypedDict):
    """The smallest `value` on one line of the grid that reaches the target, if any does.

    It is `clear` if its whole interval does. `falls_again` holds the larger values that miss the
    target, and `unknown` the values at which there was an error.
    """

    value: float | None
    clear: bool
    extrapolated: bool
    falls_again: list[float]
    unknown: list[float]


class RowsRequirement(Requirement):
    epsilon: float | None


class Requirements(TypedDict):
    smallest_rows: list[RowsRequirement]
    smallest_epsilon: Requirement


class FindingPlan(Requirements):
    finding: str
    claim: str
    points: list[PowerEstimate]


class PowerPlan(TypedDict):
    """A whole plan file. `docs/reference/planning.md` explains each key."""

    format: int
    settings: dict[str, Any]
    study: StudyRecord
    synthesizer: SynthesizerRecord
    rows: list[int]
    epsilons: list[float]
    findings: list[FindingPlan]
    every_finding: Requirements
    left_out: dict[str, str]
    other_plans: list["PowerPlan"]


def plans_in(plan: PowerPlan) -> list[PowerPlan]:
    """The plan of each synthesizer. A plan file is that of the first, and holds the others."""
    return [plan, *plan["other_plans"]]


def smallest(line: Mapping[float, Sequence[PowerEstimate]], target: float) -> Requirement:
    """The smallest value whose points all reach the target. Power need not rise along the line."""
    unknown = sorted(value for value, points in line.items() if any(p["error"] for p in points))
    met = {
        value: all(reaches(point["power"] or 0.0, target) for point in line[value])
        for value in sorted(line.keys() - unknown)
    }
    first = next((value for value in met if met[value]), None)
    points = () if first is None else line[first]
    lows = [(point["interval"] or [0.0])[0] for point in points]
    return {
        "value": first,
        "clear": reaches(min(lows, default=0.0), target),
        "extrapolated": any(point["extrapolated"] for point in points),
        "falls_again": [v for v in met if first is not None and v > first and not met[v]],
        "unknown": unknown,
    }
