"""How often the baseline gate and the intervals are wrong. Exits 1 if a target is missed.

Each synthesizer gets one real run on the offline studies with many fits, at ε = 1 and otherwise the
default settings. Runs of five fits are drawn from that pool, for each study on its own. The two
runs of a comparison share no fit, but comparisons share fits with each other.
"""

import argparse
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from _faults import FAULTS
from _pools import choose, evidence_of, pool, run_of
from _runs import OFFLINE
from _surveys import verdict

from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.parity.rates import interval, mean, samples
from synrd_pytest.parity.records import RATES
from synrd_pytest.results.notices import finding_name

POOLS = {"mst": 60, "aim": 20, "privbayes": 20}
FAULTY_FITS = 10
MOST_ALARMS, FEWEST_CATCHES, LEAST_COVERAGE = 0.02, 0.9, 0.9


def row(label, count, total, is_met, target):
    print(f"| {label} | {count} of {total} | {target}: {verdict(is_met)} |", flush=True)
    return is_met


def false_alarms(name, sound, comparisons, rng):
    def alarms(studies):
        count = 0
        for _ in range(comparisons):
            sides = ({study: side[study] for study in studies} for side in choose(sound, rng, 2))
            count += not baseline_gate(*(run_of((sound, side)) for side in sides))["passed"]
        return count

    most = MOST_ALARMS * comparisons
    together, alone = alarms(OFFLINE), {study: alarms([study]) for study in OFFLINE}
    worst = max(alone, key=alone.get)
    met = row(f"`{name}`, unchanged", together, comparisons, together <= most, "≤ 2%")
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
    where = f" ({fault.study}.{fault.column})" if fault.column else ""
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
    """Print how often the overall intervals hold the pool's rate, and the worst of a study's."""
    size = sound["settings"]["fits"]
    for rate in RATES:
        whole, covered = samples(sound["results"], rate), Counter()
        for _ in range(draws):
            run = [replace(s, rates=tuple(rng.choice(s.rates, 5).tolist())) for s in whole]
            covered["overall"] += holds(interval(run), mean(whole))
            for study, drawn, pooled in zip(OFFLINE, run, whole, strict=True):
                covered[study] += holds(interval([drawn]), mean([pooled]))
        worst = min(OFFLINE, key=covered.get)
        shares = f"{covered['overall'] / draws:.1%} | {covered[worst] / draws:.1%} ({worst})"
        print(f"| `{name}`, {size} fits | {rate} | {mean(whole):.2f} | {shares} |", flush=True)


def holds(limits, truth):
    return limits[0] <= truth <= limits[1]


def measure(folder, comparisons):
    rng = np.random.default_rng(0)
    pools = {name: pool(folder, name, fits, seed=1) for name, fits in POOLS.items()}
    print("| The new run | The gate fails | Target |\n|---|---|---|", flush=True)
    met = [false_alarms(name, sound, comparisons, rng) for name, sound in pools.items()]
    for seed, (label, fault) in enumerate(FAULTS.items(), start=2):
        studies = [fault.study] if fault.study else OFFLINE
        faulty = pool(folder, "mst", FAULTY_FITS, seed, label, studies)
        met.append(catches(label, fault, pools["mst"], faulty, comparisons, rng))
    met.append(coverage(pools["mst"], 1000, rng))
    print(
        "\n| Pool | Rate | Its value | Overall interval | A study's, at worst |",
        "|---" * 5 + "|",
        sep="\n",
    )
    for name, sound in pools.items():
        coverage_of_means(name, sound, 1000, rng)
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="a folder for the pools, to go on from later")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if measure((options.keep or Path(scratch)).resolve(), options.comparisons) else 1


if __name__ == "__main__":
    sys.exit(main())
