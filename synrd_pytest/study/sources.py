"""Where a table that is not shipped with its study comes from, and where it is kept."""

import os
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path

import pandas as pd
import platformdirs

from synrd_pytest import files
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.files.conventions import UNDECLARED, Conventions


@dataclass(frozen=True)
class Download:
    """A public table, kept as `<study>.tsv` in the data folder and fetched only on request.

    `rows` is the number of rows in that file, which a download must match. `convert` reads a
    downloaded file that is not yet tab-separated with a header. `prepare` turns the kept table
    into the study's declared columns, each time it is loaded.

    >>> Download("https://example.org/survey.csv", rows=1200, convert=pd.read_csv).rows
    1200
    """

    url: str
    _: KW_ONLY
    rows: int
    convert: Callable[[Path], pd.DataFrame] | None = None
    prepare: Callable[[pd.DataFrame], pd.DataFrame] | None = None


def data_folder(chosen: str | os.PathLike[str] | None = None) -> Path:
    """The folder of downloaded tables: the chosen one, `SYNRD_DATA`, or the user's cache."""
    named = chosen or os.environ.get("SYNRD_DATA")
    return Path(named).expanduser() if named else platformdirs.user_cache_path("synrd") / "data"


def table_path(study: str, folder: str | os.PathLike[str] | None = None) -> Path:
    """Where a study's downloaded table is kept."""
    return data_folder(folder) / f"{study}.tsv"


def read_download(
    download: Download,
    path: Path,
    columns: Schema,
    source: str,
    keep: Sequence[str] = (),
    conventions: Conventions = UNDECLARED,
) -> pd.DataFrame:
    """Read a tab-separated file and check its rows, columns and domains. Errors name `source`."""
    # pandas takes a column's type from all its rows, so only `prepare` is given typed columns.
    dtype = None if download.prepare else str
    conventions = replace(conventions, decimal=conventions.decimal or ".")
    try:
        frame = pd.read_csv(
            path, sep="\t", low_memory=False, dtype=dtype, decimal=conventions.decimal
        )
    except OSError as error:
        raise SynrdError(f"{source}: cannot be read ({error.strerror})") from None
    except ValueError as error:
        raise SynrdError(f"{source}: not a tab-separated table ({describe(error)})") from None
    if len(frame) != download.rows:
        raise SynrdError(f"{source}: expected {download.rows:,} rows, found {len(frame):,}")
    # A leading index column has either an empty name or none, and then pandas made it the index.
    frame = frame.drop(columns="Unnamed: 0", errors="ignore").reset_index(drop=True)
    if download.prepare:
        try:
            frame = download.prepare(frame)
        except Exception as error:
            raise SynrdError(f"{source}: prepare= failed ({describe(error)})") from error
    return files.read_frame(frame, columns, source, keep=keep, conventions=conventions)
