"""The text of a file, whatever its compression and encoding, as UTF-8."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from synrd_pytest.errors import SynrdError

WINDOWS_NOTE = "Some text was read as Windows-1252. If letters look wrong, save the file as UTF-8."
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_OTHER_LETTER = re.compile("[^\0-\x7f\udc80-\udcff]")

# UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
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


def read_utf8(path: Path) -> tuple[bytes, list[str]]:
    """The file's text, and a note if its encoding had to be guessed."""
    data = COMPRESSIONS.get(path.suffix.lower(), Path.read_bytes)(path)
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise SynrdError(f"{path}: it is not a text table; it seems to be {kind}")
    if wide := _wide_encoding(data):
        return data.decode(wide).encode(), []
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError:
        return _from_windows(data, path), [WINDOWS_NOTE]
    return data, []


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte beside each Latin letter and separator.
    head = data[:1000]
    for encoding, half in (("utf-16-le", head[1::2]), ("utf-16-be", head[::2])):
        if half.count(0) > len(half) / 2:
            return encoding
    return None


def decode_mixed(data: bytes, errors: str = "strict") -> str:
    """Text that is UTF-8 but for some bytes of Windows-1252, or else all Windows-1252."""
    text = data.decode(errors="surrogateescape")
    if len(_STRAY_BYTE.findall(text)) > len(_OTHER_LETTER.findall(text)):
        return data.decode("cp1252", errors)
    return _STRAY_BYTE.sub(
        lambda stray: stray[0].encode(errors="surrogateescape").decode("cp1252", "replace"), text
    )


def could_be_utf8(text: str) -> bool:
    """Whether the bytes of a text in Windows-1252 would spell other letters in UTF-8."""
    as_utf8 = text.encode("cp1252", "replace").decode(errors="surrogateescape")
    return bool(_OTHER_LETTER.search(as_utf8))


def _from_windows(data: bytes, path: Path) -> bytes:
    try:
        return decode_mixed(data).encode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SynrdError(
            f"{path}: row {line} is not UTF-8, UTF-16 or Windows-1252; save the file as UTF-8"
        ) from None
