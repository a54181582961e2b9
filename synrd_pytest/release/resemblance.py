"""Signs that a domain, a number or a second table came from the real rows.

They matter where the code that made these could have had the rows. Each sign is one that a public
value would show only by a rare chance.
"""

import math
from collections.abc import Collection
from decimal import Decimal

import numpy as np
import pandas as pd

from synrd_pytest.files.spelling import fold_name
from synrd_pytest.study.domains import Array, Categorical, Date, Domain, Numeric

_RARE_CHANCE = 1e-3
# A number with this many digits is not hit by chance, however closely the values lie.
_MANY_DIGITS = 7
_FEW_DIGITS = 2
# The values near a bound are sparse if they lie this many of its last digit's units apart.
_SPARSE = 10
_NEIGHBOURS = 5
_SINGLE_LEVELS = 5
_FEWEST_TELLING_ROWS = 100
_FEWEST_TELLING_COLUMNS = 3


def is_like_the_table(columns: Collection[str], rows: int, table: pd.DataFrame) -> bool:
    """Whether another table has as many rows as the real one, or most of its columns."""
    shared = len({*map(fold_name, columns)} & {*map(fold_name, table.columns)})
    has_the_columns = shared >= _FEWEST_TELLING_COLUMNS and shared > table.shape[1] / 2
    return has_the_columns or rows == len(table) >= _FEWEST_TELLING_ROWS


def is_from_the_rows(number: float | np.number, table: pd.DataFrame) -> bool:
    """Whether a number that a program computed is a value or a statistic of a real column."""
    if not math.isfinite(number):
        return False
    if not isinstance(number, np.generic) and _digits(number)[0] < _MANY_DIGITS:
        return False
    columns = (_present(column) for _, column in table.select_dtypes("number").items())
    return any(_matches(float(number), values) for values in columns if len(values))


def sign_in_domain(domain: Domain, column: pd.Series) -> str | None:
    """What shows that a domain was made from its real column, if anything does."""
    if isinstance(domain, Categorical):
        return _sign_in_levels(domain, column)
    assert isinstance(domain, Numeric)
    values = _present(pd.Series(domain.pack(column)))
    if not len(values):
        return None
    roles = {
        # A bound is often put one past the last value.
        "its low": [domain.low, domain.low + 1],
        "its high": [domain.high, domain.high - 1],
        "a spike": domain.spikes,
        # Even edges follow from the bounds, and could meet a value by chance.
        "an edge": domain.edges[1:-1]
        if np.ptp(np.diff(domain.edges)) > domain.whole + 1e-9
        else [],
    }
    for role, numbers in roles.items():
        if any(_is_telling(number, domain, values) for number in numbers):
            return f"{role} equals a value or a statistic of the real column to many digits"
    return None


def _present(column: pd.Series) -> Array:
    return column.dropna().to_numpy(float)


def _matches(number: float, values: Array) -> bool:
    spreads = [values.std(), pd.Series(values).std()]
    shares = np.unique([part / parts for parts in (*range(3, 13), 100) for part in range(parts)])
    known = np.concatenate([values, np.quantile(values, shares), [values.mean(), *spreads]])
    return bool(np.isclose(known, number, rtol=1e-12, atol=0).any())


def _digits(number: float) -> tuple[int, float]:
    """The count of a number's significant digits, and the unit of the last one."""
    _, digits, exponent = Decimal(repr(float(number))).normalize().as_tuple()
    # A code such as 99999 is as round as 100000.
    return 1 if set(digits[:-1]) == {9} else len(digits), 10.0 ** int(exponent)


def _is_telling(number: float, domain: Numeric, values: Array) -> bool:
    digits, unit = _digits(number)
    if isinstance(domain, Date):
        days = pd.to_datetime(np.array([number, number + 1]).astype("datetime64[D]"))
        digits, unit = 1 if 1 in days.day else _FEW_DIGITS + 1, 1
    # Many rows at one value, as at a top code, show that it is no one's own.
    if digits <= _FEW_DIGITS or (values == number).sum() > _NEIGHBOURS:
        return False
    others = np.unique(abs(values[values != number] - number))[:_NEIGHBOURS]
    is_sparse = len(others) == _NEIGHBOURS and others[-1] / _NEIGHBOURS >= _SPARSE * unit
    return (is_sparse or digits >= _MANY_DIGITS) and _matches(number, values)


def _sign_in_levels(domain: Categorical, column: pd.Series) -> str | None:
    codes, count = domain.encode(column).astype(int), len(domain.values)
    codes = codes[codes < count]
    rows = np.bincount(codes, minlength=count)
    if count < 2 or not rows.all():
        return None
    is_run = domain.holds_integers and np.ptp(np.array(domain.values)) == count - 1
    # Where several levels occur once, a public list would also have some that never occur.
    if (rows == 1).sum() >= _SINGLE_LEVELS and not is_run and count < len(codes):
        return "it lists just the values that occur, and several of them occur in one row only"
    if (pd.unique(codes) != np.arange(count)).any():
        return None
    # A file that is sorted by the column, or goes through its levels in turn, has that order too.
    steps = np.diff(codes)
    if (steps >= 0).all() or (steps % count == 1).all():
        return None
    # This is the chance that rows in random order show the levels in the declared order.
    chance = np.prod(rows / rows[::-1].cumsum()[::-1])
    is_unique_result = domain.is_from_array and not (is_run and domain.rising_codes()[0] == 0)
    if chance < _RARE_CHANCE or is_unique_result:
        return "its levels are in the order in which they first appear in the rows"
    return None
