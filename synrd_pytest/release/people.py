"""The check that a release protects whole people, or that its author chose to protect rows."""

from pathlib import Path

import pandas as pd

from synrd_pytest.domains.schema import some
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.formats import open_sheet
from synrd_pytest.files.header import locate
from synrd_pytest.files.records import load_records
from synrd_pytest.files.sheet import StoredColumn
from synrd_pytest.files.table import stored_columns
from synrd_pytest.scaffold.people import may_hold_people, repeating_ids
from synrd_pytest.study.linked import Linked
from synrd_pytest.study.sources import Download
from synrd_pytest.study.study import Source, Study


def check_unit(study: Study, source: Source) -> None:
    """Refuse a limit on rows that is not stated, and a repeated id where no unit is chosen.

    `source` is what `Study.source` gave. Of its columns, only those that may be ids are loaded.
    """
    if study.unit and study.unit.max_rows is ...:
        raise SynrdError(
            f"study {study.id}: max_rows is not stated yet. In place of the three dots, write the "
            f"most rows that one {study.unit.id!r} may contribute, going by the codebook or the "
            "design of the study and not by the rows"
        )
    if study.is_unit_chosen or isinstance(source, Linked):
        return
    if ids := repeating_ids(_id_columns(study, source)):
        others = f". Values also repeat in {some([each.id for each in ids[1:]])}" if ids[1:] else ""
        raise SynrdError(f"study {study.id}: {ids[0].choice()}{others}")


def _id_columns(study: Study, source: Path | pd.DataFrame) -> dict[str, StoredColumn]:
    if isinstance(source, pd.DataFrame):
        return _ids_in_frame(source)
    if isinstance(study.data, Download):
        return _ids_in_frame(pd.read_csv(source, sep="\t", dtype=str))
    stored = list(stored_columns(study.columns))
    with open_sheet(source, stored) as sheet:
        ids = {name.strip(): at for at, name in enumerate(sheet.names) if may_hold_people(name, at)}
        if not ids:
            return {}
        # It takes a second column to tell a header that comes again from an id that does.
        declared = locate(stored, sheet.names, sheet.source)[-1]
        positions = list(dict.fromkeys([*ids.values(), declared]))
        columns, _ = load_records(sheet, positions, may_be_empty=False)
    return dict(zip(ids, columns, strict=False))


def _ids_in_frame(frame: pd.DataFrame) -> dict[str, StoredColumn]:
    levels = {
        str(name): StoredColumn(pd.Series(frame.index.get_level_values(at)))
        for at, name in enumerate(frame.index.names)
        if name is not None and may_hold_people(str(name), at)
    }
    return levels | {
        str(name): StoredColumn(frame.iloc[:, at])
        for at, name in enumerate(frame.columns)
        if may_hold_people(str(name), at) and _is_plain(frame.iloc[:, at])
    }


def _is_plain(column: pd.Series) -> bool:
    """Whether a column holds single values. One of lists or dicts is no id."""
    return column.dtype != object or all(map(pd.api.types.is_hashable, column))
