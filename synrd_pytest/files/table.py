"""From a file or a DataFrame to a table that conforms to its declared domains."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.columns import read_column, read_series
from synrd_pytest.files.conventions import UNDECLARED, Conventions, placed
from synrd_pytest.files.formats import open_sheet
from synrd_pytest.files.frames import cells_of
from synrd_pytest.files.grid import Grid, check_letters
from synrd_pytest.files.header import locate
from synrd_pytest.files.lengths import stored_columns, with_lengths
from synrd_pytest.files.records import load_records
from synrd_pytest.files.sheet import BadCell, Column
from synrd_pytest.files.spelling import means_missing

# Waves that were saved by different programs may have the same id as 7, "7" and 7.0.
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})([.,]0{1,2})?")


def read_table(
    path: Path,
    schema: Schema,
    *,
    keep: Sequence[str] = (),
    check: bool = True,
    conventions: Conventions = UNDECLARED,
    is_real: bool = False,
) -> pd.DataFrame:
    """The declared columns of a data file, in declared order and with their domains' dtypes.

    The undeclared columns in `keep` come first, as they are stored, with None for a missing value.
    With `check=False`, values outside their domains stay, for the caller to drop or clip.
    In a table that `is_real`, a `DaysBetween` comes from its two dates and from no other column.
    Every failure is a one-line SynrdError. It names the file and, for a cell, its column and row.
    """
    with open_sheet(path, [*keep, *stored_columns(schema)]) as sheet:
        stored = stored_columns(schema, None if is_real else sheet.names)
        wanted = [*keep, *stored]
        positions = locate(wanted, sheet.names, sheet.source)
        may_be_empty = not keep and all(domain.missing for domain in schema.values())
        columns, row = load_records(
            sheet, positions, may_be_empty=may_be_empty, by_cell=conventions.by_cell
        )
    if isinstance(sheet, Grid):
        conventions = replace(conventions, usual_decimal=sheet.usual_decimal)
    kept, values = {}, {}
    for name in wanted:
        # Each is taken off the list, so that a column's text is freed once it is read.
        column = columns.pop(0)
        with _placing(sheet.source, name, column.first, row):
            if conventions.by_cell and isinstance(sheet, Grid) and sheet.is_windows_text:
                check_letters(column.distinct()[1])
            if name not in stored:
                kept[name] = identifiers(column)
                continue
            values[name] = read_column(column, stored[name], sheet.decimal, conventions)
            if isinstance(sheet, Grid) and sheet.is_na_unclear:
                _check_quoted_na(column, values[name], row)
    table = with_lengths(pd.DataFrame(values, copy=False), schema, sheet.source, row)
    return _after(kept, schema.conform(table, sheet.source, row) if check else table)


def read_frame(
    frame: pd.DataFrame,
    schema: Schema,
    source: str,
    *,
    keep: Sequence[str] = (),
    check: bool = True,
    conventions: Conventions = UNDECLARED,
) -> pd.DataFrame:
    """What `read_table` gives, for a real DataFrame. Errors name `source`, and count rows from 1.

    >>> from synrd_pytest import Categorical
    >>> schema = Schema({"sex": Categorical({1: "male", 2: "female"})})
    >>> read_frame(pd.DataFrame({"Sex": ["Female", "male"]}), schema, "survey").sex.tolist()
    [2, 1]
    """
    if not isinstance(frame, pd.DataFrame):
        raise SynrdError(f"{source}: expected a DataFrame, got {type(frame).__name__}")
    stored = stored_columns(schema)
    wanted = [*keep, *stored]
    # A panel is often indexed by its person and year.
    if levels := [name for name in frame.index.names if name in wanted and name not in frame]:
        frame = frame.reset_index(levels)
    positions = locate(wanted, [str(name) for name in frame.columns], source)
    given = {name: frame.iloc[:, at] for name, at in zip(wanted, positions, strict=True)}
    kept = {name: identifiers(Column(given[name])) for name in keep}
    values = {}
    for name, domain in stored.items():
        series = given[name]

        def first(cell: Any, series: pd.Series = series) -> int:
            return Column(cells_of(series)).first(cell)

        with _placing(source, name, first, lambda at: at + 1):
            values[name] = read_series(series, domain, conventions)
    table = with_lengths(pd.DataFrame(values), schema, source, lambda at: at + 1)
    return _after(kept, schema.conform(table, source) if check else table)


@contextmanager
def _placing(
    source: str, name: str, first: Callable[[Any], int], row: Callable[[int], int]
) -> Iterator[None]:
    """Add the source, the column and the row to the reason why a cell cannot be read."""
    try:
        yield
    except BadCell as fault:
        cause = placed(fault, lambda cell: row(first(cell)))
        raise SynrdError(f"{source}: column {name!r}, {cause}") from None


def _check_quoted_na(column: Column, values: Any, row: Callable[[int], int]) -> None:
    """Refuse a bare NA that is missing only because another row has the answer "NA" in quotes."""
    if column.cells.hasnans and not pd.isna(values[column.first("NA")]):
        bare = row(int(column.cells.isna().argmax()))
        raise BadCell(
            "NA",
            f'"NA" is in quotes, but the NA in row {bare} is not, so that one could be an answer '
            "or a missing value; write the answers alike, and leave missing cells empty",
        )


def identifiers(column: Column) -> pd.Series:
    """Each row's id in one spelling, so that no person counts as two. 007 and 7 do stay apart."""
    positions, cells = column.distinct()
    for at, cell in enumerate(cells):
        if column.declares_missing(cell) or means_missing(cell):
            cells[at] = None
        elif isinstance(cell, str):
            whole = _WHOLE_NUMBER.fullmatch(cell.strip())
            cells[at] = int(whole[1]) if whole else cell.strip()
    ids = pd.Series(np.array([*cells, None], object)[positions], dtype=object)
    # Beside one fraction, whole numbers would become floats, which merge long ids.
    return ids if ids.hasnans or len(set(map(type, cells))) > 1 else ids.infer_objects()


def _after(kept: dict[str, pd.Series], table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(kept), table], axis=1) if kept else table
