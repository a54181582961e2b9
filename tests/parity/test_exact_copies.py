"""Copying is told from the matches that chance gives."""

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.copies import CopyCheck

ROWS = 50_000
SCHEMA = Schema({"value": Integer(0, 10**9)})


def people(rng, unique_share):
    """Most have one of ten values, and the others a value of their own."""
    rare = rng.random(ROWS) < unique_share
    return np.where(rare, rng.integers(10**9, size=ROWS), rng.integers(10, size=ROWS))


@pytest.mark.parametrize(
    ("unique_share", "copied_share", "flagged"),
    [(1, 0, False), (1, 0.3, True), (0.02, 0, False), (0.02, 0.4, False), (0.02, 1, True)],
)
def test_only_matches_far_above_chance_are_copies(unique_share, copied_share, flagged):
    rng = np.random.default_rng(0)
    real, fresh = people(rng, unique_share), people(rng, unique_share)
    drawn = np.where(rng.random(ROWS) < copied_share, rng.choice(real, ROWS), fresh)
    checks = CopyCheck(SCHEMA, pd.DataFrame({"value": real})).exact(pd.DataFrame({"value": drawn}))
    assert checks["chance_share"] == pytest.approx(1 - unique_share, abs=0.003)
    assert checks["copies"] == flagged
