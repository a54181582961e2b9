"""An invented population, a poor release of it, and answers that are worked out in this process."""

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Continuous, Date, Integer, Kind, Study, Unit, finding
from synrd_pytest.methods.moments.budget import gaussian_accountant
from synrd_pytest.parity.observe import observe_all
from synrd_pytest.release import asking
from synrd_pytest.release.answers import Answering
from synrd_pytest.run.collecting import collect_functions

COLUMNS = {
    "sex": Categorical({1: "male", 2: "female"}),
    "town": Categorical(["east", "north", "west"], missing=True),
    "age": Integer(18, 79),
    "works": Categorical([0, 1]),
    "wage": Continuous(0, 400, missing=True),
    "weight": Continuous(0.5, 4),
    "near": Categorical([0, 1]),
    "seen": Date("2020-01-01", "2020-12-31"),
}
HOME = Unit("home", max_rows=3)


def residents(rows, seed=0, effect=1.0):
    """`effect` scales every relation. The three people of a home share some of their wage."""
    rng = np.random.default_rng(seed)
    sex, age, near = (
        rng.integers(1, 3, rows),
        rng.integers(18, 80, rows),
        rng.integers(2, size=rows),
    )
    town = rng.choice(["east", "north", "west", None], rows, p=[0.4, 0.3, 0.25, 0.05])
    home = np.arange(rows) // 3
    luck = 0.35 * rng.normal(size=rows)[home] + 0.2 * rng.normal(size=rows)
    works = rng.logistic(size=rows) < effect * (2.5 * near - 0.02 * (age - 40) - 0.7)
    logs = 3 + effect * (0.2 * sex + 0.01 * age + 0.3 * (town == "west") + 0.3 * works) + luck
    return pd.DataFrame(
        {
            "home": home,
            "sex": sex,
            "town": town,
            "age": age,
            "works": works.astype(int),
            "wage": np.where(rng.random(rows) < 0.1, np.nan, np.exp(logs).clip(0, 400)),
            "weight": rng.uniform(0.5, 2, rows) * sex,
            "near": near,
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(366, size=rows), "D"),
        }
    )


def study_of(frame, **keywords):
    return Study("towns", data=frame, **{"columns": COLUMNS} | keywords)


def recording(**statistics):
    """A finding that records each function's value on the table."""

    @finding(Kind.DESCRIPTIVE)
    def test_question(table, stat):
        for name, function in statistics.items():
            stat(name, function(table))

    return test_question


class Desk:
    """Answers a finding, given a release in which every relation is half as strong as it is."""

    def __init__(self, function, rows=3000, **keywords):
        self.keywords = keywords
        self.study = study_of(residents(rows, seed=1_000_000, effect=0.5), **keywords)
        self.collected = collect_functions(self.study, [function])
        self.released = self.table(self.study.data)
        view = asking.view_of(self.collected, self.released, self.study.columns)
        self.asked = asking.own_statistics(self.collected, view)

    def table(self, frame):
        return study_of(frame, **self.keywords).load()

    def values(self, frame):
        """What the finding's own code gives on a table."""
        [seen] = observe_all(self.collected.findings, self.study.with_derived(self.table(frame)))
        return pd.Series({name: each.value for name, each in seen.statistics.items()})

    def answering(self, eps):
        budget = gaussian_accountant(eps, 1e-9, np.random.default_rng(0)).budget
        return Answering(self.asked, self.study, self.released, budget)

    def answers(self, frame, eps=1, seed=0):
        rng = np.random.default_rng(seed)
        self.accountant = gaussian_accountant(eps, 1e-9, rng)
        answers = self.answering(eps).answers(self.table(frame), self.accountant, rng)
        return answers.set_index("statistic")
