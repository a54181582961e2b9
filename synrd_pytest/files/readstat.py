"""Stata, SPSS and SAS files, read by ReadStat."""

import datetime
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import cells_of, plain_cell
from synrd_pytest.files.sheet import Sheet, StoredColumn, Variable
from synrd_pytest.files.text import WINDOWS_NOTE, decode

READSTAT = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}

# A date is a number with a display format. For each: the format, the origin and the unit.
_1960, _1582 = datetime.datetime(1960, 1, 1), datetime.datetime(1582, 10, 14)
_DAY, _SECOND = datetime.timedelta(days=1), datetime.timedelta(seconds=1)
_SPSS_DATES = [(r"([AEJS]?DATE|DATETIME|YMDHMS)[\d.]*", _1582, _SECOND)]
_SAS_DATES = [
    (r"(DATETIME|DATEAMPM|MDYAMPM|(E|B|IS)8601D[TN])[\d.]*", _1960, _SECOND),
    (r"((WEEK|WORD)?DATE|(MMDDYY|DDMMYY|YYMMDD)[BCDNPS]?|(E|B|IS)8601DA)[\d.]*", _1960, _DAY),
]
_DATE_FORMATS = {
    # A format of hours, minutes and seconds alone shows a duration.
    "read_dta": [(r"%-?t?d.*", _1960, _DAY), (r"%-?t[cC](?![Hh]).*", _1960, _SECOND / 1000)],
    "read_sav": _SPSS_DATES,
    "read_por": _SPSS_DATES,
    "read_sas7bdat": _SAS_DATES,
    "read_xport": _SAS_DATES,
}
_STATA_DURATION = re.compile(r"%-?t[cC][Hh].*")
_NUMBER_FORMAT = re.compile(r"(F|COMMA|DOT|DOLLAR|PCT|E|N|TIME|)\d*(?:\.(\d*))?")
_STATA_NUMBER_FORMAT = re.compile(r"%-?(0?)\d+[.,](\d+)([efg])(c?)")
# These formats state no encoding, and even new Stata files often hold text from old ones.
_WITHOUT_ENCODING = ("read_dta", "read_xport")
_REMEDY = "correct the text, or give data= a function that reads the file with its encoding"

_TAG_LABEL = re.compile(r"(?:(.*) )?\(missing code (-?\d+(?:\.\d+)?)\)", re.DOTALL)


def open_readstat(path: Path, wanted: Collection[str]) -> Sheet:
    """The table in a Stata, SPSS or SAS file, with its value labels and missing codes."""
    file = _File(path)
    return Sheet(str(path), file.names, file.load, notes=file.notes, variable=file.variable)


class _File:
    """A file whose text is read in the encoding that it states, or else one cell at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._function = READSTAT[path.suffix.lower()]
        self.notes: list[str] = []
        try:
            # In a portable file, ReadStat cannot stop after the names.
            self._header = self._read(metadataonly=self._function != "read_por")[1]
        except UnicodeError:
            raise self._wrong_encoding("a name or a label") from None
        self.names = [self._text(name) for name in self._header.column_names]

    def _read(self, **options: Any) -> tuple[pd.DataFrame, Any]:
        import pyreadstat

        if self._function in _WITHOUT_ENCODING:
            # Latin-1 gives each byte one character, so `_text` can get the bytes back.
            options["encoding"] = "latin1"
        if self._function not in ("read_por", "read_xport"):
            # Codes that SPSS declares missing are kept, so a domain may list them as answers.
            options["user_missing"] = True
        read = getattr(pyreadstat, self._function)
        try:
            return read(str(self._path), disable_datetime_conversion=True, **options)
        except pyreadstat.ReadstatError as error:
            raise UnicodeError(error) if "encoding" in str(error) else error from None

    def _text(self, cell: Any) -> Any:
        if self._function not in _WITHOUT_ENCODING or not isinstance(cell, str) or cell.isascii():
            return cell
        stored = cell.encode("latin1")
        try:
            text = decode(stored)
        except UnicodeError:
            shown = repr(stored.decode(errors="replace")[:60])
            raise SynrdError(
                f"{self._path}: {shown} is neither UTF-8 nor Windows-1252; correct that text"
            ) from None
        if text.is_windows and not self.notes:
            self.notes.append(WINDOWS_NOTE)
        return text.content

    def _wrong_encoding(self, place: str) -> SynrdError:
        return SynrdError(
            f"{self._path}: {place} has text that is not in the encoding that the file states; "
            f"{_REMEDY}"
        )

    def _is_undecodable(self, name: str) -> bool:
        try:
            self._read(usecols=[name])
        except UnicodeError:
            return True
        return False

    def load(self, positions: Sequence[int]) -> list[StoredColumn]:
        """The cells of some columns."""
        names = [self._header.column_names[at] for at in positions]
        try:
            frame, meta = self._read(usecols=names)
        except UnicodeError:
            column = next(filter(self._is_undecodable, names))
            raise self._wrong_encoding(f"column {column!r}") from None
        labels = meta.variable_value_labels or _catalog_labels(self._path, meta)
        return [self._column(frame[name], labels.get(name, {}), meta) for name in names]

    def variable(self, position: int) -> Variable:
        """What the header says of a column."""
        meta = self._header
        name = meta.column_names[position]
        coding = self._coding(name, meta.variable_value_labels.get(name, {}), meta)
        return Variable(
            self._text(meta.column_labels[position] or ""),
            tuple(coding.missing_ranges),
            {code: text for code, text in coding.labels.items() if coding.declares_missing(code)},
            *_number_format(meta.original_variable_types.get(name) or ""),
        )

    def _coding(self, name: Any, labels: dict[Any, str], meta: Any) -> StoredColumn:
        """A column's value labels and missing codes, with no cells."""
        labels = {self._text(code): self._text(label) for code, label in labels.items()}
        ranges = [
            (self._text(each["lo"]), self._text(each["hi"]))
            for each in meta.missing_ranges.get(name, ())
        ]
        for code, label in codes_of_tags(labels).values():
            ranges.append((code, code))
            labels |= {code: label} if label else {}
        return StoredColumn(pd.Series(), labels, ranges)

    def _column(self, cells: pd.Series, labels: dict[Any, str], meta: Any) -> StoredColumn:
        name = cells.name
        coding = self._coding(name, labels, meta)
        labels, ranges = dict(coding.labels), coding.missing_ranges
        stored = meta.readstat_variable_types[name]
        if stored == "string":
            positions, distinct = pd.factorize(cells)
            texts = np.array([*map(self._text, distinct), None], object)[positions]
            return StoredColumn(pd.Series(texts, dtype=object), labels, ranges)
        codes = {tag: code for tag, (code, _) in codes_of_tags(labels).items()}
        if codes:
            cells = cells.map(lambda cell: codes.get(cell, cell))
        tags = sorted(set(meta.missing_user_values.get(name, ())) - set(codes))
        numbers = pd.to_numeric(cells.mask(cells.isin(tags)) if tags else cells)
        numbers = cells_of(numbers.astype("float32") if stored == "float" else numbers)
        column = StoredColumn(numbers, labels, ranges, notes=_tag_notes(tags, labels))
        shown_as = meta.original_variable_types.get(name) or ""
        if _STATA_DURATION.fullmatch(shown_as):
            return replace(column, cells=numbers / 1000)
        for pattern, origin, unit in _DATE_FORMATS[self._function]:
            if re.fullmatch(pattern, shown_as):
                return _as_dates(column, origin, unit)
        return column


