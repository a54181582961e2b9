"""Each class here stays private but makes one deliberate mistake that harms its output."""

import numpy as np

from .copula import Copula
from .networks import BayesNet, MarginalTree


class SplitTwice(BayesNet):
    """The budget is divided among the columns twice, so most of it is never spent."""

    def budget(self):
        return self.epsilon / len(self.columns)


class TypicalMembers(BayesNet):
    """Each group turns into its most common level, so its other levels never appear."""

    def expand(self, position, drawn):
        members = self.groups[position] == np.arange(self.widths[position])[:, None]
        return (members * self.shares[position]).argmax(1)[drawn]


class RepeatedBatches(BayesNet):
    """Every batch of 100 rows starts from the same seed, so the batches repeat one another."""

    def draw(self, rows):
        return [np.resize(codes, rows) for codes in super().draw(100)]


class WeakestLinks(MarginalTree):
    """Scores are treated as costs, so the tree joins the least related columns."""

    def score(self, codes, axes):
        return -super().score(codes, axes)


class SquaredWeights(MarginalTree):
    """Conditional weights are applied twice, so common values crowd out the others."""

    def table(self, codes, axes, budget):
        return super().table(codes, axes, budget) ** 2


class TransposedFactor(Copula):
    """The Cholesky factor is transposed, which distorts both correlations and margins."""

    def factor(self):
        return super().factor().T


class ShiftedCodes(Copula):
    """Codes are taken to count from one, so each value falls into the level before its own."""

    def decode(self, position, codes):
        return super().decode(position, np.maximum(codes - 1, 0))
