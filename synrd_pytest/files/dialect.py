"""The separator and the header of a text table, found from its first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from synrd_pytest.domains.spelling import readings
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.conventions import BY_CELL, are_enough
from synrd_pytest.files.header import HEAD_ROWS, NO_HEADER, find_header, guess_header, header_end
from synrd_pytest.files.spelling import is_blank

# Where two fit equally, the first wins: commas also stand inside numbers and text.
SEPARATORS = ("\t", ";", "|", ",")
ONE_COLUMN = "\x1f"
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Dialect:
    """How a text table is laid out.

    The header ends in row `header_row`, and the records start at the byte `start`. There is
    one of `names` for each field of a record, and `sample` holds the first records.
    With `quotes_text`, every name is in quotes, as R writes all text. `doubt` is that of `Grid`.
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

    def __init__(self, data: bytes, separator: str) -> None:
        self.separator = separator
        self.rows: list[list[str]] = []
        self.ends: list[int] = []
        self._read = 0
        rows = csv.reader(self._count(data), delimiter=separator, skipinitialspace=True)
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
    _check_spaces(data, wanted, heads[0], source)
    head = heads[0] if _has_columns(heads[0]) else whole
    if (guess := guess_header(head.rows)) is None:
        raise SynrdError(f"{source}: {NO_HEADER}")
    return _dialect(data, head, guess, source)


def _check_spaces(data: bytes, wanted: Collection[str], best: _Head, source: str) -> None:
    """Refuse columns that spaces separate, where an empty cell or a name with a space is lost."""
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
