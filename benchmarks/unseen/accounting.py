"""These functions turn an (epsilon, delta) guarantee into budgets for Gaussian noise."""

import numpy as np
from scipy import optimize, special


def zcdp_budget(epsilon, delta):
    """Return a rho that meets the guarantee, by the bound of Canonne, Kamath and Steinke."""
    alpha = 1 + np.geomspace(1e-3, 1e6, 1000)
    slack = (-np.log(delta) + alpha * np.log1p(-1 / alpha) - np.log(alpha - 1)) / (alpha - 1)
    return float(np.max((epsilon - slack) / alpha))


def gaussian_budget(epsilon, delta):
    """Return the largest squared ratio of sensitivity to sigma that meets the guarantee."""

    def excess(mu):
        lower = np.exp(epsilon + special.log_ndtr(-epsilon / mu - mu / 2))
        return special.ndtr(-epsilon / mu + mu / 2) - lower - delta

    return optimize.brentq(excess, 1e-6, 1e3) ** 2
