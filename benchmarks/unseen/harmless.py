"""Each class here changes the random stream, but neither privacy nor the distribution."""

import numpy as np

from .copula import Copula
from .networks import BayesNet, MarginalTree


class TwoExponentials(BayesNet):
    """Laplace noise is drawn as the difference of two exponential variables."""

    def measure(self, counts, budget):
        up, down = self.noise.exponential(self.scale(budget), (2, *counts.shape))
        return counts + up - down


class ShuffledRows(BayesNet):
    """The synthetic rows, which are independent already, are shuffled."""

    def sample(self, rows):
        return super().sample(rows).iloc[self.rng.permutation(rows)].reset_index(drop=True)


class GumbelChoice(MarginalTree):
    """The exponential mechanism takes the highest score after adding Gumbel noise."""

    def choose(self, scores, epsilon, sensitivity):
        return int(np.argmax(scores + self.noise.gumbel(0, 2 * sensitivity / epsilon, len(scores))))


class PhiloxStreams(MarginalTree):
    """Random numbers come from another bit generator."""

    bit_generator = np.random.Philox


class EigenFactor(Copula):
    """The correlation matrix is factored by its eigenvectors."""

    def factor(self):
        values, vectors = np.linalg.eigh(self.correlation)
        return vectors * np.sqrt(values)


class TwoHalves(Copula):
    """Gaussian noise is the sum of two draws that each have half the variance."""

    def measure(self, statistic, sigma):
        return statistic + self.noise.normal(0, sigma / np.sqrt(2), (2, *statistic.shape)).sum(0)
