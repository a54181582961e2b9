"""Writing an SPSS file."""

import errno
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from synrd_pytest.domains import Categorical, Domain
from synrd_pytest.domains.schema import some
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.coding import Coded, shortened, with_codes
from synrd_pytest.files.column_names import check_spss_names
from synrd_pytest.files.sheet import Dictionary

_TIME_OFFSET = 101
_DAYS_FROM_1582_TO_1970 = 141_428
_VALUE_LABEL_BYTES = 120
_VARIABLE_LABEL_BYTES = 255
_MOST_MISSING_CODES = 3
_WIDEST = 40

Ranges = Sequence[tuple[Any, Any]]


def write_spss(
    path: Path, table: pd.DataFrame, domains: Mapping[str, Domain], dictionary: Dictionary
) -> None:
    """Write the table. A code that means "missing" stays, and is declared missing."""
    check_spss_names(list(table))
    columns = with_codes(table, domains, dictionary)
    cells, labels, missing = {}, {}, {}
    for name, column in columns.items():
        _check(name, column)
        ranges = _missing_ranges(column, isinstance(domains.get(name), Categorical))
        undeclared = [code for code in column.missing if not _covers(ranges, code)]
        kept = column.cells.mask(column.cells.isin(undeclared)) if undeclared else column.cells
        cells[name] = _stored(column, kept)
        if ranges:
            missing[name] = [
                low if low == high else {"lo": low, "hi": high} for low, high in ranges
            ]
        if named := {**_source_labels(column, ranges), **column.labels}:
            labels[name] = {_stored(column, code): text for code, text in named.items()}
    measures = {
        name: "ordinal" if domain.ordered else "nominal"
        for name, domain in domains.items()
        if isinstance(domain, Categorical) and not columns[name].is_date
    }
    measures |= {
        name: "ordinal" if column.dtype == "category" and column.cat.ordered else "nominal"
        for name, column in table.items()
        if name not in domains and column.dtype.kind in "bO"
    }
    _write_whole(
        path,
        pd.DataFrame(cells),
        column_labels=[
            shortened(column.variable.label, _VARIABLE_LABEL_BYTES, "utf-8") or None
            for column in columns.values()
        ],
        variable_value_labels=labels,
        missing_ranges=missing,
        variable_measure=dict.fromkeys(columns, "scale") | measures,
        variable_format={name: _format(c) for name, c in columns.items() if not c.is_text},
    )
    with path.open("r+b") as file:
        file.seek(_TIME_OFFSET)
        file.write(b"00:00:00")


def _check(name: str, column: Coded) -> None:
    labels = column.labels
    if long := [code for code in labels if len(labels[code].encode()) > _VALUE_LABEL_BYTES]:
        start = shortened(labels[long[0]], 40, "utf-8")
        others = f" (also too long: those of {some(long[1:])})" if long[1:] else ""
        raise SynrdError(
            f"in {name!r}, the label of the code {long[0]}, {start!r}, is longer than "
            f"{_VALUE_LABEL_BYTES} bytes, which SPSS does not allow{others}; shorten it, or "
            "choose another format"
        )
    if column.is_date and min(column.extent) <= -_DAYS_FROM_1582_TO_1970:
        raise SynrdError(
            f"{name!r} allows a date before 1582-10-15, which SPSS does not; "
            "start its domain later, or choose another format"
        )


def _source_labels(column: Coded, ranges: Ranges) -> dict[Any, str]:
    """The source's labels of the codes that are declared missing, even if no level has one."""
    return {
        code: shortened(label, _VALUE_LABEL_BYTES, "utf-8")
        for code, label in column.variable.missing_labels.items()
        if not isinstance(code, str) and _covers(ranges, code)
    }


def _stored(column: Coded, numbers: Any) -> Any:
    return (numbers + _DAYS_FROM_1582_TO_1970) * 86_400.0 if column.is_date else numbers


def _covers(ranges: Ranges, code: float) -> bool:
    return any(low <= code <= high for low, high in ranges)


def _missing_ranges(column: Coded, has_levels: bool) -> Ranges:
    """The source's declaration where it fits the codes, or else one that does.

    SPSS allows three codes, or a range and one code.
    """
    if column.is_text:
        return [("", "")]
    if column.is_date:
        return []
    declared = [each for each in column.variable.missing_ranges if not isinstance(each[0], str)]
    if not has_levels:
        # An amount that was drawn from the range is an answer, whatever code it equals.
        declared = [
            (lo, hi) for lo, hi in declared if hi < column.extent[0] or lo > column.extent[1]
        ]
        return declared[:_MOST_MISSING_CODES]
    spanning = [(min(column.missing), max(column.missing))] if column.missing else []
    single = [(code, code) for code in column.missing]
    for ranges in (declared, single, spanning):
        covered = [code for code in column.extent if _covers(ranges, code)]
        if len(ranges) <= _MOST_MISSING_CODES and covered == list(column.missing):
            return ranges
    return single[:_MOST_MISSING_CODES]


def _format(column: Coded) -> str:
    if column.is_date:
        return "SDATE10"
    style, width = column.variable.style, column.width
    if style == "TIME":
        width += 4
    if style == "N" and not column.decimals and min(column.extent, default=0) >= 0:
        return f"N{min(width, _WIDEST)}"
    return f"{'F' if style == 'N' else style}{min(max(width, 8), _WIDEST)}.{column.decimals}"


def _write_whole(path: Path, cells: pd.DataFrame, **described: Any) -> None:
    """ReadStat writes only to a path. It overlooks some failed writes, and gives no cause."""
    import pyreadstat

    path.write_bytes(b"")
    try:
        pyreadstat.write_sav(cells, str(path), **described)
    except pyreadstat.ReadstatError as error:
        if "Unable to write data" not in str(error):
            raise
    else:
        if path.is_file() and _holds(path, cells):
            return
    with path.open("ab") as file:
        # Python's own write meets the same failure, and raises it with its cause.
        file.write(bytes(2**16))
    raise OSError(errno.EIO, os.strerror(errno.EIO))


def _holds(path: Path, cells: pd.DataFrame) -> bool:
    import pyreadstat

    try:
        last, _ = pyreadstat.read_sav(
            str(path), usecols=[cells.columns[-1]], disable_datetime_conversion=True
        )
    except pyreadstat.ReadstatError:
        return False
    return last.shape == (len(cells), 1)
