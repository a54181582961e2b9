import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def people():
    """A table with unequal error variances, an instrument, weights, clusters and blanks."""
    rng, rows = np.random.default_rng(0), 400
    z, hidden, age = rng.normal(size=rows), rng.normal(size=rows), rng.integers(20, 60, rows)
    x = z + hidden + rng.normal(size=rows)
    treated = rng.integers(0, 2, rows)
    y = 0.5 * x + hidden + 0.02 * age + treated + rng.normal(size=rows) * (1 + treated)
    return pd.DataFrame(
        {
            "y": y,
            "x": x,
            "z": z,
            "treated": treated,
            "high": (y > 1).astype(int),
            "age": np.where(rng.random(rows) < 0.05, np.nan, age),
            "region": rng.choice(["east", "north", "south"], rows),
            "w": rng.uniform(0.2, 3, rows),
            "school": rng.integers(0, 25, rows),
        }
    )
