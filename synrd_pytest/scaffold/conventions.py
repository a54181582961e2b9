"""The decimal mark and the order of dates that a study must declare before it can be released."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files import read_table
from synrd_pytest.files.conventions import Conventions

Keywords = dict[str, str | bool]

_DECIMALS: list[Keywords] = [{}, {"decimal": "."}, {"decimal": ","}]
_ORDERS: list[Keywords] = [{}, {"day_first": True}, {"day_first": False}]


def needed_conventions(path: Path, schema: Schema, table: pd.DataFrame) -> Keywords:
    """The fewest keywords of `Study` with which a release reads the file as `table`."""
    for keywords in sorted((a | b for a in _DECIMALS for b in _ORDERS), key=len):
        conventions = Conventions(**keywords, by_cell=True)  # type: ignore[arg-type]
        with suppress(SynrdError):
            read = read_table(path, schema, conventions=conventions, is_real=True)
            if read.equals(table[list(schema)]):
                return keywords
    return {}