def _number_format(shown_as: str) -> tuple[str, int | None]:
    """The style and the decimals of a display format, where a person has chosen them."""
    if match := _STATA_NUMBER_FORMAT.fullmatch(shown_as):
        zeros, digits, kind, commas = match.groups()
        style = "E" if kind == "e" else "COMMA" if commas else "F"
        decimals = None if kind == "g" else int(digits)
        style = "N" if zeros and decimals == 0 else style
    elif match := _NUMBER_FORMAT.fullmatch(shown_as):
        style, decimals = match[1] or "F", int(match[2] or 0)
    else:
        return "F", None
    # Programs choose between these two by whether any row is missing or has a fraction.
    return style, None if style == "F" and decimals in (0, 2) else decimals


def _tag_notes(tags: Sequence[str], labels: dict[Any, str]) -> list[str]:
    if not tags:
        return []
    shown = ", ".join(f".{tag} ({labels[tag]})" if tag in labels else f".{tag}" for tag in tags)
    return [f"Tagged missing values are merged into one missing value: {shown}."]


def _as_dates(
    column: StoredColumn, origin: datetime.datetime, unit: datetime.timedelta
) -> StoredColumn:
    """The numbers as dates in ISO 8601 form. A code, or a number that is no date, stays."""
    positions, cells = column.distinct()
    for at, cell in enumerate(cells):
        if not column.declares_missing(cell) and cell not in column.labels:
            with suppress(OverflowError):
                cells[at] = plain_cell(origin + cell * unit)
    dates = pd.Series(np.array([*cells, None], object)[positions], dtype=object)
    return replace(column, cells=dates, numbers=column.cells)


def _catalog_labels(path: Path, meta: Any) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a catalog beside the table."""
    import pyreadstat

    catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    catalog = next(filter(Path.exists, catalogs), None)
    if path.suffix.lower() != ".sas7bdat" or catalog is None:
        return {}
    formats = pyreadstat.read_sas7bcat(str(catalog))[1].value_labels
    return {name: formats.get(used, {}) for name, used in meta.variable_to_label.items()}


def tag_label(code: float, label: str) -> str:
    """The label of the tag that takes the place of a code.

    >>> tag_label(99, "Refused")
    'Refused (missing code 99)'
    """
    return f"{label} (missing code {code})".lstrip()


def codes_of_tags(labels: Mapping[Any, str]) -> dict[str, tuple[float, str]]:
    """The code and the label that each tag was given by `tag_label`.

    >>> codes_of_tags({1: "Yes", "a": "Refused (missing code 99)", "b": "Not asked"})
    {'a': (99.0, 'Refused')}
    """
    return {
        tag: (float(match[2]), match[1] or "")
        for tag, label in labels.items()
        if isinstance(tag, str) and (match := _TAG_LABEL.fullmatch(label))
    }
