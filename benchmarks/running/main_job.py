"""What `pytest --synth=mst --eps=1` costs. Exits 1 if a target is missed.

The plugin may add 25% to the CPU time of a bare loop over the same fits and analyses. Both are
whole processes, imports included. They take turns, and the fastest run of each counts.
"""

import argparse
import sys

from benchmarks.runs import OFFLINE, cost_of, cost_of_plugin
from benchmarks.surveys import STUDIES, verdict

JOB = ("--synth=mst", "--eps=1")
MOST_OVERHEAD = 1.25
BARE_LOOP = ("-m", "benchmarks.running.bare_loop")


def fastest(costs):
    return min(costs, key=lambda cost: cost.cpu)


def measure(label, studies, most_gigabytes, repeats):
    """Print one row, and say whether its targets are met."""
    turns = [(cost_of(*BARE_LOOP, *studies), cost_of_plugin(studies, *JOB)) for _ in range(repeats)]
    bare, plugin = map(fastest, zip(*turns, strict=True))
    parallel = cost_of_plugin(studies, *JOB, "-n", "2")
    ratio = plugin.cpu / bare.cpu
    is_met = ratio <= MOST_OVERHEAD and plugin.gigabytes < most_gigabytes
    print(
        f"| {label} | {bare.cpu:.1f} | {plugin.cpu:.1f} | {ratio:.2f} | {plugin.wall:.0f} s "
        f"| {parallel.wall:.0f} s | {plugin.gigabytes:.2f} GB "
        f"| ≤ {MOST_OVERHEAD}, < {most_gigabytes} GB: {verdict(is_met)} |",
        flush=True,
    )
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", action="store_true", help="also run with the survey tables")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print("| studies | bare, CPU s | plugin, CPU s | ratio | one worker | two | memory | target |")
    print("|---" * 8 + "|", flush=True)
    met = measure("six offline", OFFLINE, 1, options.repeats)
    if options.surveys:
        met &= measure("and seven surveys", [*OFFLINE, *STUDIES.values()], 2, options.repeats)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
