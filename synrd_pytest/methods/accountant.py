"""The privacy budget, and the only three ways in which a method may look at its rows."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from synrd_pytest.errors import SynrdError
from synrd_pytest.methods.secure_noise import SecureNoise

ZCDP_CLAIM = "(ε, δ)-DP through zCDP, for tables that differ by adding or removing one row."

# Beyond this the noise is far below one row, and more budget would only overflow the weights.
_LARGEST_RHO = 1e12
_SMALLEST_RHO = 1e-100
# Shares of a budget add up to it only to within floating-point rounding.
_ROUNDING = 1e-9


class Overspent(RuntimeError):
    """A method asked for more than its budget, which is a bug in the method."""


@dataclass(frozen=True)
class Charge:
    """One use of a mechanism. `cost` is in the accountant's unit."""

    mechanism: str
    sensitivity: float
    cost: float


@dataclass(frozen=True)
class SecureFit:
    """The noise of one release, and every accountant that has drawn on it."""

    noise: SecureNoise
    accountants: list["Accountant"] = field(default_factory=list)


_SECURE_FIT: ContextVar[SecureFit | None] = ContextVar("secure_fit", default=None)


@contextmanager
def secure_fit() -> Iterator[SecureFit]:
    """Give OpenDP's noise to every accountant that is made in this block, whatever its `rng`."""
    fit = SecureFit(SecureNoise())
    token = _SECURE_FIT.set(fit)
    try:
        yield fit
    finally:
        _SECURE_FIT.reset(token)


@lru_cache(maxsize=64)
def rho_for(epsilon: float, delta: float) -> float:
    """The largest ρ for which ρ-zCDP gives (ε, δ)-DP (Canonne, Kamath and Steinke 2020).

    Their bound holds at every Rényi order α > 1. It is solved for ρ and maximised over ever
    finer grids of α, so an inexact search can only err on the private side.
    """
    _check_epsilon(epsilon)
    if not 0 < delta < 1:
        raise SynrdError(f"Gaussian noise needs a delta between 0 and 1, not {delta}")
    low, high = -300.0, 300.0
    for _ in range(5):
        grid, step = np.linspace(low, high, 201, retstep=True)
        excess = np.exp(grid)  # α − 1
        slack = math.log(delta) + grid + (1 + excess) * np.log1p(1 / excess)
        rho = (epsilon + slack / excess) / (1 + excess)
        best = grid[rho.argmax()]
        low, high = best - step, best + step
    return float(rho.max())


def sigma_for(rho: float, sensitivity: float = 1.0) -> float:
    """The σ of Gaussian noise that costs ρ at this L2 sensitivity."""
    return sensitivity / math.sqrt(2 * rho)


def selection_epsilon_for(rho: float) -> float:
    """The ε of an exponential mechanism that costs ρ."""
    return math.sqrt(8 * rho)


