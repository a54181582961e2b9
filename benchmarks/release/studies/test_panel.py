"""An invented panel in which the poor drop out early. The finding is model-written."""

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Integer, Kind, Study, Unit, finding


def invented(people=4_000):
    rng = np.random.default_rng(0)
    years = np.where(rng.random(people) < 0.7, 4, rng.integers(1, 4, people))
    person, year = np.nonzero(np.arange(4) < years[:, None])
    poor = rng.random(people) < np.where(years == 4, 0.1, 0.6)
    age = rng.integers(20, 60, people)[person] + year
    return pd.DataFrame({"person": person, "year": year, "age": age, "poor": poor[person] * 1})


study = Study(
    "panel",
    data=invented,
    unit=Unit("person", index="year", fixed=["poor"]),
    columns={"year": Integer(0, 3), "age": Integer(20, 63), "poor": Categorical([0, 1])},
    rules={
        "nobody gets younger": lambda t: ~(t.sort_values("year").groupby("person").age.diff() < 0)
    },
)


@finding(Kind.DESCRIPTIVE)
def test_poor(table, stat):
    """Under 30% of people are poor."""
    assert stat("share", table.groupby("person").poor.first().mean(), alpha=0.04) < 0.3
