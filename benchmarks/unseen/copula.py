"""This synthesizer joins noisy margins with a noisy correlation matrix."""

from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from .accounting import gaussian_budget
from .base import Synthesizer
from .tables import count


class Copula(Synthesizer):
    """This Gaussian copula keeps monotone associations, and is private for a replaced row."""

    synrd_claim = "gaussian"
    synrd_neighbours = "replace"
    synrd_noise: ClassVar = {"measure": "statistic"}
    count_sensitivity = np.sqrt(2)

    def measure(self, statistic, sigma):
        return statistic + self.noise.normal(0, sigma, statistic.shape)

    def learn(self, codes):
        width, budget = len(codes), gaussian_budget(self.epsilon, self.delta)
        sigma = self.count_sensitivity * np.sqrt(width / (budget * (0.6 if width > 1 else 1)))
        self.digest([self.measure(count(codes, self.sizes, [i]), sigma) for i in range(width)])
        self.cuts = [ndtri(shares.cumsum()[:-1].clip(1e-12, 1 - 1e-12)) for shares in self.shares]
        self.correlation = self.correlate(codes, 0.4 * budget) if width > 1 else np.eye(1)

    def correlate(self, codes, budget):
        scores = [ndtri((each.cumsum() - each / 2).clip(1e-4, 1 - 1e-4)) for each in self.shares]
        scores = [score - score @ shares for score, shares in zip(scores, self.shares)]
        spread = np.sqrt([score**2 @ shares for score, shares in zip(scores, self.shares)])
        points = self.bound(np.column_stack([score[each] for score, each in zip(scores, codes)]))
        # Replacing a row of squared length at most d moves the matrix by at most d * sqrt(2).
        moments = self.measure(points.T @ points, len(codes) * np.sqrt(2 / budget))
        # Coarse columns understate the latent correlation, and their spread corrects for it.
        norms = np.sqrt(np.maximum(np.diag(moments), 0.1 * self.rows)) * spread.clip(0.6, 1)
        matrix = ((moments + moments.T) / (2 * np.outer(norms, norms))).clip(-1, 1)
        np.fill_diagonal(matrix, 1)
        values, vectors = np.linalg.eigh(matrix)
        matrix = (vectors * values.clip(0.01)) @ vectors.T
        return matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))

    def bound(self, points):
        """Shrink each row until its squared length is at most the number of columns."""
        return points / np.sqrt((points**2).mean(1, keepdims=True).clip(1))

    def factor(self):
        return np.linalg.cholesky(self.correlation)

    def draw(self, rows):
        latent = self.factor() @ self.rng.standard_normal((len(self.cuts), rows))
        return [np.searchsorted(cuts, values) for cuts, values in zip(self.cuts, latent)]
