"""The least ε at which a private method could give the copies that a table was flagged for.

Under ε-DP a row that is in the real table once comes out at most e^ε times as often as it would if
it were absent. So a sound method does give real rows back, where ε is large and the domain has few
rows to choose from. Such copies are no evidence of a fault.
"""

import math

import numpy as np
import pandas as pd
from scipy import special

from synrd_pytest.domains import Domain, Numeric
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.checks import Inspector
from synrd_pytest.parity.copies import CopyCheck
from synrd_pytest.parity.measurements import Checks, CopyRecord

# An absent row that resembles real ones is likelier than the average row of the domain.
_SLACK = 1.0
# A count of 0 is what a mean of up to this many would often give.
_UNSEEN_ROWS = 3
_LUCK = 1e-3


class CopyBudget:
    """Weighs the copies of one real table against the size of its domain."""

    def __init__(self, schema: Schema, inspector: Inspector, copy_check: CopyCheck) -> None:
        self._schema, self._inspector, self._copy_check = schema, inspector, copy_check

    def least_epsilon(self, table: pd.DataFrame, exact: Checks, near: CopyRecord) -> float | None:
        """None if the table was not flagged, or if no budget explains its copies."""
        if not exact["copies"] and not near["flagged"]:
            return None
        # Copies that outlast a new draw inside each bin need only the bins to be right.
        codes = list(self._schema.encode(table).T)
        redrawn = self._schema.decode(codes, np.random.default_rng(0))
        odds = [self._odds_of_exact(table, redrawn, exact)] if exact["copies"] else []
        odds += [self._odds_of_near(table, redrawn, near)] if near["flagged"] else []
        return None if max(odds) == math.inf else max(0.0, math.log(max(odds)) - _SLACK)

    def _odds_of_exact(self, table: pd.DataFrame, redrawn: pd.DataFrame, exact: Checks) -> float:
        """How many times as often a unique real row comes out as a row that is not real."""
        kept = self._inspector.copied_share(redrawn) / exact["copied_share"]
        absent = math.prod(self._sizes(by_bins=kept > 0.5)) - self._inspector.distinct_rows
        reached, new_rows = self._inspector.distinct_matches(table)
        of_unique = _at_least(reached) / self._inspector.unique_rows
        return of_unique * max(absent, 1) / (new_rows + _UNSEEN_ROWS)

    def _odds_of_near(self, table: pd.DataFrame, redrawn: pd.DataFrame, near: CopyRecord) -> float:
        """The share of near copies, over the share of the domain that is one column from a row."""
        kept = self._copy_check.check(redrawn)["near_share"]
        sizes = self._sizes(by_bins=kept > (near["near_share"] + near["chance_share"]) / 2)
        reach = self._inspector.distinct_rows * sum(sizes)
        distinct = len(table.drop_duplicates())
        excess = _at_least((near["near_share"] - near["chance_share"]) * distinct) / distinct
        return math.inf if math.inf in sizes else excess * math.prod(sizes) / reach

    def _sizes(self, *, by_bins: bool) -> list[float]:
        return [float(each.size) if by_bins else _values(each) for each in self._schema.values()]


def _at_least(count: float) -> float:
    """A lower limit for the mean of a count of distinct rows.

    A fit that noise has piled on a few rows can meet a real one by luck, so repeats do not count.
    """
    return float(special.gammaincinv(max(count, 1), _LUCK))


def _values(domain: Domain) -> float:
    """How many values a column can hold."""
    if not isinstance(domain, Numeric):
        return float(domain.size)
    return float(domain.high - domain.low + 1 + domain.missing) if domain.whole else math.inf
