"""Other files that hold the study's rows, such as the raw export from which it was cleaned."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.formats import is_table, open_sheet
from synrd_pytest.files.spelling import fold_name

_FEWEST_ROWS_TO_MATCH = 100
_FEWEST_ROWS_TO_TELL = 10
_FEWEST_COLUMNS = 3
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


def is_copy(path: Path, table: pd.DataFrame) -> bool:
    """Whether a file is like the table, whichever part of it was read, and by whatever library."""
    try:
        with open_sheet(path) as sheet:
            return is_like_the_table(sheet.names, len(sheet.load([0])[0].cells), table)
    except SynrdError:  # It is no table.
        return False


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
