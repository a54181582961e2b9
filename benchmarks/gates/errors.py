"""How often the baseline gate and the intervals are wrong. Exits 1 if a target is missed.

Each synthesizer gets one real run on the offline studies with many fits, at ε = 1 and otherwise the
default settings. Runs of five fits are drawn from that pool, for each study on its own. The two
runs of a comparison share no fit, but comparisons share fits with each other.
"""

import argparse
import itertools
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.gates.faults import FAULTS, HARMLESS
from benchmarks.gates.pools import choose, evidence_of, pool, run_of
from benchmarks.runs import OFFLINE
from benchmarks.surveys import verdict
from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.parity.measurements import RATES
from synrd_pytest.parity.rates import interval, mean, samples
from synrd_pytest.results.notices import finding_name

POOLS = {"mst": 60, "aim": 20, "privbayes": 20}
FAULTY_FITS = 10
CHANGED_HARMLESSLY = ("mst", "privbayes")
MOST_ALARMS, FEWEST_CATCHES, LEAST_COVERAGE = 0.02, 0.9, 0.9


def row(label, count, total, is_met, target):
    print(f"| {label} | {count} of {total} | {target}: {verdict(is_met)} |", flush=True)
    return is_met


def false_alarms(label, sound, changed, comparisons, rng):
    """The new run is from the pool of a harmless change, or without one from the baseline's own."""

    def fails(studies):
        old, new = choose(sound, rng, 2)
        if changed:
            (new,) = choose(changed, rng)
        runs = (
            run_of((source, {study: fits[study] for study in studies}))
            for source, fits in ((sound, old), (changed or sound, new))
        )
        return not baseline_gate(*runs)["passed"]

    def alarms(studies):
        return sum(fails(studies) for _ in range(comparisons))

    most = MOST_ALARMS * comparisons
    together, alone = alarms(OFFLINE), {study: alarms([study]) for study in OFFLINE}
    worst = max(alone, key=alone.get)
    met = row(label, together, comparisons, together <= most, "≤ 2%")
    label = f"the same on one study, at worst ({worst})"
    return row(label, alone[worst], comparisons, alone[worst] <= most, "≤ 2%") and met


def catches(label, fault, sound, faulty, comparisons, rng):
    """A fault in a column leaves the other studies sound, and counts if it is named first."""
    caught = 0
    for _ in range(comparisons):
        (before, rest), (broken,) = choose(sound, rng, 2), choose(faulty, rng)
        rest = {study: fits for study, fits in rest.items() if study not in broken}
        gate = baseline_gate(run_of((sound, before)), run_of((faulty, broken), (sound, rest)))
        first = next(iter(gate["failure_details"]), None)
        named = first and (first["studies"], first["columns"]) == ([fault.study], [fault.column])
        caught += bool(named if fault.column else first)
    where = f" ({'.'.join(filter(None, [fault.study, fault.column]))})" if fault.study else ""
    return row(label + where, caught, comparisons, caught >= FEWEST_CATCHES * comparisons, "≥ 90%")


def coverage(sound, draws, rng):
    """The truth is a finding's rate over the whole pool."""
    truths, covered = {finding_name(each): each for each in sound["results"]}, Counter()
    for _ in range(draws):
        # With replacement, so that the runs vary around the pool as much as fresh ones would.
        fits = rng.integers(sound["settings"]["fits"], size=5).tolist()
        for result in evidence_of(sound, dict.fromkeys(OFFLINE, fits))["results"]:
            for rate in ("conclusion", "tolerance"):
                truth = truths[finding_name(result)][f"{rate}_rate"]
                covered[finding_name(result), rate] += holds(result[f"{rate}_interval"], truth)
    (name, rate), least = min(covered.items(), key=lambda pair: pair[1])
    label = f"the interval that covers least ({name}, {rate})"
    return row(label, least, draws, least >= LEAST_COVERAGE * draws, "≥ 90%")


def coverage_of_means(name, sound, draws, rng):
    """How often the overall interval and each study's hold the pool's rate, and their widths.

    Student's interval, which leaves no room for a kind of fit that was not seen, is the yardstick.
    """
    size, met = sound["settings"]["fits"], True
    for rate in RATES:
        whole = samples(sound["results"], rate)
        runs = [
            [replace(s, rates=tuple(rng.choice(s.rates, 5).tolist())) for s in whole]
            for _ in range(draws)
        ]
        cells = [f"`{name}`, {size} fits", rate.removesuffix("_rate"), f"{mean(whole):.2f}"]
        for scopes in ([slice(None)], [slice(at, at + 1) for at in range(len(whole))]):
            for rule in (interval, students):
                ends = np.array([[rule(run[scope]) for run in runs] for scope in scopes])
                truths = np.array([[mean(whole[scope])] for scope in scopes])
                least = ((ends[..., 0] <= truths) & (truths <= ends[..., 1])).mean(axis=1).min()
                cells.append(f"{least:.1%}, {np.diff(ends).mean():.3f}")
                met &= rule is students or least >= LEAST_COVERAGE
        print("|", " | ".join(cells), "|", flush=True)
    return met


def students(studies):
    with mock.patch("synrd_pytest.parity.rates._unseen", return_value=0.0):
        return interval(studies)


def holds(limits, truth):
    return limits[0] <= truth <= limits[1]


def measure(folder, comparisons, first_seed):
    rng, seeds = np.random.default_rng(0), itertools.count(first_seed)
    pools = {name: pool(folder, name, fits, next(seeds)) for name, fits in POOLS.items()}
    print("| The new run | The gate fails | Target |\n|---|---|---|", flush=True)
    met = [
        false_alarms(f"`{name}`, unchanged", sound, None, comparisons, rng)
        for name, sound in pools.items()
    ]
    for name, label in itertools.product(CHANGED_HARMLESSLY, HARMLESS):
        changed = pool(folder, name, FAULTY_FITS, next(seeds), label)
        met.append(false_alarms(f"`{name}`, {label}", pools[name], changed, comparisons, rng))
    for label, fault in FAULTS.items():
        studies = [fault.study] if fault.study else OFFLINE
        faulty = pool(folder, "mst", FAULTY_FITS, next(seeds), label, studies)
        met.append(catches(label, fault, pools["mst"], faulty, comparisons, rng))
    met.append(coverage(pools["mst"], 1000, rng))
    print("\nA cell has the coverage, at worst among studies, and the mean width. Target: ≥ 90%.\n")
    print("| Pool | Rate | Its value | Overall | Student's | A study | Student's |")
    print("|---" * 7 + "|")
    met += [coverage_of_means(name, sound, 1000, rng) for name, sound in pools.items()]
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="a folder for the pools, to go on from later")
    parser.add_argument("--seed", type=int, default=101, help="that of the first pool")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        return 0 if measure(folder, options.comparisons, options.seed) else 1


if __name__ == "__main__":
    sys.exit(main())
