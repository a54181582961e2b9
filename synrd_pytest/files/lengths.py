"""Reading a `DaysBetween` column, for which a file may hold the second date instead."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from synrd_pytest.domains import Date, DaysBetween, Domain
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.spelling import fold_name


def stored_columns(schema: Schema, synthetic_names: Collection[str] | None = None) -> Schema:
    """The columns to read for `schema`: in a real table, each length's second date in its place.

    A synthetic table gives its names. Its dates are derived, so its own lengths go before them.
    """
    names = {fold_name(name) for name in synthetic_names or ()}
    stored: dict[str, Domain] = {}
    for name, domain in schema.items():
        if isinstance(domain, DaysBetween) and isinstance(start := schema.get(domain.start), Date):
            has_only_end = fold_name(domain.end) in names and fold_name(name) not in names
            if synthetic_names is None or has_only_end:
                name, domain = domain.end, domain.end_domain(start)
        stored[name] = domain
    return Schema(stored)


def with_lengths(
    stored: pd.DataFrame, schema: Schema, source: str, row: Callable[[int], int]
) -> pd.DataFrame:
    """The columns of `schema`, from those that were read for it. They are not yet checked."""
    columns = dict(stored.items())
    for name, domain in schema.items():
        if name in columns:
            continue
        assert isinstance(domain, DaysBetween)
        start = schema[domain.start]
        assert isinstance(start, Date)
        columns[name] = domain.lengths(stored, start)
        is_lost = np.isnan(columns[name]) & stored[domain.end].notna().to_numpy()
        if is_lost.any():
            raise SynrdError(
                f"{source}: row {row(int(is_lost.argmax()))} has {domain.end!r} but not "
                f"{domain.start!r}, so {name!r} would lose that date; count the days from a "
                f"date that such rows have, or declare {domain.end!r} as a Date"
            )
    return pd.DataFrame({name: columns[name] for name in schema}, copy=False)
