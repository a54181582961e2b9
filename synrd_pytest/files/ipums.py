"""An IPUMS extract: lines of fixed width, which the DDI file beside it divides into columns."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.codebooks.ddi import Field, read_layout
from synrd_pytest.files.delimited import open_delimited
from synrd_pytest.files.sheet import Sheet, StoredColumn, Variable
from synrd_pytest.files.text import COMPRESSIONS

_NAME = re.compile(rf"(.+)\.dat({'|'.join(map(re.escape, COMPRESSIONS))})?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d+|[-+]?\d*\.\d+", re.ASCII)
# A header has letters, and a line of separated values has no such run of digits at its start.
_RECORD = re.compile(rb"[A-Z]?\d{8,}[^\t,;|\r\n]*[\r\n]")


def is_dat(path: Path) -> bool:
    """Whether the name ends in `.dat`, perhaps with a compression."""
    return bool(_NAME.fullmatch(path.name))


def ddi_of(path: Path) -> Path | None:
    """The DDI file that gives the places of a `.dat` file's columns, if it has one."""
    if named := _NAME.fullmatch(path.name):
        for ddi in (path.with_name(f"{named[1]}.{suffix}") for suffix in ("xml", "XML")):
            if ddi.is_file() and b"StartPos" in ddi.read_bytes().replace(b"\0", b""):
                return ddi
    return None


def open_dat(path: Path, wanted: Collection[str]) -> Sheet:
    """An extract if a DDI file is beside it, and otherwise text with a header."""
    data = COMPRESSIONS.get(path.suffix.lower(), Path.read_bytes)(path).removeprefix(
        b"\xef\xbb\xbf"
    )
    if ddi := ddi_of(path):
        return _open_extract(path, data, ddi)
    if _RECORD.match(data):
        stem = _NAME.sub(r"\1", path.name)
        raise SynrdError(
            f"{path}: it has no header, and seems to be an IPUMS extract; save its DDI codebook "
            f"beside it as {stem}.xml"
        )
    del data
    return open_delimited(path, wanted)


def _open_extract(path: Path, data: bytes, ddi: Path) -> Sheet:
    layout = read_layout(ddi)
    if layout.is_hierarchical:
        raise SynrdError(
            f"{path}: {ddi.name} says that the extract is hierarchical, which cannot be read; "
            "ask IPUMS for a rectangular extract of persons"
        )
    fields, lines = layout.fields, data.rstrip(b"\r\n\x1a").splitlines()
    width = max(field.end for field in fields)
    rows = [number for number, line in enumerate(lines, 1) if line.strip()]
    for number in rows:
        line = lines[number - 1]
        if len(line) < width or line[width:].strip():
            raise SynrdError(
                f"{path}: row {number} has {len(line)} characters, but {ddi.name} describes "
                f"{width}; the file is damaged, or the codebook is that of another extract"
            )
    records = b"".join(lines[number - 1][:width] for number in rows)
    grid = np.frombuffer(records, np.uint8).reshape(-1, width)

    def load(positions: Sequence[int]) -> list[StoredColumn]:
        return [_column(grid, fields[at], layout.encoding) for at in positions]

    return Sheet(
        str(path),
        [field.name for field in fields],
        load,
        row=rows.__getitem__,
        decimal=".",
        variable=lambda at: Variable(fields[at].label, decimals=fields[at].decimals),
    )


def _column(grid: Array, field: Field, encoding: str) -> StoredColumn:
    cells = np.ascontiguousarray(grid[:, field.start : field.end])
    distinct, places = np.unique(cells.view(f"S{cells.shape[1]}").ravel(), return_inverse=True)
    texts = [cell.decode(encoding).strip() for cell in distinct.tolist()]
    values = pd.Series([_value(text, field) for text in texts], dtype=object)
    # Beside a gap, whole numbers would become floats, which merge long ids.
    typed = values if values.hasnans else values.infer_objects()
    return StoredColumn(typed.take(places).reset_index(drop=True))


def _value(text: str, field: Field) -> str | float | None:
    """A cell with its implied decimals. Text among numbers stays, for the domain to refuse."""
    if field.is_text or not _NUMBER.fullmatch(text):
        return text or None
    if "." in text:
        return float(text)
    return int(text) / 10**field.decimals if field.decimals else int(text)
