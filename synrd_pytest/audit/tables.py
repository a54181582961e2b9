"""The invented tables of the audit.

They depend on ε and on the claim, and never on the seed or on earlier fits. So two audits of one
synthesizer estimate the same thing, and can be compared.
"""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.audit.records import CountedRows
from synrd_pytest.domains import Categorical, Continuous, Integer
from synrd_pytest.domains.schema import Schema

# Raise this whenever a table or a score changes, but not for a new one.
# Estimates of different designs do not compare.
DESIGN = 1

CANARY_SCHEMA = Schema(
    {
        "group": Categorical(["a", "b", "c"]),
        "visits": Integer(0, 2),
        "amount": Continuous(0, 90, bins=3),
        "weight": Continuous(0, 100, bins=2, missing=True),
    }
)
NOISE_SCHEMA = Schema(
    {
        "group": Categorical(["a", "b"]),
        "visits": Integer(0, 1),
        "amount": Continuous(0, 100, bins=2, missing=True),
    }
)

# No other row has this level, so many visits, so low an amount or a missing weight.
OUTLIER = ("c", 2, 3.718293, None)
# Other rows have values like each of these, but none has them together.
RARE_ROW = ("a", 1, 47.305817, 81.942636)
LOWEST_COMMON_AMOUNT = 30.0
# The scores that look for one of the outlier's values on its own.
NEW_VALUES = ("new level", "new integer", "new amount", "new missing")
DOMAIN_SCORES = (*NEW_VALUES, "lowest amount", "outlier digits")

_COMMON_ROWS: CountedRows = [
    [group, visits, amount + 6.5 * variant, weight + 9.5 * (3 * variant % 5), 10]
    for variant in range(5)
    for group, visits in [("a", 0), ("b", 1)]
    for amount, weight in [
        (LOWEST_COMMON_AMOUNT + 1.5 * visits, 4.0 + visits),
        (61.0 + 1.5 * visits, 56.0 + visits),
    ]
]
_LOW_ROW, _HIGH_ROW = ("a", 0, 25.0), ("b", 1, 75.0)


@dataclass(frozen=True)
class InventedTable:
    """Rows that it shares with its neighbours, followed by rows of its own."""

    schema: Schema
    shared: CountedRows
    own: CountedRows
    # So many that sampling them hides little of what the fit has learned.
    output_rows: int = 4_000

    def frame(self) -> pd.DataFrame:
        """The table as a synthesizer gets it."""
        entries = [*self.shared, *self.own]
        distinct = pd.DataFrame([entry[:-1] for entry in entries], columns=list(self.schema))
        positions = np.repeat(np.arange(len(entries)), [entry[-1] for entry in entries])
        return self.schema.conform(distinct.take(positions), "the audit's table")


def canary_table(canary: tuple[Any, ...] | None, *, is_added: bool) -> InventedTable:
    """The common rows, with the canary added or put in place of one of them."""
    if canary:
        return InventedTable(CANARY_SCHEMA, _COMMON_ROWS, [[*canary, 1]])
    return InventedTable(
        CANARY_SCHEMA, _COMMON_ROWS, [] if is_added else [[*_COMMON_ROWS[-1][:-1], 1]]
    )


def movable_rows(epsilon: float) -> int:
    """The rows in each cell of the noise table, which is also the number that can be moved.

    More would hide Laplace noise behind the sampling of the output. With fewer, Gaussian noise
    would empty the cells.
    """
    return 2 * round(min(max(8 / epsilon, 4), 500))


def noise_table(epsilon: float, moved: int) -> InventedTable:
    """Equally full cells, and further rows of which `moved` are high and the others are low."""
    count = movable_rows(epsilon)
    amounts = [10.0, 40.0, 60.0, 90.0, None, None]
    shared = [[*row, count // 2] for row in itertools.product("ab", [0, 1], amounts)]
    own = [[*_HIGH_ROW, moved], [*_LOW_ROW, count - moved]]
    return InventedTable(
        NOISE_SCHEMA, shared, [entry for entry in own if entry[-1]], output_rows=10_000
    )
