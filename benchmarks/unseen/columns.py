"""Columns translate between values and codes, using only the public schema."""

import numpy as np
import pandas as pd


class Categories:
    """Each level has one code, and a last code means missing where that is allowed."""

    def __init__(self, domain):
        self.missing, self.ordered = bool(domain.get("missing")), bool(domain.get("ordered"))
        self.index = pd.Index(domain["values"], dtype=object)
        self.levels = pd.Series([*domain["values"]] + [None] * self.missing)
        self.size = len(self.levels)

    def encode(self, series):
        codes = self.index.get_indexer(pd.Index(series.astype(object), dtype=object))
        return np.where(codes < 0, self.size - 1, codes)

    def decode(self, codes, rng):
        return self.levels.to_numpy()[codes]


class Numbers:
    """Each bin and spike has one code, in order of value, and a last code may mean missing."""

    ordered = True

    def __init__(self, domain):
        self.kind, self.missing = domain["type"], bool(domain.get("missing"))
        self.low, self.high = self.numbers([domain["low"], domain["high"]])
        self.edges = self.numbers(domain["edges"])
        self.spikes = self.numbers(domain.get("spikes", []))
        if self.kind != "continuous":
            self.edges = np.ceil(self.edges)
        left, right = np.r_[self.edges[:-1], self.spikes], np.r_[self.edges[1:], self.spikes]
        order = np.argsort(left + right, kind="stable")
        self.rank = np.argsort(order)
        self.left, self.right = np.r_[left[order], np.nan], np.r_[right[order], np.nan]
        self.size = len(order) + self.missing

    def numbers(self, values):
        """Return the values as floats, counting dates in days."""
        if self.kind != "date":
            return pd.Series(values).to_numpy(dtype=float, na_value=np.nan)
        days = np.asarray(values, dtype="datetime64[D]")
        return np.where(np.isnat(days), np.nan, days.astype(float))

    def values(self, numbers):
        """Return the floats in the column's own type."""
        if self.kind == "date":
            return numbers.astype("datetime64[D]").astype("datetime64[s]")
        return numbers.astype(int) if self.kind == "integer" and not self.missing else numbers

    def encode(self, series):
        numbers = self.numbers(series)
        cells = np.searchsorted(self.edges[1:-1], numbers, side="right")
        for position, spike in enumerate(self.spikes):
            cells[numbers == spike] = len(self.edges) - 1 + position
        return np.where(np.isnan(numbers), self.size - 1, self.rank[cells])

    def decode(self, codes, rng):
        numbers = self.left[codes] + rng.random(len(codes)) * (self.right - self.left)[codes]
        if self.kind != "continuous":
            numbers = np.floor(numbers)
        return self.values(numbers.clip(self.low, self.high))
