"""Opening a codebook by the end of its name, and finding in it the table of a data file."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from synrd_pytest.domains.schema import some
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.codebooks.ddi import read_ddi
from synrd_pytest.files.codebooks.entries import Description
from synrd_pytest.files.codebooks.redcap import read_redcap
from synrd_pytest.files.codebooks.table_schema import read_table_schemas
from synrd_pytest.files.formats import suffix_of


def describe(codebook: Path, data: Path, header: Sequence[str]) -> Description:
    """The codebook's table that has the data file's name, or else most of its columns."""
    tables = [table for table in _tables(codebook, header) if table.of(header)]
    if not tables:
        raise SynrdError(
            f"{codebook} describes none of the columns of {data}, which are {some(list(header))}. "
            "The header must have the variables' names, and not their labels"
        )

    def fit(table: Description) -> tuple[bool, int]:
        is_named = _stem(PurePosixPath(table.file).name) == _stem(data.name)
        return is_named, len(table.of(header))

    best = max(tables, key=fit)
    rivals = [table for table in tables if fit(table) == fit(best)]
    if any(table.of(header) != best.of(header) for table in rivals):
        raise SynrdError(
            f"{codebook}: its tables {some([table.file for table in rivals])} fit {data} equally "
            "well; give the data file the name of its own"
        )
    return best


def _stem(name: str) -> str:
    return name.partition(".")[0].lower()


def _tables(path: Path, header: Sequence[str]) -> list[Description]:
    if not path.is_file():
        raise SynrdError(f"{path}: {'it is a folder' if path.is_dir() else 'no such file'}")
    try:
        if path.suffix.lower() == ".xml":
            return read_ddi(path)
        if path.suffix.lower() == ".json":
            return read_table_schemas(path)
    except OSError as error:
        raise SynrdError(f"{path}: cannot be read ({error.strerror})") from None
    if suffix_of(path) is None and path.suffix.lower() != ".txt":
        raise SynrdError(
            f"{path}: a codebook is DDI (.xml), a Table Schema or data package (.json), or a "
            "REDCap data dictionary (.csv or .xlsx)"
        )
    return [read_redcap(path, header)]
