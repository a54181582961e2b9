"""Public domains of columns, and the map between their values and integer codes.

A domain with k levels uses the codes 0..k-1, and "missing", if allowed, is the last of them.
A column's dtype follows from its domain alone, so real and synthetic tables always agree.
"""

from synrd_pytest.domains.base import Array, Domain, OutsideDomain, Value
from synrd_pytest.domains.bins import MOST_UNBINNED_INTEGERS
from synrd_pytest.domains.categorical import Categorical
from synrd_pytest.domains.date import Date, DaysBetween
from synrd_pytest.domains.numeric import Continuous, Integer, Numeric
from synrd_pytest.domains.weight import Weight

__all__ = [
    "MOST_UNBINNED_INTEGERS",
    "Array",
    "Categorical",
    "Continuous",
    "Date",
    "DaysBetween",
    "Domain",
    "Integer",
    "Numeric",
    "OutsideDomain",
    "Value",
    "Weight",
]
