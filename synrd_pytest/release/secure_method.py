"""A built-in method as a release runs it: with secure noise, and with its spend checked twice."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import log_ndtr

from synrd_pytest.domains.limits import MAX_ROWS
from synrd_pytest.errors import SynrdError
from synrd_pytest.methods.accountant import (
    Accountant,
    SecureFit,
    rho_for,
    rows_suggested_by,
    secure_fit,
)
from synrd_pytest.synthesizers import builtin, controls
from synrd_pytest.synthesizers.protocol import Draw, Job

METHODS = tuple(name for name in builtin.MODULES if name != builtin.FLOOR)
DEFAULT_METHOD = "aim-findings"
# Below this, noisy counts are so large that their rounding could pass the allowance for it.
SMALLEST_EPSILON = 1e-3
LARGEST_DELTA = 1e-5
# A method that takes its row count as public may leave out this share of the rows at most.
MOST_LEFT_OUT = 0.1
GUESSED_DOMAINS = (
    "its domains were guessed from the rows, and so were their spikes and steps, and any bins or "
    "lookups, so they can give people away. Check each against the codebook, and replace or remove "
    "what it does not give. Then remove domains_checked=False"
)


@dataclass(frozen=True)
class Spend:
    """What a fit cost. `rho` bounds the sum of OpenDP's own costs, and is None under pure DP.

    `accounting` says how that bound was shown to give (`epsilon`, `delta`).
    """

    epsilon: float
    delta: float
    rho: float | None
    accounting: str


@dataclass(frozen=True)
class PrivateFit:
    """All that a release may use of the real rows. `draw` gives a number of shuffled rows.

    `tuned_for` holds the sets of the job's columns that the method was told about. `accountant`
    still has what the method reserved for answers, which `spend` includes. `totals` holds the
    measured sums of survey weights.
    """

    draw: Callable[[int], Draw]
    noisy_rows: int | None
    spend: Spend
    tuned_for: list[list[str]]
    accountant: Accountant
    totals: Mapping[str, float]


def why_not_releasable(name: str, epsilon: float, delta: float) -> str | None:
    """What stands in the way of a release by this method at this budget, if anything does."""
    choices = f"choose from {', '.join(METHODS)}"
    if name == builtin.FLOOR:
        return f"{name} is a control that keeps no relation between columns; {choices}"
    if name in controls.PRIVACY:
        return f"{name} is a control that gives away real rows; {choices}"
    if name not in METHODS:
        return f"{name} is not a built-in method, so it cannot be given secure noise; {choices}"
    return why_not_spendable(epsilon, delta)


def why_not_spendable(epsilon: float, delta: float) -> str | None:
    """What stands in the way of publishing anything at this budget, if anything does."""
    if epsilon < SMALLEST_EPSILON:
        return f"a release needs an eps of at least {SMALLEST_EPSILON:g}, not {epsilon:g}"
    if delta > LARGEST_DELTA:
        return (
            f"a release needs a delta of at most {LARGEST_DELTA:g}, not {delta:g}: "
            "delta is a chance that the guarantee fails, so keep it far below 1 / rows"
        )
    return None


class SecureMethod(builtin.BuiltIn):
    """It ignores a job's seed. It is still a synthesizer, so that the audit can be run on it."""

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        super().__init__(name, options)
        # The replay test needs fits that follow a seed.
        self.about = replace(self.about, noise={})
        self.needs_public_rows = self.about.neighbours == "replace"

    def fit(self, job: Job, public_rows: int | None) -> PrivateFit:
        """Fit once. A method that takes its row count as public sees `public_rows` rows."""
        if self.needs_public_rows:
            assert public_rows is not None
            # This generator is used for nothing else, since its state depends on the true count.
            kept = _entropy().choice(len(job.table), public_rows, replace=False)
            job = replace(job, table=job.table.take(kept))
        # `rng` makes the choices that need no secrecy, such as the rounding of synthetic counts.
        rng = _entropy()
        with secure_fit() as secure:
            fit = self._fit(job, rng)
        spend = checked_spend(secure, fit.spent, job.epsilon, job.delta)
        names = list(job.schema)
        return PrivateFit(
            draw=partial(fit.table, rng=rng),
            noisy_rows=_noisy_rows(secure),
            spend=spend,
            tuned_for=[[names[at] for at in used] for used in fit.uses],
            accountant=fit.accountant,
            totals=fit.totals or {},
        )

    def _draw(self, job: Job) -> Draw:
        return self.fit(job, len(job.table)).draw(job.rows)


def _entropy() -> np.random.Generator:
    return np.random.default_rng()


def _noisy_rows(secure: SecureFit) -> int | None:
    """The least-variance mean of the totals of the noisy tables."""
    totals = [total for accountant in secure.accountants for total in accountant.totals]
    return min(round(rows_suggested_by(totals)), MAX_ROWS) if totals else None


def checked_spend(secure: SecureFit, reported: float, epsilon: float, delta: float) -> Spend:
    """Derive the guarantee from the most that the fit could have spent.

    What it did spend can depend on its noisy answers, and so guarantees nothing by itself.
    """
    charged = math.fsum(accountant.spent for accountant in secure.accountants)
    if not secure.noise.costs or not math.isclose(charged, reported, rel_tol=1e-9):
        raise SynrdError("nothing is released: the method drew noise that was not the secure noise")
    used = [accountant for accountant in secure.accountants if accountant.charges]
    most = max(secure.noise.spent, math.fsum(accountant.budget for accountant in used))
    kinds = {accountant.is_pure for accountant in used}
    if kinds == {True} and most <= epsilon:
        return Spend(epsilon, 0.0, None, "pure DP, in which the ε of the measurements add up")
    if kinds == {False} and most <= rho_for(epsilon, delta):
        return Spend(epsilon, delta, most, "zCDP, converted as by Canonne, Kamath and Steinke")
    is_gaussian = all(mechanism == "gaussian" for mechanism, _ in secure.noise.costs)
    if kinds == {False} and is_gaussian and _gaussian_delta(most, epsilon) <= delta:
        return Spend(epsilon, delta, most, "the exact curve of Gaussian noise, with μ = √(2ρ)")
    raise SynrdError(f"nothing is released: the method could spend more than eps {epsilon:g}")


def _gaussian_delta(rho: float, epsilon: float) -> float:
    """The δ at ε of Gaussian measurements whose costs add up to ρ (Balle and Wang 2018)."""
    mu = math.sqrt(2 * rho)
    return math.exp(log_ndtr(mu / 2 - epsilon / mu)) - math.exp(
        epsilon + log_ndtr(-mu / 2 - epsilon / mu)
    )
