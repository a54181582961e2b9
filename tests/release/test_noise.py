"""The secure noise has the distribution that was charged for, and no other noise can stand in.

It has no seed, so each statistical test is set to fail by chance less than once in a million runs.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import integrate, special, stats

from synrd_pytest import SynrdError
from synrd_pytest.audit.auditor import audit
from synrd_pytest.methods import mst, secure_noise
from synrd_pytest.methods.accountant import Accountant, rho_for, secure_fit, sigma_for
from synrd_pytest.methods.moments.budget import gaussian_accountant
from synrd_pytest.methods.secure_noise import Undercharged
from synrd_pytest.release.secure_method import SecureMethod, checked_spend
from tests.release.surveys import QUICK, released, survey

pytestmark = pytest.mark.release
RARELY = 1e-7


def secure_accountant(*, is_pure):
    """It has no generator, so any use of seeded noise would fail."""
    with secure_fit() as fit:
        return Accountant(1e9, None, is_pure=is_pure), fit.noise


def assert_costs_agree(accountant, noise):
    assert accountant.spent * (1 - 1e-5) < noise.spent <= accountant.spent


def test_gaussian_noise():
    accountant, noise = secure_accountant(is_pure=False)
    values = np.arange(4000.0).reshape(40, 100)
    drawn = (accountant.gaussian(values, sensitivity=2, sigma=7) - values).ravel() / 7
    assert stats.kstest(drawn, "norm").pvalue > RARELY
    assert RARELY < stats.chi2.cdf(drawn @ drawn, len(drawn)) < 1 - RARELY
    assert stats.pearsonr(drawn[1:], drawn[:-1]).pvalue > RARELY
    assert accountant.spent == pytest.approx(4 / 98)
    assert_costs_agree(accountant, noise)


@pytest.mark.parametrize(("is_pure", "cost"), [(True, 0.4), (False, 0.08)])
def test_laplace_noise(is_pure, cost):
    accountant, noise = secure_accountant(is_pure=is_pure)
    drawn = (accountant.laplace(np.full(4000, 9), sensitivity=2, scale=5) - 9) / 5
    assert stats.kstest(drawn, "laplace").pvalue > RARELY
    assert RARELY < stats.gamma.cdf(np.abs(drawn).sum(), len(drawn)) < 1 - RARELY
    assert accountant.spent == pytest.approx(cost)
    assert_costs_agree(accountant, noise)


def chosen(accountant, scores, allowed=None):
    draws = [
        accountant.exponential(scores, sensitivity=2, epsilon=4, allowed=allowed)
        for _ in range(1000)
    ]
    return np.bincount(draws, minlength=len(scores))


@pytest.mark.parametrize("refused", [[], [0, 4]])
def test_a_choice_follows_the_exponential_mechanism(refused):
    accountant, noise = secure_accountant(is_pure=False)
    scores = np.array([2.5, 0, 1, 2, 1.5])
    counts = chosen(accountant, scores, (lambda at: at not in refused) if refused else None)
    expected = 1000 * special.softmax(np.delete(scores, refused))
    assert not counts[refused].any()
    assert stats.chisquare(np.delete(counts, refused), expected).pvalue > RARELY
    assert_costs_agree(accountant, noise)


def test_a_choice_under_pure_dp_follows_permute_and_flip():
    accountant, noise = secure_accountant(is_pure=True)
    counts = chosen(accountant, [0, 1, 9], lambda at: at < 2)
    assert counts[2] == 0
    assert stats.binomtest(counts[0], 1000, math.exp(-1) / 2).pvalue > RARELY
    assert_costs_agree(accountant, noise)


def test_a_charge_below_opendps_map_is_refused():
    _, noise = secure_accountant(is_pure=False)
    with pytest.raises(Undercharged):
        noise.gaussian([0], 1, 1, 0.499)
    with pytest.raises(Undercharged):
        noise.laplace([0], 1, 1, 0.999, is_pure=True)
    with pytest.raises(Undercharged):
        noise.exponential([0, 1], 1, 1, 0.124, is_pure=False, allowed=None)
    assert noise.costs == []


def test_the_cost_is_that_of_the_sensitivity_after_rounding(monkeypatch):
    accountant, _ = secure_accountant(is_pure=False)
    monkeypatch.setattr(secure_noise, "WIDENING", 1 + secure_noise.ROUNDING_ALLOWANCE / 2)
    with pytest.raises(Undercharged):
        accountant.gaussian([0.1], sensitivity=1, sigma=1)


def test_the_secure_noise_ends_with_its_block():
    secure_accountant(is_pure=False)
    accountants = (Accountant(1, np.random.default_rng(0), is_pure=False) for _ in range(2))
    assert len({each.gaussian(0, sensitivity=1, sigma=1) for each in accountants}) == 1


def test_a_method_that_escapes_the_secure_noise_releases_nothing(monkeypatch, tmp_path):
    seeded = mst.fit

    def fit_in_a_thread(*arguments, accountant, rng, **keywords):
        with ThreadPoolExecutor(1) as pool:
            own = pool.submit(Accountant, accountant.budget, rng, is_pure=False).result()
        return seeded(*arguments, accountant=own, rng=rng, steps=5)

    monkeypatch.setattr(mst, "fit", fit_in_a_thread)
    with pytest.raises(SynrdError, match="not the secure noise"):
        released(survey(), options={}, output=tmp_path / "table.csv")
    assert list(tmp_path.iterdir()) == []


def spending(rho, *, budget=None, also_chooses=False):
    """A method that sets its own budget."""

    def fit(codes, sizes, *, accountant, rng):
        accountant = Accountant(budget or rho, rng, is_pure=False)
        accountant.gaussian(len(codes), sensitivity=1, sigma=sigma_for(rho))
        if also_chooses:
            accountant.exponential([0, 1], sensitivity=1, epsilon=1e-6)
        return SimpleNamespace(
            spent=accountant.spent,
            sample_by_rounding=lambda rows, rng: np.zeros((rows, len(sizes)), int),
        )

    return fit


def test_a_methods_own_budget_is_checked_against_epsilon(monkeypatch):
    # Gaussian noise alone gives (1, 1e-9)-DP up to ρ = 0.016557, and any zCDP up to 0.014973.
    assert rho_for(1, 1e-9) < 0.0165
    study = survey(rules=None)
    monkeypatch.setattr(mst, "fit", spending(0.0165))
    said = released(study, options={}, rows=5).attrs["privacy"]
    assert "| ρ | 0.0165," in said and "exact curve of Gaussian noise" in said
    chooses, stops_early = spending(0.0165, also_chooses=True), spending(0.001, budget=0.0166)
    for fit in (spending(0.0166), chooses, stops_early):
        monkeypatch.setattr(mst, "fit", fit)
        with pytest.raises(SynrdError, match="could spend more than eps 1"):
            released(study, options={}, rows=5)


def test_rho_is_the_budget_even_if_the_noisy_answers_ended_the_fit_early():
    # No pair of columns fits in one cell, so only a third of the budget is spent.
    said = released(survey(rules=None), options={"mst.model_cells": 1, "mst.steps": 5}, rows=5)
    assert f"| ρ | {rho_for(1, 1e-9):.6g}," in said.attrs["privacy"]


@pytest.mark.parametrize("delta", [1e-5, 1e-9, 1e-30])
@pytest.mark.parametrize("epsilon", [0.001, 0.1, 3, 100, 1000])
def test_the_exact_gaussian_budget_is_accepted_and_holds_by_integration(epsilon, delta):
    with secure_fit() as secure:
        accountant = gaussian_accountant(epsilon, delta, np.random.default_rng(0))
        accountant.gaussian(0, sensitivity=1, sigma=sigma_for(accountant.budget))
    mu = (2 * checked_spend(secure, accountant.spent, epsilon, delta).rho) ** 0.5
    # The privacy loss passes ε this many standard deviations above its mean.
    start = epsilon / mu - mu / 2
    beyond = np.linspace(0, 10, 200_001)
    excess = -np.expm1(-mu * beyond) * stats.norm.pdf(start + beyond)
    assert integrate.trapezoid(excess, beyond) <= delta


@pytest.mark.slow
@pytest.mark.parametrize("method", ["mst", "privbayes", "aim-findings"])
def test_the_audit_runs_on_the_secure_path(method):
    """The fits are made at half the audited ε, so that chance cannot give a violation."""

    class Halved(SecureMethod):
        def fit(self, job, public_rows):
            return super().fit(replace(job, epsilon=job.epsilon / 2), public_rows)

    options = {key: str(value) for key, value in QUICK[method].items()}
    assert audit(Halved(method, options), 1, fits=40)["verdict"] == "none found"
