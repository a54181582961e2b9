"""Rows with less sampling noise, from a model that can only draw them independently.

Many more rows are drawn than are wanted, and the pool is halved again and again. Of each pair of
rows, the one is kept that brings the kept half's counts and covariances nearer to the other half's.
Each row is kept with the same chance, so the rows still follow the model.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.domains import Domain
from synrd_pytest.methods.marginals import Codes, Table

# A pool of k times the rows has 1/k of their variance. A larger table gets a smaller multiple.
_HALVINGS, _POOL_ROWS = (2, 4), 2**15
_BLOCK_ROWS = 2**14
_PAIRS_PER_STEP = 16
_MOST_STEPS = 64
_MOST_INDICATORS = 8
_MOST_FEATURES = 64


def balanced(
    draw: Callable[[int], Codes],
    rows: int,
    domains: Sequence[Domain],
    related: Sequence[int],
    rng: np.random.Generator,
) -> Codes:
    """Rows of `draw`, balanced in each column's counts and in the covariances of `related`."""
    blocks, halvings = [], int(np.clip(np.log2(_POOL_ROWS / max(rows, 1)), *_HALVINGS))
    for start in range(0, rows, _BLOCK_ROWS):
        pool = draw(min(_BLOCK_ROWS, rows - start) << halvings)
        halver = _Halver(pool, domains, related)
        for _ in range(halvings):
            pool = halver.half(pool, rng)
        blocks.append(pool)
    return np.concatenate(blocks)


class _Halver:
    """Holds the features of each code, as they are standardised in the whole pool."""

    def __init__(self, pool: Codes, domains: Sequence[Domain], related: Sequence[int]) -> None:
        sizes = [domain.size for domain in domains]
        counts = [np.bincount(pool[:, at], minlength=size) for at, size in enumerate(sizes)]
        self._offsets = np.cumsum([0, *sizes[:-1]])
        self._weights = len(pool) / np.maximum(np.concatenate(counts), 1)
        self._features: dict[int, NDArray[np.float32]] = {}
        for at in related:
            if sum(each.shape[1] for each in self._features.values()) < _MOST_FEATURES:
                features = _features(domains[at], counts[at] / len(pool))
                self._features[at] = features.astype(np.float32)

    def half(self, pool: Codes, rng: np.random.Generator) -> Codes:
        """One row of each pair. Rows are paired in sorted order, so that they differ little."""
        order = np.lexsort([pool[:, at] for at in reversed(self._features)] or [pool[:, 0]])
        pairs = rng.permutation(order.reshape(-1, 2))
        # With a fair coin for which of a pair comes first, each is kept half of the time.
        pairs = rng.permuted(pairs, axis=1)
        step = max(_PAIRS_PER_STEP, len(pairs) // _MOST_STEPS)
        width = sum(each.shape[1] for each in self._features.values())
        count_gaps, product_gaps = (
            np.zeros(len(self._weights)),
            np.zeros((width, width), np.float32),
        )
        kept = []
        for start in range(0, len(pairs), step):
            chosen = pairs[start : start + step]
            codes = pool[chosen.ravel()]
            slots, values = codes + self._offsets, self._values(codes)
            surplus = (count_gaps * self._weights)[slots].sum(axis=1)
            surplus += ((values @ product_gaps) * values).sum(axis=1) / 2
            keeps_first = surplus[::2] <= surplus[1::2]
            signs = np.where(keeps_first[:, None], [1.0, -1.0], [-1.0, 1.0]).ravel()
            count_gaps += np.bincount(slots.ravel(), signs.repeat(pool.shape[1]), len(count_gaps))
            product_gaps += (values.T * signs.astype(np.float32)) @ values
            kept.append(np.where(keeps_first, chosen[:, 0], chosen[:, 1]))
        return pool[np.concatenate(kept)]

    def _values(self, codes: Codes) -> NDArray[np.float32]:
        parts = [features.take(codes[:, at], axis=0) for at, features in self._features.items()]
        return np.hstack([np.empty((len(codes), 0), np.float32), *parts])


def _features(domain: Domain, shares: Table) -> Table:
    """Codes × features: the amount, where codes stand for one, or else the commonest codes."""
    amounts, _ = domain.scale()
    codes = np.arange(len(shares))
    if len(amounts):
        scaled = np.divide(amounts, np.abs(amounts).max() or 1)
        features = np.column_stack([np.resize(scaled, len(codes)), codes >= len(amounts)])
    else:
        commonest = np.argsort(-shares)[: min(_MOST_INDICATORS, len(shares) - 1)]
        features = (codes[:, None] == commonest).astype(np.float64)
    features -= shares @ features
    spread = np.sqrt(shares @ features**2)
    varies = spread > 1e-9
    return features[:, varies] / spread[varies]
