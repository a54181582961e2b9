"""Spend the budget on the moments that the findings rest on, and fit a model to those."""

from collections.abc import Sequence

import numpy as np

from synrd_pytest.domains import Domain
from synrd_pytest.errors import SynrdError
from synrd_pytest.methods import independent
from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.constrained import Constrained
from synrd_pytest.methods.constraints import Constraints
from synrd_pytest.methods.graphical.sampling import Fitted
from synrd_pytest.methods.marginals import Codes, Columns, Table
from synrd_pytest.methods.measuring import measure, require_counts, require_positive
from synrd_pytest.methods.moments.budget import gaussian_accountant
from synrd_pytest.methods.moments.calibration import WeightedRows, calibrate, pool_size
from synrd_pytest.methods.moments.chain import Chain
from synrd_pytest.methods.moments.design import MomentQuery
from synrd_pytest.methods.moments.features import ModelColumn, describe
from synrd_pytest.methods.moments.plan import column_weights, fitting_order, plan
from synrd_pytest.methods.moments.regression import Population, regress
from synrd_pytest.study.estimates import Coefficient

PRIVACY = "(ε, δ)-DP for tables that differ by adding or removing one row."
CAVEATS = ("Tuned to the findings it is scored on: its rates say little about any other analysis.",)
TUNED_TO_FINDINGS = True
accountant_for = gaussian_accountant

# A column that no finding uses still needs its counts, so it weighs this much of the average.
_UNUSED_WEIGHT = 0.1


def fit(
    codes: Codes,
    sizes: Sequence[int],
    *,
    accountant: Accountant,
    rng: np.random.Generator,
    uses: Sequence[Columns],
    domains: Sequence[Domain],
    estimates: Sequence[Coefficient] = (),
    constraints: Constraints | None = None,
    lead: float = 1.5,
    counts_share: float = 0.2,
    estimates_share: float = 0.55,
    clip: float = 0.8,
    population: int = 20_000,
) -> Chain | WeightedRows | Fitted:
    """Fit for `uses`, the columns of each finding, and then correct the model's `estimates`.

    With no `uses` to go by, all the columns are taken to be analysed together.
    """
    require_counts("aim-findings", population=population)
    require_positive("aim-findings", clip=clip)
    _require_between("lead", lead, 0, 4)
    _require_between("counts_share", counts_share, 0.01, 0.99)
    _require_between("estimates_share", estimates_share, 0, 0.99)
    varying = (tuple(c for c in dict.fromkeys(used) if sizes[c] > 1) for used in uses)
    uses = [used for used in varying if used]
    uses = uses or [tuple(at for at, size in enumerate(sizes) if size > 1)]
    if not uses[0]:
        return independent.fit(codes, sizes, accountant=accountant, rng=rng)

    weights = column_weights(len(sizes), uses, lead)
    columns, rows = _measure_columns(codes, domains, weights, accountant, counts_share)
    levels = np.empty(codes.shape, np.uint8, order="F")
    for at, column in enumerate(columns):
        levels[:, at] = column.level_of[codes[:, at]]

    order = fitting_order(len(sizes), uses, lead)
    # Findings that rest on no estimate have only the moments, so those then keep more.
    covered = min(1.0, sum(estimate.weight for estimate in estimates))
    saved = estimates_share * covered**0.5 if pool_size(rows, len(sizes), len(estimates)) else 0
    rho = accountant.left * (1 - saved)
    relevance = [column.relevance for column in columns]
    moments = plan(relevance, uses, order, lead=lead, precision=2 * rho * rows**2)
    fitted = Population.blank(len(sizes))
    regressions = []
    for at in order:
        design = MomentQuery(at, columns, moments[at], clip)
        sums, sigma = np.zeros(0), 0.0
        if moments[at]:
            sigma = sigma_for(rho * design.share)
            sums = accountant.gaussian(design.answer(levels), sensitivity=1, sigma=sigma)
        regressions.append(regress(design, columns[at], fitted, sums / rows, sigma / rows, rng))
        probabilities = regressions[-1].probabilities(fitted.levels)
        columns[at] = columns[at].centred(probabilities @ fitted.weights)
        fitted = fitted.extended(at, probabilities, population, rng)
    chain = Chain(columns, regressions, accountant.spent)
    if not saved:
        return chain
    # The estimates are corrected on rows that obey the rules, so the rules cannot undo that.
    model = Constrained(chain, sizes, constraints, rng) if constraints else chain
    return calibrate(model.sample, codes, estimates, rows, accountant, rng)


def _measure_columns(
    codes: Codes, domains: Sequence[Domain], weights: Table, accountant: Accountant, share: float
) -> tuple[list[ModelColumn], float]:
    """Each column as its noisy counts show it, and the number of rows that they suggest."""
    sizes = np.array([domain.size for domain in domains])
    parts = np.sqrt((weights + _UNUSED_WEIGHT * weights.mean()) * sizes)
    sigmas = [sigma_for(rho) for rho in share * accountant.left * parts / parts.sum()]
    noisy = [
        measure(codes, sizes.tolist(), (at,), accountant, sigma).counts
        for at, sigma in enumerate(sigmas)
    ]
    rows = max(1.0, float(np.average([each.sum() for each in noisy], weights=parts / sizes)))
    return [describe(*each, rows) for each in zip(domains, noisy, sigmas, strict=True)], rows


def _require_between(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise SynrdError(f"aim-findings.{name} must be from {low} to {high}, not {value!r}")
