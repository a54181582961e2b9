"""The coverage and width of answers, with each real table as the population.

Exits 1 on a missed target. All trials take about two CPU hours, half of it for `planned`.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.answers.trials import TRIALS, records_of
from benchmarks.methods.extended_targets import print_table
from benchmarks.surveys import add_choice, verdict
from synrd_pytest.study import bundled

SUITES = {name: bundled.suites()[name] for name in ("offline", "extended")}
PEERS_STUDIES = ("broockman2013black", "hernan2020causal", "kane1995labor", "munnell1996mortgage")
# A statistic's own coverage is judged if it was answered this often. All count in the mean.
FEWEST_ANSWERS = 30
# On shuffled columns, a statistic's true value is 0 if its mean is this near, in its errors.
NULL = 0.3
NAMES = {
    "ordinary": "the ordinary interval on one release",
    "combined": "the combining rule, on five releases at ε = 1 each",
    "rerun": "25 reruns on the release",
    "verify": "`synrd verify`",
}


def run(study, trial, options):
    """The records of one trial on one study, which a folder keeps so that a run can be resumed."""
    kept = options.keep and options.keep / f"{study}-{trial}-{options.repetitions}.csv"
    if kept and kept.exists():
        return pd.read_csv(kept)
    repeat = partial(records_of, study, trial, releases=options.keep)
    records = pd.DataFrame([each for r in range(options.repetitions) for each in repeat(r)])
    if kept and len(records):
        kept.parent.mkdir(parents=True, exist_ok=True)
        records.to_csv(kept, index=False)
    return records


def by_statistic(records):
    answered = records.dropna(subset="low")
    holds = answered.truth.between(answered.low, answered.high)
    return holds.groupby([answered.study, answered.statistic]).agg(["mean", "size"])


def median_width(records):
    return ((records.high - records.low) / (2 * 1.96 * records.real_se)).median()


def coverage_rows(name, records):
    found = by_statistic(records)
    mean, judged = found["mean"].mean(), found[found["size"] >= FEWEST_ANSWERS]["mean"]
    yield f"{name}: mean coverage of {len(found)} statistics", f"{mean:.1%}", "≥ 93%", mean >= 0.93
    lowest = f"{judged.min():.1%} ({' '.join(judged.idxmin())})"
    yield f"{name}: the lowest of {len(judged)}", lowest, "≥ 85%", judged.min() >= 0.85
    if len(rare := found.drop(judged.index)):
        held = f"{(rare['mean'] * rare['size']).sum():.0f} of {rare['size'].sum()}"
        yield f"{name}: intervals that hold, of those seldom answered", held, "", None
    yield f"{name}: median width", f"{median_width(records):.2f}", "", None


def target_rows(records):
    kinds = dict(list(records.groupby("kind")))
    if "verify" in kinds:
        yield from coverage_rows("verify", kinds["verify"])
        share = kinds["verify"].low.notna().mean()
        yield "verify: answered", f"{share:.1%}", "≥ 70%", share >= 0.7
        yield (
            "ordinary: mean coverage",
            f"{by_statistic(kinds['ordinary'])['mean'].mean():.1%}",
            "",
            None,
        )
    if "four" in kinds:
        width, mean = median_width(kinds["four"]), by_statistic(kinds["four"])["mean"].mean()
        yield "four statistics: median width", f"{width:.2f}", "≤ 1.6", width <= 1.6
        yield "four statistics: mean coverage", f"{mean:.1%}", "≥ 93%", mean >= 0.93
    if "shuffled" in kinds:
        rows = kinds["shuffled"]
        ratios = (rows.real / rows.real_se).groupby([rows.study, rows.statistic]).transform("mean")
        nulls = rows[ratios.abs() < NULL].dropna(subset="low")
        share = ((nulls.low > 0) | (nulls.high < 0)).mean()
        yield f"shuffled: of {len(nulls):,}, exclude 0", f"{share:.1%}", "≤ 7%", share <= 0.07
    if "planned" in kinds:
        yield from coverage_rows("planned", kinds["planned"])
        yield "planned: answered", f"{kinds['planned'].low.notna().mean():.1%}", "", None


def peer_rows(records):
    """Every kind of interval, on the statistics that `synrd verify` answers."""
    records = records.set_index(["study", "statistic"])
    shared = by_statistic(records[records.kind == "verify"].reset_index()).index
    records = records[records.index.isin(shared)].reset_index()
    for kind, name in NAMES.items():
        own = records[records.kind == kind]
        coverage = by_statistic(own)["mean"].groupby("study").mean()
        yield name, *(f"{each:.0%}" for each in coverage), f"{median_width(own):.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_choice(parser, "--trials", TRIALS)
    add_choice(parser, "--studies", [study for each in SUITES.values() for study in each])
    parser.add_argument("--repetitions", type=int, default=200)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder that keeps releases and records")
    options = parser.parse_args()
    jobs = [
        (s, t)
        for t in options.trials
        for s in options.studies
        if t != "peers" or s in PEERS_STUDIES
    ]
    with ProcessPoolExecutor(options.workers) as pool:
        records = pd.concat(
            pool.map(partial(run, options=options), *zip(*jobs, strict=True)), ignore_index=True
        )

    verdicts = []
    for suite, studies in {**SUITES, "both suites": options.studies}.items():
        rows = list(target_rows(records[records.study.isin(studies)]))
        shown = [(*row[:3], "" if row[3] is None else verdict(row[3])) for row in rows]
        print_table([suite, "Result", "Target", ""], shown)
        verdicts = [row[3] for row in rows if row[3] is not None]
    if {"peers", "verify"} <= set(options.trials):
        few = records[records.study.isin(PEERS_STUDIES)]
        print_table(["Interval", *sorted(few.study.unique()), "Median width"], list(peer_rows(few)))
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
