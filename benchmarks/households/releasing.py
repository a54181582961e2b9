"""What the benchmarks of households and weights share: releases, and a table of their figures."""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.methods.extended_targets import print_table
from benchmarks.surveys import verdict
from synrd_pytest import synthesize


def parser_of(description, **files):
    parser = argparse.ArgumentParser(description=description)
    for name, meaning in files.items():
        parser.add_argument(name, type=Path, help=meaning)
    parser.add_argument("--synth", default="moments")
    parser.add_argument("--releases", type=int, default=5, help="for each figure (default: 5)")
    return parser


def figures_of(study, measure, epsilon, options):
    """A row of `measure` for each release. A release has no seed, so no two runs agree."""
    tables = (synthesize(study, synth=options.synth, eps=epsilon) for _ in range(options.releases))
    return pd.DataFrame(map(measure, tables))


def report(title, real, released, limits=None):
    """Print the figures, and say whether every release is within `limits` of the real ones."""
    rows, is_met = [], True
    for name, values in released.items():
        spread = f"{values.mean():.3f} ({values.min():.3f} to {values.max():.3f})"
        target = ""
        if limit := (limits or {}).get(name):
            is_met &= (is_within := (values - real[name]).abs().max() <= limit)
            target = f"within {limit:.3g}: {verdict(is_within)}"
        rows.append([name, f"{real[name]:.3f}", spread, target])
    print_table([title, "Real", "Released", "Target for each release"], rows)
    return is_met
