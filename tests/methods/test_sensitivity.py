"""Scores and measurements move no more than they declare, and nothing else reads the rows."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.marginals import count, dependence
from tests.methods.recording import check_replay
from tests.methods.subjects import (
    ADD_OR_REMOVE,
    METHODS,
    NAMES,
    REPLACE,
    Subject,
    rows_from,
    with_open_bins,
)
from tests.methods.tables import AMOUNTS, OUTLIER, cases


def replay(subject, case, is_reversed=False):
    tables = [case.codes, subject.neighbour(case.codes, case.other_row)]
    first, second = reversed(tables) if is_reversed else tables
    check_replay(subject, first, second, case.sizes, case.epsilon, case.seed)


@pytest.mark.parametrize("name", NAMES)
@given(case=cases(), is_reversed=st.booleans())
@example(case=OUTLIER, is_reversed=False)
@example(case=OUTLIER, is_reversed=True)
def test_a_neighbour_changes_only_what_the_noise_hides(name, case, is_reversed):
    replay(METHODS[name], case, is_reversed)


@pytest.mark.parametrize("name", METHODS)
def test_choosing_bins_changes_only_what_the_noise_hides(name):
    replay(with_open_bins(METHODS[name]), AMOUNTS)


def histogram(relation, scale=lambda codes: 1.0, finish=lambda noisy, codes: noisy):
    """A Laplace histogram that declares a sensitivity of 1, with room for a fault."""

    def run(codes, sizes, epsilon, seed, rows):
        rng = np.random.default_rng(seed)
        exact = count(codes, sizes, range(len(sizes)))
        noisy = Accountant.pure(epsilon, rng).laplace(exact, sensitivity=1, scale=scale(codes))
        return rows_from(finish(noisy, codes), rows, rng)

    return Subject(run, relation, delta=0)


def test_the_replay_passes_a_correct_histogram():
    replay(histogram(ADD_OR_REMOVE), OUTLIER)


@pytest.mark.parametrize(
    ("faulty", "complaint"),
    [
        (histogram(REPLACE), "sensitivity is understated"),
        (histogram(ADD_OR_REMOVE, scale=lambda codes: len(codes) / 100), "questions depend"),
        (histogram(ADD_OR_REMOVE, finish=lambda y, codes: y + codes.max()), "output depends"),
    ],
    ids=["wrong neighbours", "noise set by the row count", "range read from the rows"],
)
def test_the_replay_catches_a_faulty_histogram(faulty, complaint):
    with pytest.raises(AssertionError, match=complaint):
        replay(faulty, OUTLIER)


CELL = st.tuples(st.integers(0, 2), st.integers(0, 3))


@settings(max_examples=300)
@given(arrays(float, (3, 4), elements=st.sampled_from([0, 1, 2, 7, 1000])), CELL, CELL)
def test_dependence_keeps_its_bounds(counts, one, another):
    first, second = counts.copy(), counts.copy()
    first[one] += 1
    second[another] += 1
    assert abs(dependence(first) - dependence(counts)) <= 2 + 1e-9
    assert abs(dependence(first) - dependence(second)) <= 3 + 2 / first.sum() + 1e-9
