"""Digests by which a real table, or a released one, is known when it is met again."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd

from synrd_pytest.domains.schema import Schema
from synrd_pytest.study.linked import Linked
from synrd_pytest.study.study import Source, Study

# Two tables with fewer kinds of row than this could have the same counts of them by chance.
_MANY_KINDS = 100
# For some columns, the places of the levels that a released file may leave empty.
Blanked = dict[str, list[int]]


def kinds_of_row(table: pd.DataFrame, columns: Schema, blanked: Blanked | None = None) -> pd.Series:
    """A number for each row, which is the same for rows with the same declared values."""
    packed = pd.DataFrame(
        dict(zip(columns, columns.pack(table, "the table"), strict=True)), dtype=float
    )
    for name, places in (blanked or {}).items():
        missing = columns[name].with_missing().size - 1
        packed[name] = packed[name].mask(packed[name].isin(places), missing)
    # Single precision is enough, and passes over digits that a file may have lost.
    return pd.util.hash_pandas_object(packed.astype(np.float32).fillna(np.inf), index=False)


def real_fingerprints(study: Study, source: Source, table: pd.DataFrame) -> list[str]:
    """Digests of which any one shows the same table and unit. They are never to be published.

    One outlasts other declarations and a copy of the file, one outlasts saving the rows in another
    way, and one outlasts an edit of the file.
    """
    source = source.persons if isinstance(source, Linked) else source
    kinds = kinds_of_row(table, study.columns)
    rows = np.sort(kinds) if kinds.nunique() >= _MANY_KINDS else kinds.to_numpy()
    signs = [[_content_of(source)], [*study.columns, hashlib.sha256(rows.tobytes()).hexdigest()]]
    if isinstance(source, Path):
        # A path alone would also match other people's rows that were saved over these.
        signs.append([str(source.resolve()), study.id])
    unit = study.unit.id if study.unit else None
    return [hashlib.sha256(json.dumps([unit, *each]).encode()).hexdigest()[:20] for each in signs]


def released_fingerprint(table: pd.DataFrame, columns: Schema, blanked: Blanked) -> str:
    """A digest of released rows in any order, whether or not the `blanked` levels are empty."""
    return hashlib.sha256(np.sort(kinds_of_row(table, columns, blanked)).tobytes()).hexdigest()


def _content_of(source: Path | pd.DataFrame) -> str:
    if isinstance(source, Path):
        with source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    digest = hashlib.sha256(repr(list(source.columns)).encode())
    for _, column in source.items():
        # An undeclared column may hold anything, such as lists.
        cells = column.map(str) if column.dtype == object else column
        digest.update(pd.util.hash_pandas_object(cells, index=False).to_numpy().tobytes())
    return digest.hexdigest()
