"""Synthetic tables from dpmm, whose pinned NumPy and pandas need an environment of their own."""

import hashlib
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.surveys import output_of

METHODS = ("mst", "privbayes")
FIT = Path(__file__).with_name("dpmm_fit.py")


class Dpmm:
    """dpmm under the interpreter `python`. Its fits are slow, so `work` keeps their tables."""

    def __init__(self, python, work):
        self.python = python
        self.work = Path(work)
        ask_version = "import importlib.metadata as m; print(m.version('dpmm'))"
        self.version = output_of(python, "-c", ask_version)

    def synthesize(self, method, codes, sizes, *, epsilon, delta, seed):
        """As many synthetic rows as `codes` has."""
        request = {
            "method": method,
            "sizes": [int(size) for size in sizes],
            "epsilon": float(epsilon),
            "delta": float(delta),
            "seed": seed,
        }
        key = hashlib.sha256(repr((self.version, request)).encode())
        key.update(codes.astype("<u2").tobytes())
        kept = self.work / f"{method}-{key.hexdigest()[:20]}.npy"
        if not kept.exists():
            self.work.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.work) as folder:
                asked, answer = Path(folder, "request.npz"), Path(folder, "answer.npy")
                np.savez(asked, codes=codes, **request)
                output_of(self.python, FIT, asked, answer)
                answer.replace(kept)
        return np.load(kept)
