"""Invented hospital stays, of which about a tenth are still open. The finding is model-written."""

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Date, Integer, Kind, Study, finding


def invented(stays=4_000):
    rng = np.random.default_rng(0)
    admitted = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(1_400, size=stays), "D")
    discharged = admitted + pd.to_timedelta(rng.geometric(0.22, stays), "D")
    return pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], stays),
            "age": rng.integers(18, 90, stays),
            "admitted": admitted,
            "discharged": discharged.where(rng.random(stays) > 0.095),
        }
    )


study = Study(
    "stay",
    data=invented,
    columns={
        "sex": Categorical(["f", "m"]),
        "age": Integer(18, 89),
        "admitted": Date("2019-01-01", "2022-12-31"),
        "discharged": Date("2019-01-01", "2022-12-31", missing=True),
    },
    rules={"leaves after arriving": lambda t: t.discharged.isna() | (t.discharged >= t.admitted)},
)


@finding(Kind.DESCRIPTIVE)
def test_few_are_not_discharged(table, stat):
    """Fewer than 13% have no discharge date."""
    assert stat("share", table.discharged.isna().mean(), alpha=0.025) < 0.13
