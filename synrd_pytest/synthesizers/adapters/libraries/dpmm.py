"""The models of dpmm, without its own binning."""

from functools import partial

import numpy as np

from synrd_pytest.synthesizers.adapters.libraries.adapter import UNSEEDED, Adapter, SampleRows, Task


def _fit(class_name: str, task: Task) -> SampleRows:
    from dpmm import models

    model = getattr(models, class_name)(
        epsilon=task.epsilon,
        delta=task.delta,
        domain=task.sizes,
        random_state=np.random.RandomState(task.seed),
        n_jobs=1,
        **task.options,
    )
    model.fit(task.frame())
    return lambda rows: model.generate(n_records=rows)


def _adapter(class_name: str, *caveats: str, **options: object) -> Adapter:
    return Adapter(
        "dpmm",
        ("dpmm.models",),
        partial(_fit, class_name),
        "(ε, δ)-differential privacy, as dpmm claims.",
        (*caveats, UNSEEDED),
        neighbours="add-remove",
        options={"n_iters": 1, "compress": True, "max_model_size": 1, **options},
        python=">=3.11,<3.12",
    )


ADAPTERS = {
    "dpmm-mst": _adapter("MSTGM"),
    "dpmm-aim": _adapter("AIMGM", degree=2, rounds=1),
    "dpmm-privbayes": _adapter(
        "PrivBayesGM",
        "It chooses its network by normalised mutual information, with noise that is sized for "
        "plain mutual information and for the exact number of rows.",
        degree=2,
    ),
}
