"""Small invented studies, and the methods with settings that make them quick."""

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Continuous, Date, Integer, Kind, Study, finding, synthesize

COLUMNS = {
    "sex": Categorical({2: "female", 1: "male"}),
    "health": Categorical(["poor", "fair", "good"], ordered=True, missing=True),
    "works": Categorical([0, 1]),
    "wage": Continuous(0, 80, bins=4, missing=True),
    "children": Integer(0, 3, missing=True),
    "seen": Date("2020-01-01", "2020-12-31", bins=2, missing=True),
}
RULES = {"only workers have a wage": lambda table: table.wage.isna() | (table.works == 1)}
QUICK = {
    "mst": {"steps": 20},
    "aim": {"steps": 5, "final_steps": 20, "rounds_per_column": 2},
    "moments": {},
    "aim-findings": {},
    "privmrf": {"steps": 5, "final_steps": 20},
    "privbayes": {},
}


def people(rows, seed=0):
    rng = np.random.default_rng(seed)
    sex, works = rng.integers(1, 3, rows), (rng.random(rows) < 0.7).astype(int)
    return pd.DataFrame(
        {
            "sex": sex,
            "health": rng.choice(["poor", "fair", "good", None], rows),
            "works": works,
            "wage": np.where(works, 20 * sex + rng.uniform(-20, 20, rows), np.nan),
            "children": rng.choice([0, 1, 2, 3, np.nan], rows),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(366, size=rows), "D"),
        }
    )


def survey(frame=None, **keywords):
    frame = people(1237) if frame is None else frame
    return Study("survey", data=frame, **{"columns": COLUMNS, "rules": RULES} | keywords)


@finding(Kind.BETWEEN_CLASS, uses=["wage", "sex"])
def women_earn_twenty_more(table, stat):
    """Women earn 20.3 more."""
    means = table.groupby("sex").wage.mean()
    assert stat("gap", means[2] - means[1], alpha=5) > 0


def released(study, synth="mst", eps=1, **keywords):
    options = {f"{synth}.{key}": value for key, value in QUICK.get(synth, {}).items()}
    defaults = {"options": options, "findings": [women_earn_twenty_more]}
    return synthesize(study, synth=synth, eps=eps, **defaults | keywords)
