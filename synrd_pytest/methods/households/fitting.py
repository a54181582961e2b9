"""Fitting households in two stages, and sharing the budget between them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from synrd_pytest.domains import Domain
from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.constraints import Allowed, Constraints
from synrd_pytest.methods.households.likeness import Pairing, Roles
from synrd_pytest.methods.households.members import Slots
from synrd_pytest.methods.households.model import Households, wide_rows
from synrd_pytest.methods.households.regressions import LaterMembers
from synrd_pytest.methods.households.sizes import Resized
from synrd_pytest.methods.marginals import Codes, Columns, Table
from synrd_pytest.methods.measuring import measure
from synrd_pytest.methods.moments.features import smoothed_shares

_SIZES_SHARE = 0.07
# Later members get this share of the rest, times the root of their share of all the members.
_LATER_SHARE, _LEAST_LATER_SHARE = 0.8, 0.05
# The parts of their budget for counts and for the regressions. The tables of likeness get the rest.
_COUNTS, _REGRESSIONS = 0.12, 0.5
_DRAWN_MEMBERS, _MOST_DRAWN_HOUSEHOLDS = 24_000, 100_000
_MEMBERS_FOR_FACTORS = 12_000
# A column's factors are fitted in so many sweeps, on each of so many draws of the members before.
_SWEEPS, _DRAWS = 4, 3


def fit_households(
    fit_first: Callable[..., Any],
    codes: Codes,
    slots: Slots,
    accountant: Accountant,
    rng: np.random.Generator,
    *,
    domains: Sequence[Domain],
    constraints: Constraints | None = None,
    breakdowns: Columns = (),
    uses: Sequence[Columns] = (),
) -> Households:
    """Spend all that is left. `fit_first` is a method's fit, which gets these keywords in turn."""
    sizes = [domain.size for domain in domains]
    sigma = sigma_for(_SIZES_SHARE * accountant.left)
    counts = measure(codes, sizes, (slots.size,), accountant, sigma).counts
    shares = smoothed_shares(counts, sigma, max(counts.sum(), sigma), slots.count)
    later_each = float(shares @ np.arange(slots.count))
    share = max(_LATER_SHARE * np.sqrt(later_each / (1 + later_each)), _LEAST_LATER_SHARE)

    places = {at: place for place, at in enumerate(slots.first_columns)}
    with accountant.keeping(share):
        first = fit_first(
            np.asfortranarray(codes[:, slots.first_columns]),
            tuple(sizes[at] for at in places),
            domains=tuple(domains[at] for at in places),
            constraints=constraints and _within(constraints, places),
            # As a breakdown, the size is drawn first, and the other columns follow it closely.
            breakdowns=tuple(places[at] for at in (slots.size, *breakdowns) if at in places),
            uses=[tuple(map(places.__getitem__, each)) for each in uses if {*each} <= {*places}],
        )
    first = Resized(first, places[slots.size], shares, rng)

    wanted = min(int(_DRAWN_MEMBERS / max(later_each, 1e-9)), _MOST_DRAWN_HOUSEHOLDS)
    drawn = wide_rows(slots, sizes, first.sample(wanted, rng))
    drawn[0, slots.size] = max(drawn[0, slots.size], 1)  # There is always a member to go by.
    households, rho = accountant.noisy_rows(), accountant.left
    later = LaterMembers(slots, codes, domains, drawn, households)
    later.count(accountant, rho * _COUNTS)
    roles = Roles(slots, later.columns, domains)
    chain = later.chain(roles.order, uses, breakdowns, accountant, rho * _REGRESSIONS, rng)

    pairings = {column: roles.pairings(column) for column in roles.order}
    model = Households(slots, sizes, first, chain, pairings, 0.0)
    population = drawn[: 1 + len(drawn) * _MEMBERS_FOR_FACTORS // _DRAWN_MEMBERS]
    for column, measured in _measure_likeness(pairings, slots, codes, accountant).items():
        margin = roles.margin(column)
        pairings[column].append(margin)
        _fit_factors(model, column, measured, margin, population, households, rng)
    return replace(model, spent=accountant.spent)


def _within(constraints: Constraints, places: dict[int, int]) -> Constraints:
    tables = (each for each in constraints.tables if {*each.columns} <= {*places})
    return Constraints(
        tuple(Allowed(tuple(places[at] for at in columns), cells) for columns, cells in tables)
    )


_Measured = list[tuple[Pairing, Table, float]]


def _measure_likeness(
    pairings: dict[int, list[Pairing]], slots: Slots, codes: Codes, accountant: Accountant
) -> dict[int, _Measured]:
    """Each table's noisy counts, with their σ."""
    members, homes = slots.members(codes)
    rho = accountant.left / sum(each.importance for own in pairings.values() for each in own)

    def measured(pairing: Pairing, column: int) -> tuple[Pairing, Table, float]:
        cells = pairing.cells(members, members[:, slots.own(column)])
        exact = pairing.counts(cells, pairing.weights(members, homes))
        sigma = sigma_for(rho * pairing.importance)
        return pairing, accountant.gaussian(exact, sensitivity=1, sigma=sigma), sigma

    return {at: [measured(each, at) for each in own] for at, own in pairings.items()}


def _fit_factors(
    model: Households,
    column: int,
    measured: _Measured,
    margin: Pairing,
    population: Codes,
    households: float,
    rng: np.random.Generator,
) -> None:
    """Fit a column's factors on the population, in which that column is then drawn."""
    members, homes = model.slots.members(population)
    pairings = [margin, *(pairing for pairing, _, _ in reversed(measured))]
    scale = households / len(population)
    weights = [each.weights(members, homes)[:, None] * scale for each in pairings]
    before = model.regression_chances(column, members)
    kept = margin.counts(margin.cells(members), before * weights[0])
    # The main table comes last, so that it is met best.
    targets = [(margin, kept, measured[0][2]), *reversed(measured)]
    for _ in range(_DRAWS):
        model.draw(population, column, rng)
        members, _ = model.slots.members(population)
        chances = model.chances(column, members)
        tables = list(
            zip(targets, weights, (each.cells(members) for each in pairings), strict=True)
        )
        for (pairing, noisy, sigma), own, cells in tables * _SWEEPS:
            chances *= pairing.move(pairing.counts(cells, chances * own), noisy, sigma).take(cells)
            chances /= chances.sum(axis=1, keepdims=True)
    model.draw(population, column, rng)
