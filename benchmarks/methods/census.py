"""Releases of NIST's census excerpt from the codebook's ranges alone. Exits 1 on a missed target.

They have δ = 1e-5, and unless a row says otherwise, ε = 1 and breakdowns=["PUMA"]. A figure is a
mean over releases, with their range. A release has no seed, so the figures differ from run to run.
"""

import argparse
import json
import sys
from statistics import fmean

import numpy as np
import pandas as pd

from benchmarks.methods import nist
from benchmarks.surveys import add_choice, verdict
from synrd_pytest.parity.associations import CRITICAL_Z, PairTests

LEAST_SCORE, SCORE_TO_PASS_AT_10, LEAST_SCORE_OF_ALL = 890, 927, 870
MOST_POPULATION_ERROR, MOST_SLOWDOWN, MOST_GIGABYTES = 0.03, 3, 1
SMALLEST_RACES = 4
SHUFFLED = ("SEX", "EDU", "AGEP")
RESAMPLES = 25


def spread(values, form):
    ends = f" ({min(values):{form}} to {max(values):{form}})" if len(values) > 1 else ""
    return f"{fmean(values):{form}}{ends}"


def releases(excerpt, count, *asked):
    """The paths of so many releases, and their costs."""
    return zip(*(excerpt.release(*asked) for _ in range(count)), strict=True)


def scored(excerpt, count, *asked):
    paths, _ = releases(excerpt, count, *asked)
    return excerpt.scores(paths)


# Each measure yields rows: its name, the figure, a reference, the target and whether that is met.


def small_budget(excerpt, method, count):
    scores = scored(excerpt, count, method, 21, "PUMA")
    is_met = fmean(scores) >= LEAST_SCORE
    yield "k-marginal, 21 columns", spread(scores, ".1f"), "", f"≥ {LEAST_SCORE}", is_met


def large_budget(excerpt, method, count):
    scores = scored(excerpt, count, method, 21, "PUMA", 10)
    target, is_met = f"> {SCORE_TO_PASS_AT_10}", fmean(scores) > SCORE_TO_PASS_AT_10
    yield "k-marginal, 21 columns, ε = 10", spread(scores, ".1f"), "", target, is_met


def no_breakdowns(excerpt, method, count):
    scores = scored(excerpt, count, method, 21, "")
    yield "k-marginal, 21 columns, no `breakdowns`", spread(scores, ".1f"), "", "", None


def all_columns(excerpt, method, count):
    paths, costs = releases(excerpt, count, method, 24, "PUMA")
    scores = excerpt.scores(paths)
    is_met = fmean(scores) >= LEAST_SCORE_OF_ALL
    yield "k-marginal, 24 columns", spread(scores, ".1f"), "", f"≥ {LEAST_SCORE_OF_ALL}", is_met

    real = pd.read_csv(excerpt.table, usecols=["PWGTP"]).PWGTP.sum()
    people = [pd.read_parquet(path).PWGTP.sum() for path in paths]
    is_met = abs(fmean(people) / real - 1) <= MOST_POPULATION_ERROR
    target = f"within {MOST_POPULATION_ERROR:.0%}"
    yield "weighted population", spread(people, ",.0f"), f"real: {real:,}", target, is_met

    rivals = costs if method == "aim" else list(releases(excerpt, count, "aim", 24, "PUMA"))[1]
    seconds, rival = [cost.cpu for cost in costs], fmean(cost.cpu for cost in rivals)
    target, is_met = f"≤ {MOST_SLOWDOWN} times", fmean(seconds) <= MOST_SLOWDOWN * rival
    yield "CPU seconds, 24 columns", spread(seconds, ".1f"), f"`aim`: {rival:.1f}", target, is_met
    peak, rival = (max(cost.gigabytes for cost in each) for each in (costs, rivals))
    target, is_met = f"< {MOST_GIGABYTES}", peak < MOST_GIGABYTES
    yield "peak GB, 24 columns", f"{peak:.2f}", f"`aim`: {rival:.2f}", target, is_met


def small_groups(excerpt, method, count):
    paths, _ = releases(excerpt, count, method, 21, "PUMA RAC1P")
    races = [pd.read_parquet(path).RAC1P for path in paths]
    names = json.loads(excerpt.codebook.read_text("utf-8"))["RAC1P"]["values"]
    real = pd.read_csv(excerpt.table, usecols=["RAC1P"]).RAC1P
    counts = real.value_counts().reindex(list(map(int, names)), fill_value=0)
    for code, people in counts.nsmallest(SMALLEST_RACES).items():
        released = spread([(each == code).sum() for each in races], ".0f")
        name = f"{names[str(code)].split(';')[0]}, with RAC1P in `breakdowns`"
        yield name, released, f"real: {people}", "", None


def shuffled_columns(excerpt, method, count):
    """Each release is of a table in which three columns were shuffled anew, each on its own."""
    study, path = excerpt.study(21), excerpt.folder / "shuffled.csv"
    released, resampled = [], []
    for seed in range(count):
        rng, table = np.random.default_rng(seed), study.load()
        table = table.assign(**{name: rng.permutation(table[name]) for name in SHUFFLED})
        table.to_csv(path, index=False)
        tests = PairTests(study.columns, table)
        pairs = [at for at in range(len(tests.real.z)) if {*tests.names(at)} & {*SHUFFLED}]
        made = pd.read_parquet(excerpt.release(method, 21, "PUMA", table=path)[0])
        found = [tests.of_table(study.columns.conform(made, "the release"))]
        found += map(tests.of_real_rows, rng.integers(len(table), size=(RESAMPLES, len(table))))
        own, *chance = (np.mean(abs(each.z[pairs]) > CRITICAL_Z) for each in found)
        released.append(own)
        resampled += chance
    reference = f"resampled rows: {fmean(resampled):.0%}"
    yield (
        "tests in which a shuffled column is significant",
        spread(released, ".0%"),
        reference,
        "",
        None,
    )


MEASURES = {
    each.__name__.replace("_", "-"): each
    for each in (
        small_budget,
        large_budget,
        no_breakdowns,
        all_columns,
        small_groups,
        shuffled_columns,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    nist.add_options(parser)
    parser.add_argument("--methods", nargs="+", default=["moments"], help="default: moments")
    parser.add_argument("--releases", type=int, default=3, help="for each figure (default: 3)")
    add_choice(parser, "--measures", MEASURES)
    options = parser.parse_args()
    if options.releases < 1:
        parser.error("--releases is at least 1")
    print(f"| Method | national{options.year} | Released | Reference | Target |\n{'|---' * 5}|")
    is_missed = False
    with nist.opened(options) as excerpt:
        for method in options.methods:
            for name in options.measures:
                for *cells, target, is_met in MEASURES[name](excerpt, method, options.releases):
                    is_missed |= bool(target) and not is_met
                    judged = f"{target}: {verdict(is_met)}" if target else ""
                    print(f"| `{method}` | {' | '.join(cells)} | {judged} |", flush=True)
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
