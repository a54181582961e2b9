"""Does fairness that was learned on private synthetic rows hold for the real people?

pytest fairness/test_synthetic_training.py --synth=mst --eps=1 -rP
"""

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Study
from synrd_pytest.aif import AIFClassifier, audit, make_tasks

ALPHA = 0.1
BETA = 0.05  # the real people are new individuals, for whom the theorems allow exceptions
FEATURES = [f"x{number}" for number in range(3)]
TASKS = [f"y{number}" for number in range(20)]


def people():
    X, Y = make_tasks(1000, len(TASKS), len(FEATURES))
    return pd.DataFrame(np.hstack([X > 0, Y]), columns=FEATURES + TASKS)


study = Study(
    "aif-generated", data=people, columns=dict.fromkeys(FEATURES + TASKS, Categorical([0, 1]))
)


def train_and_audit(alpha, training, real):
    model = AIFClassifier(alpha, rounds=150).fit(training[FEATURES], training[TASKS])
    return audit(real[TASKS], model.predict_proba(real[FEATURES]))


def test_a_model_trained_on_synthetic_rows_is_fair_to_the_real_ones(real, synthetic, bootstraps):
    for position in range(0, len(synthetic), bootstraps):  # the first table of each fit
        table = synthetic[position]
        fair = train_and_audit(ALPHA, table, real)
        unconstrained = train_and_audit(1, table, real)
        print(f"fair: {fair}, beta {fair.beta(ALPHA):.3f}; unconstrained: {unconstrained}")

        assert fair.error < 0.47, "a coin is fair too"
        assert fair.beta(ALPHA) <= BETA < unconstrained.beta(ALPHA)
        assert fair.spread < unconstrained.spread
