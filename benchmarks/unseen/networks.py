"""These synthesizers draw each column given a few privately chosen others."""

from itertools import combinations
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from .accounting import zcdp_budget
from .base import Synthesizer
from .tables import count, merge, pick, project, rake


class Network(Synthesizer):
    """A network measures margins, groups levels by them, then links and measures the groups.

    The three private steps share one budget that adds up, which is either epsilon or rho.
    """

    synrd_neighbours = "add-remove"
    synrd_noise: ClassVar = {"measure": "counts", "choose": "scores"}

    def learn(self, codes):
        width, budget = len(codes), self.budget()
        self.digest(self.margins(codes, budget * (0.35 if width > 1 else 1) / width))
        links = max(width - 1, 1)
        self.blur = self.scale(0.45 * budget / links)
        self.groups = self.group(int(np.clip(np.sqrt(self.rows / (3 * self.blur)), 2, 16)))
        self.coarse = [np.bincount(*pair) for pair in zip(self.groups, self.shares)]
        self.widths = [len(shares) for shares in self.coarse]
        grouped = [groups[column] for groups, column in zip(self.groups, codes)]
        self.root, self.links = self.structure(grouped, 0.2 * budget / links)
        self.tables = [self.table(grouped, axes, 0.45 * budget / links) for axes in self.links]

    def margins(self, codes, budget):
        return [self.measure(count(codes, self.sizes, [i]), budget) for i in range(len(codes))]

    def group(self, limit):
        return [merge(shares, column, limit) for shares, column in zip(self.shares, self.columns)]

    def table(self, codes, axes, budget):
        """Return the weights of the last column, with one row for each state of its parents."""
        noisy = self.measure(count(codes, self.widths, axes), budget)
        shares = project(noisy, self.rows) + 0.1 * self.blur / self.rows
        return rake(shares, [self.coarse[axis] for axis in axes]).reshape(-1, noisy.shape[-1])

    def choose(self, scores, epsilon, sensitivity):
        """Return the position of a high score, by the exponential mechanism."""
        weights = softmax(np.asarray(scores) * epsilon / (2 * sensitivity))
        return int(self.noise.choice(len(weights), p=weights))

    def draw(self, rows):
        drawn = {self.root: pick(self.coarse[self.root][None], np.zeros(rows, int), self.rng)}
        for (*parents, child), table in zip(self.links, self.tables):
            shape = [self.widths[parent] for parent in parents]
            given = np.ravel_multi_index([drawn[parent] for parent in parents], shape)
            drawn[child] = pick(table, given, self.rng)
        return [self.expand(i, drawn[i]) for i in range(len(drawn))]

    def expand(self, position, drawn):
        """Replace each group by one of its codes, in proportion to their noisy shares."""
        members = self.groups[position] == np.arange(self.widths[position])[:, None]
        return pick(members * self.shares[position], drawn, self.rng)


class BayesNet(Network):
    """This Bayesian network gives a column up to two parents and uses Laplace noise."""

    def budget(self):
        return self.epsilon

    def scale(self, budget):
        return 1 / budget

    def measure(self, counts, budget):
        return counts + self.noise.laplace(0, self.scale(budget), counts.shape)

    def score(self, codes, axes):
        """Return the gain from a link, less its noise. One row moves this by at most two."""
        table = count(codes, self.widths, axes)
        apart = table.sum(-1, keepdims=True) * self.coarse[axes[-1]]
        return np.abs(table - apart).sum() - 0.7 * self.blur * table.size

    def structure(self, codes, budget):
        placed, links, scores = [int(self.rng.integers(len(codes)))], [], {}
        while waiting := [i for i in range(len(codes)) if i not in placed]:
            options = [(placed[-1],)] + [(other, placed[-1]) for other in placed[-5:-1]]
            for axes in [(*parents, child) for parents in options for child in waiting]:
                scores[axes] = self.score(codes, axes)
            candidates = [axes for axes in scores if axes[-1] in waiting]
            links.append(candidates[self.choose([scores[axes] for axes in candidates], budget, 2)])
            placed.append(links[-1][-1])
        return placed[0], links


class MarginalTree(Network):
    """This spanning tree of two-way tables uses Gaussian noise and is accounted in zCDP."""

    def budget(self):
        return zcdp_budget(self.epsilon, self.delta)

    def scale(self, budget):
        return np.sqrt(0.5 / budget)

    def measure(self, counts, budget):
        return counts + self.noise.normal(0, self.scale(budget), counts.shape)

    def score(self, codes, axes):
        """Return the gain from a link, less its noise. One row moves this by at most one."""
        apart = self.rows * np.outer(*(self.coarse[axis] for axis in axes))
        return np.abs(count(codes, self.widths, axes) - apart).sum() - 0.5 * self.blur * apart.size

    def structure(self, codes, budget):
        scores = {axes: self.score(codes, axes) for axes in combinations(range(len(codes)), 2)}
        placed, links = {0}, []
        while crossing := [(a, b) for a, b in scores if (a in placed) != (b in placed)]:
            a, b = crossing[
                self.choose([scores[axes] for axes in crossing], (8 * budget) ** 0.5, 1)
            ]
            links.append((a, b) if a in placed else (b, a))
            placed |= {a, b}
        return 0, links
