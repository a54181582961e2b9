"""An MST on mbi 2, which has no mechanisms. `peer_speed.py` runs it in mbi's own environment.

Argument: a request (.npz). It fits once for each seed, and prints as JSON the version of mbi, each
fit's CPU seconds, and the last fit's mean total variation distance on the pairs that it measured.
Counting is left to NumPy, and estimation to mbi at its default settings.
"""

import itertools
import json
import math
import sys
import time
from importlib import import_module, metadata

import jax
import numpy as np

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_enable_compilation_cache", False)
mbi = import_module("mbi")  # It checks those settings when it is imported.


def counts(columns, sizes, clique):
    shape = [sizes[name] for name in clique]
    cells = np.ravel_multi_index([columns[name] for name in clique], shape)
    return np.bincount(cells, minlength=math.prod(shape))


def estimate(sizes, measurements):
    return mbi.estimation.MirrorDescent().estimate(mbi.Domain.fromdict(sizes), measurements)


def measure_and_merge(columns, sizes, rho, rng):
    """The one-way measurements, and the columns and sizes after rare values are merged."""
    sigma = math.sqrt(len(sizes) / (2 * rho))
    measurements, merged, merged_sizes = [], {}, {}
    for name, size in sizes.items():
        noisy = counts(columns, sizes, (name,)) + rng.normal(0, sigma, size)
        is_common = noisy >= 3 * sigma
        recoding = np.where(is_common, is_common.cumsum() - 1, is_common.sum())
        merged[name], merged_sizes[name] = recoding[columns[name]], int(recoding.max()) + 1
        # The merged cell's extra noise is ignored, which spares mbi a query of its own for it.
        measurements.append(mbi.LinearMeasurement(np.bincount(recoding, noisy), (name,), sigma))
    return measurements, merged, merged_sizes


def select_tree(columns, sizes, model, rho, rng):
    one_way = {name: np.asarray(model.project((name,)).datavector()) for name in sizes}
    scores = {}
    for a, b in itertools.combinations(sizes, 2):
        expected = np.outer(one_way[a], one_way[b]).ravel() / float(model.total)
        scores[a, b] = np.abs(counts(columns, sizes, (a, b)) - expected).sum()
    epsilon = math.sqrt(8 * rho / (len(sizes) - 1))
    group, tree = {name: name for name in sizes}, []
    while joining := [(a, b) for a, b in scores if group[a] != group[b]]:
        a, b = max(joining, key=lambda pair: scores[pair] * epsilon / 2 + rng.gumbel())
        group = {name: group[a] if old == group[b] else old for name, old in group.items()}
        tree.append((a, b))
    return tree


def fit(columns, sizes, rho, rng):
    """The model, the merged columns and sizes that it describes, and the pairs measured."""
    measurements, columns, sizes = measure_and_merge(columns, sizes, rho / 3, rng)
    tree = select_tree(columns, sizes, estimate(sizes, measurements), rho / 3, rng)
    sigma = math.sqrt(len(tree) / (2 * rho / 3))
    for pair in tree:
        exact = counts(columns, sizes, pair)
        noisy = exact + rng.normal(0, sigma, exact.size)
        measurements.append(mbi.LinearMeasurement(noisy, pair, sigma))
    return jax.block_until_ready(estimate(sizes, measurements)), columns, sizes, tree


def main(request_path):
    request = np.load(request_path)
    sizes = {f"c{column}": int(size) for column, size in enumerate(request["sizes"])}
    columns = dict(zip(sizes, request["codes"].T, strict=True))
    seconds = []
    for seed in request["seeds"]:
        started = time.process_time()
        fitted = fit(columns, sizes, float(request["rho"]), np.random.default_rng(seed))
        seconds.append(time.process_time() - started)
    model, merged, merged_sizes, tree = fitted
    gaps = [
        np.abs(np.asarray(model.project(pair).datavector()) - counts(merged, merged_sizes, pair))
        for pair in tree
    ]
    error = np.mean([gap.sum() for gap in gaps]) / (2 * len(request["codes"]))
    print(json.dumps({"version": metadata.version("mbi"), "seconds": seconds, "error": error}))


if __name__ == "__main__":
    main(*sys.argv[1:])
