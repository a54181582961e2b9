"""The four general methods on the seven surveys. Exits 1 if two workers take over two hours.

The speed-up from one worker to two is measured on the quarter of that grid at ε = 1.
"""

import argparse
import sys

from benchmarks.runs import cost_of_plugin
from benchmarks.surveys import STUDIES, verdict

MOST_SECONDS = 2 * 3600


def seconds(budgets, workers):
    """Print one row, and give its time on the clock."""
    grid = ("--synth=mst,aim,privbayes,privmrf", f"--eps={budgets}")
    cost = cost_of_plugin(STUDIES.values(), *grid, "-n", workers if workers > 1 else 0)
    figures = f"{cost.wall:.0f} s | {cost.cpu:.0f} s | {cost.gigabytes:.2f} GB"
    print(f"| `{budgets}` | {workers} | {figures} |", flush=True)
    return cost.wall


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| `--eps` | workers | time | CPU | memory of a process |", "|---" * 5 + "|", sep="\n")
    is_met = seconds("paper", 2) < MOST_SECONDS
    speed_up = seconds("1", 1) / seconds("1", 2)
    print(f"\nSpeed-up {speed_up:.2f}; under two hours: {verdict(is_met)}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
