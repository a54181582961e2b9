"""Writing a table as CSV, Parquet, Stata or SPSS. No file tells the time at which it was made."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from synrd_pytest.domains import Categorical, Domain
from synrd_pytest.domains.spelling import readings
from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.files.cells import guarded
from synrd_pytest.files.labelling import (
    has_text,
    level_names,
    missing_places,
    places_of,
    plain_column,
    with_labels,
)
from synrd_pytest.files.sheet import Dictionary
from synrd_pytest.files.spss import write_spss
from synrd_pytest.files.stata import write_stata

Domains = Mapping[str, Domain]


def write_table(
    draft: Path,
    table: pd.DataFrame,
    domains: Domains,
    *,
    name: Path,
    dictionary: Dictionary | None = None,
) -> None:
    """Write to `draft` in the format that the end of `name` asks for.

    A refusal follows from the table's names, `domains` and `dictionary`, and never from its rows.
    A column that has no domain, such as a derived one, is written by the type of its values.
    A failure of the disk is an OSError that gives the cause and `name`.
    """
    suffix = name.suffix.lower()
    if suffix not in _WRITERS:
        raise SynrdError(f"{name}: the name of the table must end in .csv, .parquet, .dta or .sav")
    table = pd.DataFrame(
        {key: each if key in domains else plain_column(each) for key, each in table.items()}
    )
    try:
        _WRITERS[suffix](draft, table, domains, dictionary or {})
    except OSError as error:
        error.filename = str(name)
        raise
    except SynrdError as error:
        raise SynrdError(f"{name}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:
        # The libraries beneath refuse a name or a value with errors of many unrelated classes.
        raise SynrdError(
            f"{name}: {suffix} cannot hold this table ({describe(error)}); choose another format"
        ) from error


def _shown(table: pd.DataFrame, domains: Domains, dictionary: Dictionary) -> pd.DataFrame:
    """The table for a format that cannot declare a code missing, where a mean would count it.

    Such a level stays only if it is shown as a word.
    """
    shown = with_labels(table, domains)
    for name, domain in domains.items():
        if name not in dictionary or not isinstance(domain, Categorical):
            continue
        names = level_names(domain)
        numbers = [at for at in missing_places(domain, dictionary[name]) if readings(names[at])]
        if not numbers:
            continue
        if domain.labels or has_text(domain):
            shown[name] = shown[name].cat.remove_categories([names[at] for at in numbers])
        else:
            column = shown[name].astype("Int64") if shown[name].dtype.kind == "i" else shown[name]
            shown[name] = column.mask(np.isin(places_of(table[name], domain), numbers))
    return shown


def _guarded_all(texts: Iterable[str]) -> list[str]:
    """Names or levels as a CSV file holds them, which must still tell them apart."""
    originals: dict[str, str] = {}
    for text in texts:
        if (other := originals.setdefault(guarded(text), text)) != text:
            raise SynrdError(f"{other!r} and {text!r} would be the same text in a CSV file")
    return list(originals)


def _write_csv(path: Path, table: pd.DataFrame, domains: Domains, dictionary: Dictionary) -> None:
    shown = _shown(table, domains, dictionary)
    for name, column in shown.items():
        if name not in domains and column.dtype.kind == "O":
            shown[name] = column.astype(object).map(guarded, na_action="ignore")
        elif isinstance(column.dtype, pd.CategoricalDtype):
            levels = _guarded_all(map(str, column.cat.categories))
            shown[name] = column.cat.rename_categories(levels)
    # With this line ending, a cell that holds either character of it is quoted.
    shown.to_csv(path, header=_guarded_all(shown.columns), index=False, lineterminator="\r\n")


def _write_parquet(
    path: Path, table: pd.DataFrame, domains: Domains, dictionary: Dictionary
) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    shown = _shown(table, domains, dictionary)
    for name in table:
        if shown[name].dtype == object:
            # Arrow would choose a type for such numbers by the rows, and has none for some.
            shown[name] = shown[name].astype("string")
    arrow = pa.Table.from_pandas(shown, preserve_index=False)
    labels = {name: variable.label for name, variable in dictionary.items() if variable.label}
    fields = [
        field.with_metadata({"label": labels[field.name]}) if field.name in labels else field
        for field in arrow.schema
    ]
    content = pa.BufferOutputStream()
    schema = pa.schema(fields, arrow.schema.metadata)
    parquet.write_table(pa.Table.from_arrays(arrow.columns, schema=schema), content)
    path.write_bytes(content.getvalue())


_WRITERS: dict[str, Callable[[Path, pd.DataFrame, Domains, Dictionary], None]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".dta": write_stata,
    ".sav": write_spss,
}
