"""Invented households, and their tables as a release draws them, but with seeded noise."""

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Integer, Study, Unit
from synrd_pytest.synthesizers.builtin import BuiltIn
from synrd_pytest.synthesizers.protocol import Job
from synrd_pytest.synthesizers.rules.sampler import Sampler

COLUMNS = {
    "region": Categorical(["north", "south"]),
    "sex": Categorical(["female", "male"]),
    "age": Integer(0, 99),
    "origin": Categorical(range(5)),
    "relation": Categorical(["child", "head", "spouse"]),
    "works": Categorical([0, 1]),
}


def families(count, seed=0, most_children=4):
    """Every spouse is of the other sex, and nine in ten people have their head's origin."""
    rng, rows = np.random.default_rng(seed), []
    for home in range(count):
        age, sex, origin = rng.integers(25, 80), rng.integers(2), rng.integers(5)
        people = [("head", sex, age)]
        people += [("spouse", 1 - sex, age + rng.integers(-4, 5))] * (rng.random() < 0.6)
        for _ in range(rng.integers(most_children + 1) * (age < 55)):
            people.append(("child", rng.integers(2), max(0, age - rng.integers(20, 40))))
        for place, (relation, own_sex, own_age) in enumerate(people):
            own_origin = origin if not place or rng.random() < 0.9 else rng.integers(5)
            works = int(rng.random() < 0.8 * (18 <= own_age < 65))
            region, own_sex = COLUMNS["region"].values[home % 3 // 2], ("female", "male")[own_sex]
            rows.append((home, region, own_sex, own_age, own_origin, relation, works))
    frame = pd.DataFrame(rows, columns=["home", *COLUMNS])
    return frame.sample(frac=1, random_state=seed, ignore_index=True)


def study_of(frame, columns=COLUMNS, rules=None, **unit):
    unit = Unit("home", **{"max_rows": 6, "fixed": ["region"]} | unit)
    return Study("families", data=frame, columns=columns, unit=unit, rules=rules)


def job_of(study, epsilon=1, **keywords):
    units = study.to_units(study.load())
    return Job(
        *(study.id, units, study.unit_columns, epsilon, 1e-9),
        **{"fit": 0, "seed": 0, "bootstraps": 1, "table_rows": len(units)} | keywords,
        layout=study.layout,
    )


def released(study, method="moments", epsilon=1, units=None, **keywords):
    rng, sampler = np.random.default_rng(0), Sampler(study)
    job = job_of(study, epsilon, constraints=sampler.constraints, **keywords)
    fit, units = BuiltIn(method, {})._fit(job, rng), units or job.table_rows
    assert fit.spent + fit.accountant.reserved == pytest.approx(fit.accountant.budget)
    return sampler.table(fit.table(units + sampler.spare_rows(units), rng), units, rng)


def couples(table):
    heads, spouses = (table[table.relation == each] for each in ("head", "spouse"))
    return heads.merge(spouses, on="home")
