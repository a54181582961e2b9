"""How often a classifier is right, and how it errs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from synrd_pytest.analysis.columns import Array, Column, complete_rows, flags, levels_of
from synrd_pytest.analysis.stand_ins import accepts_stand_ins


@dataclass(frozen=True)
class Rates:
    """A classifier's rates on `n` rows. `fpr` is NaN without negatives, `fnr` without positives.

    >>> rates([1, 0], [1, 1])
    Rates(accuracy=0.5, fpr=1.0, fnr=0.0, base_rate=0.5, predicted_base_rate=1.0, n=2)
    """

    accuracy: float
    fpr: float
    fnr: float
    base_rate: float
    predicted_base_rate: float
    n: int


@accepts_stand_ins
def rates(actual: Column, predicted: Column) -> Rates:
    """Score predictions against the truth. Both hold 0 and 1, or booleans.

    >>> rates(actual=[1, 1, 0, 0], predicted=[1, 0, 0, 0]).fnr
    0.5
    """
    rows, _ = complete_rows(actual=actual, predicted=predicted)
    return _rates(_cells(rows))


@accepts_stand_ins
def rates_by_group(actual: Column, predicted: Column, by: Column) -> dict[Any, Rates]:
    """The rates at each value of `by` that occurs.

    >>> rates_by_group([1, 0, 1, 0], [1, 0, 1, 1], by=["a", "a", "b", "b"])["b"].accuracy
    0.5
    """
    rows, _ = complete_rows(actual=actual, predicted=predicted, by=by)
    cells = _cells(rows)
    codes, groups = levels_of(rows["by"])
    return {group: _rates(cells[codes == code]) for code, group in enumerate(groups.tolist())}


def _cells(rows: dict[str, Array]) -> Array:
    """Each row's cell of the confusion matrix."""
    return 2 * flags(rows["actual"], "actual") + flags(rows["predicted"], "predicted")


def _rates(cells: Array) -> Rates:
    tn, fp, fn, tp = np.bincount(cells, minlength=4).tolist()
    return Rates(
        accuracy=(tn + tp) / len(cells),
        fpr=fp / (fp + tn) if fp + tn else math.nan,
        fnr=fn / (fn + tp) if fn + tp else math.nan,
        base_rate=(fn + tp) / len(cells),
        predicted_base_rate=(fp + tp) / len(cells),
        n=len(cells),
    )
