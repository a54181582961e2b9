"""How a member's value goes with another's: small tables, pooled over all positions.

A spouse is nearly always of the other sex and of a like age. A regression on a few features cannot
be so sharp, so its chances are multiplied by a factor for each cell of these tables.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synrd_pytest.domains import Array, Domain
from synrd_pytest.methods.households.members import Slots
from synrd_pytest.methods.marginals import Codes, Table
from synrd_pytest.methods.moments.features import ModelColumn

# A column tells members' roles if its shares in the first and in later members differ so much.
_LEAST_DIFFERENCE, _MOST_ROLES = 0.25, 3
_MOST_GROUPS, _SMALLEST_GROUP, _GROUPS_OF_A_SCALE = 6, 0.02, 4
# Differences along a scale are cut at these shares of its length.
_DISTANCES = np.array([0.01, 0.035, 0.07, 0.12, 0.18, 0.25, 0.33, 0.45])
# The tables that matter most get this many times the budget of another.
_MAIN = 3.0
# The logarithm of a factor follows Cauchy's law with this scale beforehand.
_PRIOR_SCALE = 0.5
# Tables conflict where the first stage draws a household that no real one is like. Such a logarithm
# stays below this times the square of its table's importance, so that a main table then prevails.
_LARGEST_LOG = 3.0
# The moves of such a logarithm that are tried: fine near 0, and up to about 4.
_MOVES = np.sinh(np.linspace(-6, 6, 121)).reshape(-1, 1, 1) / 50


class Grouping(NamedTuple):
    """The group of each code at one place of a member's row."""

    place: int
    groups: Array

    def of(self, members: Codes) -> Array:
        """The group of each member."""
        return self.groups.take(members[:, self.place])


