"""No method passes its budget, by a count that uses none of the accountant's arithmetic."""

from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import example, given
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from scipy.stats import norm

from synrd_pytest.methods.accountant import Accountant, rho_for
from synrd_pytest.methods.moments.budget import gaussian_accountant
from synrd_pytest.synthesizers import builtin, registry
from tests.methods.recording import record
from tests.methods.subjects import METHODS, NAMES, with_open_bins
from tests.methods.tables import AMOUNTS, OUTLIER, cases


def cost(release, is_pure):
    """The ε or the ρ of a release, from the noise that the generator was asked for."""
    [(distribution, scale)] = release.drawn
    if distribution == "gumbel":
        epsilon = release.settings["epsilon"] / scale
        return epsilon if is_pure else epsilon**2 / 8
    ratio = release.settings["sensitivity"] / scale
    if is_pure:
        return {"laplace": ratio, "normal": np.inf}[distribution]
    return ratio**2 / 2


def log_delta(rho, epsilon):
    """The log of the δ that ρ-zCDP gives at this ε (Canonne, Kamath and Steinke 2020)."""

    def at(log_excess):
        order = 1 + np.exp(log_excess)
        return (order - 1) * (order * rho - epsilon) + order * np.log1p(-1 / order) - log_excess

    return minimize_scalar(at, bounds=(-15, 15), method="bounded").fun


def gaussian_delta(rho, epsilon):
    """The exact δ of Gaussian noise, whose privacy loss is normal with mean ρ and variance 2ρ."""
    spread = np.sqrt(2 * rho)
    return norm.sf(epsilon, rho, spread) - np.exp(epsilon) * norm.sf(epsilon, -rho, spread)


@pytest.mark.parametrize("delta", [1e-12, 1e-9, 1e-5, 0.3])
@pytest.mark.parametrize("epsilon", [1e-3, 0.1, 1, 10, 100])
def test_the_gaussian_budget_meets_delta_and_is_above_that_of_zcdp(epsilon, delta):
    rho = gaussian_accountant(epsilon, delta, np.random.default_rng(0)).budget
    assert rho > rho_for(epsilon, delta)
    assert gaussian_delta(rho, epsilon) <= delta < gaussian_delta(1.001 * rho, epsilon)


@pytest.mark.parametrize("name", NAMES)
@given(case=cases())
@example(case=OUTLIER)
def test_the_noise_drawn_pays_for_the_claim(name, case):
    assert_pays(name, METHODS[name], case)


@pytest.mark.parametrize("name", METHODS)
def test_the_noise_that_chooses_bins_is_paid_for_too(name):
    assert_pays(name, with_open_bins(METHODS[name]), AMOUNTS)


def assert_pays(name, method, case):
    releases, _ = record(method, case.codes, case.sizes, case.epsilon, case.seed)
    spent = sum(cost(release, is_pure=method.delta == 0) for release in releases)
    assert releases
    if method.delta == 0:
        assert spent <= case.epsilon * (1 + 1e-9)
    elif name in ("moments", "aim-findings") and all(
        each.drawn[0][0] == "normal" for each in releases
    ):
        # The exact curve holds only if all the noise is Gaussian.
        assert gaussian_delta(spent, case.epsilon) <= method.delta
    else:
        assert log_delta(spent, case.epsilon) <= np.log(method.delta) + 1e-6


@pytest.mark.parametrize("name", METHODS)
def test_the_noise_changes_with_the_seed(name):
    runs = [record(METHODS[name], OUTLIER.codes, OUTLIER.sizes, 1, seed)[0] for seed in (1, 2)]
    first, second = ((run[-1].answer - run[-1].exact).round(6) for run in runs)
    assert not np.isin(first, second).any()


@pytest.mark.parametrize("name", METHODS)
def test_the_claim_that_is_tested_is_the_one_in_reports(name):
    claim = registry.resolve(name, {}).about.privacy
    assert METHODS[name].relation in claim
    assert ("δ" in claim) == (METHODS[name].delta > 0)


def test_every_built_in_method_is_tested():
    assert set(METHODS) == {name for name, module in builtin.MODULES.items() if find_spec(module)}


@pytest.mark.parametrize(
    ("epsilon", "delta", "rho"),
    [(0.1, 1e-9, 1.77138e-4), (1, 1e-9, 0.0149731), (10, 1e-9, 1.09079), (1, 1e-5, 0.0305566)],
)
def test_rho_is_the_largest_that_meets_delta(epsilon, delta, rho):
    assert rho_for(epsilon, delta) == pytest.approx(rho, rel=1e-5)
    assert log_delta(rho, epsilon) == pytest.approx(np.log(delta), abs=1e-3)


@pytest.mark.parametrize("allowed", [None, lambda index: index != 2], ids=["all", "some"])
def test_selection_is_no_sharper_than_the_epsilon_it_is_charged(allowed):
    scores, draws = np.array([0.0, 3, 9, 6]), 5000
    accountant = Accountant.pure(1e6, np.random.default_rng(0))
    chosen = [
        accountant.exponential(scores, sensitivity=3, epsilon=1.5, allowed=allowed)
        for _ in range(draws)
    ]
    expected = softmax(1.5 * scores / (2 * 3)) * [not allowed or allowed(i) for i in range(4)]
    assert np.bincount(chosen) / draws == pytest.approx(expected / expected.sum(), abs=0.02)
