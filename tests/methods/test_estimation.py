import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls

from synrd_pytest.methods.graphical.estimation import Estimator, Measurement

from .models import AWKWARD, joint_of, margin, random_potentials, structures


def noisy_measurements(sizes, sets, sigma):
    rng = np.random.default_rng(1)
    joint = joint_of(sizes, random_potentials(sizes, sets))
    measurements = []
    for columns in sets:
        counts = margin(joint, columns)
        sigmas = sigma * rng.uniform(1, 3, counts.shape)
        measurements.append(Measurement(columns, rng.normal(counts, sigmas), sigmas))
    return measurements


def fitted(sizes, measurements, steps=1000):
    estimator = Estimator(sizes)
    for measurement in measurements:
        estimator.add(measurement)
    return estimator.fit(steps)


def loss(marginal, measurements):
    return sum((((marginal(m.columns) - m.counts) / m.sigma) ** 2).sum() for m in measurements) / 2


def best_joint(sizes, measurements, total):
    """Non-negative least squares over every cell, with a heavily weighted row for the total."""
    units = np.eye(np.prod(sizes)).reshape(-1, *sizes)
    design = [
        np.concatenate([margin(unit, m.columns) / m.sigma for m in measurements], axis=None)
        for unit in units
    ]
    target = np.concatenate([m.counts / m.sigma for m in measurements], axis=None)
    matrix = np.vstack([np.transpose(design), np.full(len(units), 1e3)])
    return nnls(matrix, np.append(target, 1e3 * total), maxiter=100_000)[0].reshape(sizes)


def assert_near_optimum(sizes, measurements, model):
    best = best_joint(sizes, measurements, model.total)
    gap = loss(model.marginal, measurements) - loss(lambda s: margin(best, s), measurements)
    # The true counts have a loss of 0.5 a cell, so this is a twenty-fifth of the noise.
    assert -1e-3 < gap < 0.02 * sum(m.counts.size for m in measurements)


@settings(max_examples=100)
@given(structures(max_width=4), st.sampled_from([0.5, 5, 100]))
def test_the_fit_reaches_the_least_squares_optimum(structure, sigma):
    sizes, sets = structure
    measurements = noisy_measurements(sizes, sets, sigma)
    assert_near_optimum(sizes, measurements, fitted(sizes, measurements))


@pytest.mark.parametrize("name", ["long cycle", "grid", "star", "shared separator"])
def test_refitting_after_each_measurement_reaches_it_too(name):
    sizes, sets = AWKWARD[name]
    measurements = noisy_measurements(sizes, sets + sets[:2], sigma=5)
    estimator = Estimator(sizes)
    for measurement in measurements:
        estimator.add(measurement)
        estimator.fit(5)
    assert_near_optimum(sizes, measurements, estimator.fit(1000))


def test_exact_marginals_of_a_cycle_give_back_the_whole_distribution():
    sizes, sets = AWKWARD["long cycle"]
    joint = joint_of(sizes, random_potentials(sizes, sets))
    model = fitted(sizes, [Measurement(s, margin(joint, s), 1e-3) for s in sets])
    assert np.abs(model.marginal(tuple(range(7))) - joint).sum() < 0.002 * joint.sum()


def test_the_total_weights_each_measurement_by_its_precision():
    two_cells = Measurement((0,), np.array([60.0, 40.0]), 1.0)
    eight_cells = Measurement((1,), np.full(8, 25.0), 1.0)
    assert fitted([2, 8], [two_cells, eight_cells]).total == pytest.approx(120)


def test_a_negative_total_becomes_one_row():
    model = fitted([2], [Measurement((0,), np.array([-60.0, -40.0]), 10.0)])
    assert model.marginal((0,)).sum() == pytest.approx(1)
