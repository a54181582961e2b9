"""The rows of a release: their number and their sampling noise."""

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Integer
from synrd_pytest.methods.balancing import balanced
from synrd_pytest.methods.privbayes import BayesianNetwork
from tests.release.surveys import RULES, released, survey


def test_privbayes_rounds_its_counts():
    conditionals = [np.array([[0.3, 0.7]]), np.array([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]])]
    network = BayesianNetwork([3, 2], [(1,), (0, 1)], conditionals, 1)
    codes = network.sample_by_rounding(1000, np.random.default_rng(0))
    counts = pd.crosstab(codes[:, 1], codes[:, 0]).to_numpy()
    assert np.abs(counts - [[150, 75, 75], [70, 70, 560]]).max() <= 1


def test_balanced_rows_follow_the_model_with_far_less_noise():
    rng, domains = np.random.default_rng(0), [Integer(0, 9)] * 5 + [Categorical([*"abc"])]

    def draw(rows):
        shared = rng.integers(5, size=(rows, 1))
        return np.hstack(
            [shared + rng.integers(6, size=(rows, 5)), rng.integers(3, size=(rows, 1))]
        )

    def errors(codes):
        centred = codes[:, :5] - 4.5
        covariances = (centred.T @ centred / len(codes))[np.triu_indices(5, 1)]
        return [
            *(covariances - 2) / 5,
            np.mean(codes[:, 5] == 0) - 1 / 3,
            *centred.mean(axis=0) / 2,
        ]

    plain = np.array([errors(draw(500)) for _ in range(20)])
    even = np.array([errors(balanced(draw, 500, domains, range(5), rng)) for _ in range(20)])
    assert np.mean(even**2) < np.mean(plain**2) / 5
    assert np.abs(even.mean(axis=0)).max() < 0.015
    assert balanced(draw, 1, domains, [], rng).shape == (1, 6)


@pytest.mark.release
def test_the_row_count_is_noisy_unless_it_is_given():
    study = survey()
    tables = [released(study, eps=0.3) for _ in range(6)]
    assert len({len(table) for table in tables}) > 1
    assert all(abs(len(table) - 1237) < 300 for table in tables)
    assert all(RULES["only workers have a wage"](table).all() for table in tables)
    assert len(released(study, rows=77)) == 77
