"""Whether two runs scored the same finding, judged by what it does and not by its source."""

import math

from synrd_pytest.labels import listed
from synrd_pytest.parity.measurements import Behaviour, ProbeOutcome, Result


def change_of(old: Result, new: Result) -> str | None:
    """What makes a finding's two results incomparable, if anything does."""
    if not new["scored"]:
        return "it is no longer scored"
    before, after = old["statistics"], new["statistics"]
    # A statistic with no alpha enters no rate, so one may come or go.
    alphas = [
        {name: each["alpha"] for name, each in side.items() if each["alpha"] is not None}
        for side in (before, after)
    ]
    if alphas[0].keys() != alphas[1].keys():
        return "its set of statistics changed"
    for name in filter(after.__contains__, before):
        was, now = before[name], after[name]
        if not _close(was["real"], now["real"]):
            return "its table or its analysis gives different values on the real table"
        if name in alphas[0] and not _close(alphas[0][name], alphas[1][name]):
            return "its alpha changed"
    if old["behaviour"] and new["behaviour"]:
        return _change_in_behaviour(old["behaviour"], new["behaviour"], alphas[0])
    return None


def _change_in_behaviour(old: Behaviour, new: Behaviour, alphas: dict[str, float]) -> str | None:
    before, after = old["thresholds"], new["thresholds"]
    if before is not None and after is not None:
        if len(before) != len(after) or not all(map(_close, before, after)):
            return f"the numbers in its assertions changed ({_shown(before)} to {_shown(after)})"
        if old["comparisons"] != new["comparisons"]:
            return "its assertions changed"
    # A later release may add probes, after those that an earlier one has.
    for one, other in zip(old["probes"], new["probes"], strict=False):
        if not _same_answer(one, other, alphas):
            return "it gives different answers on resampled and shuffled rows"
    return None


def _same_answer(one: ProbeOutcome, other: ProbeOutcome, alphas: dict[str, float]) -> bool:
    if one["holds"] != other["holds"]:
        return False
    return all(
        _close(one["values"][name], other["values"][name], alphas[name] / 100)
        for name in alphas.keys() & one["values"].keys() & other["values"].keys()
    )


def _close(one: float, other: float, slack: float = 0.0) -> bool:
    """Platforms and the versions of libraries differ a little, most of all in iterative fits."""
    return math.isclose(one, other, rel_tol=1e-3, abs_tol=max(slack, 1e-9))


def _shown(numbers: list[float]) -> str:
    return listed(f"{number:g}" for number in numbers) or "none"
