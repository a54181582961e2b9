"""One study under a class that takes seconds per fit, on one core and on two. Linux only.

Exits 1 unless two cores are at least 1.6 times as fast, with the same numbers.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.runs import cost_of_plugin
from benchmarks.surveys import verdict

STUDY = "wooldridge2002econometric"
SYNTHESIZER = "benchmarks.running.laborious:Laborious"
LEAST_SPEED_UP = 1.6


def timed(cores, *options):
    every_core = os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory() as folder:
        os.sched_setaffinity(0, sorted(every_core)[:cores])
        try:
            output = f"--synrd-json={folder}/results.json"
            cost = cost_of_plugin([STUDY], f"--synth=slow={SYNTHESIZER}", output, *options)
        finally:
            os.sched_setaffinity(0, every_core)
        return cost.wall, json.loads(Path(folder, "results.json").read_text())["results"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", default="5", help="for each fit")
    parser.add_argument("--eps", default="1,e", help="each budget has five fits")
    given = parser.parse_args()
    options = (f"--eps={given.eps}", f"--synrd-option=slow.seconds={given.seconds}")
    (one, alone), (two, together) = (timed(cores, *options) for cores in (1, 2))
    is_met = one / two >= LEAST_SPEED_UP and alone == together
    print("| One core | Two cores | Ratio | Same numbers | Target |\n|---|---|---|---|---|")
    same = "yes" if alone == together else "no"
    print(f"| {one:.1f} s | {two:.1f} s | {one / two:.2f} | {same} | ≥ 1.6: {verdict(is_met)} |")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
