"""Excel workbooks, read by openpyxl."""

import datetime
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.study.reading.header import (
    HEAD_ROWS,
    Rows,
    decimal_of,
    find_header,
    guess_header,
    names_in,
)
from synrd_pytest.study.reading.sheet import Column, Sheet
from synrd_pytest.study.reading.spelling import is_blank


def open_excel(path: Path, wanted: Collection[str]) -> Sheet:
    """The table on the sheet that has the wanted columns, or else on the fullest sheet."""
    grids = _read_grids(path)
    title, index = _choose(grids, wanted, path)
    names, rows = names_in(grids[title][index]), grids[title][index + 1 :]
    while rows and all(map(is_blank, rows[-1])):
        rows.pop()

    def load(positions: Sequence[int]) -> list[Column]:
        columns = ([row[at] if at < len(row) else None for row in rows] for at in positions)
        return [Column(pd.Series(cells, dtype=object)) for cells in columns]

    several = len(grids) > 1
    return Sheet(
        f"{path}, sheet {title!r}" if several else str(path),
        names,
        load,
        row=lambda at: at + index + 2,
        decimal=decimal_of(rows[:HEAD_ROWS]),
        grid=True,
        notes=[f"The table was taken from the sheet {title!r}."] * several,
    )


def _choose(grids: dict[str, list[Any]], wanted: Collection[str], path: Path) -> tuple[str, int]:
    """The sheet of the table, and the index of its header."""
    found = {title: find_header(rows[:HEAD_ROWS], wanted) for title, rows in grids.items()}
    most = max(count for count, _ in found.values())
    best = [title for title, (count, _) in found.items() if count == most]
    if most == len(wanted) > 0 and len(best) > 1:
        raise SynrdError(
            f"{path}: the sheets {best[0]!r} and {best[1]!r} both have the declared columns; "
            "save the one to use as a file of its own"
        )
    title = max(best, key=lambda title: _count_cells(grids[title]))
    index = found[title][1] if most else guess_header(grids[title][:HEAD_ROWS])
    if index is None:
        raise SynrdError(f"{path}: found no row of column names; put one above the values")
    return title, index


def _count_cells(rows: Rows) -> int:
    return sum(cell is not None for row in rows for cell in row)


def _read_grids(path: Path) -> dict[str, list[Any]]:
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


def _sheets(path: Path, *, results: bool) -> Iterator[tuple[str, Any]]:
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True, data_only=results)) as book:
        for sheet in book.worksheets:
            # Some programs store a wrong size, at which openpyxl would stop reading.
            sheet.reset_dimensions()
            yield sheet.title, sheet.iter_rows()


def _plain(value: Any) -> Any:
    """A number, text or None. Booleans become text, which keeps TRUE apart from 1."""
    if value is None or type(value) in (str, int, float):
        return value
    if isinstance(value, bool | datetime.date | datetime.time | datetime.timedelta):
        return str(value).removesuffix(" 00:00:00")
    return "={array formula}"