class Accountant:
    """Draws all noise, records what each draw costs, and refuses to pass the budget.

    The unit is ρ under zCDP and ε under pure DP. In both, costs add. The noise comes from `rng`,
    except within `secure_fit`. `totals` holds noisy counts of all the rows, with their variances.
    """

    def __init__(self, budget: float, rng: np.random.Generator, *, is_pure: bool) -> None:
        self.budget = budget
        self.is_pure = is_pure
        self.charges: list[Charge] = []
        self.spent = 0.0
        # A part of the budget that is kept for later, and is not `left` until this is 0 again.
        self.reserved = 0.0
        self.totals: list[tuple[float, float]] = []
        self._rng = rng
        self._secure: SecureNoise | None = None
        if fit := _SECURE_FIT.get():
            self._secure = fit.noise
            fit.accountants.append(self)

    @classmethod
    def zcdp(cls, epsilon: float, delta: float, rng: np.random.Generator) -> Self:
        """A budget of ρ that gives (ε, δ)-DP."""
        rho = rho_for(epsilon, delta)
        if rho < _SMALLEST_RHO:
            raise SynrdError(f"epsilon {epsilon} with delta {delta} leaves no budget to spend")
        return cls(min(rho, _LARGEST_RHO), rng, is_pure=False)

    @classmethod
    def pure(cls, epsilon: float, rng: np.random.Generator) -> Self:
        """A budget of ε with δ = 0."""
        _check_epsilon(epsilon)
        return cls(epsilon, rng, is_pure=True)

    @property
    def left(self) -> float:
        """The part of the budget that is neither spent nor reserved."""
        return self.budget - self.spent - self.reserved

    @contextmanager
    def keeping(self, share: float) -> Iterator[None]:
        """Within the block, this share of what is left now is reserved."""
        kept = share * self.left
        self.reserved += kept
        yield
        self.reserved -= kept

    def noisy_rows(self) -> float:
        """The number of rows that `totals` suggest, of which there must be one."""
        return rows_suggested_by(self.totals)

    def gaussian(
        self, values: ArrayLike, *, sensitivity: float, sigma: float
    ) -> NDArray[np.float64]:
        """Add Gaussian noise to values whose L2 sensitivity, taken together, is as given."""
        cost = math.inf if self.is_pure else (sensitivity / sigma) ** 2 / 2
        self._charge(Charge("gaussian", sensitivity, cost))
        if self._secure:
            return self._secure.gaussian(values, sensitivity, sigma, cost)
        return np.add(values, self._rng.normal(0, sigma, np.shape(values)))

    def laplace(
        self, values: ArrayLike, *, sensitivity: float, scale: float
    ) -> NDArray[np.float64]:
        """Add Laplace noise to values whose L1 sensitivity, taken together, is as given."""
        epsilon = sensitivity / scale
        cost = epsilon if self.is_pure else epsilon**2 / 2
        self._charge(Charge("laplace", sensitivity, cost))
        if self._secure:
            return self._secure.laplace(values, sensitivity, scale, cost, is_pure=self.is_pure)
        return np.add(values, self._rng.laplace(0, scale, np.shape(values)))

    def exponential(
        self,
        scores: ArrayLike,
        *,
        sensitivity: float,
        epsilon: float,
        allowed: Callable[[int], bool] | None = None,
    ) -> int:
        """Choose an index with probability ∝ exp(ε·score/(2·sensitivity)).

        `sensitivity` bounds the change in any one score. `allowed` limits the choice to some
        indices, and must not depend on the rows. It is asked about as few of them as possible.
        """
        cost = epsilon if self.is_pure else epsilon**2 / 8
        self._charge(Charge("exponential", sensitivity, cost))
        if self._secure:
            return self._secure.exponential(
                scores, sensitivity, epsilon, cost, is_pure=self.is_pure, allowed=allowed
            )
        quality = np.asarray(scores, dtype=np.float64)
        with np.errstate(over="ignore"):
            logits = (quality - quality.max()) / (2 * sensitivity) * epsilon
        # The largest logit after Gumbel noise is a draw from their softmax, also within a subset.
        noisy = logits + self._rng.gumbel(size=len(logits))
        best = int(noisy.argmax())
        if allowed is None or allowed(best):
            return best
        ranked = map(int, np.argsort(-noisy))
        return next(index for index in ranked if index != best and allowed(index))

    def _charge(self, charge: Charge) -> None:
        if not charge.cost <= self.left + _ROUNDING * self.budget:
            raise Overspent(
                f"the {charge.mechanism} mechanism costs {charge.cost:g}, "
                f"but only {self.left:g} of {self.budget:g} is left"
            )
        self.charges.append(charge)
        self.spent += charge.cost


def rows_suggested_by(totals: Sequence[tuple[float, float]]) -> float:
    """The least-variance mean of some noisy counts with their variances, and at least 1."""
    counts, variances = np.transpose(totals)
    return max(float(np.average(counts, weights=1 / variances)), 1.0)


def _check_epsilon(epsilon: float) -> None:
    if not 0 < epsilon < math.inf:
        raise SynrdError(f"epsilon must be a finite number above 0, not {epsilon}")
