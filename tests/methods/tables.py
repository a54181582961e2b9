"""Small, lopsided tables, on which one row makes the most difference."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st


@dataclass(frozen=True)
class Case:
    """A few distinct rows with their repeats, another row, and a budget."""

    sizes: list
    distinct: list
    repeats: list
    other_row: tuple
    epsilon: float
    seed: int

    @property
    def codes(self):
        return np.repeat(self.distinct, self.repeats, axis=0)


@st.composite
def cases(draw):
    sizes = draw(st.lists(st.sampled_from([3, 2, 5, 1]), min_size=1, max_size=5))
    row = st.tuples(*[st.integers(0, size - 1) for size in sizes])
    distinct = draw(st.lists(row, min_size=1, max_size=6))
    repeats = [draw(st.sampled_from([300, 1, 2, 40])) for _ in distinct]
    epsilon = draw(st.sampled_from([1, 0.05, 7.4, 200]))
    return Case(sizes, distinct, repeats, draw(row), epsilon, draw(st.integers(0, 2**31 - 1)))


# A new row unlike all the others moves the scores furthest.
OUTLIER = Case([3, 3, 3, 3], [(0, 0, 0, 0)], [600], (2, 2, 2, 2), 7.4, 0)
# These are enough rows for heaping to be measured too.
AMOUNTS = Case([3, 3, 3, 3], [(0, 0, 0, 0)], [3000], (2, 2, 2, 2), 7.4, 0)
