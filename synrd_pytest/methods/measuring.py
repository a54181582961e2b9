"""What the methods that measure marginals with Gaussian noise have in common."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

from synrd_pytest.errors import SynrdError
from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.graphical.estimation import Measurement
from synrd_pytest.methods.marginals import Codes, Columns, count


def measure(
    codes: Codes, sizes: Sequence[int], columns: Columns, accountant: Accountant, sigma: float
) -> Measurement:
    """One marginal, with noise on every declared cell."""
    noisy = accountant.gaussian(count(codes, sizes, columns), sensitivity=1, sigma=sigma)
    accountant.totals.append((float(noisy.sum()), noisy.size * sigma**2))
    return Measurement(columns, noisy, sigma)


def measure_each_column(
    codes: Codes, sizes: Sequence[int], accountant: Accountant, rho: float
) -> list[Measurement]:
    """Every one-way marginal, for ρ in all."""
    sigma = sigma_for(rho / len(sizes))
    return [measure(codes, sizes, (column,), accountant, sigma) for column in range(len(sizes))]


def require_counts(method: str, **options: object) -> None:
    """Refuse any of these options that is not a whole number of at least 1."""
    for name, value in options.items():
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
            raise SynrdError(f"{method}.{name} must be a whole number above 0, not {value!r}")


def require_positive(method: str, **options: object) -> None:
    """Refuse any of these options that is not a finite number above 0."""
    for name, value in options.items():
        if not isinstance(value, Real) or not 0 < float(value) < math.inf:
            raise SynrdError(f"{method}.{name} must be a finite number above 0, not {value!r}")


def require_between(method: str, low: float, high: float, **options: float) -> None:
    """Refuse any of these options that is not from `low` to `high`."""
    for name, value in options.items():
        if not low <= value <= high:
            raise SynrdError(f"{method}.{name} must be from {low} to {high}, not {value!r}")
