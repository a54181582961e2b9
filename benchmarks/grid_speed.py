"""The four general methods on the seven surveys, with two workers and with one.

Exits 1 if two workers take over two hours.
"""

import argparse
import sys

from _runs import cost_of_plugin
from _surveys import STUDIES, verdict

MOST_SECONDS = 2 * 3600


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.parse_args()
    grid = ("--synth=mst,aim,privbayes,privmrf", "--eps=paper")
    print("| workers | minutes | CPU minutes | memory of a process |", "|---" * 4 + "|", sep="\n")
    costs = {}
    for workers in (2, 0):
        cost = costs[workers] = cost_of_plugin(STUDIES.values(), *grid, "-n", workers)
        figures = f"{cost.wall / 60:.1f} | {cost.cpu / 60:.1f} | {cost.gigabytes:.2f} GB"
        print(f"| {workers or 1} | {figures} |", flush=True)
    is_met = costs[2].wall < MOST_SECONDS
    print(f"\nSpeed-up {costs[0].wall / costs[2].wall:.2f}; under two hours: {verdict(is_met)}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
