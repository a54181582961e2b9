"""Which columns' bins cost a finding, found by binning one column of the real table at a time."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Domain
from synrd_pytest.parity.observe import Observation, observe_all
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study.findings import Finding
from synrd_pytest.synthesizers.shapes import binning_without_noise

_DRAWS = 3
# Sampling alone takes up about half of an alpha, so bins that take the other half cost it.
_COSTLY_SHARE_OF_ALPHA = 0.5


def costly_bins(
    loaded: LoadedStudy, real: Mapping[Finding, Observation]
) -> dict[Finding, list[str]]:
    """For each finding, the columns whose bins alone move it far or break it, the worst first."""
    costs: dict[Finding, dict[str, float]] = {finding: {} for finding in real}
    for name, domain in loaded.study.columns.items():
        draws = _redrawn(domain, loaded.table[name])
        tables = [loaded.table.assign(**{name: next(draws)})]
        if tables[0][name].equals(loaded.table[name]):
            continue
        tables += [tables[0].assign(**{name: next(draws)}) for _ in range(1, _DRAWS)]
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


def _redrawn(domain: Domain, column: pd.Series) -> Iterator[Any]:
    """The column again and again, drawn anew within the bins that `binned` gives it."""
    rng = np.random.default_rng(0)
    if not domain.has_open_bins:
        codes = domain.encode(column)
        while True:
            yield domain.decode(codes, rng)
    values = [domain.pack(column)]
    binning = binning_without_noise([domain], values, [(0,)], rng)
    codes = binning.codes_of(values)
    while True:
        yield domain.unpack(binning.values_of(codes, rng)[0])


def _cost(real: Observation, seen: Observation) -> float:
    """The largest move of a statistic, in units of its alpha, and at least 1 if the claim fails."""
    moves = [
        abs(seen.statistics[name].value - each.value) / max(each.alpha, 1e-12)
        for name, each in real.statistics.items()
        if each.alpha is not None and name in seen.statistics and not seen.undefined
    ]
    return max([*moves, float(not seen.holds)])
