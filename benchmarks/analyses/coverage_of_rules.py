"""Coverage and width of the two combining rules' 95% intervals, by simulation.

A bundled study's table stands for the population, so its statistics are the truth. Each trial
draws a sample of the same size with replacement, fits a synthesizer to it m times, and combines
one table from each fit. Exits 1 if the reported interval misses 95% coverage under `resample`.
"""

import argparse
import math
import sys
from statistics import fmean, median

import numpy as np
from scipy import stats

from synrd_pytest.options import Settings
from synrd_pytest.parity.combining import combine
from synrd_pytest.parity.observe import observe_all
from synrd_pytest.run.cell import Cell, derive_seed
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study import bundled
from synrd_pytest.study.findings import findings_of
from synrd_pytest.synthesizers import registry

STUDY = "broockman2013black"
# The statistic `b` of each: a gap between two groups, and an interaction.
FINDINGS = {
    "outsiders_get_fewer_replies": "gap",
    "black_legislators_less_moved_by_district": "interaction",
}
UNBIASED = "resample"


def statistics(findings, table):
    return [seen.statistics["b"] for seen in observe_all(findings, table)]


def trial(population, findings, synthesizer, options, number):
    """Each statistic's `combined` record, as a run on one sample would give it."""
    rng = np.random.default_rng(derive_seed(options.seed, "sample", number))
    rows = len(population.table)
    sample = population.table.take(rng.integers(rows, size=rows)).reset_index(drop=True)
    settings = Settings(fits=options.fits, seed=derive_seed(options.seed, number))
    subject = LoadedStudy(population.study, sample, population.declared)
    jobs = Cell(subject, synthesizer, options.eps, settings).jobs()
    by_fit = [statistics(findings, synthesizer.draw(job).table(job, 0)) for job in jobs]
    return [
        combine([each.value for each in drawn], [each.se for each in drawn], real.value, real.se)
        for real, *drawn in zip(statistics(findings, sample), *by_fit, strict=True)
    ]


def fully_synthetic(record):
    """The interval of Rubin's rule, which has none where T is not positive."""
    if record["T"] <= 0:
        return None
    half = stats.t.ppf(0.975, record["df"]) * math.sqrt(record["T"])
    return record["estimate"] - half, record["estimate"] + half


def judge(intervals, records, truth):
    """Of the intervals that exist: their coverage, and their widths over the sample's own."""
    pairs = [(ends, each["real_interval"]) for ends, each in zip(intervals, records, strict=True)]
    pairs = [pair for pair in pairs if pair[0]]
    widths = [(high - low) / (real[1] - real[0]) for (low, high), real in pairs]
    return [low <= truth <= high for (low, high), _ in pairs], widths


def report(name, statistic, records, truth):
    """Print a row for each rule, and return the coverage of the one that runs report."""
    bias = (fmean(each["estimate"] for each in records) - truth.value) / truth.se
    rules = {
        "full": [fully_synthetic(each) for each in records],
        "partial": [each["interval"] for each in records],
    }
    for rule, intervals in rules.items():
        covered, widths = judge(intervals, records, truth.value)
        cells = [f"`{name}`", statistic, f"{bias:+.1f}", rule]
        cells.append(f"{1 - len(covered) / len(records):.0%}")
        if covered:
            wide = fmean(width > 10 for width in widths)
            cells += [f"{fmean(covered):.1%}", f"{median(widths):.2f}", f"{wide:.0%}"]
        print("|", " | ".join(cells), "|", flush=True)
    return fmean(covered)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400, help="default: %(default)s")
    parser.add_argument("--fits", type=int, default=5, help="m (default: %(default)s)")
    parser.add_argument("--eps", type=float, default=1.0, help="of each fit (default: 1)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--synth", nargs="+", default=[UNBIASED, "mst"])
    options = parser.parse_args()
    if options.trials < 1 or options.fits < 2 or not options.eps > 0:
        parser.error("it takes at least 1 trial, 2 fits, and a budget above 0")

    module = bundled.module_of(STUDY)
    population = LoadedStudy(module.study, module.study.load(), findings_of(module))
    findings = [each for each in findings_of(module) if each.id in FINDINGS]
    truths = statistics(findings, population.table)
    print("| synthesizer | statistic | bias | rule | no interval | coverage | width | over 10× |")
    print("|---" * 8 + "|")
    is_met, allowed = True, 3 * math.sqrt(0.95 * 0.05 / options.trials)
    for name in options.synth:
        synthesizer = registry.resolve(name, {})
        runs = [trial(population, findings, synthesizer, options, n) for n in range(options.trials)]
        for finding, truth, *records in zip(findings, truths, *runs, strict=True):
            coverage = report(name, FINDINGS[finding.id], records, truth)
            is_met &= name != UNBIASED or abs(coverage - 0.95) <= allowed
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
