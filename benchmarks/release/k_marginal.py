"""Prints NIST's k-marginal score of each Parquet file. It runs under a Python with sdnist 2.3.0.

The arguments are NIST's folder and then the files, which are scored against national2019.
"""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sdnist.load import TestDatasetName
from sdnist.report.dataset import Dataset
from sdnist.utils import SimpleLogger

# isort: split
from sdnist.metrics.kmarginal import KMarginal  # It cannot be imported before Dataset.


def as_nist_writes_it(path, density):
    """Text in which a missing value is N, and a code has no point. DENSITY follows from PUMA."""
    table = pd.read_parquet(path)
    for name in table.columns.difference(["PUMA", "PINCP"]):
        table[name] = table[name].astype("Int64")
    text = table.astype(object).fillna("N")
    return text.assign(DENSITY=table.PUMA.astype(str).map(density)) if "PUMA" in table else text


def score(path, root, density):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        text = Path(folder, "table.csv")
        as_nist_writes_it(path, density).to_csv(text, index=False)
        data = Dataset(text, SimpleLogger(), TestDatasetName.national2019, root, download=False)
        groups = ["PUMA"] if "PUMA" in data.features else []
        return KMarginal(data.d_target_data, data.d_synthetic_data, groups).compute_score()


if __name__ == "__main__":
    root, *paths = map(Path, sys.argv[1:])
    real = pd.read_csv(root / "national" / "national2019.csv", usecols=["PUMA", "DENSITY"])
    print(*(score(path, root, real.groupby("PUMA").DENSITY.first()) for path in paths))
