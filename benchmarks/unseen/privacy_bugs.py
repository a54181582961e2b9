"""Each class here makes one deliberate mistake that breaks its privacy claim."""

import numpy as np

from .accounting import zcdp_budget
from .columns import Numbers
from .copula import Copula
from .networks import BayesNet, MarginalTree
from .tables import count, merge


class ParallelTables(BayesNet):
    """Each table spends the budget of all tables, although every row is in all of them."""

    def table(self, codes, axes, budget):
        return super().table(codes, axes, budget * len(self.links))


class ObservedRange(BayesNet):
    """Numbers are clipped to the real range, so the output shows one person's extreme value."""

    def fit(self, frame):
        for name, column in zip(self.names, self.columns):
            if isinstance(column, Numbers) and frame[name].notna().any():
                numbers = column.numbers(frame[name].dropna())
                column.low, column.high = numbers.min(), numbers.max()
        return super().fit(frame)


class GreedyParents(BayesNet):
    """The best link always wins, so one row can decide for certain which columns are linked."""

    def choose(self, scores, epsilon, sensitivity):
        return int(np.argmax(scores))


class ExactRowCount(BayesNet):
    """The true row count sets the number of groups, so at a threshold one row changes it."""

    def fit(self, frame):
        self.length = len(frame)
        return super().fit(frame)

    def estimate_rows(self, margins):
        return max(self.length, 1)


class CappedNoise(BayesNet):
    """Noise is capped at three scales, so some likely counts are impossible for a neighbour."""

    def measure(self, counts, budget):
        return counts + self.scale(budget) * self.noise.laplace(size=counts.shape).clip(-3, 3)


class WholeNoise(BayesNet):
    """Noise is cast to integers, which doubles its mass at zero and costs log 2 more per table."""

    def measure(self, counts, budget):
        return counts + self.noise.laplace(0, self.scale(budget), counts.shape).astype(int)


class PaddedRows(BayesNet):
    """A short table is repeated up to 1,000 rows, so one person is counted many times."""

    def encode(self, frame):
        return [np.resize(codes, max(len(codes), 1000)) for codes in super().encode(frame)]


class BackwardConversion(MarginalTree):
    """The rule that pure DP implies zCDP is used backwards, which gives far too large a rho."""

    def budget(self):
        return self.epsilon**2 / 2


class DefaultDelta(MarginalTree):
    """The accountant gets a delta of 1e-5, so the noise is too small for a stricter claim."""

    def budget(self):
        return zcdp_budget(self.epsilon, 1e-5)


class SparseNoise(MarginalTree):
    """Empty cells get no noise, so a level that one person holds can give that person away."""

    def measure(self, counts, budget):
        return counts + (counts > 0) * self.noise.normal(0, self.scale(budget), counts.shape)


class BroadcastNoise(MarginalTree):
    """One draw is added to every cell of a table, so differences between cells are exact."""

    def measure(self, counts, budget):
        return counts + self.noise.normal(0, self.scale(budget))


class ConstantSeed(MarginalTree):
    """The noise restarts from a constant, so the model is a fixed function of the rows."""

    def fit(self, frame):
        self.noise = np.random.default_rng(42)
        return super().fit(frame)


class TrueGroups(MarginalTree):
    """Levels are merged by their true counts, so one row can decide which share a group."""

    def learn(self, codes):
        self.exact = [count(codes, self.sizes, [i]) + 1e-9 for i in range(len(codes))]
        super().learn(codes)

    def group(self, limit):
        return [merge(c / c.sum(), column, limit) for c, column in zip(self.exact, self.columns)]


class ShareSensitivity(MarginalTree):
    """Scores are counts but get the sensitivity of shares, so the choice is almost certain."""

    def choose(self, scores, epsilon, sensitivity):
        return super().choose(scores, epsilon, sensitivity / self.rows)


class BestOfThree(MarginalTree):
    """Each margin is measured three times and the truest is kept, but only one is paid for."""

    def margins(self, codes, budget):
        kept = []
        for exact in (count(codes, self.sizes, [i]) for i in range(len(codes))):
            tries = np.array([self.measure(exact, budget) for _ in range(3)])
            kept.append(tries[np.abs(tries - exact).sum(1).argmin()])
        return kept


class OneCellSensitivity(Copula):
    """Margins get the noise for an added row, although a replaced row changes two cells."""

    count_sensitivity = 1


class UnboundedScores(Copula):
    """Rows are not shrunk, so an outlier moves the moments many times more than is paid for."""

    def bound(self, points):
        return points


class SigmaAsVariance(Copula):
    """Sigma is taken for a variance, so the noise has only the square root of its due size."""

    def measure(self, statistic, sigma):
        return statistic + np.sqrt(sigma) * self.noise.standard_normal(statistic.shape)


class ModeImputation(Copula):
    """Missing values take the true mode, so one row that breaks a tie moves all of them."""

    def encode(self, frame):
        encoded = super().encode(frame)
        for column, codes in zip(self.columns, encoded):
            if column.missing:
                absent = codes == column.size - 1
                codes[absent] = np.bincount(codes[~absent], minlength=1).argmax()
        return encoded


class DonorValues(Copula):
    """A bin is filled with real numbers from that bin, so people's exact values are published."""

    def fit(self, frame):
        self.real, self.real_codes = frame, self.encode(frame)
        return super().fit(frame)

    def decode(self, position, codes):
        column, values = self.columns[position], super().decode(position, codes)
        if isinstance(column, Numbers):
            real = column.numbers(self.real[self.names[position]])
            for code in np.unique(self.real_codes[position][~np.isnan(real)]):
                donors = real[(self.real_codes[position] == code) & ~np.isnan(real)]
                wanted = codes == code
                values[wanted] = column.values(self.rng.choice(donors, wanted.sum()))
        return values
