"""CSV and its kin. The first rows show the separator and the header, and Arrow splits the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from synrd_pytest.domains.spelling import readings
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import is_blank
from synrd_pytest.files.conventions import BY_CELL, are_enough
from synrd_pytest.files.header import (
    HEAD_ROWS,
    NO_HEADER,
    decimal_of,
    find_header,
    guess_header,
    header_end,
)
from synrd_pytest.files.sheet import Sheet, Spreadsheet, StoredColumn
from synrd_pytest.files.text import WINDOWS_NOTE, read_text

_BLOCK_BYTES = 1 << 24
_EMPTY_LINE = re.compile(rb"\A[\r\n]|\n[\r\n]|\r\r")
_SPACES_AROUND_QUOTES = re.compile(rb' *("[^"]*(?:""[^"]*)*") *')

# Where two fit equally, the first wins: commas also stand inside numbers and text.
SEPARATORS = ("\t", ";", "|", ",")
ONE_COLUMN = "\x1f"
_QUOTED = re.compile(r'"[^"]*"')
# R's write.table quotes all text and writes NA for a gap, so there a space can separate cells.
_SPACED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+\s*')


def open_delimited(path: Path, wanted: Collection[str]) -> Sheet:
    """The table in a text file."""
    text, is_windows = read_text(path)
    data = text.encode()
    del text  # A large file would be held three times.
    if not data or data.isspace():
        raise SynrdError(f"{path}: the file is empty")
    body = _Body(data, wanted, str(path))
    dialect = body.dialect
    return Spreadsheet(
        str(path),
        dialect.names,
        body.load,
        body.row,
        decimal_of(dialect.sample, trust_points=dialect.separator == ","),
        notes=[WINDOWS_NOTE] if is_windows else [],
        is_windows_text=is_windows,
        # Programs write semicolons where the comma is taken by numbers.
        usual_decimal="," if dialect.separator == ";" else ".",
        is_na_unclear=not dialect.quotes_text,
        loses_last_gaps=body.width == 1 and bool(_EMPTY_LINE.search(body.data)),
        doubt=dialect.doubt,
    )


class _Body:
    """The records below the header. Row numbers are worked out only when a message needs one."""

    def __init__(self, data: bytes, wanted: Collection[str], source: str) -> None:
        self.source = source
        self.dialect = sniff(data, wanted, source)
        self.width = len(self.dialect.names)
        self.data = data[self.dialect.start :].rstrip(b"\r\n\x1a")
        self.quoted = b'"' in self.data
        self.padding = "" if self.dialect.separator == " " else " "
        if self.quoted and self.padding and f'{self.dialect.separator} "'.encode() in self.data:
            # Arrow sees a quote only at the very start of a field.
            self.data = _SPACES_AROUND_QUOTES.sub(rb"\1", self.data)

    def load(self, positions: Sequence[int]) -> list[StoredColumn]:
        """The cells of some columns."""
        try:
            table = self._parse([str(position) for position in positions])
        except pa.ArrowInvalid:
            self._check_rows()
            raise
        if self.quoted and table.num_rows <= self.data.count(b"\n"):
            # A row spans lines, perhaps because a stray quote has swallowed those after it.
            self._check_rows()
        return [StoredColumn(pd.Series(self._text(cells), copy=False)) for cells in table.columns]

    def row(self, position: int) -> int:
        """The number that a spreadsheet shows beside a record."""
        kept = (number for number, row in self._rows() if self.width in (1, len(row)))
        return next(islice(kept, position, None))

    def _parse(self, keys: list[str]) -> pa.Table:
        if not self.data:
            return pa.table({key: pa.array([], pa.string()) for key in keys})
        return arrow_csv.read_csv(
            pa.py_buffer(self.data),
            arrow_csv.ReadOptions(
                column_names=[str(position) for position in range(self.width)],
                block_size=_BLOCK_BYTES,
                use_threads=False,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.dialect.separator,
                newlines_in_values=self.quoted,
                # In a single column, an empty line is how a missing value is written.
                ignore_empty_lines=self.width > 1,
                invalid_row_handler=self._skip_if_blank,
            ),
            arrow_csv.ConvertOptions(
                include_columns=keys,
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=["NA"],
                strings_can_be_null=self.quoted or self.dialect.quotes_text,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        )

    def _text(self, cells: pa.ChunkedArray) -> Any:
        """The cells with each bare NA put back, unless quotes set text apart from it, as in R."""
        is_in_doubt = cells.null_count and not self.dialect.quotes_text
        if is_in_doubt and not pc.any(pc.equal(cells, "NA")).as_py():
            cells = cells.fill_null("NA")
        return pd.arrays.ArrowExtensionArray(cells)

    def _skip_if_blank(self, row: Any) -> str:
        shown = row.text.replace(self.dialect.separator, "").replace('"', "")
        return "error" if shown.strip() else "skip"

    def _rows(self, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        number = self.dialect.header_row
        lines = (line.rstrip(f"{self.padding}\r\n") + "\n" for line in lines_of(self.data))
        try:
            for row in csv.reader(lines, delimiter=self.dialect.separator, strict=strict):
                number += 1
                yield number, row
        except csv.Error:
            raise SynrdError(
                f'{self.source}: row {number + 1}: a quote (") opens a cell but does not close it'
            ) from None

    def _check_rows(self) -> None:
        for number, row in self._rows(strict=True):
            if len(row) != self.width and "".join(row).strip():
                cells = f"{len(row)} cells" if len(row) > 1 else "1 cell"
                remedy = (
                    f"put quotes around cells that hold {self.dialect.separator!r}"
                    if len(row) > self.width
                    else "complete the row, or remove it if it is a note"
                )
                raise SynrdError(
                    f"{self.source}: row {number} has {cells}, but the header in row "
                    f"{self.dialect.header_row} has {self.width}; {remedy}"
                )


@dataclass(frozen=True)
class Dialect:
    """How a text table is laid out.

    The header ends in row `header_row`, and the records start at the byte `start`. There is
    one of `names` for each field of a record, and `sample` holds the first records.
    With `quotes_text`, every name is in quotes, as R writes all text.
    `doubt` is that of `Spreadsheet`.
    """

    separator: str
    header_row: int
    start: int
    names: list[str]
    sample: list[list[str]]
    quotes_text: bool
    doubt: str | None


def lines_of(data: bytes) -> Iterator[str]:
    """The lines of UTF-8 text with their ends, decoded as they are needed."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


