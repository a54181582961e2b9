"""Which of a job's columns have their shapes measured, for the built-in methods and `binned`."""

from collections.abc import Sequence

import numpy as np

from synrd_pytest.domains import Array, Domain
from synrd_pytest.domains.schema import Schema
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.binning.stage import Binning, needs_shape
from synrd_pytest.methods.binning.survey import Counter
from synrd_pytest.methods.marginals import Columns
from synrd_pytest.study.wide import WideLayout

# With this ρ, the noise in a count is far below one row.
_BOUNDLESS = 1e9


def shaped_columns(
    schema: Schema, layout: WideLayout | None = None, *, in_stated_bins: bool = False
) -> list[Columns]:
    """For each declared column whose shape is measured, the positions of the columns holding it."""
    copies: dict[str, list[int]] = {}
    for at, (name, domain) in enumerate(schema.items()):
        declared = layout.long_names.get(name) if layout else name
        if declared is not None and needs_shape(domain, in_stated_bins=in_stated_bins):
            copies.setdefault(declared, []).append(at)
    return list(map(tuple, copies.values()))


def binning_without_noise(
    domains: Sequence[Domain],
    values: Sequence[Array],
    shaped: Sequence[Columns],
    rng: np.random.Generator,
) -> Binning:
    """The bins that a method would choose with no limit to its budget. They are not private."""
    counter = Counter(Accountant(_BOUNDLESS, rng, is_pure=False), is_replaced=False)
    return Binning(domains, values, shaped, counter)
