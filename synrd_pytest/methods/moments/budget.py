"""The budget of a method whose noise is all Gaussian, without the slack of zCDP's conversion."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import log_ndtr

from synrd_pytest.methods.accountant import Accountant

# Outside these budgets the terms of δ cancel or overflow in floating point, so zCDP's is kept.
_EXACT_EPSILONS = (1e-3, 100)
_HALVINGS = 50


def gaussian_accountant(epsilon: float, delta: float, rng: np.random.Generator) -> Accountant:
    """An accountant for (ε, δ)-DP that is valid only if every charge is Gaussian.

    Gaussian releases whose costs add up to ρ are together exactly as private as one Gaussian
    release with μ = √(2ρ), even if the earlier ones choose each query and its cost (Smith and
    Thakurta 2022).
    """
    rho = Accountant.zcdp(epsilon, delta, rng).budget
    if _EXACT_EPSILONS[0] <= epsilon <= _EXACT_EPSILONS[1]:
        rho = _largest_rho(epsilon, delta, rho)
    return Accountant(rho, rng, is_pure=False)


@lru_cache(maxsize=64)
def _largest_rho(epsilon: float, delta: float, safe: float) -> float:
    """Bisect upwards from a ρ that is safe, and end on the safe side."""
    unsafe = 4 * safe
    for _ in range(_HALVINGS):
        rho = (safe + unsafe) / 2
        mu = math.sqrt(2 * rho)
        first, second = log_ndtr([mu / 2 - epsilon / mu, -mu / 2 - epsilon / mu])
        if first + math.log(-math.expm1(epsilon + second - first)) < math.log(delta) - 1e-6:
            safe = rho
        else:
            unsafe = rho
    return safe
