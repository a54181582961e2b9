"""Private one-way marginals and nothing else: the floor that any synthesizer should beat."""

from collections.abc import Sequence

import numpy as np

from synrd_pytest.methods.accountant import ZCDP_CLAIM, Accountant
from synrd_pytest.methods.graphical.estimation import Estimator
from synrd_pytest.methods.graphical.sampling import Fitted
from synrd_pytest.methods.marginals import Codes
from synrd_pytest.methods.measuring import measure_each_column

PRIVACY = ZCDP_CLAIM
accountant_for = Accountant.zcdp

_STEPS = 1000


def fit(
    codes: Codes, sizes: Sequence[int], *, accountant: Accountant, rng: np.random.Generator
) -> Fitted:
    """Spend all that is left of the budget on the columns' own counts."""
    estimator = Estimator(sizes)
    for measurement in measure_each_column(codes, sizes, accountant, accountant.left):
        estimator.add(measurement)
    return Fitted(estimator.fit(_STEPS), accountant.spent)