@dataclass
class Pairing:
    """A table of groups × cells for one column of members. Its places are those in a member's row.

    A member's cell is that of `cell_of` for the code at the place `other` and its own code. `logs`
    holds the logarithms of the cells' factors.
    """

    grouping: Grouping
    other: int
    cell_of: Array
    importance: float = 1.0

    def __post_init__(self) -> None:
        self.logs = np.zeros((self.grouping.groups.max() + 1, self.cell_of.max() + 1))

    def cells(self, members: Codes, own: Array | slice = np.s_[:]) -> Array:
        """Each member's place in the flattened table: for its `own` code, or for every code."""
        starts = self.grouping.of(members) * self.logs.shape[1]
        cells = self.cell_of[members[:, self.other], own]
        return (cells.T + starts).T

    def weights(self, members: Codes, homes: Array) -> Table:
        """A weight for each member, such that a household's counts have a length of at most 1.

        Each group that the household has counts the same, and its members share that.
        """
        keys = homes * len(self.logs) + self.grouping.of(members)
        distinct, index, alike = np.unique(keys, return_inverse=True, return_counts=True)
        return 1 / (alike[index] * np.sqrt(np.bincount(distinct // len(self.logs))[homes]))

    def counts(self, cells: Array, weights: Array) -> Table:
        """The table of the sums of some weights."""
        counts = np.bincount(cells.ravel(), weights.ravel(), self.logs.size)
        return counts.astype(np.float64).reshape(self.logs.shape)

    def move(self, counts: Table, noisy: Table, sigma: float) -> Table:
        """Move the factors from the model's counts to the likeliest. Returns the flat changes."""
        totals = counts.sum(axis=1, keepdims=True)
        wanted = noisy + (totals - noisy.sum(axis=1, keepdims=True)) * counts / (totals + 1e-9)
        misfit = ((counts * np.exp(_MOVES) - wanted) / sigma) ** 2 / 2
        logs = self.logs + _MOVES
        misfit[abs(logs) > _LARGEST_LOG * self.importance**2] = np.inf
        best = (misfit + np.log1p((logs / _PRIOR_SCALE) ** 2)).argmin(axis=0)
        self.logs += (moves := _MOVES.ravel()[best])
        return np.exp(moves).ravel()


class Roles:
    """The columns that tell members apart, such as their relation or their age, in a few groups.

    `columns` describes the places of a member's row, from noisy counts.
    """

    def __init__(self, slots: Slots, columns: Sequence[ModelColumn], domains: Sequence[Domain]):
        self._slots, self._columns, self._domains = slots, columns, slots.domains(domains)
        differences = {
            at: abs(columns[slots.first(at)].code_shares - columns[slots.own(at)].code_shares).sum()
            for at in range(len(slots.copies))
        }
        ranked = sorted(differences, key=lambda at: -differences[at])
        roles = [at for at in ranked[:_MOST_ROLES] if differences[at] / 2 > _LEAST_DIFFERENCE]
        self._groups = {at: self._groups_of(slots.own(at)) for at in roles}
        # The roles are drawn first, so that every other column can follow them.
        self.order = list(dict.fromkeys([*roles, *differences]))
        self._by_position = Grouping(slots.position, np.minimum(np.arange(slots.count - 1), 2))

    def _groups_of(self, place: int) -> Array:
        shares, (_, ordered) = self._columns[place].code_shares, self._domains[place].scale()
        if ordered > _MOST_GROUPS and shares.max() < 1 / _GROUPS_OF_A_SCALE:
            groups = (shares.cumsum() - shares / 2) * _GROUPS_OF_A_SCALE
            groups[ordered:] = _GROUPS_OF_A_SCALE
        else:
            ranks = np.argsort(np.argsort(-shares))
            groups = np.minimum(ranks, min(_MOST_GROUPS - 1, (shares > _SMALLEST_GROUP).sum()))
        return np.unique(groups.astype(np.intp), return_inverse=True)[1]

    def _roles_before(self, column: int) -> list[int]:
        return [at for at in self.order[: self.order.index(column)] if at in self._groups]

    def _groupings(self, column: int) -> list[Grouping]:
        """The roles that are drawn before a column, or else the member's position."""
        roles = self._roles_before(column)
        return [Grouping(self._slots.own(at), self._groups[at]) for at in roles] or [
            self._by_position
        ]

    def _plain(self, grouping: Grouping, cells: Array) -> Pairing:
        """A table whose cells follow from the member's own code alone."""
        return Pairing(grouping, self._slots.position, np.tile(cells, (self._slots.count - 1, 1)))

    def pairings(self, column: int) -> list[Pairing]:
        """The tables that are measured for one column of members, the main one first."""
        slots, likeness = self._slots, _likeness(self._domains[self._slots.own(column)])
        first, previous = slots.first(column), slots.previous(column)
        main, *others = self._groupings(column)
        found = [
            Pairing(main, first, likeness, importance=_MAIN),
            *(Pairing(grouping, first, likeness) for grouping in others),
            Pairing(self._by_position, previous, likeness),
        ]
        if (own := self._groups.get(column)) is None:
            return found
        # Of a role, it is also measured which follows which, and how it goes with the other roles.
        following = Pairing(self._by_position, previous, _crossed(own, own), importance=_MAIN)
        other_roles = [slots.first(at) for at in self._groups if at != column]
        other_roles += [slots.own(at) for at in self._roles_before(column)]
        beside = [self._plain(Grouping(at, self._groups_of(at)), own) for at in other_roles]
        return [following, *found, *beside]

    def margin(self, column: int) -> Pairing:
        """The table of a column's own levels, which the other factors should leave as it was."""
        levels = self._columns[self._slots.own(column)].level_of
        place, groups = self._groupings(column)[0]
        # How a role goes with the others is measured, so only its shares among all members stay.
        return self._plain(
            Grouping(place, 0 * groups if column in self._groups else groups), levels
        )


def _crossed(first: Array, second: Array) -> Array:
    return np.add.outer(first * (second.max() + 1), second)


def _likeness(domain: Domain) -> Array:
    """For each pair of codes: whether they are the same, or how far apart they are on a scale."""
    codes, (_, ordered) = np.arange(domain.size), domain.scale()
    cells = (codes[:, None] == codes).astype(np.intp)
    differences = codes[:ordered] - codes[:ordered, None]
    edges = np.unique(np.ceil(_DISTANCES * ordered))
    steps = np.sign(differences) * np.searchsorted(edges, abs(differences), side="right")
    cells[:ordered, :ordered] = 2 + len(edges) + steps
    return np.unique(cells, return_inverse=True)[1].reshape(cells.shape)
