import pandas as pd
import pytest

from findings import test_kearns2019average as kearns
from synrd_pytest.aif import make_tasks


@pytest.fixture
def table():
    """Features and labels of 40 people in 12 tasks. Everybody has labels of both kinds."""
    X, Y = make_tasks(40, 12, 3, random_state=1)
    Y[:, 0] = 1 - Y[:, 1]
    return X, Y


@pytest.fixture(scope="package")
def crime() -> pd.DataFrame:
    """The Communities and Crime table. Mark its users `real_tables`."""
    return kearns.study.load()
