"""The order of a unit's rows: as it is stated, or as the names of a household's columns suggest."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Categorical, Domain
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files.cells import fold_name
from synrd_pytest.study.names import named_as
from synrd_pytest.study.units import Unit, order_column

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
    """The keys of `order=`. Without it, a household has its head or its couple first.

    Any other unit has none, since its rows are often in the order of time.
    """
    if unit.order or unit.index:
        return [_stated_key(entry, columns) for entry in unit.order]

    def named(role: str) -> list[str]:
        return [name for name in columns if name not in unit.fixed and named_as(name, role)][:1]

    relations, is_person = named("relation"), unit.id != "id" and named_as(unit.id, "person")
    if not (named_as(unit.id, "household") or ((relations or unit.number) and not is_person)):
        return []
    return [
        *(_role_key(name, columns[name]) for name in relations or named("marriage")),
        *(SortKey(name, is_falling=True) for name in named("age")),
    ]


def _stated_key(entry: str, columns: Schema) -> SortKey:
    """Relations that are listed in no order, as by the alphabet, still have the head first."""
    name = order_column(entry, columns)
    is_unordered = isinstance(domain := columns[name], Categorical) and not domain.ordered
    if name == entry and is_unordered and named_as(name, "relation"):
        return _role_key(name, domain)
    return SortKey(name, is_falling=name != entry)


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
