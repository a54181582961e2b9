"""How often a classifier is right, and how it errs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.analysis.columns import Array, Column, complete_rows, flags


@dataclass(frozen=True)
class Rates:
    """A classifier's rates on `n` rows. `fpr` is NaN without negatives, `fnr` without positives."""

    accuracy: float
    fpr: float
    fnr: float
    base_rate: float
    predicted_base_rate: float
    n: int


def rates(actual: Column, predicted: Column) -> Rates:
    """Score predictions against the truth. Both hold 0 and 1, or booleans."""
    return _rates(_cells(complete_rows(actual=actual, predicted=predicted)))


def rates_by_group(actual: Column, predicted: Column, by: Column) -> dict[Any, Rates]:
    """The rates at each value of `by` that occurs."""
    rows = complete_rows(actual=actual, predicted=predicted, by=by)
    cells = _cells(rows)
    codes, groups = pd.factorize(rows["by"], sort=True)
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
