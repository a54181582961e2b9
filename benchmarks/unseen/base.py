"""Every synthesizer shares this handling of seeds, schemas and frames."""

import numpy as np
import pandas as pd

from .columns import Categories, Numbers
from .tables import project


class Synthesizer:
    """A subclass learns from one array of codes per column, and draws new codes."""

    synrd_claim = "dp"
    bit_generator = np.random.PCG64

    def __init__(self, epsilon, schema, delta=1e-9, seed=None):
        self.epsilon, self.delta, self.names = epsilon, delta, list(schema)
        self.columns = [
            Categories(domain) if domain["type"] == "categorical" else Numbers(domain)
            for domain in schema.values()
        ]
        self.sizes = [column.size for column in self.columns]
        streams = np.random.SeedSequence(seed).spawn(2)
        self.noise, self.rng = (np.random.Generator(self.bit_generator(each)) for each in streams)

    def fit(self, frame):
        self.learn(self.encode(frame))
        return self

    def sample(self, rows):
        codes = self.draw(rows)
        return pd.DataFrame({name: self.decode(i, codes[i]) for i, name in enumerate(self.names)})

    def encode(self, frame):
        return [column.encode(frame[name]) for name, column in zip(self.names, self.columns)]

    def decode(self, position, codes):
        return self.columns[position].decode(codes, self.rng)

    def digest(self, margins):
        """Estimate the number of rows and each column's shares from the noisy margins."""
        self.rows = self.estimate_rows(margins)
        self.shares = [project(margin, self.rows) for margin in margins]

    def estimate_rows(self, margins):
        totals = [margin.sum() for margin in margins]
        return max(np.average(totals, weights=1 / np.array(self.sizes)), 1.0)
