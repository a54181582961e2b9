"""Each method on each survey table at the lowest and highest ε. Exits 1 if one fails or takes 2 GB.

A run is what the plugin asks of one fit: all columns, and 25 times the table's rows. Each has a
process of its own, whose peak resident memory includes Python, the libraries and the table.
"""

import argparse
import dataclasses
import math
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from benchmarks.surveys import STUDIES, add_choice, job_for, load, verdict
from synrd_pytest.errors import FitError
from synrd_pytest.synthesizers import registry

METHODS = ["mst", "aim", "privmrf", "privbayes"]
EPSILONS = [math.exp(-1), math.exp(2)]
TABLES_DRAWN = 25
MOST_MEGABYTES = 2000
BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024


def peak_megabytes(name, method, epsilon):
    table, schema = load(name)
    job = dataclasses.replace(job_for(table, schema, tables=TABLES_DRAWN), epsilon=epsilon)
    draw = registry.resolve(method, {}).draw(job)
    for codes, size in zip(draw.arrays, schema.sizes, strict=True):
        if len(codes) != job.rows or codes.max() >= size:
            raise FitError("a column has the wrong number of rows, or a value outside its domain")
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * BYTES_PER_UNIT / 1e6


def in_a_fresh_process(name, method, epsilon):
    """The run's peak memory, which is infinite if it fails."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(peak_megabytes, name, method, epsilon).result()
        except (FitError, BrokenProcessPool) as error:
            print(f"{method} on {name} at ε = {epsilon:.3g}: {error}", file=sys.stderr)
            return math.inf


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_choice(parser, "--tables", STUDIES)
    add_choice(parser, "--methods", METHODS)
    options = parser.parse_args()

    print("Peak MB at ε = 1/e and at ε = e²\n")
    print(f"| table | {' | '.join(f'`{method}`' for method in options.methods)} |")
    print("|---" * (1 + len(options.methods)) + "|", flush=True)
    highest = 0.0
    for name in options.tables:
        cells = []
        for method in options.methods:
            peaks = [in_a_fresh_process(name, method, epsilon) for epsilon in EPSILONS]
            highest = max(highest, *peaks)
            cells.append(" / ".join(f"{p:.0f}" if p < math.inf else "failed" for p in peaks))
        print(f"| {name.title()} | {' | '.join(cells)} |", flush=True)
    is_met = highest < MOST_MEGABYTES
    print(f"\nEvery run ends, in under {MOST_MEGABYTES:,} MB: {verdict(is_met)}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
