"""A gate's failures, grouped by their likely cause.

One broken column also raises the error of its partners' pairs and of its table, and costs the
findings that use it. Those failures are its effects, and the partners are not to blame.
"""

from collections.abc import Sequence
from typing import NamedTuple

from synrd_pytest.results.document import Notice

# A failure can be an effect of one whose kind comes earlier here, in the same run and study.
_ORDER = (
    "column error",
    "repeated rows",
    "values",
    "pair error",
    "group",
    "table error",
    "conclusion_rate",
    "tolerance_rate",
    "worse finding",
)
# With more faulty columns than this in a study, the fault is not that of a single column.
_MOST_SINGLE_COLUMNS = 2


class Cause(NamedTuple):
    """The failure to look into, and those that probably follow from it."""

    failure: Notice
    effects: list[Notice]


def causes_of(failures: Sequence[Notice]) -> list[Cause]:
    """Each failure is in one cause. Those that are no test of the tables stand alone, and first."""
    causes = [Cause(each, []) for each in failures if each["kind"] not in (*_ORDER, "more")]
    tests = [each for each in failures if each["kind"] in _ORDER]
    columns = [each for each in tests if each["kind"] == "column error"]

    def is_widespread(failure: Notice) -> bool:
        return sum(_overlap(failure, each) for each in columns) > _MOST_SINGLE_COLUMNS

    def rank(failure: Notice) -> int:
        is_of_table = failure["kind"] == "table error" and is_widespread(failure)
        return -1 if is_of_table else _ORDER.index(failure["kind"])

    found: list[Cause] = []
    for failure in sorted(tests, key=rank):
        explaining = (
            cause
            for cause in found
            if _overlap(cause.failure, failure)
            and (_follows(failure, cause.failure) or is_widespread(failure))
        )
        if cause := next(explaining, None):
            cause.effects.append(failure)
        else:
            found.append(Cause(failure, []))
    # A finding can fall in a study that has no failure of its own, inside an overall fall.
    for stray in [each for each in found if each.failure["kind"] == "worse finding"]:
        hosts = (c for c in found if any(_holds(each, stray.failure) for each in c.effects))
        if (host := next(hosts, stray)) is not stray:
            host.effects.extend([stray.failure, *stray.effects])
            found.remove(stray)
    counts = [each for each in failures if each["kind"] == "more"]
    if found:
        found[-1].effects.extend(counts)
    return [*causes, *found] if found else [*causes, *(Cause(each, []) for each in counts)]


def _overlap(one: Notice, other: Notice) -> bool:
    """Whether two failures are of one run, and share a study."""
    is_same_run = (one["synthesizer"], one["epsilon"]) == (other["synthesizer"], other["epsilon"])
    return is_same_run and not set(one["studies"]).isdisjoint(other["studies"])


def _holds(rate: Notice, finding: Notice) -> bool:
    return rate["kind"] in ("conclusion_rate", "tolerance_rate") and _overlap(rate, finding)


def _follows(failure: Notice, cause: Notice) -> bool:
    """A fault in a column's own values is explained only by that column, or by repeated rows."""
    if failure["kind"] in ("column error", "values"):
        return failure["columns"] == cause["columns"] or cause["kind"] == "repeated rows"
    return failure["kind"] != "repeated rows"
