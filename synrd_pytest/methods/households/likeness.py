"""How a member's value goes with another's: small tables, pooled over all positions.

A spouse is nearly always of the other sex and of a like age. A regression on a few features cannot
be so sharp, so its chances are multiplied by a factor for each cell of these tables.
"""

from collections.abc import Sequence
from dataclasses import dataclass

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


@dataclass
class Pairing:
    """A table of groups × cells for one column of members. Its places are those in a member's row.

    A member's group is `group_of` the code at `grouped_by`. Its cell is that of `cell_of` for the
    code at `other` and its own code. `logs` holds the logarithms of the cells' factors.
    """

    grouped_by: int
    group_of: Array
    other: int
    cell_of: Array
    importance: float = 1.0

    def __post_init__(self) -> None:
        self.logs = np.zeros((self.group_of.max() + 1, self.cell_of.max() + 1))

    def cells(self, members: Codes, own: Array | slice = np.s_[:]) -> Array:
        """Each member's place in the flattened table: for its `own` code, or for every code."""
        starts = self.group_of.take(members[:, self.grouped_by]) * self.logs.shape[1]
        cells = self.cell_of[members[:, self.other], own]
        return (cells.T + starts).T

    def weights(self, members: Codes, homes: Array) -> Table:
        """A weight for each member, such that a household's counts have a length of at most 1.

        Each group that the household has counts the same, and its members share that.
        """
        keys = homes * len(self.logs) + self.group_of.take(members[:, self.grouped_by])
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
        self._by_position = slots.position, np.minimum(np.arange(slots.count - 1), 2)

    def _groups_of(self, place: int) -> Array:
        shares, (_, ordered) = self._columns[place].code_shares, self._domains[place].scale()
        if ordered > _MOST_GROUPS and shares.max() < 1 / _GROUPS_OF_A_SCALE:
            groups = (shares.cumsum() - shares / 2) * _GROUPS_OF_A_SCALE
            groups[ordered:] = _GROUPS_OF_A_SCALE
        else:
            ranks = np.argsort(np.argsort(-shares))
            groups = np.minimum(ranks, min(_MOST_GROUPS - 1, (shares > _SMALLEST_GROUP).sum()))
        return np.unique(groups.astype(np.intp), return_inverse=True)[1]

    def _groupings(self, column: int) -> list[tuple[int, Array]]:
        """The roles that are drawn before a column, or else the member's position."""
        earlier = self.order[: self.order.index(column)]
        found = [(self._slots.own(at), self._groups[at]) for at in earlier if at in self._groups]
        return found or [self._by_position]

    def pairings(self, column: int) -> list[Pairing]:
        """The tables that are measured for one column of members, the main one first."""
        slots, likeness = self._slots, _likeness(self._domains[self._slots.own(column)])
        main, *others = self._groupings(column)
        found = [
            Pairing(*main, slots.first(column), likeness, _MAIN),
            *(Pairing(*grouping, slots.first(column), likeness) for grouping in others),
            Pairing(*self._by_position, slots.previous(column), likeness),
        ]
        if (own := self._groups.get(column)) is None:
            return found
        # Which roles follow each other, and go with the other roles of the member and the first.
        following = _crossed(own, own)
        found.insert(0, Pairing(*self._by_position, slots.previous(column), following, _MAIN))
        by_own = np.tile(own, (slots.count - 1, 1))
        for at in self._groups.keys() - {column}:
            places = [slots.first(at)]
            places += [slots.own(at)] * (self.order.index(at) < self.order.index(column))
            for place in places:
                found.append(Pairing(place, self._groups_of(place), slots.position, by_own))
        return found

    def margin(self, column: int) -> Pairing:
        """The table of a column's own levels, which the other factors should leave as it was."""
        levels = self._columns[self._slots.own(column)].level_of
        place, groups = self._groupings(column)[0]
        by_level = np.tile(levels, (self._slots.count - 1, 1))
        return Pairing(place, groups * (column not in self._groups), self._slots.position, by_level)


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
