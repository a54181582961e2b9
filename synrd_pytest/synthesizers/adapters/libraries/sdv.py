"""SDV's Gaussian copula, which is not private."""

from importlib import metadata

from synrd_pytest.errors import FitError
from synrd_pytest.synthesizers.adapters.libraries.adapter import Adapter, SampleRows, Task


def _fit(task: Task) -> SampleRows:
    if (version := metadata.version("sdv")).startswith(("0.", "1.")):
        raise FitError(f"this adapter needs SDV 2.0 or later, not {version}")
    from sdv.metadata import Metadata
    from sdv.single_table import GaussianCopulaSynthesizer

    # As plain categories, bins would be put in order of appearance and lose their correlations.
    columns = {
        name: {"sdtype": "ordinal", "range_values": list(range(size))}
        for name, size in task.sizes.items()
    }
    described = Metadata.load_from_dict({"tables": {"table": {"columns": columns}}})
    model = GaussianCopulaSynthesizer(described, **task.options)
    model.fit({"table": task.frame()})
    # Left alone, it samples with one fixed seed, and every fit would give the same rows.
    model._set_random_state(task.seed)
    return lambda rows: model.sample(rows)["table"]


ADAPTERS = {
    "sdv-copula": Adapter(
        "sdv",
        ("sdv.single_table",),
        _fit,
        "Not private: SDV makes no claim of differential privacy, and ignores ε.",
        ("SDV is under the Business Source License, which restricts some uses.",),
        claim="none",
        options={"default_distribution": "beta"},
    )
}
