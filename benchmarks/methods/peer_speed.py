"""CPU seconds to fit, ours beside another library's, at ε = 1. Exits 1 if a target is missed.

A peer fits several times in a fresh process, since its first fit also compiles. Ratios compare it
with the median of our fits. Imports and sampling are not timed.

The peer is smartnoise-synth, whose faster of two fits is held to the target. With --mbi-python
it is an MST on mbi 2, whose first fit is held to the target, with its fastest fit beside it.
"""

import argparse
import contextlib
import io
import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.surveys import (
    DELTA,
    EPSILON,
    STUDIES,
    add_choice,
    job_for,
    load,
    output_of,
    verdict,
)
from synrd_pytest.errors import SynrdError
from synrd_pytest.methods.accountant import rho_for
from synrd_pytest.synthesizers import builtin, registry

LEAST_RATIO = {"mst": 100, "aim": 30}
TABLES = {"mst": list(STUDIES), "aim": ["saw", "fruiht"]}
OUR_SEEDS = range(5)
MBI_TABLES = ["saw", "fairman"]
MBI_FIT = Path(__file__).with_name("mbi_fit.py")


def our_seconds(method, table, schema):
    module = import_module(builtin.MODULES[method])
    seconds = []
    for seed in OUR_SEEDS:
        rng, started = np.random.default_rng(seed), time.process_time()
        accountant = module.accountant_for(EPSILON, DELTA, rng)
        module.fit(schema.encode(table), schema.sizes, accountant=accountant, rng=rng)
        seconds.append(time.process_time() - started)
    return statistics.median(seconds)


def peer_seconds(adapter, task):
    """Two fits by the adapter's own steps, without the child process that it gives to each."""
    for name in adapter.modules:
        import_module(name)
    seconds = []
    for _ in range(2):
        started = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            adapter.fit(task)
        seconds.append(time.process_time() - started)
    return seconds


def compare(method, peer, name):
    """Print one row, and say whether its target is met."""
    table, schema = load(name)
    ours = our_seconds(method, table, schema)
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        task = peer._task(job_for(table, schema))
        first, second = process.submit(peer_seconds, peer._adapter, task).result()
    ratio = min(first, second) / ours
    is_met = ratio >= LEAST_RATIO[method]
    print(
        f"| {method} | {name}, {len(table):,} × {len(schema)} | {ours:.3f} | {first:.1f} "
        f"| {second:.1f} | {ratio:.0f}× | ≥ {LEAST_RATIO[method]}×: {verdict(is_met)} |",
        flush=True,
    )
    return is_met


def mbi_fits(python, codes, sizes):
    """What `mbi_fit.py` reports of one fit for each of our seeds."""
    with tempfile.TemporaryDirectory() as folder:
        request = Path(folder, "request.npz")
        np.savez(request, codes=codes, sizes=sizes, rho=rho_for(EPSILON, DELTA), seeds=OUR_SEEDS)
        return json.loads(output_of(python, MBI_FIT, request))


def compare_with_mbi(python, name):
    """Print one row, and say whether its target is met."""
    table, schema = load(name)
    ours = our_seconds("mst", table, schema)
    peer = mbi_fits(python, schema.encode(table), schema.sizes)
    seconds = peer["seconds"]
    times = [seconds[0], statistics.mean(seconds), min(seconds)]
    ratios = " | ".join(f"{each:.2f} ({each / ours:.0f}×)" for each in times)
    is_met = seconds[0] / ours >= LEAST_RATIO["mst"]
    print(
        f"| {name} | {ours:.3f} | {peer['version']} | {ratios} | {peer['error']:.4f} "
        f"| first fit ≥ {LEAST_RATIO['mst']}×: {verdict(is_met)} |",
        flush=True,
    )
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_choice(parser, "--tables", STUDIES)
    add_choice(parser, "--methods", TABLES)
    parser.add_argument("--mbi-python", help="compare mst with mbi 2, which this Python has")
    options = parser.parse_args()
    if options.mbi_python:
        names = [name for name in MBI_TABLES if name in options.tables]
        if not names or "mst" not in options.methods:
            parser.error(f"mbi is timed for mst on {' and '.join(MBI_TABLES)} only")
        print("| table | ours | mbi | first fit | mean fit | fastest fit | its error | target |")
        print("|---" * 8 + "|", flush=True)
        met = [compare_with_mbi(options.mbi_python, name) for name in names]
        return 0 if all(met) else 1

    cases = [(m, name) for m in options.methods for name in options.tables if name in TABLES[m]]
    if not cases:
        parser.error(f"aim is timed on {' and '.join(TABLES['aim'])} only")
    try:
        peers = {method: registry.resolve(f"smartnoise-{method}", {}) for method in options.methods}
    except SynrdError as error:
        parser.error(str(error))

    print(f"{peers[options.methods[0]].about.version}; CPU seconds\n")
    print("| method | table | ours | peer, first fit | peer, second fit | ratio | target |")
    print("|---" * 7 + "|", flush=True)
    met = [compare(method, peers[method], name) for method, name in cases]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
