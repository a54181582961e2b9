"""CSV and its kin, split into cells of text by Arrow."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.dialect import lines_of, sniff
from synrd_pytest.files.grid import Grid
from synrd_pytest.files.header import decimal_of
from synrd_pytest.files.sheet import Column, Sheet
from synrd_pytest.files.text import WINDOWS_NOTE, read_text

_BLOCK_BYTES = 1 << 24
_EMPTY_LINE = re.compile(rb"\A[\r\n]|\n[\r\n]|\r\r")
_SPACES_AROUND_QUOTES = re.compile(rb' *("[^"]*(?:""[^"]*)*") *')


def open_delimited(path: Path, wanted: Collection[str]) -> Sheet:
    """The table in a text file."""
    text, is_windows = read_text(path)
    data = text.encode()
    del text  # A large file would be held three times.
    if not data or data.isspace():
        raise SynrdError(f"{path}: the file is empty")
    body = _Body(data, wanted, str(path))
    dialect = body.dialect
    return Grid(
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
        if self.quoted and f'{self.dialect.separator} "'.encode() in self.data:
            # Arrow sees a quote only at the very start of a field.
            self.data = _SPACES_AROUND_QUOTES.sub(rb"\1", self.data)

    def load(self, positions: Sequence[int]) -> list[Column]:
        """The cells of some columns."""
        try:
            table = self._parse([str(position) for position in positions])
        except pa.ArrowInvalid:
            self._check_rows()
            raise
        if self.quoted and table.num_rows <= self.data.count(b"\n"):
            # A row spans lines, perhaps because a stray quote has swallowed those after it.
            self._check_rows()
        return [Column(pd.Series(self._text(cells), copy=False)) for cells in table.columns]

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
        lines = (line.rstrip(" \r\n") + "\n" for line in lines_of(self.data))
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
