"""A bundled study's table as a population, and the releases and answers of samples from it.

These follow the code of `synrd release` and `synrd verify`, with seeded noise in place of OpenDP's.
"""

import pickle
from functools import cache, cached_property

import numpy as np

from benchmarks.surveys import DELTA, EPSILON
from synrd_pytest.files.atomic import write_bytes
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.moments.budget import gaussian_accountant
from synrd_pytest.parity.observe import observe_all
from synrd_pytest.release import asking
from synrd_pytest.release.answers import Answering
from synrd_pytest.run.collecting import collect
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.synthesizers.builtin import BuiltIn
from synrd_pytest.synthesizers.protocol import Job


@cache
def population_of(study):
    return Population(study)


class Population:
    def __init__(self, study):
        self.collected = collect(study)
        self.study = self.collected.study
        self.loaded = LoadedStudy(self.study, self.study.load(), self.collected.declared)

    @cached_property
    def truth(self):
        """The population's value of each statistic that has an `se`."""
        return self.statistics(self.loaded.table)

    def statistics(self, table):
        """Each statistic that has an `se` on a table, by its finding and its name."""
        findings = self.collected.findings
        return {
            (finding.id, name): statistic
            for finding, seen in zip(findings, observe_all(findings, table), strict=True)
            for name, statistic in seen.statistics.items()
            if statistic.se is not None
        }

    def sample(self, rng):
        """As many units as the population has, drawn with replacement."""
        units = self.loaded.units
        drawn = units.take(rng.integers(len(units), size=len(units)))
        return self.study.from_units(drawn.reset_index(drop=True))

    def shuffled_sample(self, rng):
        """A sample in which each column that a synthesizer sees is drawn by itself."""
        units = self.loaded.units
        drawn = {
            name: each.array.take(rng.integers(len(each), size=len(each)))
            for name, each in units.items()
        }
        return self.study.from_units(units.assign(**drawn))

    def release(self, table, method, rng):
        """A released table of the same size, and the accountant of its fit."""
        study, sampler, synthesizer = self.study, self.collected.sampler, _method(method)
        units = study.to_units(table)
        job = Job(
            *(study.id, units, study.unit_columns, EPSILON, DELTA),
            fit=0,
            seed=0,
            bootstraps=1,
            table_rows=len(units),
            workload=self.loaded.workload if synthesizer.reads_workload else (),
            layout=study.layout,
            constraints=sampler.constraints,
        )
        fit = synthesizer._fit(job, rng)
        draw = fit.table(len(units) + sampler.spare_rows(len(units)), rng)
        return sampler.table(draw, len(units), rng), fit.accountant

    def asked(self, released):
        view = asking.view_of(self.collected, released, self.study.columns)
        return asking.own_statistics(self.collected, view)

    def verified(self, asked, sample, released, rng):
        accountant = gaussian_accountant(EPSILON, DELTA, rng)
        answering = Answering(asked, self.study, released, accountant.budget)
        return answering.answers(sample, accountant, rng)

    def tuned_release(self, repetition, folder=None):
        """A sample, its `aim-findings` release, and the ρ that is reserved for its answers.

        The fit takes most of a benchmark's time, so a `folder` keeps it for later runs.
        """
        rng = generator(self.study.id, "aim-findings", repetition)
        sample = self.sample(rng)
        kept = folder and folder / f"{self.study.id}-{repetition}.pickle"
        if kept and kept.exists():
            return sample, *pickle.loads(kept.read_bytes())
        released, accountant = self.release(sample, "aim-findings", rng)
        if kept:
            write_bytes(kept, pickle.dumps((released, accountant.reserved)))
        return sample, released, accountant.reserved

    def planned(self, sample, released, rho, rng):
        """The answers that an `aim-findings` release of the sample carries."""
        asked = asking.planned_statistics(self.collected, released)
        answering = Answering(asked, self.study, released, rho)
        return answering.answers(sample, Accountant(rho, rng, is_pure=False), rng)


@cache
def _method(name):
    return BuiltIn(name, {})


def generator(study, trial, repetition):
    """The randomness of one repetition, which no other shares."""
    return np.random.default_rng([*study.encode(), *trial.encode(), repetition])
