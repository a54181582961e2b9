"""A panel as a method sees it: in a period that a person lacks, each column has the code "absent".

A wide row fills such a period with another of the person's rows. A model of the filled rows would
pull the periods together, and would make people change less than they do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any, cast

import numpy as np

from synrd_pytest.domains import Domain
from synrd_pytest.methods.binning.survey import Counter
from synrd_pytest.methods.constraints import Allowed, Constraints, Truths, links_of
from synrd_pytest.methods.marginals import Codes, Columns, empty_codes
from synrd_pytest.study.estimates import Coefficient
from synrd_pytest.study.wide import filling

_GAPS_SHARE, _SIGMAS = 0.005, 3


@dataclass(frozen=True)
class _WithAbsent:
    """What methods read of a domain, with one more code, which like "missing" has no amount."""

    size: int
    scale: Callable[[], tuple[list[float], int]]
    is_weight: bool


@dataclass(frozen=True)
class Panel:
    """Wide columns of the `declared` domains. `presence` and all `copies` go by period."""

    declared: Sequence[Domain]
    presence: Columns
    copies: Sequence[Columns]

    @cached_property
    def _presence_of(self) -> dict[int, int]:
        return {
            at: own for each in self.copies for at, own in zip(each, self.presence, strict=True)
        }

    @cached_property
    def domains(self) -> tuple[Domain, ...]:
        """The domains for the method. "Absent" is the last code."""
        return tuple(
            cast(Domain, _WithAbsent(own.size + 1, own.scale, own.is_weight))
            if at in self._presence_of
            else own
            for at, own in enumerate(self.declared)
        )

    def has_gaps(self, codes: Codes, counter: Counter) -> bool:
        """Whether a noisy count shows people who lack a period. If not, marking only adds noise."""
        cost = _GAPS_SHARE * counter.accountant.budget
        lacking = np.count_nonzero(~codes[:, self.presence].all(axis=1))
        return bool(counter.noisy(np.array([lacking]), cost)[0] > _SIGMAS * counter.sigma(cost))

    def marked(self, codes: Codes) -> Codes:
        """Filled rows with "absent" in place of the filling. Each depends on no other row."""
        marked = empty_codes(len(codes), [domain.size for domain in self.domains])
        marked[:] = codes
        for at, presence in self._presence_of.items():
            marked[codes[:, presence] == 0, at] = self.declared[at].size
        return marked

    def filled(self, marked: Codes) -> Codes:
        """The reverse of `marked`."""
        codes, sources = np.array(marked, order="F"), filling(marked[:, self.presence] > 0)
        for each in self.copies:
            own = np.take_along_axis(marked[:, each], sources, axis=1)
            # A row that broke the constraints has no value to give.
            codes[:, each] = own.clip(max=self.declared[each[0]].size - 1)
        return codes

    def constraints(self, of_filled: Constraints | None) -> Constraints:
        """A period's columns are absent together, and then no rule asks anything of them."""
        periods = tuple(
            {presence: np.array([True, False])} | {at: self._is_absent(at) for at in columns}
            for presence, *columns in zip(self.presence, *self.copies, strict=True)
        )
        tables = []
        for columns, cells in of_filled.tables if of_filled else ():
            more = [(0, int(at in self._presence_of)) for at in columns]
            tables.append(Allowed(columns, np.pad(cells, more, constant_values=True)))
        for period, (columns, cells) in product(periods, tables):
            links = links_of(period, combinations(period.keys() & columns, 2))
            cells &= Constraints(links).cells_over(columns, cells.shape)
        return Constraints(tuple(tables), self.presence, periods)

    def _is_absent(self, at: int) -> Truths:
        return np.arange(self.domains[at].size) == self.declared[at].size

    def estimate(self, of_filled: Coefficient) -> Coefficient:
        """An estimate with a number for "absent", which its filters already leave out."""

        def padded(at: int, values: tuple[float, ...]) -> tuple[float, ...]:
            return (*values, 0.0) if at in self._presence_of else values

        equations = tuple(each.recoded(padded) for each in of_filled.equations)
        return of_filled._replace(equations=equations)


@dataclass(frozen=True)
class Filled:
    """A model of a panel's marked rows, which gives filled ones."""

    model: Any
    panel: Panel

    @property
    def spent(self) -> float:
        return float(self.model.spent)

    def sample(self, rows: int, rng: np.random.Generator) -> Codes:
        return self.panel.filled(self.model.sample(rows, rng))

    # Under constraints, a model has one way to draw.
    sample_by_rounding = sample
