"""Measuring what a study's survey weights add up to, where no public totals say so."""

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.domains.schema import Schema
from synrd_pytest.methods.binning.survey import Counter
from synrd_pytest.study.weights import Totals, WeightedRows, public_totals, weights_in
from synrd_pytest.synthesizers.protocol import Job

# The shares of the budget for all the weights' totals, and for those within breakdowns.
_TOTAL_SHARE, _BREAKDOWNS_SHARE = 0.12, 0.06
# The model's account of the weight beyond the clip is taken to be off by this share.
_DOUBT_IN_TAIL = 0.4
# Noise can give any total, but the model's is not off by more than this factor.
_FURTHEST = 4


class Weighing:
    """The totals that are to be measured for a job, and the `share` of its budget that they get."""

    def __init__(self, job: Job) -> None:
        self._job, layout = job, job.layout
        self._columns: Schema = layout.long_columns if layout else job.schema
        self._unit = layout.unit if layout else None
        public = public_totals(self._columns, self._unit)
        breakdowns = dict.fromkeys(layout.long_names[n] if layout else n for n in job.breakdowns)
        wholes: list[tuple[str, str | None]] = []
        parts: list[tuple[str, str | None]] = []
        for name, domain in weights_in(self._columns).items():
            own = (each for each in public if each.weight == name)
            if all(None in each.sums for each in own):
                wholes.append((name, None))
            groups = (by for by in breakdowns if by not in domain.totals)
            parts += [(name, by) for by in groups if self._can_group(name, by)]
        self._shares = {each: _BREAKDOWNS_SHARE / len(parts) for each in parts}
        # The whole is scaled last, since it is measured best.
        self._shares |= {each: _TOTAL_SHARE / len(wholes) for each in wholes}
        self.share = sum(self._shares.values())
        self.has_weights = bool(weights_in(self._columns))

    def _can_group(self, weight: str, by: str) -> bool:
        fixed = self._unit.fixed if self._unit else ()
        return not self._columns[by].has_open_bins and (by in fixed or weight not in fixed)

    def measure(self, drawn: pd.DataFrame, units: float, counter: Counter) -> list[Totals]:
        """`drawn` holds some of the model's units, and `units` is the number of the real ones."""
        layout, found = self._job.layout, []
        tables = [layout.to_long(each) if layout else each for each in (self._job.table, drawn)]
        for (name, by), share in self._shares.items():
            real, model = (WeightedRows(each, name, self._columns, self._unit) for each in tables)
            cost, scale = counter.accountant.budget * share, units / len(drawn)
            groups = self._columns[by].size if by else 1
            clip = _best_clip(model, scale, counter.sigma(cost) * np.sqrt(groups))
            noisy = counter.noisy(real.sums(by, _clipped(real, clip)) / clip, cost) * clip
            misses = noisy - model.sums(by, _clipped(model, clip)) * scale
            expected = model.sums(by, model.values) * scale
            if by:
                # Only as much of the misses is believed as their noise cannot explain.
                misses *= max(0, 1 - (counter.sigma(cost) * clip) ** 2 / np.mean(misses**2))
            sums = np.clip(expected + misses, expected / _FURTHEST, expected * _FURTHEST)
            found.append(Totals(name, by, sums.tolist()))
        return found


def _clipped(rows: WeightedRows, clip: float) -> Array:
    """The weights, cut so that those of a unit add up to `clip` at most."""
    of_units = np.bincount(rows.units, rows.values)
    return rows.values * (clip / np.maximum(of_units, clip))[rows.units]


def _best_clip(model: WeightedRows, scale: float, sigma: float) -> float:
    """The clip at which the noise and the doubt in what is cut are together least."""
    of_units = np.bincount(model.units, model.values)
    clips = np.quantile(of_units, 1 - np.geomspace(1e-4, 0.5, 30))
    tails = np.array([np.maximum(of_units - clip, 0).sum() * scale for clip in clips])
    return float(clips[np.hypot(sigma * clips, _DOUBT_IN_TAIL * tails).argmin()]) or 1.0
