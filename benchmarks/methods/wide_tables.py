"""CPU seconds of `aim` beside `mst` on a wide invented table, and where `aim` spends them.

Exits 1 if `aim` takes more than four times as long. Both fit once, at ε = 1.
"""

import argparse
import contextlib
import sys
import time
from collections import Counter
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.surveys import DELTA, EPSILON, verdict
from synrd_pytest.methods import aim, mst
from synrd_pytest.methods.graphical.estimation import Estimator

MOST_RATIO = 4
TRAITS = 10
SCORING = "scoring every candidate"
STAGES = {
    SCORING: (aim.Candidates, "scores"),
    "choosing one that keeps the model small": (aim, "_select"),
    "refitting the model": (Estimator, "fit"),
}


def invented_table(rows, columns):
    """Items with 2 to 8 levels. Each reflects one of ten traits, and all reflect the first."""
    rng = np.random.default_rng(0)
    sizes = rng.integers(2, 9, columns).tolist()
    traits = rng.normal(size=(TRAITS, rows))
    codes = np.empty((rows, columns), np.uint8, order="F")
    for column, size in enumerate(sizes):
        answer = 0.7 * traits[column % TRAITS] + 0.3 * traits[0] + 0.65 * rng.normal(size=rows)
        codes[:, column] = np.searchsorted(np.linspace(-1.5, 1.5, size + 1)[1:-1], answer)
    return codes, sizes


def fit_seconds(method, codes, sizes):
    started = time.process_time()
    rng = np.random.default_rng(0)
    method.fit(codes, sizes, accountant=method.accountant_for(EPSILON, DELTA, rng), rng=rng)
    return time.process_time() - started


@contextlib.contextmanager
def timed_stages():
    """Count the calls of each stage of `aim`, and add up their CPU seconds."""
    calls, seconds = Counter(), Counter()

    def timed(stage, function):
        def call(*arguments):
            started = time.process_time()
            result = function(*arguments)
            calls[stage] += 1
            seconds[stage] += time.process_time() - started
            return result

        return call

    with contextlib.ExitStack() as patches:
        for stage, (owner, name) in STAGES.items():
            patches.enter_context(
                mock.patch.object(owner, name, timed(stage, getattr(owner, name)))
            )
        yield calls, seconds


def compare(rows, columns):
    """Print one row, and say whether its target is met."""
    codes, sizes = invented_table(rows, columns)
    mst_seconds = fit_seconds(mst, codes, sizes)
    with timed_stages() as (calls, seconds):
        aim_seconds = fit_seconds(aim, codes, sizes)
    ratio = aim_seconds / mst_seconds
    shares = " | ".join(f"{seconds[stage] / aim_seconds:.0%}" for stage in STAGES)
    print(
        f"| {columns} | {mst_seconds:.1f} | {aim_seconds:.1f} | {calls[SCORING]:,} | {shares} "
        f"| {ratio:.0f}× | {verdict(ratio <= MOST_RATIO)} |",
        flush=True,
    )
    return ratio <= MOST_RATIO


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000, help="default: %(default)s")
    parser.add_argument("--columns", type=int, nargs="+", default=[200, 570], help="table widths")
    options = parser.parse_args()
    if options.rows < 1 or min(options.columns) < 2:
        parser.error("a table needs at least one row and two columns")

    headings = ["columns", "`mst`", "`aim`", "rounds", *STAGES, "ratio", f"≤ {MOST_RATIO}×"]
    print(f"| {' | '.join(headings)} |")
    print("|---" * len(headings) + "|", flush=True)
    with threadpool_limits(1):
        met = [compare(options.rows, columns) for columns in options.columns]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
