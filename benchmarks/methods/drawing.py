"""Seconds to draw n·B rows for Fairman, and ten times that. Exits 1 if a target is missed.

The time is a draw's `sample_seconds`, as the plugin records it: sampling and shuffling, but no fit.
"""

import argparse
import sys

from benchmarks.surveys import add_choice, job_for, load, verdict
from synrd_pytest.synthesizers import registry

METHODS = ("mst", "aim", "privbayes", "privmrf")
MOST_SECONDS = 10
# Linear growth would be 10. The rest allows for timing noise and for rows that outgrow the cache.
MOST_GROWTH = 13


def measure(method, table, schema, bootstraps):
    """Print one row, and say whether its targets are met."""
    synthesizer = registry.resolve(method, {})
    usual, tenfold = (
        synthesizer.draw(job_for(table, schema, tables=tables)).sample_seconds
        for tables in (bootstraps, 10 * bootstraps)
    )
    is_met = usual <= MOST_SECONDS and tenfold <= MOST_GROWTH * usual
    print(
        f"| {method} | {usual:.2f} | {tenfold:.2f} | {tenfold / usual:.1f}× | {verdict(is_met)} |",
        flush=True,
    )
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bootstraps", type=int, default=25, help="B (default: %(default)s)")
    add_choice(parser, "--methods", METHODS)
    options = parser.parse_args()
    if options.bootstraps < 1:
        parser.error("--bootstraps must be at least 1")

    table, schema = load("fairman")
    rows = len(table) * options.bootstraps
    target = f"≤ {MOST_SECONDS} s and ≤ {MOST_GROWTH}×"
    print(f"| method | {rows:,} rows | {10 * rows:,} rows | growth | {target} |")
    print("|---" * 5 + "|", flush=True)
    met = [measure(method, table, schema, options.bootstraps) for method in options.methods]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
