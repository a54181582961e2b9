"""Where a table that is not shipped with its study comes from, and where it is kept."""

import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

import pandas as pd
import platformdirs


@dataclass(frozen=True)
class Download:
    """A public table, kept as `<study>.tsv` in the data folder and fetched only on request.

    `rows` is the number of rows in that file, which a download must match. `convert` reads a
    downloaded file that is not yet tab-separated with a header. `prepare` turns the kept table
    into the study's declared columns, each time it is loaded.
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
