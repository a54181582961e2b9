"""The tables of the paper's two experiments, as features and tasks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .inputs import Floats

Labels = NDArray[np.int_]

# The paper's sizes, and the seed of its generated table.
PEOPLE, TASKS, FEATURES, NEW_TASKS = 200, 50, 20, 25
SEED = 123456


@dataclass(frozen=True, eq=False)
class LabelledPeople:
    """Some people: their features, and their labels in the training and the held-out tasks."""

    X: Floats
    Y: Labels
    Y_new: Labels


def make_tasks(
    people: int = PEOPLE, tasks: int = TASKS, features: int = FEATURES, *, random_state: int = SEED
) -> tuple[Floats, Labels]:
    """Generate features X and labels Y on which accuracy alone treats people unevenly.

    Features are random signs. Each task has a majority and a minority linear rule. The first
    three quarters of the people are labelled by the majority rule in 80% of their tasks, and the
    rest in only 20%. The defaults give the table of the paper's synthetic experiment.

    >>> X, Y = make_tasks(people=100, tasks=30, features=5)
    >>> X.shape, Y.shape
    ((100, 5), (100, 30))
    """
    # The legacy generator's stream is frozen, and it is the one that the paper's table came from.
    rng = np.random.RandomState(random_state)
    X, rules = _signs(rng, people, features), _signs(rng, 2, tasks, features)
    return X, _label(rng, X, rules)


def generated() -> tuple[LabelledPeople, LabelledPeople]:
    """Return the paper's generated people, and as many held-out ones from the same process."""
    rng = np.random.RandomState(SEED)
    X, rules = _signs(rng, PEOPLE, FEATURES), _signs(rng, 2, TASKS, FEATURES)
    Y = _label(rng, X, rules)
    others, new_rules = _signs(rng, PEOPLE, FEATURES), _signs(rng, 2, NEW_TASKS, FEATURES)
    return (
        LabelledPeople(X, Y, _label(rng, X, new_rules)),
        LabelledPeople(others, _label(rng, others, rules), _label(rng, others, new_rules)),
    )


def communities(table: ArrayLike) -> tuple[LabelledPeople, LabelledPeople]:
    """Return the first 200 rows of Communities and Crime, and the next 200, which are held out.

    The table starts at `population` and has no blanks.
    """
    values = np.asarray(table, dtype=float)
    if len(values) < 2 * PEOPLE:
        raise ValueError(f"the experiment needs {2 * PEOPLE} rows, not {len(values)}")
    return community_tasks(values[:PEOPLE]), community_tasks(values[PEOPLE : 2 * PEOPLE])


def community_tasks(rows: Floats) -> LabelledPeople:
    """Divide rows of Communities and Crime into 50 tasks, 20 features and 25 held-out tasks.

    A task asks whether a row is above the mean of these rows.
    """
    tasks, X, rest = np.split(rows, [TASKS, TASKS + FEATURES], axis=1)
    return LabelledPeople(X, _above_mean(tasks), _above_mean(rest[:, :NEW_TASKS]))


def _above_mean(columns: Floats) -> Labels:
    # Without the margin, rounding in the mean would decide the rows that equal it.
    return (columns > columns.mean(axis=0) + 1e-9).astype(int)


def _signs(rng: np.random.RandomState, *shape: int) -> Floats:
    return 2.0 * rng.randint(2, size=shape) - 1


def _label(rng: np.random.RandomState, X: Floats, rules: Floats) -> Labels:
    majority, minority = rules
    usual = rng.binomial(1, 0.8, size=(len(X), len(majority))) == 1
    favoured = np.arange(len(X))[:, None] <= 0.75 * len(X)
    return (np.where(usual == favoured, X @ majority.T, X @ minority.T) > 0).astype(int)
