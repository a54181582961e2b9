"""From a file or a DataFrame to a table that conforms to its declared domains."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Date, DaysBetween, Domain
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import cells_of, fold_name
from synrd_pytest.files.conventions import BY_CELL, UNDECLARED, Conventions, placed
from synrd_pytest.files.formats import naming_encoding, open_sheet
from synrd_pytest.files.header import locate
from synrd_pytest.files.records import load_records
from synrd_pytest.files.sheet import BadCell, Spreadsheet, StoredColumn
from synrd_pytest.files.text import could_be_utf8
from synrd_pytest.files.values import identifiers, read_column, read_series


def read_table(
    path: Path,
    schema: Schema,
    *,
    keep: Sequence[str] = (),
    if_present: Sequence[str] = (),
    check: bool = True,
    conventions: Conventions = UNDECLARED,
    is_real: bool = False,
) -> pd.DataFrame:
    """The declared columns of a data file, in declared order and with their domains' dtypes.

    The undeclared columns in `keep` come first, as they are stored, with None for a missing value.
    Those of `if_present` that the file has follow them in the same way.
    With `check=False`, values outside their domains stay, for the caller to drop or clip.
    In a table that `is_real`, a `DaysBetween` comes from its two dates and from no other column.
    Every failure is a one-line SynrdError. It names the file and, for a cell, its column and row.
    """
    with open_sheet(path, [*keep, *stored_columns(schema)]) as sheet:
        stored = stored_columns(schema, None if is_real else sheet.names)
        wanted = [*keep, *_among(if_present, sheet.names), *stored]
        positions = locate(wanted, sheet.names, sheet.source)
        may_be_empty = not keep and all(domain.missing for domain in schema.values())
        columns, row = load_records(
            sheet, positions, may_be_empty=may_be_empty, by_cell=conventions.by_cell
        )
    if isinstance(sheet, Spreadsheet):
        conventions = replace(conventions, usual_decimal=sheet.usual_decimal)
    kept, values = {}, {}
    for name in wanted:
        # Each is taken off the list, so that a column's text is freed once it is read.
        column = columns.pop(0)
        with naming_encoding(sheet), _placing(sheet.source, name, column.first, row):
            if conventions.by_cell and isinstance(sheet, Spreadsheet) and sheet.is_windows_text:
                check_letters(column.distinct()[1])
            if name not in stored:
                kept[name] = identifiers(column)
                continue
            values[name] = read_column(column, stored[name], sheet.decimal, conventions)
            if isinstance(sheet, Spreadsheet) and sheet.is_na_unclear:
                _check_quoted_na(column, values[name], row)
    table = with_lengths(pd.DataFrame(values, copy=False), schema, sheet.source, row)
    with naming_encoding(sheet):
        return _after(kept, schema.conform(table, sheet.source, row) if check else table)


def read_frame(
    frame: pd.DataFrame,
    schema: Schema,
    source: str,
    *,
    keep: Sequence[str] = (),
    if_present: Sequence[str] = (),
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
    keep = [*keep, *_among(if_present, map(str, [*frame.columns, *frame.index.names]))]
    wanted = [*keep, *stored]
    # A panel is often indexed by its person and year.
    if levels := [name for name in frame.index.names if name in wanted and name not in frame]:
        frame = frame.reset_index(levels)
    positions = locate(wanted, [str(name) for name in frame.columns], source)
    given = {name: frame.iloc[:, at] for name, at in zip(wanted, positions, strict=True)}
    kept = {name: identifiers(StoredColumn(given[name])) for name in keep}
    values = {}
    for name, domain in stored.items():
        series = given[name]

        def first(cell: Any, series: pd.Series = series) -> int:
            return StoredColumn(cells_of(series)).first(cell)

        with _placing(source, name, first, lambda at: at + 1):
            values[name] = read_series(series, domain, conventions)
    table = with_lengths(pd.DataFrame(values), schema, source, lambda at: at + 1)
    return _after(kept, schema.conform(table, source) if check else table)


def _among(wanted: Sequence[str], names: Iterable[str]) -> list[str]:
    folded = set(map(fold_name, names))
    return [name for name in wanted if fold_name(name) in folded]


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


def _check_quoted_na(column: StoredColumn, values: Any, row: Callable[[int], int]) -> None:
    """Refuse a bare NA that is missing only because another row has the answer "NA" in quotes."""
    if column.cells.hasnans and not pd.isna(values[column.first("NA")]):
        bare = row(int(column.cells.isna().argmax()))
        raise BadCell(
            "NA",
            f'"NA" is in quotes, but the NA in row {bare} is not, so that one could be an answer '
            "or a missing value; write the answers alike, and leave missing cells empty",
        )


def _after(kept: dict[str, pd.Series], table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(kept), table], axis=1) if kept else table


def check_letters(cells: Iterable[Any]) -> None:
    """Refuse text that was taken for Windows-1252 only because other rows are not UTF-8."""
    for cell in cells:
        if isinstance(cell, str) and could_be_utf8(cell):
            raise BadCell(
                cell, f"{cell!r} could be UTF-8 or Windows-1252, {BY_CELL}; save the file as UTF-8"
            )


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
