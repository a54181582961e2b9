"""The accountant's three mechanisms with OpenDP's noise, which has no seed and is drawn exactly."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from synrd_pytest.errors import SynrdError, install_command

# Rounding can move a computed answer further than the exact one moves. If each of n rows adds a
# vector no longer than the sensitivity, and none passes through more than m additions, the sum is
# off by about n·m·2^-53 of the sensitivity at most, on each of two neighbours. This allowance
# covers 2 million rows in any order, and the limit of 20 million in blocks of up to 2^17.
# It goes to every answer, since whether one is a whole number could itself depend on the rows.
ROUNDING_ALLOWANCE = 1e-3
# A little more noise again, so that OpenDP's costs, which are rounded up, stay within the budget.
WIDENING = (1 + ROUNDING_ALLOWANCE) * (1 + 1e-6)


def _how_to_install() -> str:
    return f"a release needs OpenDP's secure noise: {install_command('release')}"


class Undercharged(RuntimeError):
    """OpenDP's privacy map gives a higher cost than the accountant charged."""


class SecureNoise:
    """Each mechanism takes the cost that was charged for it, and checks that before it draws.

    `costs` holds the name of each mechanism that was used, and its cost by OpenDP's privacy map.
    """

    def __init__(self) -> None:
        try:
            from opendp import domains, measurements, measures, metrics, mod
        except ImportError:
            raise SynrdError(_how_to_install()) from None
        if not hasattr(measurements, "make_noisy_max"):
            raise SynrdError(f"this OpenDP is too old; {_how_to_install()}")
        mod.enable_features("contrib")
        self._make: Any = measurements
        self._measures: Any = measures
        self._metrics: Any = metrics
        self._vectors = domains.vector_domain(domains.atom_domain(T=float, nan=False))
        self.costs: list[tuple[str, float]] = []

    def gaussian(
        self, values: ArrayLike, sensitivity: float, sigma: float, charged: float
    ) -> NDArray[np.float64]:
        """The values with Gaussian noise, for a cost in ρ."""
        metric = self._metrics.l2_distance(T=float)
        mechanism = self._make.make_gaussian(self._vectors, metric, float(sigma * WIDENING))
        self._check("gaussian", _cost(mechanism, sensitivity), charged)
        return np.reshape(mechanism(_finite(values).tolist()), np.shape(values))

    def laplace(
        self, values: ArrayLike, sensitivity: float, scale: float, charged: float, *, is_pure: bool
    ) -> NDArray[np.float64]:
        """The values with Laplace noise, for a cost in ε if `is_pure`, and otherwise in ρ."""
        metric = self._metrics.l1_distance(T=float)
        mechanism = self._make.make_laplace(self._vectors, metric, float(scale * WIDENING))
        epsilon = _cost(mechanism, sensitivity)
        self._check("laplace", epsilon if is_pure else epsilon**2 / 2, charged)
        return np.reshape(mechanism(_finite(values).tolist()), np.shape(values))

    def exponential(
        self,
        scores: ArrayLike,
        sensitivity: float,
        epsilon: float,
        charged: float,
        *,
        is_pure: bool,
        allowed: Callable[[int], bool] | None,
    ) -> int:
        """The index of a noisy maximum.

        For a cost in ρ, OpenDP draws from the exponential mechanism itself. For a cost in ε it uses
        permute-and-flip, whose choices are at least as good (McKenna and Sheldon 2020).
        """
        measures = self._measures
        mechanism = self._make.make_noisy_max(
            self._vectors,
            self._metrics.linf_distance(T=float),
            measures.max_divergence() if is_pure else measures.zero_concentrated_divergence(),
            float(2 * sensitivity / epsilon * WIDENING),
        )
        self._check("exponential", _cost(mechanism, sensitivity), charged)
        quality = _finite(scores)
        if allowed is None:
            return int(mechanism(quality.tolist()))
        if is_pure:
            # Drawing again after a refusal would change permute-and-flip's distribution.
            indices = [index for index in range(len(quality)) if allowed(index)]
            return indices[mechanism(quality[indices].tolist())]
        return _allowed_draw(mechanism, quality, allowed)

    def _check(self, mechanism: str, cost: float, charged: float) -> None:
        if not cost <= charged:
            raise Undercharged(
                f"the {mechanism} mechanism was charged {charged:g}, "
                f"but OpenDP's privacy map gives {cost:g}"
            )
        self.costs.append((mechanism, cost))

    @property
    def spent(self) -> float:
        """The sum of OpenDP's costs."""
        return math.fsum(cost for _, cost in self.costs)


def _cost(mechanism: Any, sensitivity: float) -> float:
    return float(mechanism.map(float(sensitivity * (1 + ROUNDING_ALLOWANCE))))


def _finite(values: ArrayLike) -> NDArray[np.float64]:
    flat = np.asarray(values, np.float64).ravel()
    if not np.isfinite(flat).all():
        raise RuntimeError("a method asked for noise on a value that is not finite")
    return flat


def _allowed_draw(
    mechanism: Any, quality: NDArray[np.float64], allowed: Callable[[int], bool]
) -> int:
    """Draw until an index is allowed, which gives the exponential mechanism among those that are.

    Leaving out refused indices changes no such chance. So after each refusal, twice as many of
    the best are asked about as before, and the draws stay few even if most are refused.
    """
    is_open = np.ones(len(quality), bool)
    ranked, asked = np.argsort(-quality), 0
    while (indices := np.flatnonzero(is_open)).size:
        choice = int(indices[mechanism(quality[indices].tolist())])
        if allowed(choice):
            return choice
        is_open[choice] = False
        for index in ranked[asked : 2 * asked + 1]:
            is_open[index] = is_open[index] and allowed(int(index))
        asked = 2 * asked + 1
    raise RuntimeError("a method allowed none of its candidates")
