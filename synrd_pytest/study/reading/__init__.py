"""One reader for every data file."""

from pathlib import Path

import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.study.schema import Schema

__all__ = ["SUFFIXES", "is_table", "read_table"]

SUFFIXES = (".csv", ".tsv", ".parquet")


def is_table(path: Path) -> bool:
    """Whether the file's name is that of a format that `read_table` reads."""
    return path.suffix.lower() in SUFFIXES


def read_table(path: Path, schema: Schema) -> pd.DataFrame:
    """The declared columns of a data file, checked against their domains."""
    try:
        if path.suffix.lower() == ".parquet":
            return schema.conform(pd.read_parquet(path), str(path))
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        frame = pd.read_csv(path, sep=separator, float_precision="round_trip")
    except (OSError, pd.errors.ParserError, pd.errors.EmptyDataError, UnicodeError) as error:
        raise SynrdError(f"{path}: {str(error).strip()}") from None
    return schema.conform(frame, str(path), row=lambda at: at + 2)
