"""Measuring what a study's survey weights add up to, where no public totals say so."""

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.methods.binning.survey import Counter
from synrd_pytest.study.weights import WeightedRows, public_totals, weights_in
from synrd_pytest.synthesizers.protocol import Job

_SHARE = 0.2
# The model's account of the weight beyond the clip rests on few rows, and may be off by all of it.
_DOUBT_IN_TAIL = 1.0
# Noise can give any total, but the model's is not off by more than this factor.
_FURTHEST = 4


class Weighing:
    """The weights of a job whose totals are to be measured, and their `share` of the budget."""

    def __init__(self, job: Job) -> None:
        self._job, layout = job, job.layout
        self._columns = layout.long_columns if layout else job.schema
        self._unit = layout.unit if layout else None
        public = public_totals(self._columns, self._unit)
        known = {each.weight for each in public if each.is_whole}
        self._unknown = [name for name in weights_in(self._columns) if name not in known]
        self.has_weights = bool(weights_in(self._columns))
        self.share = _SHARE if self._unknown else 0.0

    def measure(self, drawn: pd.DataFrame, units: float, counter: Counter) -> dict[str, float]:
        """`drawn` holds some of the model's units, and `units` is the number of the real ones."""
        layout, scale, found = self._job.layout, units / len(drawn), {}
        tables = [layout.to_long(each) if layout else each for each in (self._job.table, drawn)]
        for name in self._unknown:
            rows = (WeightedRows(each, name, self._columns, self._unit) for each in tables)
            real, model = (np.bincount(each.units, each.values) for each in rows)
            cost = counter.accountant.budget * self.share / len(self._unknown)
            clip = _best_clip(model, scale, counter.sigma(cost))
            clipped = counter.noisy(np.minimum(real / clip, 1).sum(keepdims=True), cost)[0] * clip
            total, expected = clipped + _tail(model, clip) * scale, model.sum() * scale
            found[name] = float(np.clip(total, expected / _FURTHEST, expected * _FURTHEST))
        return found


def _tail(weights: Array, clip: float) -> float:
    return float(np.maximum(weights - clip, 0).sum())


def _best_clip(weights: Array, scale: float, sigma: float) -> float:
    """The limit on a unit's weight at which the noise and the doubt in what is cut are least."""
    clips = np.quantile(weights, 1 - np.geomspace(1e-4, 0.5, 30))
    tails = np.array([_tail(weights, clip) * scale for clip in clips])
    return float(clips[np.hypot(sigma * clips, _DOUBT_IN_TAIL * tails).argmin()]) or 1.0
