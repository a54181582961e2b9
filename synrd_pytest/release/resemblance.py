"""Signs that a domain, a number, a rule or a formula came from the real rows.

They matter where the code that made these could have had the rows. Each sign is one that a public
value would show only by a rare chance.
"""

import datetime
import math
import re
from decimal import Decimal

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Categorical, Date, Domain, Numeric
from synrd_pytest.errors import SynrdError
from synrd_pytest.study.derived import values_of
from synrd_pytest.study.rules import obeying_rows
from synrd_pytest.study.study import Study

RARE_CHANCE = 1e-3
# A number with this many digits is not hit by chance, however closely the values lie.
_MANY_DIGITS = 7
_FEW_DIGITS = 2
# The values near a bound are sparse if they lie this many of its last digit's units apart.
_SPARSE = 10
NEIGHBOURS = 5
_SINGLE_LEVELS = 5
# A number that was saved as text and read again keeps this many decimals.
EXACT_DECIMALS = 8
# A bound is often the last value with some room to spare.
_MARGINS = (1.01, 1.02, 1.05, 1.1, 1.2, 1.25, 1.5, 2)
_INVENTED_VALUES, _MOST_INVENTED_ROWS = 1_000_000, 200_000
_FEWEST_SINGLES = 20
_PROBE_ROWS = 1_000
_NO_ONES_ID = 10**15


def is_from_the_rows(number: float | np.number, table: pd.DataFrame) -> bool:
    """Whether a number that a program computed is a value or a statistic of a real column."""
    if not math.isfinite(number):
        return False
    columns = [present(column) for _, column in table.select_dtypes("number").items()]
    # No one types a NumPy number, so its digits need not be telling.
    matches = _matches if isinstance(number, np.generic) else _is_telling
    return any(matches(float(number), values) for values in columns if len(values))


def are_from_the_rows(numbers: Array, table: pd.DataFrame) -> bool:
    """Whether a short list has a column's largest value, or several others, to many digits.

    The numbers are rounded to `EXACT_DECIMALS`.
    """
    # The longer a public list is, the likelier it is to meet one real value.
    enough = 1 if len(numbers) <= 2 else max(2, len(numbers) / 5)
    for _, column in table.select_dtypes("number").items():
        if len(values := present(column)):
            known = _known(values)
            met = np.unique(known[np.isin(known.round(EXACT_DECIMALS), numbers)])
            telling = {each for each in met if _is_telling(each, values)}
            if len(telling) >= enough or values.max() in telling:
                return True
    return False


def is_first_or_last_date(date: datetime.date | np.datetime64, table: pd.DataFrame) -> bool:
    """Whether a date is a few rows' own end of a real column, and no month starts or ends on it."""
    day = pd.Timestamp(date)
    if day is pd.NaT or day.is_month_start or day.is_month_end:
        return False
    columns = (column for _, column in table.select_dtypes("datetime").items())
    return any(
        day in (each.min(), each.max()) and (each == day).sum() <= NEIGHBOURS for each in columns
    )


def quotes_the_rows(text: str, table: pd.DataFrame) -> bool:
    """Whether a text has a number that equals a real value or statistic to many digits."""
    return any(is_from_the_rows(float(each), table) for each in re.findall(r"\d+\.?\d*", text))


