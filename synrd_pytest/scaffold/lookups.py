"""Columns that another column determines, which a study derives through a lookup."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Categorical, DaysBetween, Domain, Integer
from synrd_pytest.domains.base import plain
from synrd_pytest.domains.schema import Schema
from synrd_pytest.scaffold.proposal import Guess, Lookup, Proposal
from synrd_pytest.study.names import named_as

# An entry for a level with fewer people than this tells of them, and not of the level.
_FEW_PEOPLE = 5
_MOST_IN_SMALL_LEVELS = 0.05
_FEWEST_FOR_EACH_LEVEL = 10
# A column in which fewer people than this differ from the rest is as good as constant.
_FEWEST_OTHERS = 20
# Of a million pairs of unrelated columns, hardly ever does one agree this well.
_CHANCE = 1e-9
_SEARCHED_ROWS = 500
_MOST_NUMBERS = 1000


def propose_lookups(proposal: Proposal, table: pd.DataFrame) -> None:
    """Take each column that another one determines out of the columns, and record its lookup."""
    schema = proposal.schema()
    determined = dict(_determined(proposal, schema, table))
    index = proposal.unit.index if proposal.unit else None
    levels = {name: table[name].nunique() for name in determined}

    def precedence(name: str) -> tuple[int, bool, bool]:
        """The finer column stays. Of two alike, the index does, then a list, then the first."""
        return -levels[name], name != index, _are_scattered(schema[name], table[name])

    sources: dict[str, list[str]] = {}
    kept = set()
    for source in sorted(determined, key=precedence):
        if source not in sources:
            kept.add(source)
            for name in determined[source]:
                if name not in kept:
                    sources.setdefault(name, []).append(source)
    for name in filter(sources.__contains__, schema):
        source = min(sources[name], key=levels.__getitem__)
        proposal.lookups[name] = _lookup(table, schema, source, name)
        proposal.replace_column(name, {})
    for source in {lookup.source for lookup in proposal.lookups.values()}:
        if _are_scattered(schema[source], table[source]):
            codes = _levels_of(schema[source], table[source])
            proposal.columns[source] = _as_codes(proposal.columns[source], codes)


def _as_codes(guess: Guess, codes: list[int]) -> Guess:
    """A list in place of a range, within whose bins a synthesizer would draw unknown codes."""
    missing = {key: value for key, value in guess.keywords.items() if key == "missing"}
    note = "Another column is looked up by these numbers, so they are listed as codes."
    return Guess(Categorical, (codes,), missing, [note])


def _determined(
    proposal: Proposal, schema: Schema, table: pd.DataFrame
) -> Iterator[tuple[str, list[str]]]:
    """Each column of levels, with the columns that follow from it beyond chance."""
    names = list(schema)
    codes = np.array([pd.factorize(table[name])[0] for name in names], np.int32)
    people = proposal.people
    if people is None or len(people) != len(table):
        people = np.arange(len(table))
    lengths = {name: each for name, each in schema.items() if isinstance(each, DaysBetween)}
    needed = {*lengths, *(each.start for each in lengths.values())}
    # Pairs are sought in a sample, since a survey can have a million of them.
    sample = codes[:, np.random.default_rng(0).permutation(len(table))[:_SEARCHED_ROWS]]
    for at, source in enumerate(names):
        is_id = named_as(source, "person", "household", "other id")
        if is_id or source in lengths or not _has_levels(source, schema[source], table[source]):
            continue
        found = [
            names[other]
            for other in np.flatnonzero(_follow(sample, sample[at]))
            if other != at
            and names[other] not in needed
            and proposal.may_derive(names[other], source)
            and _follow(codes[other], codes[at])
            and _is_a_fact_about_levels(codes[other], codes[at], people)
        ]
        if found:
            yield source, found


def _has_levels(name: str, domain: Domain, column: pd.Series) -> bool:
    """Whether a dict can list the column's values."""
    if not isinstance(domain, Integer):
        return isinstance(domain, Categorical)
    is_amount = _are_scattered(domain, column) and named_as(name, "amount", "weight")
    return column.nunique() <= _MOST_NUMBERS and not is_amount


def _are_scattered(domain: Domain, column: pd.Series) -> bool:
    """Whether whole numbers leave most of their range empty, as industry codes do."""
    return isinstance(domain, Integer) and domain.count_values() > 2 * column.nunique()


def _levels_of(domain: Domain, column: pd.Series) -> list[Any]:
    """The keys of a lookup by this column."""
    if isinstance(domain, Categorical):
        return list(domain.values)
    assert isinstance(domain, Integer)
    if _are_scattered(domain, column):
        return sorted(map(int, column.dropna().unique()))
    return domain.all_values()


def _follow(columns: Array, source: Array) -> Any:
    """Whether each column has one code at each level of `source`, and none where that has none."""
    _, first, places = np.unique(source, return_index=True, return_inverse=True)
    expected = np.where(source < 0, -1, columns[..., first[places]])
    return (columns == expected).all(axis=-1)


def _is_a_fact_about_levels(column: Array, source: Array, people: Array) -> bool:
    """False where the agreement may be chance, or the lookup would list people's own values."""
    rows = pd.DataFrame({"value": column, "level": source, "person": people})
    # The rows of one person agree with each other for a reason of their own, so they count once.
    rows = rows[source >= 0].drop_duplicates()
    sizes, counts = rows.level.value_counts().to_numpy(), rows.value.value_counts().to_numpy()
    if (
        len(rows) - counts.max(initial=0) < _FEWEST_OTHERS
        or sizes.mean() < _FEWEST_FOR_EACH_LEVEL
        or sizes[sizes < _FEW_PEOPLE].sum() > _MOST_IN_SMALL_LEVELS * len(rows)
    ):
        return False
    # The chance that each level's people would agree if the values were dealt at random.
    logs = np.logaddexp.reduce(np.outer(sizes, np.log(counts / len(rows))), axis=1)
    return bool(logs.sum() < np.log(_CHANCE))


def _lookup(table: pd.DataFrame, schema: Schema, source: str, name: str) -> Lookup:
    rows, domain = table.drop_duplicates(source), schema[name]
    seen = dict(zip(rows[source].tolist(), rows[name].tolist(), strict=True))
    levels = _levels_of(schema[source], table[source])
    values = {level: _spelled(seen.get(level), domain) for level in levels}
    categories: list[Any] = []
    if isinstance(domain, Categorical) and (domain.labels or table[name].dtype == "category"):
        shown = dict(zip(domain.values, _names_of(domain), strict=True))
        values = {level: shown.get(value) for level, value in values.items()}
        categories = list(shown.values())
    return Lookup(
        source,
        values,
        unseen=[level for level in levels if level not in seen],
        categories=categories,
        is_ordered=isinstance(domain, Categorical) and domain.ordered,
        is_date=table[name].dtype.kind == "M",
        is_source_ordered=table[source].dtype == "category",
    )


def _names_of(domain: Categorical) -> list[Any]:
    """A derived column has no codes with labels, so it holds the labels if they all differ."""
    labels = list(domain.labels.values())
    return labels if len(set(labels)) == len(domain.values) else list(domain.values)


def _spelled(value: Any, domain: Domain) -> Any:
    if pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    return int(value) if domain.holds_integers else plain(value)
