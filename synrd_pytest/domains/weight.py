"""The domain of a survey weight, with any public totals that it is calibrated to."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from synrd_pytest.domains.base import Missing, Value, plain
from synrd_pytest.domains.numeric import Continuous
from synrd_pytest.errors import SynrdError

_EXAMPLE = 'as in totals={"area": {"north": 120_000, "south": 80_000}}'


class Weight(Continuous):
    """A survey weight from 0 to `high`: how many of the population a row stands for.

    A built-in method aims at weighted statistics, and scales its weights to the population.
    `totals` gives public totals for the levels of some columns. Without them the total is measured,
    within ε. `step=1` gives whole weights, and `missing` is that of `Continuous`.

    >>> Weight(9999, totals={"area": {"north": 120_000, "south": 80_000}}).totals["area"]["south"]
    80000.0
    """

    is_weight = True

    def __init__(
        self,
        high: float,
        totals: Mapping[str, Mapping[Any, float]] | None = None,
        *,
        step: float | None = None,
        missing: Missing = False,
    ) -> None:
        self.whole = step == 1 and high == int(high)
        super().__init__(0, high, step=None if self.whole else step, missing=missing)
        if not self.high:
            raise SynrdError(
                "Weight takes the highest weight that a row may have, which is above 0"
            )
        self.totals = _checked_totals({} if totals is None else totals)

    def describe(self) -> dict[str, Any]:
        totals = {name: list(map(list, each.items())) for name, each in self.totals.items()}
        return {**super().describe(), "weight": True, "totals": totals}

    def _bounds(self) -> str:
        return f"{self.high}, step=1" if self.whole else str(self.high)


def _checked_totals(totals: Any) -> dict[str, dict[Value, float]]:
    if not isinstance(totals, Mapping):
        raise SynrdError(f"Weight: totals= takes a dict of dicts, {_EXAMPLE}")
    for name, by_level in totals.items():
        if not isinstance(name, str) or not isinstance(by_level, Mapping) or not by_level:
            raise SynrdError(f"Weight: give {name!r} a dict from its levels to totals, {_EXAMPLE}")
        for level, total in by_level.items():
            if not isinstance(plain(level), Value):
                raise SynrdError(f"Weight: a level of {name!r} is a number or text, not {level!r}")
            if not isinstance(total, Real) or not 0 <= float(total) < math.inf:
                raise SynrdError(
                    f"Weight: the total of {level!r} in {name!r} must be a number that is not "
                    f"negative, not {total!r}"
                )
    return {
        name: {plain(level): float(total) for level, total in by_level.items()}
        for name, by_level in totals.items()
    }
