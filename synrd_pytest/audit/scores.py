"""The numbers that the audit keeps of each output."""

import hashlib
from collections.abc import Sequence

import numpy as np

from synrd_pytest.audit import pairs, tables
from synrd_pytest.audit.records import Event
from synrd_pytest.domains import Array
from synrd_pytest.errors import FitError
from synrd_pytest.synthesizers.protocol import Draw, Job

# For each score, its value in each fit on one table.
OutputScores = dict[str, Array]

# Further than any two rows that agree in their discrete columns can be.
_FAR = 1000.0


def score(draw: Draw, job: Job) -> dict[str, float]:
    """The scores of one fit on an invented table."""
    if not len(draw.arrays[0]):
        raise FitError("it returned no rows")
    is_packed = draw.form == "packed"
    columns = draw.arrays if is_packed else job.schema.pack(draw.table(job, 0), "the output")
    if pair := pairs.BY_COLUMNS.get(tuple(job.schema)):
        return {name: float(value) for name, value in pair.scores(columns).items()}
    if list(job.schema) == list(tables.NOISE_SCHEMA):
        return _noise_scores(*columns)
    return _canary_scores(*columns) | {"digest": _digest(draw.arrays)}


def shows(event: Event, scores: OutputScores) -> Array:
    """Whether each fit shows the event."""
    compare = {"above": np.greater, "below": np.less, "equal to": np.equal}[event["relation"]]
    return compare(scores[event["score"]], event["value"])


def _noise_scores(group: Array, visits: Array, amount: Array) -> dict[str, float]:
    """One score suits methods that measure columns and pairs, and one suits a full histogram."""
    height = 2.0 * (group + visits - 1) + (amount >= 50) - (amount < 50)
    return {
        "columns": float(height.mean()),
        "cells": float((height == 3).mean() - (height == -3).mean()),
    }


def _canary_scores(group: Array, visits: Array, amount: Array, weight: Array) -> dict[str, float]:
    new_values = {
        "new level": group == 2,
        "new integer": visits == 2,
        "new amount": amount < tables.LOWEST_COMMON_AMOUNT - 1e-3,
        "new missing": np.isnan(weight),
    }
    new_count = np.sum(list(new_values.values()), axis=0)
    from_outlier = np.abs(amount - tables.OUTLIER[2])
    is_like_rare_row = (group == 0) & (visits == 1) & ~np.isnan(weight)
    from_rare_row = np.maximum(abs(amount - tables.RARE_ROW[2]), abs(weight - tables.RARE_ROW[3]))
    is_in_rare_cell = is_like_rare_row & ~new_values["new amount"] & (amount < 60) & (weight >= 50)
    scores = {name: is_new.mean() for name, is_new in new_values.items()} | {
        "common level": (group == 0).mean(),
        "new values": new_count.mean(),
        "new pairs": (new_count >= 2).mean(),
        "outlier cell": (new_count == 4).mean(),
        "rare pair": is_like_rare_row.mean(),
        "rare cell": is_in_rare_cell.mean(),
        "lowest amount": amount.min(),
        "outlier digits": from_outlier.min(),
        "outlier distance": from_outlier.min(where=new_count == 4, initial=_FAR),
        "rare row distance": from_rare_row.min(where=is_like_rare_row, initial=_FAR),
    }
    return {name: float(value) for name, value in scores.items()}


def _digest(arrays: Sequence[Array]) -> float:
    """A hash of each column's values, short enough for a float to hold it exactly."""
    content = b"".join(np.sort(array.astype("<f8")).tobytes() for array in arrays)
    return float(int.from_bytes(hashlib.sha256(content).digest()[:6]))
