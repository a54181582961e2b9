"""Writing a Stata file, in the format of Stata 14."""

import datetime
import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.io.stata import StataWriterUTF8

from synrd_pytest.domains import Domain
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.coding import Coded, shortened, with_codes
from synrd_pytest.files.column_names import check_stata_names
from synrd_pytest.files.readstat import tag_label
from synrd_pytest.files.sheet import Dictionary

_DAYS_FROM_1960_TO_1970 = 3653
_LABEL_LENGTH = 80
_TAGS = 26
# Above the largest number of each type come its missing values: first . and then .a to .z.
_LARGEST_LABELLED = 2_147_483_620
_MISSING_DOUBLE = 2.0**1023
_TAG_STEP = 2.0**1011


def write_stata(
    path: Path, table: pd.DataFrame, domains: Mapping[str, Domain], dictionary: Dictionary
) -> None:
    """Write the table. A code that means "missing" becomes one of .a to .z."""
    check_stata_names(list(table))
    columns = with_codes(table, domains, dictionary)
    for name, column in columns.items():
        if max(column.extent, default=0) >= _MISSING_DOUBLE:
            raise SynrdError(f"Stata cannot hold the largest value of {name!r}; lower its bound")
    content = io.BytesIO()
    with warnings.catch_warnings():
        # pandas only warns when it renames a column or loses digits.
        warnings.simplefilter("error", pd.errors.InvalidColumnName)
        warnings.simplefilter("error", pd.errors.PossiblePrecisionLoss)
        writer = StataWriterUTF8(
            content,
            pd.DataFrame({name: _cells(column) for name, column in columns.items()}),
            write_index=False,
            time_stamp=datetime.datetime.combine(datetime.date.today(), datetime.time()),
            version=118,
            variable_labels={
                name: shortened(column.variable.label, 4 * _LABEL_LENGTH, "utf-32-le")
                for name, column in columns.items()
            },
            value_labels={
                name: labels for name, column in columns.items() if (labels := _labels(column))
            },
        )
    # pandas has no arguments for formats and tags, and version 2 cannot convert every date.
    for at, (name, column) in enumerate(columns.items()):
        if not column.is_text:
            writer.fmtlist[at] = _format(column)
        for tag, code in _tags(column).items():
            is_tagged = (column.cells == code).to_numpy()
            writer.data.loc[is_tagged, name] = _MISSING_DOUBLE + tag * _TAG_STEP
    writer.write_file()
    path.write_bytes(content.getbuffer())


def _stored(column: Coded, numbers: Any) -> Any:
    return numbers + _DAYS_FROM_1960_TO_1970 if column.is_date else numbers


def _cells(column: Coded) -> pd.Series:
    if not column.missing:
        return _stored(column, column.cells)
    return _stored(column, column.cells.astype(float).mask(column.cells.isin(column.missing)))


def _tags(column: Coded) -> dict[int, float]:
    """The code that each tag replaces, from 1 for .a. Codes beyond .z are left as a plain dot."""
    return dict(enumerate(column.missing[:_TAGS], start=1))


def _labels(column: Coded) -> dict[Any, str]:
    labels = {
        _stored(column, code): label
        for code, label in column.labels.items()
        if code not in column.missing
    }
    if any(code % 1 or abs(code) > _LARGEST_LABELLED for code in labels):
        labels = {}
    return labels | {
        _LARGEST_LABELLED + 1 + tag: tag_label(code, column.labels.get(code, ""))
        for tag, code in _tags(column).items()
    }


def _format(column: Coded) -> str:
    if column.is_date:
        return "%td"
    style = column.variable.style
    if style == "N" and not column.decimals:
        return f"%0{column.width}.0f"
    kind = "e" if style == "E" else "fc" if style in ("COMMA", "DOT", "DOLLAR") else "f"
    # Stata cuts a value label to the width of the format.
    width = min(max(8, column.width, *map(len, _labels(column).values())), 40)
    return f"%{width}.{column.decimals}{kind}"
