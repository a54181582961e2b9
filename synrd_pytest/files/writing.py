"""Writing a table as CSV, Parquet, Stata or SPSS. No file tells the time at which it was made."""

import datetime
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.io.stata import StataWriterUTF8

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.files.formulas import guarded
from synrd_pytest.files.labelling import with_codes, with_labels
from synrd_pytest.files.variables import Dictionary
from synrd_pytest.study.domains import Categorical, Date, Domain

Domains = Mapping[str, Domain]

_SPSS_TIME_OFFSET = 101
_SPSS_ORIGIN = np.datetime64("1582-10-14")
_STATA_ORIGIN = np.datetime64("1960-01-01")
_SPSS_LABEL_BYTES = 120


def write_table(
    draft: Path,
    table: pd.DataFrame,
    domains: Domains,
    *,
    name: Path,
    dictionary: Dictionary | None = None,
) -> None:
    """Write to `draft` in the format that the end of `name` asks for."""
    suffix = name.suffix.lower()
    if suffix not in _WRITERS:
        raise SynrdError(f"{name}: the name of the table must end in .csv, .parquet, .dta or .sav")
    try:
        _WRITERS[suffix](draft, table, domains)
    except (OSError, MemoryError):
        raise
    except Exception as error:
        # The libraries beneath refuse a name or a value with errors of many unrelated classes.
        raise SynrdError(
            f"{name}: {suffix} cannot hold this table ({describe(error)}); choose another format"
        ) from error


def _guarded_all(texts: Iterable[str]) -> list[str]:
    """Names or levels as a CSV file holds them, which must still tell them apart."""
    originals: dict[str, str] = {}
    for text in texts:
        if (other := originals.setdefault(guarded(text), text)) != text:
            raise SynrdError(f"{other!r} and {text!r} would be the same text in a CSV file")
    return list(originals)


def _write_csv(path: Path, table: pd.DataFrame, domains: Domains) -> None:
    shown = with_labels(table, domains)
    for name, column in shown.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            shown[name] = column.cat.rename_categories(_guarded_all(column.cat.categories))
    # With this line ending, a cell that holds either character of it is quoted.
    shown.to_csv(path, header=_guarded_all(shown.columns), index=False, lineterminator="\r\n")


def _write_parquet(path: Path, table: pd.DataFrame, domains: Domains) -> None:
    with_labels(table, domains).to_parquet(path, index=False)


def _dates(domains: Domains) -> list[str]:
    return [name for name, domain in domains.items() if isinstance(domain, Date)]


def _days_since(origin: np.datetime64, dates: pd.Series) -> pd.Series:
    days = dates.to_numpy().astype("datetime64[D]") - origin
    return pd.Series(days.astype("int64"), dates.index, dtype="float64").mask(dates.isna())


def _write_stata(path: Path, table: pd.DataFrame, domains: Domains) -> None:
    coded, labels = with_codes(table, domains, labels_fractions=False)
    for name in _dates(domains):
        coded[name] = _days_since(_STATA_ORIGIN, coded[name])
    midnight = datetime.datetime.combine(datetime.date.today(), datetime.time())
    with warnings.catch_warnings():
        # pandas only warns when it renames a column or loses digits.
        warnings.simplefilter("error", pd.errors.InvalidColumnName)
        warnings.simplefilter("error", pd.errors.PossiblePrecisionLoss)
        try:
            writer = StataWriterUTF8(
                path,
                coded,
                write_index=False,
                time_stamp=midnight,
                version=118,
                value_labels=labels,
            )
        except pd.errors.InvalidColumnName as error:
            names = ", ".join(map(repr, re.findall(r"^ *(.*?) +-> ", str(error), re.MULTILINE)))
            raise SynrdError(f"Stata does not allow the column name {names}") from None
    # pandas 2 cannot convert dates of every century itself, so they are days with a date's format.
    for name in _dates(domains):
        writer.fmtlist[coded.columns.get_loc(name)] = "%td"
    writer.write_file()


def _write_spss(path: Path, table: pd.DataFrame, domains: Domains) -> None:
    import pyreadstat

    coded, labels = with_codes(table, domains, labels_fractions=True)
    for name, by_code in labels.items():
        if any(len(label.encode()) > _SPSS_LABEL_BYTES for label in by_code.values()):
            raise SynrdError(f"a label of {name!r} is longer than {_SPSS_LABEL_BYTES} bytes")
    for name in _dates(domains):
        coded[name] = _days_since(_SPSS_ORIGIN, coded[name]) * 86_400
    measures = {
        name: "ordinal" if domain.ordered else "nominal"
        for name, domain in domains.items()
        if isinstance(domain, Categorical)
    }
    pyreadstat.write_sav(
        coded,
        str(path),
        variable_value_labels=labels,
        variable_measure=dict.fromkeys(coded, "scale") | measures,
        variable_format=dict.fromkeys(_dates(domains), "SDATE10"),
    )
    with path.open("r+b") as file:
        file.seek(_SPSS_TIME_OFFSET)
        file.write(b"00:00:00")


_WRITERS: dict[str, Callable[[Path, pd.DataFrame, Domains], None]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".dta": _write_stata,
    ".sav": _write_spss,
}
