"""One repetition of each trial: the intervals that it gives for the statistics with an `se`."""

import math

import numpy as np
from scipy import stats

from benchmarks.answers.population import generator, population_of
from synrd_pytest.parity.combining import combine
from synrd_pytest.study.questions import Question

FEW, LARGE = 4, 3000
COMBINED_RELEASES, RERUNS = 5, 25


def records_of(study, trial, repetition, releases=None):
    """A dict for each statistic and kind of interval. An unsupported one has NaN for its ends."""
    population = population_of(study)
    rng = generator(study, trial, repetition)
    if trial == "planned":
        sample, *release = population.tuned_release(repetition, releases)
        found = {trial: _intervals(population.planned(sample, *release, rng))}
    else:
        draw = population.shuffled_sample if trial == "shuffled" else population.sample
        sample = draw(rng)
        found = dict(_FROM_MST[trial](population, sample, _mst(population, sample, rng), rng))
    real = population.statistics(sample)
    return [
        {
            **{"study": study, "kind": kind, "statistic": " ".join(key)},
            **dict(zip(("low", "high"), intervals.get(key, (math.nan, math.nan)), strict=True)),
            "truth": truth.value,
            "real": real[key].value if key in real else math.nan,
            "real_se": real[key].se if key in real else math.nan,
        }
        for kind, intervals in found.items()
        for key, truth in population.truth.items()
        # These two kinds leave some statistics unasked.
        if key in intervals or kind not in ("four", "planned")
    ]


def _mst(population, table, rng):
    return population.release(table, "mst", rng)[0]


def _intervals(answers):
    return {(row.finding, row.statistic): (row.low, row.high) for row in answers.itertuples()}


def _around(centre, half):
    return centre - half, centre + half


def _ordinary(population, released):
    found = population.statistics(released).items()
    return {key: _around(each.value, 1.96 * each.se) for key, each in found}


def _verified(population, sample, released, rng):
    asked = population.asked(released)
    yield "ordinary", _ordinary(population, released)
    yield "verify", _intervals(population.verified(asked, sample, released, rng))
    traced = [each for each in asked if each.se is not None and isinstance(each.question, Question)]
    distinct = list({each.question: each for each in traced}.values())
    if len(sample) >= LARGE and len(distinct) >= FEW:
        few = [distinct[at] for at in rng.choice(len(distinct), FEW, replace=False)]
        yield "four", _intervals(population.verified(few, sample, released, rng))


def _shuffled(population, sample, released, rng):
    answers = population.verified(population.asked(released), sample, released, rng)
    yield "shuffled", _intervals(answers)


def _peers(population, sample, released, rng):
    first = population.statistics(released)

    def beside(tables):
        seen = [population.statistics(table) for table in tables]
        return {key: [each[key] for each in seen if key in each] for key in first}

    more = beside(_mst(population, sample, rng) for _ in range(COMBINED_RELEASES - 1))
    combined = {}
    for key, others in more.items():
        values, errors = zip(
            *((each.value, each.se) for each in (first[key], *others)), strict=True
        )
        combined[key] = combine(values, errors, values[0], errors[0])["interval"]
    yield "combined", combined

    # The Census Bureau's approximate Monte Carlo: the mechanism is run again on its own release.
    reruns = beside(_mst(population, released, rng) for _ in range(RERUNS))
    errors = {key: [each.value - first[key].value for each in seen] for key, seen in reruns.items()}
    halves = {
        key: stats.t.ppf(0.975, 5) * np.sqrt(np.mean(np.square(e))) for key, e in errors.items()
    }
    yield "rerun", {key: _around(first[key].value, half) for key, half in halves.items()}


_FROM_MST = {"verify": _verified, "shuffled": _shuffled, "peers": _peers}
TRIALS = (*_FROM_MST, "planned")
