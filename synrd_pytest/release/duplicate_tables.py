"""Other files that hold the study's rows, such as the raw export from which it was cleaned."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import fold_name
from synrd_pytest.files.formats import is_table, open_sheet

_FEWEST_ROWS_TO_MATCH = 100
_FEWEST_ROWS_TO_TELL = 10
_FEWEST_COLUMNS = 3
# Two columns with this many values are not found in a codebook by chance.
_FEWEST_VALUES = 10
_LEAST_SHARE_OF_TABLE, _LEAST_SHARE_OF_COPY = 0.95, 0.5
_OTHER_TABLES = (".arrow", ".db", ".duckdb", ".feather", ".h5", ".rds", ".sqlite", ".txt", ".xls")


def is_like_the_table(columns: Collection[str], rows: int, table: pd.DataFrame) -> bool:
    """Whether another table has as many rows as the real one, or most of its columns."""
    if rows == len(table) >= _FEWEST_ROWS_TO_MATCH:
        return True
    shared = len({*map(fold_name, columns)} & {*map(fold_name, table.columns)})
    has_the_columns = shared >= min(_FEWEST_COLUMNS, table.shape[1]) and shared > table.shape[1] / 2
    # A list of the values or pairs that a small study allows has its columns too, but fewer rows.
    fewest = _FEWEST_ROWS_TO_TELL if shared >= _FEWEST_COLUMNS else len(table)
    return has_the_columns and rows >= fewest


def is_copy(other: pd.DataFrame, table: pd.DataFrame) -> bool:
    """Whether a file's table is like the real one, or has its values under other names."""
    if is_like_the_table([str(name) for name in other], len(other), table):
        return True
    if not _FEWEST_ROWS_TO_MATCH <= len(table) <= len(other) / _LEAST_SHARE_OF_TABLE:
        return False
    theirs = list(_counts(other))
    found = sum(any(_holds(each, own) for each in theirs) for own in _counts(table))
    return found >= min(2, other.shape[1])


def _counts(table: pd.DataFrame) -> Iterator[pd.Series]:
    """How many rows have each value, for the columns that have many values."""
    for _, column in table.items():
        counts = column.dropna().astype(str).value_counts()
        numbers = pd.Series(pd.to_numeric(counts.index, errors="coerce"), counts.index, float)
        if numbers.notna().mean() > 0.5:
            counts = counts.groupby(numbers).sum()
        if len(counts) >= _FEWEST_VALUES:
            yield counts


def _holds(other: pd.Series, real: pd.Series) -> bool:
    shared = np.minimum(real, other.reindex(real.index, fill_value=0)).sum()
    return bool(
        shared >= max(_LEAST_SHARE_OF_TABLE * real.sum(), _LEAST_SHARE_OF_COPY * other.sum())
    )


def content_of(path: Path) -> object:
    """All of a file, whichever part was read and by whatever library. None if it has no data.

    It is a DataFrame if the file holds one table.
    """
    content = None
    # Besides a file that is no table, this passes over JSON or an array of another shape.
    with suppress(SynrdError, OSError, ValueError, TypeError):
        if path.suffix == ".json":
            content = json.loads(path.read_bytes())
        elif path.suffix == ".npy":
            content = np.load(path)
        else:
            with open_sheet(path) as sheet:
                columns = sheet.load(range(len(sheet.names)))
                return pd.concat([each.cells for each in columns], axis=1, keys=sheet.names)
        frame = pd.DataFrame(content)
        return frame if len(frame) >= _FEWEST_ROWS_TO_MATCH else content
    return content


def tables_near(folders: Collection[Path]) -> Iterator[Path]:
    """The files that may be tables, in these folders and in those directly below them."""
    for top in folders:
        for folder, below, names in os.walk(top):
            is_environment = "pyvenv.cfg" in names
            if folder != str(top) or is_environment:
                below.clear()
            below[:] = [name for name in below if not name.startswith(".")]
            paths = (Path(folder, name) for name in names)
            tables = (each for each in paths if is_table(each) or each.suffix in _OTHER_TABLES)
            yield from (each.resolve() for each in tables)
