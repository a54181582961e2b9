"""Whether two runs scored the same finding, judged by what it gives and by its code."""

import math

from synrd_pytest.parity.measurements import ProbeOutcome, Result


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
        # A later version may add probes, after those that an earlier one has.
        probes = zip(old["behaviour"]["probes"], new["behaviour"]["probes"], strict=False)
        if not all(_same_answer(one, other, alphas[0]) for one, other in probes):
            return "it gives different answers on resampled and shuffled rows"
    if _was_edited(old, new):
        return "its code was edited, and the probe tables cannot show that its claim is the same"
    return None


def _was_edited(old: Result, new: Result) -> bool:
    """Results of 0.1.0 and 0.2.0 have a hash only of what is in the finding's own file."""
    before, after = (each["behaviour"] and each["behaviour"]["code"] for each in (old, new))
    return before != after if before and after else old["definition"] != new["definition"]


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
