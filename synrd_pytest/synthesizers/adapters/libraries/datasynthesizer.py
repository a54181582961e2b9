"""DataSynthesizer's correlated attribute mode, which is a PrivBayes."""

import json
import multiprocessing
import tempfile
import warnings
from functools import partial
from pathlib import Path

import pandas as pd

from synrd_pytest.processes import steps
from synrd_pytest.synthesizers.adapters.libraries.adapter import Adapter, SampleRows, Task


def _fit(task: Task) -> SampleRows:
    from DataSynthesizer.DataDescriber import DataDescriber
    from DataSynthesizer.DataGenerator import DataGenerator
    from DataSynthesizer.lib import PrivBayes

    # It would take every core for each fit. The size of its pool changes no number.
    PrivBayes.Pool = partial(multiprocessing.Pool, 1)
    # Its own choice of k turns all later warnings into errors, a pandas deprecation among them.
    frame = task.frame()
    with warnings.catch_warnings():
        parents = task.options.get("k") or PrivBayes.calculate_k(frame.shape[1], len(frame))
    folder = tempfile.TemporaryDirectory(dir=steps.scratch)
    table, domains = Path(folder.name, "table.csv"), Path(folder.name, "domains.json")
    frame.to_csv(table, index=False)
    domains.write_text(json.dumps({name: list(range(size)) for name, size in task.sizes.items()}))
    describer = DataDescriber()
    describer.describe_dataset_in_correlated_attribute_mode(
        str(table),
        k=parents,
        epsilon=task.epsilon,
        attribute_to_datatype=dict.fromkeys(task.sizes, "Integer"),
        attribute_to_is_categorical=dict.fromkeys(task.sizes, True),
        attribute_to_is_candidate_key=dict.fromkeys(task.sizes, False),
        categorical_attribute_domain_file=str(domains),
        seed=task.seed,
    )

    def sample(rows: int) -> pd.DataFrame:
        generator = DataGenerator()
        with folder:
            description = str(Path(folder.name, "description.json"))
            describer.save_dataset_description_to_file(description)
            # The seed of the fit would repeat the random numbers of its noise.
            generator.generate_dataset_in_correlated_attribute_mode(
                rows, description, task.seed + 1
            )
        return generator.synthetic_dataset

    return sample


ADAPTERS = {
    "datasynthesizer": Adapter(
        "DataSynthesizer",
        ("DataSynthesizer.DataDescriber", "DataSynthesizer.DataGenerator"),
        _fit,
        "ε-differential privacy, as DataSynthesizer claims.",
        (
            "It sizes its conditional tables by the largest value in the real rows, and uses the "
            "exact number of rows. The budget covers neither.",
            "It states no neighbours. The noise of its histograms and network is sized for "
            "replacing a row, and that of its conditional tables for adding one.",
            "It spends ε on histograms, and ε again on the network.",
            "Unless the option k is set, it chooses the number of parents as if ε were 0.1.",
        ),
        options={"k": 0},
    )
}
