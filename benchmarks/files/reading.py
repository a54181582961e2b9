"""The CPU time of reading and checking a large CSV file, as a ratio to pandas.read_csv alone."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Continuous, Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files import read_table

SCHEMA = Schema(
    {
        "region": Categorical(["North", "South", "East", "West"], missing=True),
        "code": Categorical([1, 2, 7, 99]),
        "voted": Categorical([False, True]),
        "age": Integer(18, 90),
        "income": Continuous(0, 1e5, missing=True),
    }
)


def seconds(read, *arguments, **options):
    start = time.process_time()
    read(*arguments, **options)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="?", type=int, default=7_000_000)
    rows = parser.parse_args().rows
    rng = np.random.default_rng(0)
    table = SCHEMA.decode([rng.integers(size, size=rows) for size in SCHEMA.sizes], rng)
    styles = {"commas": {}, "semicolons and decimal commas": {"sep": ";", "decimal": ","}}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for style, options in styles.items():
            table.to_csv(path, index=False, **options)
            theirs = seconds(pd.read_csv, path, **options)
            ours = seconds(read_table, path, SCHEMA)
            print(f"{style}: {ours:.2f} s for {rows:,} rows, {ours / theirs:.2f} × pandas.read_csv")


if __name__ == "__main__":
    main()