def rule_that_lists_the_rows(study: Study, *tables: pd.DataFrame) -> str | None:
    """The name of a rule that allows many single rows' values, and hardly any that no row has.

    Under a public rule, values that no one has are about as common as those that one person has.
    A rule is judged on each of the `tables` that has all its columns.
    """
    if not study.rules:
        return None
    rows = min(_INVENTED_VALUES // len(study.unit_columns), _MOST_INVENTED_ROWS)
    invented = study.probe_table(rows)
    for name, rule in study.rules.items():
        columns = list(study.rule_columns[name])
        for table in (each for each in tables if columns and set(columns) <= set(each)):
            counts, obeys = (
                _hashes(table[columns]).value_counts(),
                obeying_rows(name, rule, invented),
            )
            allowed = _hashes(invented.loc[obeys, columns]).unique()
            rows_with = counts.reindex(allowed, fill_value=0)
            singles, unseen = (rows_with == 1).sum(), (rows_with == 0).sum()
            # Over many columns, only a few of the invented rows are among the real ones.
            is_sparse = singles and not unseen and obeys.mean() < RARE_CHANCE
            if is_sparse or (
                singles >= _FEWEST_SINGLES and unseen < singles / 5 and not obeys.all()
            ):
                return name
    return None


def formula_that_looks_up_ids(study: Study) -> str | None:
    """The name of a derived column that knows some ids, and has one answer or none for others."""
    if not (study.unit and study.derived):
        return None
    invented, ids = study.probe_table(_PROBE_ROWS), study.unit.id
    strangers = invented.assign(**{ids: invented[ids] + _NO_ONES_ID})
    for name, formula in study.derived.items():
        try:
            answers = values_of(name, formula, strangers)
        except SynrdError:
            return name
        if answers.astype(str).nunique() <= 1 < invented[name].astype(str).nunique():
            return name
    return None


def _hashes(table: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(table, index=False)


def sign_in_domain(domain: Domain, column: pd.Series, *, may_be_read: bool = False) -> str | None:
    """What shows that a domain was made from its real column, if anything does.

    `may_be_read` says that it may come from a codebook, which gives arrays as a table does.
    """
    if isinstance(domain, Categorical):
        return _sign_in_levels(domain, column, domain.is_from_array and not may_be_read)
    assert isinstance(domain, Numeric)
    values = present(pd.Series(domain.pack(column)))
    if not len(values):
        return None
    # Even edges follow from the bounds, and could meet a value by chance.
    is_uneven = domain.has_given_edges and np.ptp(np.diff(domain.edges)) > domain.whole + 1e-9
    roles = {
        # A bound is often put one past the last value.
        "its low": [domain.low, domain.low + 1],
        "its high": [domain.high, domain.high - 1],
        "a spike": domain.spikes,
        "an edge": domain.edges[1:-1] if is_uneven else [],
    }
    for role, numbers in roles.items():
        if any(_is_telling(each, values, domain) for each in numbers):
            return f"{role} equals a value or a statistic of the real column to many digits"
    is_padded = np.isclose(domain.high, values.max() * np.array(_MARGINS), rtol=1e-12, atol=0).any()
    if is_padded and _is_telling(values.max(), values):
        return "its high is a multiple of the largest real value"
    return None


def present(column: pd.Series) -> Array:
    """A column's numbers, without the missing ones."""
    return column.dropna().to_numpy(float)


def _known(values: Array) -> Array:
    spreads = [values.std(), pd.Series(values).std()]
    shares = np.unique([part / parts for parts in (*range(3, 13), 100) for part in range(parts)])
    return np.concatenate([values, np.quantile(values, shares), [values.mean(), *spreads]])


def _matches(number: float, values: Array) -> bool:
    return bool(np.isclose(_known(values), number, rtol=1e-12, atol=0).any())


def digits_of(number: float) -> tuple[int, float]:
    """The count of a number's significant digits, and the unit of the last one."""
    _, digits, exponent = Decimal(repr(float(number))).normalize().as_tuple()
    # A code such as 99999 is as round as 100000.
    return 1 if set(digits[:-1]) == {9} else len(digits), 10.0 ** int(exponent)


def _is_telling(number: float, values: Array, domain: Numeric | None = None) -> bool:
    digits, unit = digits_of(number)
    if isinstance(domain, Date):
        days = pd.to_datetime(np.array([number, number + 1]).astype("datetime64[D]"))
        digits, unit = 1 if 1 in days.day else _FEW_DIGITS + 1, 1
    if domain and domain.grain is not None:
        unit = max(unit, domain.grain.spacing)
    # Many rows at one value, as at a top code, show that it is no one's own.
    if digits <= _FEW_DIGITS or (values == number).sum() > NEIGHBOURS:
        return False
    others = np.unique(abs(values[values != number] - number))[:NEIGHBOURS]
    is_sparse = len(others) == NEIGHBOURS and others[-1] / NEIGHBOURS >= _SPARSE * unit
    return (is_sparse or digits >= _MANY_DIGITS) and _matches(number, values)


def _sign_in_levels(domain: Categorical, column: pd.Series, is_array: bool) -> str | None:
    codes, count = domain.encode(column).astype(int), len(domain.values)
    codes = codes[codes < count]
    rows = np.bincount(codes, minlength=count)
    if count < 2 or not rows.all():
        return None
    is_run = domain.holds_integers and np.ptp(np.array(domain.values)) == count - 1
    # Where several levels occur once, a public list would also have some that never occur.
    if (rows == 1).sum() >= _SINGLE_LEVELS and not is_run and count < len(codes):
        return "it lists just the values that occur, and several of them occur in one row only"
    if is_array and not (is_run and domain.values == tuple(sorted(domain.values))):
        return "it is an array of just the values that occur"
    labelled = list(zip(rows, domain.labels.values(), strict=False))
    if labelled and all(re.search(rf"\b{size}\b", label) for size, label in labelled):
        return "its labels give each level's number of rows"
    if (pd.unique(codes) != np.arange(count)).any():
        return None
    # A file that is sorted by the column, or goes through its levels in turn, has that order too.
    steps = np.diff(codes)
    if (steps >= 0).all() or (steps % count == 1).all():
        return None
    # This is the chance that rows in random order show the levels in the declared order.
    chance = np.prod(rows / rows[::-1].cumsum()[::-1])
    if chance < RARE_CHANCE:
        return "its levels are in the order in which they first appear in the rows"
    return None
