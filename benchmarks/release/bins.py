"""What each method keeps of NIST's census amounts, given only the ranges of the codebook."""

import argparse

import numpy as np
import pandas as pd

from benchmarks.surveys import add_choice, job_for
from synrd_pytest import Categorical, Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.release.secure_method import METHODS
from synrd_pytest.synthesizers import registry

RANGES = {"PINCP": (-9_000, 1_341_000), "POVPIP": (0, 501), "PWGTP": (1, 9_999), "WGTP": (0, 9_999)}


def schema_of(frame, bins):
    """The other columns have their observed levels, as a stand-in for the codebook's."""
    domains = {}
    for name, column in frame.items():
        if name in RANGES:
            domains[name] = Integer(*RANGES[name], bins=bins, missing=column.hasnans)
        else:
            levels = sorted(column.dropna().unique().tolist())
            domains[name] = Categorical(levels, missing=column.hasnans)
    return Schema(domains)


def misplaced(real, synthetic):
    """The share of values that would have to move to another of the real 20 quantile bins."""
    cuts = np.unique(real.quantile(np.arange(1, 20) / 20))
    first, second = (
        np.bincount(np.searchsorted(cuts, each.dropna()), minlength=len(cuts) + 1) / each.count()
        for each in (real, synthetic)
    )
    return abs(first - second).sum() / 2


def figures(real, table):
    return {
        "population": table.PWGTP.sum() / real.PWGTP.sum() - 1,
        "mean income": table.PINCP.mean() / real.PINCP.mean() - 1,
        "negative incomes": (table.PINCP < 0).sum(),
        "whole thousands": (table.PINCP[table.PINCP > 0] % 1000 == 0).mean(),
        "misplaced": np.mean([misplaced(real[name], table[name]) for name in RANGES]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", help="The path of national2018.csv.")
    parser.add_argument("--fits", type=int, default=5)
    parser.add_argument("--bins", type=int, help="State so many equal bins.")
    add_choice(parser, "--methods", METHODS)
    args = parser.parse_args()
    frame = pd.read_csv(args.table, na_values="N")
    schema = schema_of(frame, args.bins)
    real = schema.conform(frame, args.table)
    print("real:", ", ".join(f"{name} {value:.3g}" for name, value in figures(real, real).items()))
    for method in args.methods:
        synthesizer = registry.resolve(method, {})
        jobs = (job_for(real, schema, seed=seed) for seed in range(args.fits))
        fits = pd.DataFrame(figures(real, synthesizer.draw(job).table(job, 0)) for job in jobs)
        print(method, fits.agg(["min", "mean", "max"]).round(3), sep="\n", flush=True)


if __name__ == "__main__":
    main()
