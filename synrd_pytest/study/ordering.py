"""The order of a unit's rows: as it is stated, or as the names of a household's columns suggest."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Categorical, Domain
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files.cells import fold_name
from synrd_pytest.study.units import Unit, order_column

_HOUSEHOLD = re.compile(r"house|^hh|hhid|^hidp?$|home|dwelling|famil|^fam|serial|^cpsid$")
# A person's own rows are often in the order of time, which must stay.
_PERSON = re.compile(r"^(pid|nr)$|pers|pat|subj|resp|partic|indiv|user|student|worker|cust|client")
_RELATION = re.compile(r"^(hh ?)?(relat(e|ion\w*)|relp|relshipp|rel ?(hh|head|ref)\w*|kinship)\b")
_ROLE = re.compile(r"^(rel|role)$")
_MARRIAGE = re.compile(r"^(mar|msp|marst\w*|marital|married)\b")
_AGE = re.compile(r"^(age|agep|a age)\b")
# Levels whose labels match these come first, in this order.
_LEADING = (
    re.compile(r"^(household )?head\b|^householder\b|^reference\b|^self\b"),
    re.compile(r"^(now )?married\b|^yes$"),
    re.compile(r"^((opposite|same) sex )?(spouse|husband|wife|(unmarried )?partner)\b"),
)


class SortKey(NamedTuple):
    """A column that sorts rows. `leading` holds the codes that go before all others."""

    column: str
    is_falling: bool = False
    leading: tuple[int, ...] = ()


def sort_keys(unit: Unit, columns: Schema) -> list[SortKey]:
    """The keys of `order=`. Without it, a household has its head or its couple first."""
    if unit.order or unit.index:
        names = [order_column(each, columns) for each in unit.order]
        return [SortKey(name, name != each) for name, each in zip(names, unit.order, strict=True)]

    def named(pattern: re.Pattern[str]) -> list[str]:
        varying = (name for name in columns if name not in unit.fixed)
        return [name for name in varying if pattern.search(fold_name(name))][:1]

    is_household = _HOUSEHOLD.search(fold_name(unit.id))
    if not is_household and _PERSON.search(fold_name(unit.id)):
        return []
    roles = named(_RELATION) or named(_ROLE) or named(_MARRIAGE)
    if not (roles or is_household):
        return []
    return [
        *(_role_key(name, columns[name]) for name in roles),
        *(SortKey(name, is_falling=True) for name in named(_AGE)),
    ]


def _role_key(name: str, domain: Domain) -> SortKey:
    if not isinstance(domain, Categorical):
        return SortKey(name)
    labels = [fold_name(str(domain.labels.get(value, value))) for value in domain.values]
    leading = (at for first in _LEADING for at, label in enumerate(labels) if first.search(label))
    # In a column such as "married", 1 is to go before 0.
    return SortKey(name, fold_name(name) == "married" and 0 in domain.values, tuple(leading))


def sorted_positions(
    table: pd.DataFrame,
    unit: Unit,
    columns: Schema,
    keys: Sequence[SortKey],
    numbers: Array | None = None,
) -> Array:
    """The rows' positions, unit by unit. Ties go by the `numbers`, and then stay as they are."""
    ranks = [_ranks(columns[key.column], table[key.column], key) for key in keys]
    last = [] if numbers is None else [numbers]
    return np.lexsort([*last, *reversed(ranks), pd.factorize(table[unit.id])[0]])


def sortable(numbers: pd.Series) -> Array:
    """Ranks for the numbers that a file gives its rows. Text, such as "a", follows all numbers."""
    places, cells = pd.factorize(numbers)
    values = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").to_numpy(float)
    return np.argsort(np.lexsort([np.array(cells, str), values]))[places]


def _ranks(domain: Domain, values: pd.Series, key: SortKey) -> Array:
    """Numbers that rise in the key's order. A missing value is NaN, which sorts last."""
    packed, sign = domain.pack(values), -1 if key.is_falling else 1
    if not isinstance(domain, Categorical):
        return sign * packed
    order = list(dict.fromkeys([*key.leading, *domain.rising_codes()[::sign].tolist()]))
    return np.append(np.argsort(order), np.nan)[packed]
