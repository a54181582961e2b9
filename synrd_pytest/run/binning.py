"""Which columns' bins cost a finding, found by binning one column of the real table at a time."""

from collections.abc import Mapping

import numpy as np

from synrd_pytest.parity.observe import Observation, observe_all
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study.findings import Finding

_DRAWS = 3
# Sampling alone takes up about half of an alpha, so bins that take the other half cost it.
_COSTLY_SHARE_OF_ALPHA = 0.5


def costly_bins(
    loaded: LoadedStudy, real: Mapping[Finding, Observation]
) -> dict[Finding, list[str]]:
    """For each finding, the columns whose bins alone move it far or break it, the worst first."""
    costs: dict[Finding, dict[str, float]] = {finding: {} for finding in real}
    for name, domain in loaded.study.columns.items():
        column, rng = loaded.table[name], np.random.default_rng(0)
        codes = domain.encode(column)
        tables = [loaded.table.assign(**{name: domain.decode(codes, rng)})]
        if tables[0][name].equals(column):
            continue
        tables += [tables[0].assign(**{name: domain.decode(codes, rng)}) for _ in range(1, _DRAWS)]
        by_table = [observe_all(real, loaded.study.with_derived(table)) for table in tables]
        for finding, seen in zip(real, zip(*by_table, strict=True), strict=True):
            costs[finding][name] = float(np.median([_cost(real[finding], each) for each in seen]))
    return {
        finding: sorted(
            (name for name, cost in own.items() if cost >= _COSTLY_SHARE_OF_ALPHA),
            key=lambda name: -own[name],
        )
        for finding, own in costs.items()
    }


def _cost(real: Observation, seen: Observation) -> float:
    """The largest move of a statistic, in units of its alpha, and at least 1 if the claim fails."""
    moves = [
        abs(seen.statistics[name].value - each.value) / max(each.alpha, 1e-12)
        for name, each in real.statistics.items()
        if each.alpha is not None and name in seen.statistics and not seen.undefined
    ]
    return max([*moves, float(not seen.holds)])
