"""The fairness models that each release saved still load, and decide with their probabilities.

Each `models.pickle` was written by its release, on invented people. It holds them, the models, and
the probabilities that the models gave then for their own tasks and for the opposite ones.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest

RELEASES = Path(__file__).parent / "releases"


@pytest.mark.filterwarnings("ignore::synrd_pytest.aif.CoinWarning")
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_saved_model_keeps_its_probabilities_and_decides_by_them(release):
    saved = pickle.loads((RELEASES / release / "models.pickle").read_bytes())
    X, Y = saved["X"], saved["Y"]
    for model, expected, mapped in zip(
        saved["models"], saved["probabilities"], saved["mapped"], strict=True
    ):
        assert model.predict_proba(X) == pytest.approx(expected)
        assert model.for_tasks(1 - Y).predict_proba(X) == pytest.approx(mapped)
        # A loaded model's draws have no seed, so the tolerance is over six standard errors.
        decisions = model.predict(np.tile(X, (500, 1))).reshape(500, len(X), -1)
        assert decisions.mean(axis=0) == pytest.approx(expected, abs=0.15)
