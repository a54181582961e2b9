"""How a method's time grows with an invented table. Exits 1 if a target is missed.

Ten times the rows may take ten times as long, and ten times the columns a hundred times. A time is
the CPU seconds of a fit at ε = 1 and of drawing one table, and is the median over seeds.
"""

import argparse
import sys
from statistics import median

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.methods.wide_tables import invented_table
from benchmarks.surveys import job_for, verdict
from synrd_pytest import Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.synthesizers import registry

# The factors of the rows and of the columns, and the most by which the time may grow.
TARGETS = ((10, 1, 10), (1, 10, 100))


def seconds(synthesizer, rows, columns, seeds):
    codes, sizes = invented_table(rows, columns)
    schema = Schema({f"c{at}": Integer(0, size - 1) for at, size in enumerate(sizes)})
    table = schema.conform(pd.DataFrame(codes, columns=list(schema)), "the invented table")
    jobs = (job_for(table, schema, seed=seed) for seed in range(seeds))
    return median(synthesizer.draw(job).cpu_seconds for job in jobs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="moments", help="default: %(default)s")
    parser.add_argument("--rows", type=int, default=20_000, help="default: %(default)s")
    parser.add_argument("--columns", type=int, default=20, help="default: %(default)s")
    parser.add_argument("--seeds", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    if min(options.rows, options.seeds, options.columns - 1) < 1:
        parser.error("it takes at least one row, two columns and one seed")
    try:
        synthesizer = registry.resolve(options.method, {})
    except SynrdError as error:
        parser.error(str(error))

    print(f"| Rows | Columns | `{options.method}`, CPU seconds | Ratio | Target |\n{'|---' * 5}|")
    met = []
    with threadpool_limits(1):
        seconds(synthesizer, 100, 2, 1)  # The first fit of a process also imports code.
        base = seconds(synthesizer, options.rows, options.columns, options.seeds)
        print(f"| {options.rows:,} | {options.columns} | {base:.2f} | | |", flush=True)
        for taller, wider, most in TARGETS:
            rows, columns = taller * options.rows, wider * options.columns
            taken = seconds(synthesizer, rows, columns, options.seeds)
            met.append(taken <= most * base)
            print(
                f"| {rows:,} | {columns} | {taken:.2f} | {taken / base:.1f} "
                f"| ≤ {most}: {verdict(met[-1])} |",
                flush=True,
            )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