class _Head:
    """The first rows under one separator, and the byte at which each ends."""

    def __init__(self, data: bytes, separator: str, *, is_padded: bool = True) -> None:
        self.separator = separator
        self.rows: list[list[str]] = []
        self.ends: list[int] = []
        self._read = 0
        rows = csv.reader(self._count(data), delimiter=separator, skipinitialspace=is_padded)
        # Under a wrong separator, a field can outgrow the csv module's limit.
        with suppress(csv.Error):
            for row in islice(rows, HEAD_ROWS):
                self.rows.append(row)
                self.ends.append(self._read)

    def _count(self, data: bytes) -> Iterator[str]:
        for line in lines_of(data):
            self._read += len(line.encode())
            yield line

    def regularity(self) -> float:
        """The share of rows that split into the same number of fields, if more than one."""
        widths = Counter(len(row) for row in self.rows if not all(map(is_blank, row)))
        alike = max((count for width, count in widths.items() if width > 1), default=0)
        return alike / max(widths.total(), 1)


def sniff(data: bytes, wanted: Collection[str], source: str) -> Dialect:
    """The layout that shows the most `wanted` names, or else the most regular one."""
    heads = [_Head(data, separator) for separator in SEPARATORS]
    heads.sort(key=_Head.regularity, reverse=True)
    whole = _Head(data, ONE_COLUMN)
    named = [(find_header(head.rows, wanted), head) for head in heads if wanted]
    if named:
        (count, index), head = max(named, key=lambda pair: pair[0][0])
        if count and len(head.rows[index]) > 1:
            return _dialect(data, head, index, source)
        count, index = find_header(whole.rows, wanted)
        if count:
            return _dialect(data, whole, index, source)
    # Below the first line, such names are a header only where no other separator makes a table.
    top = islice(lines_of(data), 1 if _has_columns(heads[0]) else HEAD_ROWS)
    for index, line in enumerate(top):
        if _SPACED_NAMES.fullmatch(line):
            return _dialect(data, _Head(data, " ", is_padded=False), index, source)
    _check_spaces(data, wanted, heads[0], source)
    head = heads[0] if _has_columns(heads[0]) else whole
    if (guess := guess_header(head.rows)) is None:
        raise SynrdError(f"{source}: {NO_HEADER}")
    return _dialect(data, head, guess, source)


