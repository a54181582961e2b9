"""smartnoise-synth's AIM at its default settings. `census_peer.py` runs it in that environment.

Arguments: a request (.npz), and the file (.npz) for a table of codes from each of mbi's two
samplers. If the request's seconds pass first, it exits and leaves no such file.
"""

import os
import sys
import threading

import numpy as np
import pandas as pd
from snsynth import transform
from snsynth.aim import AIMSynthesizer


def main(request_path, answer_path):
    request = np.load(request_path)
    limit = threading.Timer(float(request["seconds"]), os._exit, [0])
    limit.daemon = True
    limit.start()
    # Given the whole domain, the transformer learns nothing from the rows.
    columns = [transform.LabelTransformer(nullable=False) for _ in request["sizes"]]
    for column, size in zip(columns, request["sizes"], strict=True):
        column.fit(list(range(size)))
    names, codes = [f"col{at}" for at in range(len(columns))], request["codes"].astype(int)
    model = AIMSynthesizer(epsilon=float(request["epsilon"]), delta=float(request["delta"]))
    model.fit(pd.DataFrame(codes, columns=names), transformer=transform.TableTransformer(columns))
    tables = {
        method: model.synthesizer.synthetic_data(len(codes), method).df[names].to_numpy(int)
        for method in ("round", "sample")
    }
    limit.cancel()
    np.savez(answer_path, **tables)


if __name__ == "__main__":
    main(*sys.argv[1:])
