"""Error of the built-in methods beside dpmm's, at ε = 1. Exits 1 if a target is missed.

Error is the total variation distance between the real table and a synthetic one of the same size,
averaged over all pairs of columns. Both sides get the same codes and the same domain.
"""

import argparse
import itertools
import sys

import numpy as np
import platformdirs

from benchmarks.methods.dpmm_tables import METHODS as PEER_METHODS
from benchmarks.methods.dpmm_tables import Dpmm
from benchmarks.surveys import DELTA, EPSILON, add_choice, job_for, load, verdict
from synrd_pytest.methods.marginals import count, distance
from synrd_pytest.synthesizers import registry

SEEDS = range(5)
MOST_RATIO = 1.1


def two_way_error(real, synthetic, sizes):
    pairs = itertools.combinations(range(len(sizes)), 2)
    gaps = [distance(count(real, sizes, pair), count(synthetic, sizes, pair)) for pair in pairs]
    return np.mean(gaps) / (2 * len(real))


def our_errors(method, table, schema):
    synthesizer, real = registry.resolve(method, {}), schema.encode(table)
    draws = (synthesizer.draw(job_for(table, schema, seed=seed)) for seed in SEEDS)
    return [two_way_error(real, np.column_stack(draw.arrays), schema.sizes) for draw in draws]


def peer_errors(dpmm, method, table, schema):
    real, sizes = schema.encode(table), schema.sizes
    samples = (
        dpmm.synthesize(method, real, sizes, epsilon=EPSILON, delta=DELTA, seed=seed)
        for seed in SEEDS
    )
    return [two_way_error(real, sample, sizes) for sample in samples]


def compare(dpmm, name, method):
    """Print one row, and say whether its target is met."""
    table, schema = load(name)
    ours = our_errors(method, table, schema)
    if method in PEER_METHODS:
        rival, theirs = f"dpmm {method}", peer_errors(dpmm, method, table, schema)
    else:
        rival, theirs = "our mst", our_errors("mst", table, schema)
    ratio = np.mean(ours) / np.mean(theirs)
    is_met = ratio <= MOST_RATIO if method in PEER_METHODS else ratio < 1
    target = f"≤ {MOST_RATIO}" if method in PEER_METHODS else "< 1"
    print(
        f"| {name} | {method} | {summary(ours)} | {rival} | {summary(theirs)} | {ratio:.2f} "
        f"| {target}: {verdict(is_met)} |",
        flush=True,
    )
    return is_met


def summary(errors):
    return f"{np.mean(errors):.4f} ± {np.std(errors, ddof=1) / np.sqrt(len(errors)):.4f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dpmm-python", required=True, help="an interpreter that has dpmm")
    parser.add_argument(
        "--work",
        default=platformdirs.user_cache_path("synrd") / "dpmm",
        help="where dpmm's tables are kept between runs (default: %(default)s)",
    )
    add_choice(parser, "--tables", ["saw", "fairman"])
    add_choice(parser, "--methods", [*PEER_METHODS, "aim"])
    options = parser.parse_args()

    dpmm = Dpmm(options.dpmm_python, options.work)
    print(f"dpmm {dpmm.version}; mean ± standard error over {len(SEEDS)} fits\n")
    print("| table | method | error | compared with | its error | ratio | target |")
    print("|---" * 7 + "|", flush=True)
    met = [compare(dpmm, name, method) for name in options.tables for method in options.methods]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
