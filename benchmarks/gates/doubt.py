"""How often the gates' rules for doubt are wrong. Exits 1 if a target is missed.

`falls` and `errors` use the pools of `errors.py`, so the two can share a `--keep` folder.
`copies` makes runs of five fits on small invented tables.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.gates.copiers import SHAPES, Table
from benchmarks.gates.pools import evidence_of, pool
from benchmarks.runs import OFFLINE
from benchmarks.surveys import add_choice, verdict
from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.gates.privacy_trials import least_error
from synrd_pytest.parity.rates import counted
from synrd_pytest.results.assemble import assemble

MOST_ALARMS = 0.02
FALL = 0.29
SOUND = ("mst", "privbayes", "histogram", "threshold")
BUDGETS, ROWS = (0.3, 1, 3, 10, 100), (30, 100, 500)
# The fits of each run, whether it has one study, and how many of that study's findings it keeps.
RUNS = {
    "5 fits, six studies": (5, False, None),
    "5 fits, one study": (5, True, None),
    "5 fits, two findings": (5, True, 2),
    "3 fits, one study": (3, True, None),
}


def two_runs(sound, studies, fits, findings, rng):
    """Two runs that share no fit."""
    order = {study: rng.permutation(sound["settings"]["fits"]).tolist() for study in studies}
    results = [each for each in counted(sound["results"]) if each["study"] in studies]
    kept = sound | {"results": [results[at] for at in rng.permutation(len(results))[:findings]]}
    sides = ({s: order[s][start : start + fits] for s in studies} for start in (0, fits))
    return [assemble(sound["settings"], [evidence_of(kept, side)]) for side in sides]


def lowered(document):
    """The run with every fit's conclusion rates scaled, so that their mean falls by about FALL."""
    factor = max(0.0, 1 - FALL / max(document["summary"][0]["conclusion_rate"], FALL))
    results = [
        each | {"per_fit": [f | {"conclusion_rate": f["conclusion_rate"] * factor} for f in fits]}
        for each in document["results"]
        for fits in [each["per_fit"]]
    ]
    return document | {"results": results}


def falls(folder, pools, comparisons):
    print("| Pool | Runs | Unchanged: fails | of which unsettled | Rate lowered: fails ", end="")
    print("| of which unsettled |\n" + "|---" * 6 + "|")
    rng, is_met = np.random.default_rng(0), True
    for name, size in pools.items():
        sound = pool(folder, name, size, seed=1)
        for label, (fits, is_single, findings) in RUNS.items():
            count = Counter()
            for at in range(comparisons):
                studies = [OFFLINE[at % len(OFFLINE)]] if is_single else OFFLINE
                old, new = two_runs(sound, studies, fits, findings, rng)
                for case, run in (("same", new), ("lower", lowered(new))):
                    kinds = {each["kind"] for each in baseline_gate(old, run)["failure_details"]}
                    count[case, "fails"] += bool(kinds)
                    count[case, "unsettled"] += "unsettled fall" in kinds
            shares = " | ".join(f"{each / comparisons:.1%}" for each in count.values())
            print(f"| `{name}`, {size} fits | {label} | {shares} |", flush=True)
            is_met &= fits < 5 or count["same", "fails"] <= MOST_ALARMS * comparisons
    return is_met


def errors(folder, pools):
    """A sharp fall in the error fails below half of what ε allows. `binned` has no noise."""
    print(f"\n| Error over the least that ε allows | {' | '.join(OFFLINE)} |\n" + "|---" * 7 + "|")
    is_met = True
    for name, size in (pools | {"independent": 3, "binned": 3}).items():
        run, ratios = pool(folder, name, size, seed=1), []
        for study in run["studies"]:
            fits = (fit for fit in run["fidelity"] if fit["study"] == study["study"])
            error = np.mean([each["error"] for fit in fits for each in fit["columns"].values()])
            ratios.append(error / least_error(study, 1, run["settings"]["delta"]))
        print(f"| `{name}` | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |", flush=True)
        is_met &= name == "binned" or min(ratios) >= 0.5
    return is_met


def copies():
    rng = np.random.default_rng(2)
    tables = [Table(domains, rows, rng) for domains in SHAPES.values() for rows in ROWS]
    print("\n| Method | ε | Runs | Flagged | Fail a gate |\n" + "|---" * 5 + "|")
    alarms = 0
    for methods in (SOUND, ("resample",)):
        for epsilon in BUDGETS:
            runs = [t.run(m, epsilon, rng) for t in tables for m in methods]
            flagged, failed = np.sum(runs, axis=0)
            alarms += failed if methods is SOUND else 0
            label = "sound" if methods is SOUND else "a copier"
            print(f"| {label} | {epsilon:g} | {len(runs)} | {flagged} | {failed} |", flush=True)
    return alarms <= MOST_ALARMS * len(tables) * len(SOUND) * len(BUDGETS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_choice(parser, "--parts", ["falls", "errors", "copies"])
    parser.add_argument("--pools", nargs="+", default=["mst=60", "aim=20", "privbayes=20"])
    parser.add_argument("--comparisons", type=int, default=300)
    parser.add_argument("--keep", type=Path, help="a folder for the pools, to go on from later")
    options = parser.parse_args()
    pools = {name: int(fits) for name, fits in (each.split("=") for each in options.pools)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        parts = {
            "falls": lambda: falls(folder, pools, options.comparisons),
            "errors": lambda: errors(folder, pools),
            "copies": copies,
        }
        is_met = all([parts[name]() for name in options.parts])  # noqa: C419 (each part prints)
    print(f"\nFalse alarms of at most {MOST_ALARMS:.0%}: {verdict(is_met)}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
