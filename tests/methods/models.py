"""Small graphical models, each with its full joint table to check against."""

import numpy as np
from hypothesis import strategies as st

from synrd_pytest.methods.graphical.inference import Propagation
from synrd_pytest.methods.graphical.junction_tree import JunctionTree
from synrd_pytest.methods.graphical.model import GraphicalModel

TOTAL = 1000.0


def column_sets(width, max_size=3):
    """Sets of columns in any order."""
    return st.lists(st.integers(0, width - 1), min_size=1, max_size=max_size, unique=True).map(
        tuple
    )


@st.composite
def structures(draw, max_width=8):
    """(sizes, column sets): forests, cycles, nested sets, lone and one-level columns."""
    sizes = draw(st.lists(st.integers(1, 4), min_size=1, max_size=max_width))
    return sizes, draw(st.lists(column_sets(len(sizes)), min_size=1, max_size=10, unique=True))


AWKWARD = {
    "long cycle": ([2, 3, 2, 3, 2, 3, 2], [(i, (i + 1) % 7) for i in range(7)]),
    "long chain": ([2] * 11, [(i, i + 1) for i in range(10)]),
    "star": ([3, 2, 4, 2, 1, 3], [(leaf, 0) for leaf in range(1, 6)]),
    "grid": ([2] * 9, [(i, i + 3) for i in range(6)] + [(i, i + 1) for i in (0, 1, 3, 4, 6, 7)]),
    "forest": ([2, 3, 4, 2, 3, 2, 2], [(0, 4), (4, 1), (2, 5, 3), (5,)]),
    "shared separator": ([2, 3, 2, 3, 2, 2], [(0, 1, 2), (1, 0, 3), (4, 1, 0), (4, 5)]),
}


def random_potentials(sizes, sets, scale=1.0):
    rng = np.random.default_rng(0)
    return {s: rng.normal(0, scale, [sizes[column] for column in s]) for s in sets}


def model_of(sizes, potentials):
    propagation = Propagation(JunctionTree(sizes, potentials))
    flat = np.concatenate(list(potentials.values()), axis=None)
    beliefs = propagation.beliefs(propagation.onto(list(potentials)).broadcast(flat))
    return GraphicalModel(propagation.tree, beliefs, TOTAL)


def joint_of(sizes, potentials):
    grid = np.indices(sizes)
    logits = sum(table[tuple(grid[list(s)])] for s, table in potentials.items())
    weights = np.exp(logits - logits.max())
    return TOTAL * weights / weights.sum()


def margin(joint, columns):
    return np.einsum(joint, range(joint.ndim), columns)
