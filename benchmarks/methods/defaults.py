"""What each default that departs from the authors' costs in error, and what it saves in time.

Each row undoes one departure. Error is the mean two-way total variation distance, as in
peer_error.py, ± its standard error. In brackets is the CPU time of a fit over the defaults'.
"""

import argparse
import math
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from unittest import mock

import numpy as np

from benchmarks.methods import authors_steps
from benchmarks.methods.peer_error import summary, two_way_error
from benchmarks.surveys import DELTA, STUDIES, add_choice, load
from synrd_pytest.methods import accountant, aim, mst, privbayes, privmrf
from synrd_pytest.methods.graphical import estimation


@dataclass(frozen=True)
class Variant:
    """Options, and (module, name, stand-in) for what no option sets.

    It is left out on a table with more than `most_columns` columns or `most_cells` possible rows,
    where it would take far too long.
    """

    label: str
    options: dict = field(default_factory=dict)
    patches: tuple = ()
    most_columns: float = math.inf
    most_cells: float = math.inf


DEFAULTS = Variant("defaults")
NO_STALL = ((estimation, "_TOLERANCE", 0),)
METHODS = {"mst": mst, "aim": aim, "privmrf": privmrf, "privbayes": privbayes}
VARIANTS = {
    "mst": [Variant("10,000 steps, no early stop", {"steps": 10_000}, NO_STALL)],
    "aim": [
        Variant("`steps=1000`", {"steps": 1000}),
        Variant("no early stop", patches=NO_STALL),
        Variant("4 times the cells", {"model_cells": 240_000}),
        Variant("the authors' cells", {"model_cells": 80 * 2**20 // 8}, most_cells=1e6),
    ],
    "privmrf": [
        Variant(
            "the authors' stopping rule",
            {"final_steps": authors_steps.LAST_FIT_STEPS},
            ((privmrf, "_refit", authors_steps.refit_to_the_noise(privmrf._refit)),),
        ),
        Variant("4 times the cells", {"clique_cells": 120_000, "model_cells": 600_000}),
        Variant(
            "the authors' cells", {"clique_cells": 10**7, "model_cells": 5 * 10**7}, most_cells=1e6
        ),
        Variant(
            "every edge tried at every step",
            patches=((privmrf, "attribute_graph", authors_steps.attribute_graph),),
            most_columns=20,
        ),
        Variant(
            "every parent set", patches=((privmrf, "_best_parents", authors_steps.best_parents),)
        ),
        Variant(
            "exact Gaussian accounting",
            patches=((accountant, "rho_for", authors_steps.exact_gaussian_rho),),
        ),
        Variant(
            "the same, at δ = 1e-5",
            {"delta": 1e-5},
            ((accountant, "rho_for", authors_steps.exact_gaussian_rho),),
        ),
    ],
    "privbayes": [
        Variant("`denoise=false`", {"denoise": False}),
        Variant("no limit on parents", {"max_parents": 1000}),
        Variant("10 times the candidates", {"max_candidates": 100_000}),
        Variant("neither limit", {"max_parents": 1000, "max_candidates": 10**12}, most_columns=20),
        Variant(
            "uniform for empty parents",
            patches=((privbayes, "_conditional", authors_steps.conditional),),
        ),
    ],
}


def measure(method, variant, codes, sizes, epsilon, fits):
    """The error of each fit, and their CPU seconds in all. None if the variant is left out."""
    if len(sizes) > variant.most_columns or math.prod(sizes) > variant.most_cells:
        return None
    errors, seconds = [], 0.0
    with ExitStack() as stack:
        for patch in variant.patches:
            stack.enter_context(mock.patch.object(*patch))
        for seed in range(fits):
            rng, started = np.random.default_rng(seed), time.process_time()
            accountant = method.accountant_for(epsilon, DELTA, rng)
            fitted = method.fit(codes, sizes, accountant=accountant, rng=rng, **variant.options)
            seconds += time.process_time() - started
            errors.append(two_way_error(codes, fitted.sample(len(codes), rng), sizes))
    return errors, seconds


def cell(result, defaults):
    if result is None:
        return "not run"
    errors, seconds = result
    return summary(errors) + ("" if result is defaults else f" ({seconds / defaults[1]:.1f}×)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=STUDIES, default=["fairman", "lee", "jeong"])
    add_choice(parser, "--methods", METHODS)
    parser.add_argument("--epsilon", type=float, default=math.exp(2))
    parser.add_argument("--fits", type=int, default=3)
    options = parser.parse_args()
    if options.fits < 2:
        parser.error("a standard error needs --fits of at least 2")

    tables = [(schema.encode(table), schema.sizes) for table, schema in map(load, options.tables)]
    print(f"ε = {options.epsilon:.3g}; seeds 0 to {options.fits - 1}\n")
    print(f"| method | setting | {' | '.join(map(str.title, options.tables))} |")
    print("|---" * (2 + len(tables)) + "|", flush=True)
    for name in options.methods:
        for variant in [DEFAULTS, *VARIANTS[name]]:
            results = [
                measure(METHODS[name], variant, codes, sizes, options.epsilon, options.fits)
                for codes, sizes in tables
            ]
            if variant is DEFAULTS:
                defaults = results
            cells = " | ".join(map(cell, results, defaults))
            print(f"| `{name}` | {variant.label} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
