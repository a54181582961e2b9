"""Excel workbooks, read by openpyxl."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from synrd_pytest.domains.schema import some
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import is_blank, plain_cell
from synrd_pytest.files.header import (
    HEAD_ROWS,
    NO_HEADER,
    Rows,
    decimal_of,
    find_header,
    guess_header,
    header_end,
    names_in,
)
from synrd_pytest.files.sheet import Sheet, Spreadsheet, StoredColumn

_MERGE = re.compile(rb"""mergeCell\s+ref=["'][A-Z]+(\d+):[A-Z]+(\d+)""")
# A workbook writes a control character, such as a carriage return, as _x000D_.
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")

Workbook = Path | io.BytesIO


def open_excel(path: Path, wanted: Collection[str]) -> Sheet:
    """The table on the sheet that has the wanted columns, or else on the fullest sheet."""
    book = _transitional(path)
    grids = _read_grids(book)
    title, index = _choose(grids, wanted, path)
    names, index = names_in(grids[title][index]), header_end(grids[title], index)
    rows = grids[title][index + 1 :]
    _fill_merged(rows, _merged_ranges(book, title), first_row=index + 2)
    while rows and all(map(is_blank, rows[-1])):
        rows.pop()

    def load(positions: Sequence[int]) -> list[StoredColumn]:
        columns = ([row[at] if at < len(row) else None for row in rows] for at in positions)
        return [StoredColumn(pd.Series(cells, dtype=object)) for cells in columns]

    several = len(grids) > 1
    return Spreadsheet(
        f"{path}, sheet {title!r}" if several else str(path),
        names,
        load,
        row=lambda at: at + index + 2,
        decimal=decimal_of(rows[:HEAD_ROWS]),
        loses_last_gaps=True,
        notes=[f"The table was taken from the sheet {title!r}."] if several else [],
    )


def _transitional(path: Path) -> Workbook:
    """The workbook with the usual XML namespaces: openpyxl does not know those of Strict files."""
    with zipfile.ZipFile(path) as archive:
        if "_rels/.rels" not in archive.namelist() or not _STRICT.search(
            archive.read("_rels/.rels")
        ):
            return path
        book = io.BytesIO()
        with zipfile.ZipFile(book, "w") as copy:
            for name in archive.namelist():
                usual = _STRICT.sub(
                    rb"http://schemas.openxmlformats.org/\1/2006/", archive.read(name)
                )
                copy.writestr(name, usual)
    return book


def _choose(grids: dict[str, list[Any]], wanted: Collection[str], path: Path) -> tuple[str, int]:
    """The sheet of the table, and the index of its header."""
    found = {title: find_header(rows[:HEAD_ROWS], wanted) for title, rows in grids.items()}
    most = max(count for count, _ in found.values())
    best = [title for title, (count, _) in found.items() if count == most]
    if most == len(wanted) > 0 and len(best) > 1:
        raise SynrdError(
            f"{path}: the sheets {best[0]!r} and {best[1]!r} both have the columns "
            f"{some(list(wanted), 3)}; save the one to use as a file of its own"
        )
    title = max(best, key=lambda title: _count_cells(grids[title]))
    index = found[title][1] if most else guess_header(grids[title][:HEAD_ROWS])
    if index is None:
        raise SynrdError(f"{path}: {NO_HEADER}")
    return title, index


def _count_cells(rows: Rows) -> int:
    return sum(cell is not None for row in rows for cell in row)


def _read_grids(path: Workbook) -> dict[str, list[Any]]:
    """The cells of each sheet, with formulas replaced by their saved results."""
    grids, formulas = {}, []
    with warnings.catch_warnings():
        # openpyxl warns of styles and extensions that it drops, which hold no values.
        warnings.simplefilter("ignore", UserWarning)
        for title, rows in _sheets(path, results=False):
            grids[title] = [[_plain(cell.value) for cell in row] for row in rows]
            if any(isinstance(c, str) and c[:1] == "=" for row in grids[title] for c in row):
                formulas.append(title)
        for title, rows in _sheets(path, results=True) if formulas else ():
            for cells, row in zip(grids[title], rows, strict=True) if title in formulas else ():
                # A formula that was never calculated stays, to be refused instead of read as empty.
                cells[:] = [
                    old if new.value is None and new.data_type == "n" else _plain(new.value)
                    for old, new in zip(cells, row, strict=True)
                ]
    return grids


def _merged_ranges(path: Workbook, title: str) -> list[Any]:
    """A sheet's merged cells. openpyxl gives them only in its slow mode, so look for one first."""
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        parts = (name for name in archive.namelist() if "worksheets/" in name)
        merges = (merge for name in parts for merge in _MERGE.findall(archive.read(name)))
        if all(top == bottom for top, bottom in merges):
            return []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return list(openpyxl.load_workbook(path)[title].merged_cells.ranges)


def _fill_merged(rows: list[list[Any]], ranges: list[Any], first_row: int) -> None:
    """Give every row of a merged cell the value that only its first row stores."""
    for merged in ranges:
        top, at = merged.min_row - first_row, merged.min_col - 1
        if 0 <= top < len(rows) and at < len(rows[top]):
            for row in rows[top + 1 : merged.max_row - first_row + 1]:
                row.extend([None] * (at + 1 - len(row)))
                row[at] = rows[top][at]


def _sheets(path: Workbook, *, results: bool) -> Iterator[tuple[str, Any]]:
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True, data_only=results)) as book:
        for sheet in book.worksheets:
            # Some programs store a wrong size, at which openpyxl would stop reading.
            sheet.reset_dimensions()
            yield sheet.title, sheet.iter_rows()


def _plain(value: Any) -> Any:
    """A number, text or None. Booleans become text, which keeps TRUE apart from 1."""
    if isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if "_x" in value else value
    if value is None or type(value) in (int, float):
        return value
    if isinstance(value, bool | datetime.date | datetime.time | datetime.timedelta):
        return plain_cell(value)
    return "={array formula}"
