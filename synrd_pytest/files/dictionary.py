"""Reading the dictionary of a study's source file. Nothing in it comes from the rows."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from synrd_pytest.files.formats import open_sheet, suffix_of
from synrd_pytest.files.header import locate
from synrd_pytest.files.readstat import READSTAT
from synrd_pytest.files.spelling import fold_name
from synrd_pytest.files.variables import Dictionary, Variable

__all__ = ["Dictionary", "Variable", "read_dictionary"]


def read_dictionary(source: Path | pd.DataFrame, names: Collection[str]) -> Dictionary:
    """What the header of a Stata, SPSS or SAS file says of these columns.

    Any other source says nothing. A name that the file does not have is passed over.
    """
    if isinstance(source, pd.DataFrame) or suffix_of(source) not in READSTAT:
        return {}
    with open_sheet(source) as sheet:
        unclaimed = {fold_name(name) for name in sheet.names if name not in names}
        present = [name for name in names if name in sheet.names or fold_name(name) in unclaimed]
        positions = locate(present, sheet.names, sheet.source)
        return {name: sheet.variable(at) for name, at in zip(present, positions, strict=True)}
