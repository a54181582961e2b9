"""The methods of smartnoise-synth, as published, given the declared domain."""

import inspect
from functools import partial
from importlib import import_module
from typing import Any

from synrd_pytest.errors import FitError
from synrd_pytest.synthesizers.adapters.libraries.adapter import UNSEEDED, Adapter, SampleRows, Task

_CLAIM = "(ε, δ)-differential privacy, as smartnoise-synth claims."


def transformer_for(sizes: list[int], *, one_hot: bool, nullable: bool) -> Any:
    """A transformer that has been fitted to the domain, and so never learns from a row."""
    from snsynth import transform

    columns = []
    for size in sizes:
        column = transform.LabelTransformer(nullable=nullable)
        if one_hot:
            column = transform.ChainTransformer([column, transform.OneHotEncoder()])
        column.fit(list(range(size)))
        columns.append(column)
    transformer = transform.TableTransformer(columns)
    if not transformer.fit_complete:
        raise FitError("this smartnoise-synth would read the domains from the real rows")
    return transformer


def _fit(target: str, one_hot: bool, nullable: bool, task: Task) -> SampleRows:
    module, _, name = target.partition(":")
    cls = getattr(import_module(module), name)
    named = inspect.signature(cls).parameters
    offered = {"epsilon": task.epsilon, "delta": task.delta, "seed": task.seed}
    model = cls(**{key: value for key, value in offered.items() if key in named}, **task.options)
    transformer = transformer_for(list(task.sizes.values()), one_hot=one_hot, nullable=nullable)
    model.fit(task.frame(), transformer=transformer)
    return model.sample


def _adapter(
    target: str,
    privacy: str,
    caveats: tuple[str, ...],
    *,
    one_hot: bool = False,
    suppresses: bool = False,
    uses_mbi: bool = False,
    claim_is_false: bool = False,
) -> Adapter:
    return Adapter(
        "smartnoise-synth",
        (target.partition(":")[0],),
        partial(_fit, target, one_hot, suppresses),
        privacy,
        caveats,
        # Only for the two graphical methods does the noise show which neighbours are meant.
        neighbours="add-remove" if uses_mbi else None,
        constructor=target,
        empty_cells="fill" if suppresses else None,
        uses_mbi=uses_mbi,
        claim_is_false=claim_is_false,
    )


ADAPTERS = {
    "patectgan": _adapter(
        "snsynth.pytorch.nn.patectgan:PATECTGAN",
        "Not differentially private as published, though smartnoise-synth claims (ε, δ).",
        (
            "Its teachers and its student are one shared network, trained on the real rows "
            "without noise. It also conditions on exact category frequencies.",
            "ε only sets the number of generator updates, so at small ε it barely trains.",
        ),
        one_hot=True,
        claim_is_false=True,
    ),
    "smartnoise-mst": _adapter(
        "snsynth.mst.mst:MSTSynthesizer",
        _CLAIM,
        ("It uses the exact number of rows, which the budget does not cover.", UNSEEDED),
        uses_mbi=True,
    ),
    "smartnoise-aim": _adapter(
        "snsynth.aim.aim:AIMSynthesizer",
        _CLAIM,
        ("max_model_size ignores the junction tree, so it does not bound memory.", UNSEEDED),
        uses_mbi=True,
    ),
    "smartnoise-mwem": _adapter(
        "snsynth.mwem:MWEMSynthesizer",
        "ε-differential privacy, as smartnoise-synth claims.",
        (
            "It uses each column's observed range and the exact number of rows, which the budget "
            "does not cover.",
            "It holds the whole joint table in memory unless the option split_factor is set.",
            UNSEEDED,
        ),
    ),
    "smartnoise-dpctgan": _adapter(
        "snsynth.pytorch.nn.dpctgan:DPCTGAN",
        _CLAIM,
        (
            "It conditions on exact category frequencies, which the budget does not cover, and "
            "can overrun the budget by one epoch.",
            "At very small ε it returns an untrained generator.",
            UNSEEDED,
        ),
        one_hot=True,
    ),
    "smartnoise-pacsynth": _adapter(
        "snsynth.aggregate_seeded.aggregate_seeded:AggregateSeededSynthesizer",
        _CLAIM,
        (
            "It leaves cells empty to suppress rare combinations. Each is filled with a value "
            "drawn from the rest of its synthetic column, and its row is counted as outside the "
            "domain.",
            UNSEEDED,
        ),
        suppresses=True,
    ),
}
