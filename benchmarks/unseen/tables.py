"""These functions count codes and tidy noisy counts. They add no noise themselves."""

import numpy as np


def count(codes, sizes, axes):
    """Return the contingency table of the columns whose positions are given."""
    shape = [sizes[axis] for axis in axes]
    cells = np.ravel_multi_index([codes[axis] for axis in axes], shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(float)


def project(noisy, total):
    """Return the shares of the nearest table that has this total and no negative cell."""
    falling = np.sort(noisy, axis=None)[::-1]
    cut = np.max((falling.cumsum() - total) / np.arange(1, noisy.size + 1))
    kept = np.maximum(noisy - cut, 1e-9)
    return kept / kept.sum()


def rake(table, margins):
    """Scale a positive table until it is close to the given margin along each axis."""
    for _ in range(8):
        for axis, margin in enumerate(margins):
            others = tuple(other for other in range(table.ndim) if other != axis)
            table = table * np.expand_dims(margin / table.sum(others), others)
    return table


def merge(shares, column, limit):
    """Give each code a group, joining neighbours if they are ordered and rare levels if not."""
    if len(shares) <= limit:
        return np.arange(len(shares))
    if column.ordered:
        labels = np.minimum((shares.cumsum() - shares / 2) * limit, limit - 1).astype(int)
        if column.missing:
            labels[-1] = limit
    else:
        labels = np.minimum(np.argsort(np.argsort(-shares, kind="stable")), limit - 1)
    return np.unique(labels, return_inverse=True)[1]


def pick(weights, given, rng):
    """Draw one position from each row of weights that is named in given."""
    bounds = (weights / weights.sum(1, keepdims=True)).cumsum(1)[:, :-1]
    return (rng.random((len(given), 1)) >= bounds[given]).sum(1)
