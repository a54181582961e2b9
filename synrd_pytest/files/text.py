"""The text of a file, whatever its compression and encoding."""

import bz2
import codecs
import gzip
import lzma
import math
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import pyarrow as pa

from synrd_pytest.errors import SynrdError

WINDOWS_NOTE = "Some text was read as Windows-1252. If letters look wrong, save the file as UTF-8."
_SAVE_AS_UTF8 = "save the file as UTF-8"
_NOT_ASCII = re.compile("[^\0-\x7f]")
_UNREADABLE = "\N{REPLACEMENT CHARACTER}"
_START = 20
_SIGNATURES = {
    b"PK\x03\x04": "a workbook (.xlsx) or an archive (.zip)",
    b"\x1f\x8b": "compressed (.gz)",
    b"PAR1": "Parquet (.parquet)",
    b"\xd0\xcf\x11\xe0": "an old workbook (.xls)",
    b"<stata_dta>": "from Stata (.dta)",
    b"$FL2": "from SPSS (.sav)",
    b"version https://git-lfs": "a Git LFS pointer",
}


def _unzip(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        # macOS adds a hidden twin of each file.
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        files = [name for name in names if not name.endswith("/")]
        if len(files) != 1:
            raise SynrdError(f"{path}: the archive holds {len(files)} files; unpack the table")
        return archive.read(files[0])


def _unzstd(path: Path) -> bytes:
    with pa.input_stream(path, compression="zstd") as stream:
        return stream.read()


COMPRESSIONS: dict[str, Callable[[Path], bytes]] = {
    ".gz": lambda path: gzip.decompress(path.read_bytes()),
    ".bz2": lambda path: bz2.decompress(path.read_bytes()),
    ".xz": lambda path: lzma.decompress(path.read_bytes()),
    ".zst": _unzstd,
    ".zip": _unzip,
}


class Text(NamedTuple):
    """Decoded text, and whether it was taken for Windows-1252 because it is not UTF-8."""

    content: str
    is_windows: bool


def decode(data: bytes) -> Text:
    """UTF-8, UTF-16 behind a byte-order mark, or else Windows-1252. The rest is a UnicodeError."""
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        # These make it take the first encoding that fits. Left to judge how natural the text
        # looks, it reads some UTF-8 tables as Windows-1252, and lets one row decide for all.
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise UnicodeError("is not UTF-8, UTF-16 or Windows-1252")
    text = Text(str(match), is_windows=match.encoding == "cp1252")
    if text.is_windows and (data.startswith(codecs.BOM_UTF8) or _is_mostly_utf8(data)):
        raise UnicodeError("is not UTF-8, unlike the text around it")
    return text


def _is_mostly_utf8(data: bytes) -> bool:
    letters = _NOT_ASCII.findall(data.decode(errors="replace"))
    return 0 < 2 * letters.count(_UNREADABLE) <= len(letters)


def could_be_utf8(text: str) -> bool:
    """Whether the bytes of a text in Windows-1252 would spell other letters in UTF-8."""
    return not text.encode("cp1252", "replace").decode(errors="ignore").isascii()


def read_text(path: Path) -> Text:
    """The text of a file, unpacked if the end of its name says that it is compressed."""
    data = COMPRESSIONS.get(path.suffix.lower(), Path.read_bytes)(path)
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise SynrdError(f"{path}: it is not a text table; it seems to be {kind}")
    try:
        text = decode(data)
    except UnicodeError as error:
        row = data.decode(errors="replace").partition(_UNREADABLE)[0].count("\n") + 1
        raise SynrdError(f"{path}: row {row} {error}; {_SAVE_AS_UTF8}") from None
    if "\0" in text.content[:_START]:
        raise SynrdError(
            f"{path}: it has zero bytes, as do UTF-32 and UTF-16 without a byte-order mark; "
            f"{_SAVE_AS_UTF8}"
        )
    return text
