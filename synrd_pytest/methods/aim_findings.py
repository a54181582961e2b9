"""`moments`, with its budget aimed at a study's findings and its estimates of them corrected."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from synrd_pytest.domains import Domain
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.constrained import Constrained
from synrd_pytest.methods.constraints import Constraints
from synrd_pytest.methods.households.fitting import fit_households
from synrd_pytest.methods.households.members import Slots
from synrd_pytest.methods.households.model import Households
from synrd_pytest.methods.marginals import Codes, Columns, Table
from synrd_pytest.methods.measuring import require_between
from synrd_pytest.methods.moments import method as moments
from synrd_pytest.methods.moments.calibration import WeightedRows, calibrate, pool_size
from synrd_pytest.methods.moments.chain import Chain
from synrd_pytest.methods.moments.plan import Interest
from synrd_pytest.study.estimates import Coefficient

PRIVACY = moments.PRIVACY
CAVEATS = ("Tuned to the findings it is scored on: its rates say little about any other analysis.",)
TUNED_TO_FINDINGS = True
DRAWS_AS_RELEASED = True
accountant_for = moments.accountant_for

# Beside a finding's first pair of columns: the weight of its first mean, and of any other pair.
_MEAN = 1.0
_UNPLANNED, _UNPLANNED_WITH_BREAKDOWNS = 0.003, 0.05
_WEIGHTED_MEAN = 0.05
# Households must be whole whatever the findings are, so estimates get this much of their share.
_OF_HOUSEHOLDS = 0.4


def fit(
    codes: Codes,
    sizes: Sequence[int],
    *,
    accountant: Accountant,
    rng: np.random.Generator,
    uses: Sequence[Columns],
    domains: Sequence[Domain],
    estimates: Sequence[Coefficient] = (),
    has_questions: bool = False,
    constraints: Constraints | None = None,
    breakdowns: Columns = (),
    together: Sequence[Columns] = (),
    slots: Slots | None = None,
    lead: float = 1.5,
    counts_share: float = moments.COUNTS_SHARE,
    estimates_share: float = 0.55,
    answers_share: float = 0.15,
    clip: float = moments.CLIP,
    population: int = moments.POPULATION,
) -> Chain | Households | WeightedRows:
    """Fit for `uses`, the columns of each finding, and then correct the model's `estimates`.

    With no `uses` to go by, this is `moments`. If a release would answer the findings' questions,
    it reserves their share of the budget, in an evaluation too.
    """
    settings = moments.Settings("aim-findings", counts_share, clip, population)
    require_between("aim-findings", 0, 4, lead=lead)
    require_between(
        "aim-findings", 0, 0.99, estimates_share=estimates_share, answers_share=answers_share
    )
    accountant.reserved += accountant.left * answers_share * has_questions
    # Findings that rest on no estimate have only the moments, so those then keep more.
    saved = estimates_share * min(1.0, sum(estimate.weight for estimate in estimates)) ** 0.5
    model: Chain | Households
    if slots:
        # This same method fits the household and its first member, with no estimates of their own.
        options: dict[str, Any] = {"lead": lead, "counts_share": counts_share, "clip": clip}
        first = partial(fit, accountant=accountant, rng=rng, population=population, **options)
        public: dict[str, Any] = {
            "domains": domains,
            "constraints": constraints,
            "breakdowns": breakdowns,
        }
        with accountant.keeping(saved * _OF_HOUSEHOLDS):
            model = fit_households(first, codes, slots, accountant, rng, uses=uses, **public)
        rows = accountant.noisy_rows()
        if not (saved and pool_size(rows, len(sizes), len(estimates))):
            return model
        return _corrected(model, codes, sizes, estimates, constraints, rows, accountant, rng)
    varying = (tuple(c for c in dict.fromkeys(used) if sizes[c] > 1) for used in uses)
    if not (uses := [used for used in varying if used]):
        return moments.general(codes, domains, breakdowns, together, accountant, settings, rng)

    weights = _column_weights(len(sizes), uses, lead)
    counted = moments.Counted(codes, domains, weights, breakdowns, accountant, settings)
    # Columns that tend to lead their sets go last, so that outcomes are fitted given the rest.
    mean_weights = weights / np.maximum(1, _column_weights(len(sizes), uses, 0))
    order = np.argsort(mean_weights, kind="stable").tolist()
    saved *= pool_size(counted.rows, len(sizes), len(estimates)) > 0
    interests = interests_of(uses, lead, len(sizes), has_breakdowns=bool(breakdowns))
    interests += _weighted_means(domains)
    model = counted.chain(interests, order, accountant.left * (1 - saved), rng)
    if not saved:
        return model
    return _corrected(model, codes, sizes, estimates, constraints, counted.rows, accountant, rng)


def _corrected(
    model: Chain | Households,
    codes: Codes,
    sizes: Sequence[int],
    estimates: Sequence[Coefficient],
    constraints: Constraints | None,
    rows: float,
    accountant: Accountant,
    rng: np.random.Generator,
) -> WeightedRows:
    # The estimates are corrected on rows that obey the rules, so the rules cannot undo that.
    obeying = Constrained(model, sizes, constraints, rng) if constraints else model
    return calibrate(obeying.sample, codes, estimates, rows, accountant, rng)


def _weighted_means(domains: Sequence[Domain]) -> list[Interest]:
    """Each column beside each survey weight."""
    weights = (at for at, domain in enumerate(domains) if domain.is_weight)
    pairs = ((weight, at) for weight in weights for at in range(len(domains)) if at != weight)
    return [Interest(dict.fromkeys(pair, 1.0), _WEIGHTED_MEAN) for pair in pairs]


def interests_of(
    uses: Sequence[Columns], lead: float, columns: int, *, has_breakdowns: bool
) -> list[Interest]:
    """Each set of columns, weighted by its number of findings, and then all the columns."""
    planned = [
        Interest(_emphases(used, lead), findings * 2**lead, _MEAN / 2**lead, is_shared=True)
        for used, findings in Counter(uses).items()
    ]
    weight = _UNPLANNED_WITH_BREAKDOWNS if has_breakdowns else _UNPLANNED
    return [*planned, Interest(dict.fromkeys(range(columns), 1.0), weight, has_interactions=False)]


def _emphases(columns: Columns, lead: float) -> dict[int, float]:
    """How much a finding depends on each column of its set: most on the first."""
    return {column: float(place**-lead) for place, column in enumerate(columns, start=1)}


def _column_weights(count: int, uses: Sequence[Columns], lead: float) -> Table:
    """How much all findings together depend on each column."""
    weights = np.zeros(count)
    for columns in uses:
        for column, weight in _emphases(columns, lead).items():
            weights[column] += weight
    return weights
