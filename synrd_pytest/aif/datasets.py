"""The paper's generated table, and its way of turning numeric columns into tasks."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .inputs import Floats


def make_tasks(
    people: int = 200, tasks: int = 50, features: int = 20, *, random_state: int = 123456
) -> tuple[Floats, NDArray[np.int_]]:
    """Generate features X and labels Y on which accuracy alone treats people unevenly.

    Features are random signs. Each task has a majority and a minority linear rule. The first
    three quarters of the people are labelled by the majority rule in 80% of their tasks, and the
    rest in only 20%. The defaults give the table of the paper's synthetic experiment.
    """
    # The legacy generator's stream is frozen, and it is the one that the paper's table came from.
    rng = np.random.RandomState(random_state)
    X, majority, minority = (
        2.0 * rng.randint(2, size=(rows, features)) - 1 for rows in (people, tasks, tasks)
    )
    usual = rng.binomial(1, 0.8, size=(people, tasks)) == 1
    favoured = np.arange(people)[:, None] <= 0.75 * people
    scores = np.where(usual == favoured, X @ majority.T, X @ minority.T)
    return X, (scores > 0).astype(int)


def above_mean(columns: ArrayLike) -> NDArray[np.int_]:
    """Make a task of each column: is this row strictly above the column's mean?"""
    values = np.asarray(columns, dtype=float)
    # Without the margin, rounding in the mean would decide the rows that equal it.
    return (values > values.mean(axis=0) + 1e-9).astype(int)
