"""Synthesizers with privacy faults planted in them, and the sound ones that they are made from."""

from dataclasses import replace
from unittest import mock

import numpy as np

from synrd_pytest import Continuous, Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.synthesizers.protocol import About, Draw, Synthesizer
from synrd_pytest.synthesizers.registry import resolve


class Histogram(Synthesizer):
    """A Laplace histogram of all the columns, which spends the whole of ε on one row's cell."""

    def __init__(self, neighbours="add-remove", noise_divisor=1):
        self.about = About("histogram", "1", "ε-DP", {}, neighbours=neighbours)
        self._scale = (2 if neighbours == "replace" else 1) / noise_divisor

    def draw(self, job):
        rng, sizes = np.random.default_rng(job.seed), job.schema.sizes
        cells = np.ravel_multi_index(job.schema.encode(job.table).T, sizes)
        counts = np.bincount(cells, minlength=np.prod(sizes))
        noisy = np.maximum(counts + rng.laplace(0, self._scale / job.epsilon, len(counts)), 1e-12)
        drawn = np.repeat(np.arange(len(counts)), rng.multinomial(job.rows, noisy / noisy.sum()))
        return Draw("codes", np.unravel_index(rng.permutation(drawn), sizes), 0, 0)


class Faulty(Synthesizer):
    """A sound synthesizer with one fault. It names no noise, and keywords change the rest."""

    def __init__(self, sound, **declared):
        self.sound = resolve(sound, {}) if isinstance(sound, str) else sound
        self.about = replace(self.sound.about, noise={}, **declared)

    def draw(self, job):
        return Draw("packed", job.schema.pack(self.table(job), "the output"), 0, 0)

    def table(self, job):
        return self.sound.draw(job).table(job, 0)


class LessNoise(Faulty):
    """A built-in method whose Gaussian and Laplace noise is smaller than it believes."""

    def __init__(self, sound, divisor, **declared):
        super().__init__(sound, **declared)
        self._divisor = divisor

    def draw(self, job):
        def weakened(mechanism):
            def release(accountant, values, **settings):
                return values + (mechanism(accountant, values, **settings) - values) / self._divisor

            return release

        weak = {name: weakened(getattr(Accountant, name)) for name in ("gaussian", "laplace")}
        with mock.patch.multiple(Accountant, **weak):
            return self.sound.draw(job)


class FixedSetting(Faulty):
    """It always uses one ε or one seed, whichever it is given."""

    def __init__(self, sound, **settings):
        super().__init__(sound)
        self._settings = settings

    def draw(self, job):
        return self.sound.draw(replace(job, **self._settings))


class DomainFromRows(Faulty):
    """It takes the levels of categories, or the ranges of numbers, from the rows."""

    def __init__(self, sound, kind, **declared):
        super().__init__(sound, **declared)
        self._kind = kind

    def table(self, job):
        columns = {name: self._read(domain, job.table[name]) for name, domain in job.schema.items()}
        return super().table(replace(job, schema=Schema(columns)))

    def _read(self, domain, values):
        if not isinstance(domain, self._kind):
            return domain
        if self._kind in (Continuous, Integer):
            bins = len(domain.edges) - 1
            return self._kind(values.min(), values.max(), bins=bins, missing=domain.missing)
        return self._kind(sorted(set(values)))


class ExactMissing(Faulty):
    """It fills in missing values before the fit, and puts them back at their exact rate."""

    def table(self, job):
        rng = np.random.default_rng([job.seed, 1])
        names = [name for name, domain in job.schema.items() if domain.missing]
        whole = {
            name: Continuous(job.schema[name].low, job.schema[name].high, bins=2) for name in names
        }
        filled = job.table.fillna({name: domain.low for name, domain in whole.items()})
        table = super().table(replace(job, table=filled, schema=Schema({**job.schema, **whole})))
        for name in names:
            table[name] = table[name].mask(rng.random(len(table)) < job.table[name].isna().mean())
        return table


class CopiesRareRows(Faulty):
    """Its output includes each row that is alone in its cell, with numbers moved by `jitter`."""

    def __init__(self, sound, jitter=0.0, **declared):
        super().__init__(sound, **declared)
        self._jitter = jitter

    def draw(self, job):
        rng = np.random.default_rng([job.seed, 1])
        cells = np.ravel_multi_index(job.schema.encode(job.table).T, job.schema.sizes)
        is_rare = np.bincount(cells)[cells] == 1
        columns = [column.copy() for column in super().draw(job).arrays]
        real = job.schema.pack(job.table, "the table")
        for domain, column, values in zip(job.schema.values(), columns, real, strict=True):
            copied = values[is_rare]
            if isinstance(domain, Continuous):
                copied = copied + rng.normal(0, self._jitter, len(copied))
            column[: len(copied)] = copied
        return Draw("packed", columns, 0, 0)
