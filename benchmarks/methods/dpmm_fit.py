"""One dpmm fit at its default settings, run by `peer_error.py` in dpmm's own environment.

Arguments: a request (.npz), and the file (.npy) to write the synthetic codes to.
"""

import sys

import numpy as np
import pandas as pd
from dpmm.models import MSTGM, PrivBayesGM

MODELS = {"mst": MSTGM, "privbayes": PrivBayesGM}


def main(request_path, answer_path):
    request = np.load(request_path)
    domain = {f"c{column}": int(size) for column, size in enumerate(request["sizes"])}
    table = pd.DataFrame(request["codes"].astype(int), columns=list(domain))
    model = MODELS[str(request["method"])](
        epsilon=float(request["epsilon"]),
        delta=float(request["delta"]),
        domain=domain,
        random_state=np.random.RandomState(int(request["seed"])),
        n_jobs=1,
    )
    model.fit(table)
    rows = model.generate(n_records=len(table))
    np.save(answer_path, rows[list(domain)].to_numpy(request["codes"].dtype))


if __name__ == "__main__":
    main(*sys.argv[1:])
