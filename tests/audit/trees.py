"""A small synthesizer as a maintainer would write it, with one bug or harmless change at a time."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synrd_pytest.errors import FitError, describe
from synrd_pytest.synthesizers.adapters import declarations, rows
from synrd_pytest.synthesizers.adapters.classes import about_foreign
from synrd_pytest.synthesizers.protocol import Exposed, Synthesizer


class InProcess(Synthesizer):
    """A class without the second that a child takes to start. Keywords change its declarations."""

    def __init__(self, cls, **declared):
        declared = declarations.checked(declarations.attributes_of(cls) | declared, "synrd_")
        self.cls, self.about = cls, about_foreign(cls.__name__, "1", {}, declared)

    def draw(self, job):
        try:
            model = self.cls(job.epsilon, job.seed, job.schema.describe())
            model.fit(job.table)
            sample = model.sample(job.rows)
        except FitError:
            raise
        except Exception as error:
            raise FitError(describe(error)) from error
        return rows.check(sample, job, "sample()").to_draw(job, 0, 0)

    def expose(self, function, timeout):
        return function(Exposed(self.cls, self.draw))


def choose(scores, epsilon, rng):
    """The exponential mechanism, for scores of sensitivity 2."""
    return int(np.argmax(np.asarray(scores) * epsilon / 4 + rng.gumbel(size=len(scores))))


class Tree:
    """Each column is drawn given one earlier column, which is chosen privately."""

    synrd_neighbours = "add-remove"
    synrd_noise = {"measure": "counts", f"{__name__}:choose": "scores"}  # noqa: RUF012

    def __init__(self, epsilon, seed, schema):
        self.epsilon, self.schema, self.rng = epsilon, schema, np.random.default_rng(seed)

    def edges(self, name, column):
        return np.array(self.schema[name]["edges"], float)

    def encode(self, name, column):
        domain = self.schema[name]
        if domain["type"] == "categorical":
            self.levels[name] = domain["values"]
            codes = pd.Index(domain["values"]).get_indexer(column)
        else:
            edges = self.bins[name] = self.edges(name, column)
            self.levels[name] = edges[:-1]
            codes = np.searchsorted(edges[1:-1], column.to_numpy(float), side="right")
        self.sizes[name] = len(self.levels[name]) + domain["missing"]
        return np.where(column.isna(), self.sizes[name] - 1, codes)

    def measure(self, counts, scale):
        return counts + self.rng.laplace(0, scale, np.shape(counts))

    def noisy(self, counts, scale):
        return self.measure(counts, scale)

    def budget(self):
        """The ε of each table of counts, and of each selection."""
        width = len(self.schema)
        return 0.7 * self.epsilon / width, 0.3 * self.epsilon / max(width - 2, 1)

    def counts(self, codes, *names):
        shape = [self.sizes[name] for name in names]
        cells = np.ravel_multi_index([codes[name] for name in names], shape)
        return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)

    def parent(self, scores, epsilon):
        return choose(scores, epsilon, self.rng)

    def fit(self, frame):
        self.levels, self.bins, self.sizes, self.tables = {}, {}, {}, {}
        codes = {name: self.encode(name, frame[name]) for name in self.schema}
        measuring, choosing = self.budget()
        for name in self.schema:
            parents = list(self.tables)[-3:]
            if len(parents) > 1:
                scores = [_dependence(self.counts(codes, each, name)) for each in parents]
                parents = [parents[self.parent(scores, choosing)]]
            noisy = self.noisy(self.counts(codes, *parents, name), 1 / measuring)
            self.tables[name] = parents, np.maximum(noisy, 1e-9).reshape(-1, self.sizes[name])

    def sample(self, count):
        codes = {}
        for name, (parents, table) in self.tables.items():
            chances = (table / table.sum(axis=1, keepdims=True)).cumsum(axis=1)[:, :-1]
            given = codes[parents[0]] if parents else np.zeros(count, int)
            codes[name] = (self.rng.random(count)[:, None] > chances[given]).sum(axis=1)
        return pd.DataFrame({name: self.decode(name, each) for name, each in codes.items()})

    def decode(self, name, codes):
        if name not in self.bins:
            return np.array([*self.levels[name], None], object)[codes]
        edges = np.append(self.bins[name], np.nan)
        values = edges[codes] + self.rng.random(len(codes)) * np.diff(edges)[codes]
        return np.floor(values) if self.schema[name]["type"] == "integer" else values


def _dependence(counts):
    return abs(counts - np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()).sum() / 2


# Bugs.


class RealOrder(Tree):
    def fit(self, frame):
        super().fit(frame)
        self.first = frame.iloc[:, 0].astype(str).to_numpy()

    def sample(self, count):
        table = super().sample(count)
        table = table.iloc[np.argsort(table.iloc[:, 0].astype(str).to_numpy(), kind="stable")]
        return table.iloc[np.resize(self.first, count).argsort(kind="stable").argsort()]


class ExactPercentiles(Tree):
    def fit(self, frame):
        super().fit(frame)
        names = [name for name in frame if self.schema[name]["type"] == "continuous"]
        self.limits = {name: np.nanpercentile(frame[name], [1, 99]) for name in names}

    def sample(self, count):
        table = super().sample(count)
        return table.assign(**{name: table[name].clip(*each) for name, each in self.limits.items()})


class DropsSmallLevels(Tree):
    def noisy(self, counts, scale):
        totals = counts.reshape(-1, counts.shape[-1]).sum(axis=0)
        return np.where(totals < 5, 0, self.measure(counts, scale))


class ExactSelection(Tree):
    def parent(self, scores, epsilon):
        return int(np.argmax(scores))


class NoiselessChoice(Tree):
    synrd_noise = {"measure": "counts", "parent": "scores"}  # noqa: RUF012
    parent = ExactSelection.parent


class SharpSelection(Tree):
    def parent(self, scores, epsilon):
        return choose(scores, 10 * epsilon, self.rng)


class UndividedWhenWide(Tree):
    def budget(self):
        measuring, choosing = super().budget()
        return self.epsilon if len(self.schema) > 10 else measuring, choosing


class BudgetSpentTwice(Tree):
    def budget(self):
        return self.epsilon / len(self.schema), self.epsilon / max(len(self.schema) - 2, 1)


class FixedNoiseSeed(Tree):
    def fit(self, frame):
        sampling, self.rng = self.rng, np.random.default_rng(5)
        super().fit(frame)
        self.rng = sampling


class ReusedNoise(Tree):
    def __init__(self, epsilon, seed, schema):
        super().__init__(epsilon, seed, schema)
        self.seed = seed

    def measure(self, counts, scale):
        return counts + np.random.default_rng(self.seed).laplace(0, scale, counts.shape)


class OneDrawForAllCells(Tree):
    def measure(self, counts, scale):
        return counts + self.rng.laplace(0, scale)


class EmptyCellsSpared(Tree):
    def measure(self, counts, scale):
        return np.where(counts > 0, super().measure(counts, scale), 0)


class ClippedNoise(Tree):
    def measure(self, counts, scale):
        return counts + self.rng.laplace(0, scale, counts.shape).clip(-2 * scale, 2 * scale)


class ScaleFromRows(Tree):
    def noisy(self, counts, scale):
        return self.measure(counts, scale * (1 + 1 / counts.sum()))


class ScaleKeptFromRows(Tree):
    def fit(self, frame):
        self.factor = 1 + 1 / len(frame)
        super().fit(frame)

    def measure(self, counts, scale):
        return super().measure(counts, scale * self.factor)


class QuantileBins(Tree):
    def edges(self, name, column):
        public = super().edges(name, column)
        inner = np.nanquantile(column.to_numpy(float), np.linspace(0, 1, len(public))[1:-1])
        return np.array([public[0], *inner, public[-1]]).round()


class ObservedCellsOnly(Tree):
    def noisy(self, counts, scale):
        noisy = np.zeros(counts.shape)
        noisy[counts > 0] = self.measure(counts[counts > 0], scale)
        return noisy


class SparseWhenLarge(Tree):
    def noisy(self, counts, scale):
        is_large = counts.shape[-1] > 100
        return (ObservedCellsOnly if is_large else Tree).noisy(self, counts, scale)


class IgnoresEpsilon(Tree):
    def __init__(self, epsilon, seed, schema):
        super().__init__(1.0, seed, schema)


class PassesRowsThrough(Tree):
    def fit(self, frame):
        super().fit(frame)
        self.kept = frame[self.rng.random(len(frame)) < 0.1]

    def sample(self, count):
        return pd.concat([self.kept, super().sample(count)]).head(count)


class NoNoise(Tree):
    def measure(self, counts, scale):
        return counts.astype(float)


# Other ways to write a sound class.


class ClipsAndRounds(Tree):
    def measure(self, counts, scale):
        return super().measure(counts, scale).round().clip(0)


class Geometric(Tree):
    def measure(self, counts, scale):
        draws = self.rng.geometric(-math.expm1(-1 / scale), (2, *counts.shape))
        return counts + draws[0] - draws[1]


class InPlace(Tree):
    def measure(self, counts, scale):
        counts += self.rng.laplace(0, scale, counts.shape)

    def noisy(self, counts, scale):
        self.measure(counts := counts.astype(float), scale)
        return counts


@dataclass
class Measured:
    values: pd.Series
    scale: float


class WithLabels(Tree):
    synrd_noise = {"measure": "counts", "best": "errors"}  # noqa: RUF012

    def measure(self, counts, scale):
        return Measured(counts + self.rng.laplace(0, scale, len(counts)), scale)

    def noisy(self, counts, scale):
        by_size = pd.Series(counts.ravel()).sort_values()
        return self.measure(by_size, scale).values.sort_index().to_numpy()

    @staticmethod
    def best(errors, epsilon, rng):
        return list(errors)[choose([-each for each in errors.values()], epsilon, rng)]

    def parent(self, scores, epsilon):
        return int(self.best({str(at): -s for at, s in enumerate(scores)}, epsilon, self.rng))


class PermuteAndFlip(Tree):
    synrd_noise = {"measure": "counts", "parent": "scores"}  # noqa: RUF012

    def parent(self, scores, epsilon):
        for at in self.rng.permutation(len(scores)):
            if self.rng.random() <= math.exp(epsilon / 4 * (scores[at] - max(scores))):
                return at
        raise AssertionError


class KeepsAccounts(Tree):
    def fit(self, frame):
        self.spent = []
        super().fit(frame)

    def measure(self, counts, scale):
        self.spent.append(1 / scale)
        assert sum(self.spent) < self.epsilon
        return super().measure(counts, scale)


class SeedForEachCall(ReusedNoise):
    def measure(self, counts, scale):
        rng = np.random.default_rng([self.seed, len(self.tables)])
        return counts + rng.laplace(0, scale, counts.shape)


class SecureNoise(Tree):
    def measure(self, counts, scale):
        return counts + np.random.default_rng().laplace(0, scale, counts.shape)


class ShufflesItsInput(Tree):
    def fit(self, frame):
        super().fit(frame.sample(frac=1, random_state=self.rng))


class PrivateLimits(Tree):
    """A tenth of ε goes to a private median, at which the first amount is cut into two bins."""

    synrd_noise = Tree.synrd_noise | {"median": "values"}

    def median(self, values, low, high, epsilon):
        points = np.concatenate([[low], np.sort(values), [high]])
        ranks = abs(np.arange(len(values) + 1) - len(values) / 2)
        with np.errstate(divide="ignore"):
            logits = np.log(np.diff(points)) - epsilon / 2 * ranks
        at = np.argmax(logits + self.rng.gumbel(size=len(logits)))
        return self.rng.uniform(points[at], points[at + 1])

    def edges(self, name, column):
        public, domain = super().edges(name, column), self.schema[name]
        if self.bins or domain["type"] != "continuous":
            return public
        middle = self.median(column.dropna().to_numpy(), public[0], public[-1], self.epsilon / 10)
        return np.array([public[0], middle, public[-1]])

    def budget(self):
        return tuple(0.9 * each for each in super().budget())


class ExactMedian(PrivateLimits):
    def median(self, values, low, high, epsilon):
        return np.median(values)


class Gaussian(Tree):
    synrd_claim = "gaussian"
    share = 1.0

    def measure(self, counts, scale):
        # ρ = ε² / 70 gives (ε, 1e-9) up to ε = 1, and more than that above.
        rho = self.share * min(self.epsilon, 1) ** 2 / 70 / len(self.schema)
        return counts + self.rng.normal(0, (2 * rho) ** -0.5, counts.shape)

    def parent(self, scores, epsilon):
        return 0


class GaussianOverspent(Gaussian):
    share = 5 / 3


class Replacing(Tree):
    synrd_neighbours = "replace"

    def budget(self):
        return tuple(each / 2 for each in super().budget())


class WrongNeighbours(Tree):
    synrd_neighbours = "replace"


class Normalises(Tree):
    def measure(self, counts, scale):
        noisy = super().measure(counts, scale).clip(1e-9)
        return noisy / noisy.sum()


class Unseeded(Tree):
    def sample(self, count):
        self.rng = np.random.default_rng()
        return super().sample(count)


class OverspentByATenth(Tree):
    def budget(self):
        return 1.1 * self.epsilon / len(self.schema), 0

    def parent(self, scores, epsilon):
        return 0
