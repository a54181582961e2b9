"""NIST's excerpt of the American Community Survey, with ten of its skip patterns.

CENSUS names the table, and CENSUS_CODEBOOK its data dictionary. With NO_RULES set, there are none.
The findings are model-written.
"""

import json
import os
from pathlib import Path

from synrd_pytest import Categorical, Continuous, Integer, Kind, Study, finding

CODEBOOK = json.loads(Path(os.environ["CENSUS_CODEBOOK"]).read_text("utf-8"))
INCOMES = [-9_000, 0, *range(5_000, 50_000, 5_000), 60_000, 75_000, 100_000, 150_000, 250_000]
CODED = ["SEX", "MSP", "HISP", "RAC1P", "HOUSING_TYPE", "OWN_RENT", "INDP_CAT", "EDU"]
CODED += ["PINCP_DECILE", "DVET", "DREM", "DPHY", "DEYE", "DEAR"]


def codes(name):
    values = CODEBOOK[name]["values"]
    listed = sorted(int(value) for value in values if value != "N")
    return Categorical(listed, missing=["N"] if "N" in values else False)


RULES = {
    "marital status from 15": lambda t: t.MSP.notna() == (t.AGEP >= 15),
    "income from 15": lambda t: t.PINCP.notna() == (t.AGEP >= 15),
    "income decile from 15": lambda t: t.PINCP_DECILE.notna() == (t.AGEP >= 15),
    "schooling from 3": lambda t: t.EDU.notna() == (t.AGEP >= 3),
    "memory from 5": lambda t: t.DREM.notna() == (t.AGEP >= 5),
    "walking from 5": lambda t: t.DPHY.notna() == (t.AGEP >= 5),
    "industry from 16": lambda t: t.INDP_CAT.isna() | (t.AGEP >= 16),
    "tenure in homes": lambda t: (t.OWN_RENT > 0) == (t.HOUSING_TYPE == 1),
    "children in homes": lambda t: t.NOC.notna() == (t.HOUSING_TYPE == 1),
    "families in homes": lambda t: t.NPF.isna() | (t.HOUSING_TYPE == 1),
}

study = Study(
    "census",
    data=os.environ["CENSUS"],
    columns={
        "PUMA": Categorical(sorted(CODEBOOK["PUMA"]["values"])),
        "AGEP": Integer(0, 99),
        **{name: codes(name) for name in CODED},
        "NOC": Integer(0, 19, missing=["N"]),
        "NPF": Integer(2, 20, missing=["N"]),
        "PINCP": Continuous(
            -9_000, 1_341_000, bins=[*INCOMES, 1_341_000], spikes=[0], missing=["N"]
        ),
        "POVPIP": Integer(0, 501, spikes=[501], missing=["N"]),
    },
    rules=None if os.environ.get("NO_RULES") else RULES,
)


@finding(Kind.DESCRIPTIVE)
def test_children(table, stat):
    """Over 13% of people are under 15."""
    assert stat("share", (table.AGEP < 15).mean(), alpha=0.02) > 0.13


@finding(Kind.DESCRIPTIVE)
def test_group_quarters(table, stat):
    """Over 5% of people live in group quarters."""
    assert stat("share", (table.HOUSING_TYPE > 1).mean(), alpha=0.01) > 0.05


@finding(Kind.BETWEEN_CLASS)
def test_graduates_earn_more(table, stat):
    """Those with a degree have at least $20,000 more income."""
    means = table.groupby(table.EDU >= 9).PINCP.mean()
    assert stat("gap", means[True] - means[False], alpha=8_000) > 20_000