def _check_spaces(data: bytes, wanted: Collection[str], best: _Head, source: str) -> None:
    """Refuse spaces between bare names, where an empty cell or a name with a space is lost."""
    lines = (line.strip() for line in islice(lines_of(data), HEAD_ROWS))
    rows = [row for row in _Head("\n".join(lines).encode(), " ").rows if row]
    if len(rows) < 2 or len(rows[0]) < 2:
        return
    if wanted:
        is_spaced = find_header(rows, wanted)[0] == len(wanted) and best.separator not in rows[0][0]
    else:
        # R's write.table gives the row names no header.
        widths = {len(row) - len(rows[0]) for row in rows[1:]}
        has_numbers = any(all(map(readings, cells)) for cells in zip(*rows[1:], strict=False))
        is_table = has_numbers or len(rows[0]) > 2 or data.startswith(b'"')
        is_spaced = len(best.rows[0]) == 1 and widths in ({0}, {1}) and is_table
    if is_spaced:
        raise SynrdError(
            f"{source}: the columns seem to be separated by spaces; "
            "save the table with commas, semicolons or tabs between them"
        )


def _has_columns(head: _Head) -> bool:
    """Whether the separator splits the table, and not just numbers with a decimal comma."""
    split = [row for row in head.rows if len(row) > 1]
    only_decimals = head.separator == "," and len(head.rows[:1] and head.rows[0]) == 1
    only_decimals &= all(len(row) == 2 and "".join(row).lstrip("-").isdigit() for row in split)
    return head.regularity() >= 0.5 and not only_decimals


def _dialect(data: bytes, head: _Head, index: int, source: str) -> Dialect:
    line = data[head.ends[index - 1] if index else 0 : head.ends[index]].decode()
    quotes_text = not _QUOTED.sub("", line).replace(head.separator, "").strip()
    names, index = head.rows[index], header_end(head.rows, index)
    start = head.ends[index]
    below = enumerate(head.rows[index + 1 :], start=index + 2)
    records = {number: row for number, row in below if not all(map(is_blank, row))}
    sample = list(records.values())
    widths = {len(row) for row in sample}
    doubt = None
    if widths == {len(names) + 1}:
        # R's write.table gives its quoted row names no header.
        marked = head.separator == "\t" or data[start : start + 1] == b'"'
        if all(is_blank(row[-1]) for row in sample):
            names = [*names, ""]
        elif marked and len({row[0] for row in sample}) == len(sample):
            names, doubt = ["", *names], _doubt_row_names(records, source)
    elif widths == {len(names) - 1} and is_blank(names[-1]):
        names = names[:-1]
    return Dialect(head.separator, index + 1, start, names, sample, quotes_text, doubt)


def _doubt_row_names(records: dict[int, list[str]], source: str) -> str | None:
    """Why the column without a name might be the last one. Refuse if few rows say otherwise."""
    blank = [number for number, row in records.items() if is_blank(row[-1])]
    filled = [number for number in records if number not in blank]
    if not blank:
        return None
    cause = (
        f"row {filled[0]} ends in {records[filled[0]][-1]!r} and row {blank[0]} in an empty cell, "
        "so the column without a name could be the first or the last"
    )
    if not are_enough(len(filled), len(blank)):
        raise SynrdError(f"{source}: {cause}; name it in the header")
    return f"{cause}, {BY_CELL}; name it in the header"
