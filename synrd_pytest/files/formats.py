"""Opening a file by the end of its name, and reading what its header says of the columns."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import fold_name
from synrd_pytest.files.delimited import open_delimited
from synrd_pytest.files.excel import open_excel
from synrd_pytest.files.header import locate
from synrd_pytest.files.ipums import ddi_of, is_dat, open_dat
from synrd_pytest.files.parquet import open_parquet
from synrd_pytest.files.readstat import READSTAT, open_readstat
from synrd_pytest.files.sheet import Dictionary, Sheet
from synrd_pytest.files.text import COMPRESSIONS, WINDOWS_NOTE

_TEXT = (".csv", ".tsv", ".tab")
_OPENERS: dict[str, Callable[[Path, Collection[str]], Sheet]] = {
    **{text + packed: open_delimited for packed in ("", *COMPRESSIONS) for text in _TEXT},
    **dict.fromkeys((".parquet", ".pq"), open_parquet),
    **dict.fromkeys((".xlsx", ".xlsm"), open_excel),
    **dict.fromkeys(READSTAT, open_readstat),
}
SUFFIXES = tuple(_OPENERS)

# Read as text when a study names them, but too often something else to be picked from a folder.
_PERHAPS_TEXT = ("", ".txt", ".dat", *COMPRESSIONS)


def suffix_of(path: Path) -> str | None:
    """The one of `SUFFIXES` that ends the file's name, in any letter case."""
    return next((suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix)), None)


def is_table(path: Path) -> bool:
    """Whether the name is that of a table, and not of a hidden file or Excel's lock file."""
    return suffix_of(path) is not None and not path.name.startswith((".", "~$"))


@contextmanager
def open_sheet(path: Path, wanted: Collection[str] = ()) -> Iterator[Sheet]:
    """The file's table, found by the `wanted` names if any. Every failure is a SynrdError."""
    if not path.is_file():
        raise SynrdError(f"{path}: {'it is a folder' if path.is_dir() else 'no such file'}")
    suffix = suffix_of(path)
    if suffix is None and path.suffix.lower() not in _PERHAPS_TEXT:
        raise SynrdError(
            f"{path}: cannot read {path.suffix} files; save the table as .csv, .tsv, .xlsx, "
            ".parquet, .dta, .sav, .sas7bdat or .xpt"
        )
    if not path.stat().st_size:
        raise SynrdError(f"{path}: the file is empty")
    try:
        sheet = (open_dat if is_dat(path) else _OPENERS[suffix or ".csv"])(path, wanted)
        with naming_encoding(sheet):
            yield sheet
    except (SynrdError, MemoryError):
        raise
    except Exception as error:
        # The libraries beneath meet a damaged file with errors of many unrelated classes.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise SynrdError(f"{path}: cannot be read as {suffix or 'text'}: {cause}") from error


@contextmanager
def naming_encoding(sheet: Sheet) -> Iterator[None]:
    """Add the assumed encoding to an error that shows letters which it may have garbled."""
    try:
        yield
    except SynrdError as error:
        cause = str(error).removeprefix(sheet.source)
        if WINDOWS_NOTE not in sheet.notes or cause.isascii() or "Windows-1252" in cause:
            raise
        raise SynrdError(f"{error}. {WINDOWS_NOTE}") from None


def read_dictionary(source: Path | pd.DataFrame, names: Collection[str]) -> Dictionary:
    """What the header of a Stata, SPSS or SAS file, or an extract's DDI, says of these columns.

    Any other source says nothing. A name that the file does not have is passed over.
    """
    if isinstance(source, pd.DataFrame) or not (suffix_of(source) in READSTAT or ddi_of(source)):
        return {}
    with open_sheet(source) as sheet:
        unclaimed = {fold_name(name) for name in sheet.names if name not in names}
        present = [name for name in names if name in sheet.names or fold_name(name) in unclaimed]
        positions = locate(present, sheet.names, sheet.source)
        return {name: sheet.variable(at) for name, at in zip(present, positions, strict=True)}
