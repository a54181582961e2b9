"""Private one-way marginals and nothing else: the floor that any synthesizer should beat."""

from collections.abc import Sequence

import numpy as np

from synrd_pytest.synthesizers.graphical.estimation import Estimator
from synrd_pytest.synthesizers.graphical.sampling import Fitted
from synrd_pytest.synthesizers.marginals import Codes
from synrd_pytest.synthesizers.measuring import measure_each_column
from synrd_pytest.synthesizers.privacy import ZCDP_CLAIM, Accountant

PRIVACY = ZCDP_CLAIM

_STEPS = 1000


def fit(
    codes: Codes, sizes: Sequence[int], *, epsilon: float, delta: float, rng: np.random.Generator
) -> Fitted:
    """Spend the whole budget on the columns' own counts."""
    accountant = Accountant.zcdp(epsilon, delta, rng)
    estimator = Estimator(sizes)
    for measurement in measure_each_column(codes, sizes, accountant, accountant.budget):
        estimator.add(measurement)
    return Fitted(estimator.fit(_STEPS), accountant.spent)
