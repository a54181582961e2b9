"""What a finding estimates, as a regression on functions of the codes of its columns.

These are tuples of plain numbers, so that a job can carry them and a cache key can hash them.
"""

from collections.abc import Callable
from typing import NamedTuple


class Coding(NamedTuple):
    """A number for each code of the column at one position of a schema."""

    column: int
    values: tuple[float, ...]


class Equation(NamedTuple):
    """A regression of `outcome` on the controls and on every product of the contrasts.

    Rows weigh the product of their `filters`. The coefficient that matters is that of all the
    contrasts together: with none it is a mean, with one a slope or a gap, with more an interaction.
    """

    outcome: Coding
    contrasts: tuple[Coding, ...] = ()
    filters: tuple[Coding, ...] = ()
    controls: tuple[Coding, ...] = ()

    def recoded(self, change: Callable[[int, tuple[float, ...]], tuple[float, ...]]) -> "Equation":
        """The equation with other values in each coding, given its column and its own values."""
        outcome, *others = (
            tuple(Coding(at, change(at, values)) for at, values in codings)
            for codings in ((self.outcome,), self.contrasts, self.filters, self.controls)
        )
        return Equation(outcome[0], *others)


class Coefficient(NamedTuple):
    """One coefficient. `weight` is the share of a study's findings that rests on it.

    A panel has one equation for each period, and they are pooled. Any other table has one.

    >>> gap = Equation(outcome=Coding(0, (0, 0.5, 1)), contrasts=(Coding(1, (-1, 1)),))
    >>> Coefficient(0.25, (gap,)).weight
    0.25
    """

    weight: float
    equations: tuple[Equation, ...]


class Answerable(NamedTuple):
    """The number of the findings' statistics that a release could give private answers for."""

    statistics: int
