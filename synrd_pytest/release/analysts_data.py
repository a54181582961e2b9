"""Whether an analyst's `data=` may change the table that it reads. It is never loaded to see."""

import dis
import linecache
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from types import CodeType, FunctionType

import pandas as pd

from synrd_pytest.files.formats import is_table
from synrd_pytest.release.holdings import holdings_of
from synrd_pytest.run.collecting import Collected

CHANGES_THE_TABLE = (
    "its study's data= is code that may change the table, which cannot be done to the real one; "
    "give data= the released file's path, and choose rows or recode in the findings"
)


@dataclass(frozen=True)
class Loading:
    """What the code behind a study's `data=` shows. `files` are the names of the tables in it.

    `is_own_work` says that it reads a table, and does more than that. Copies have equal `code`.
    """

    files: frozenset[str] = frozenset()
    is_own_work: bool = False
    code: tuple[object, ...] = ()

    def changes(self, release: set[str], stewards: "Loading | None") -> bool:
        """Whether it works on a file named in `release`, or on any table but the steward's."""
        if not self.is_own_work or self == stewards:
            return False
        if stewards is None or release & self.files:
            return bool(release & self.files)
        return not (self.files and self.files <= stewards.files)


def loading_of(collected: Collected) -> Loading:
    """How a study gets its table, or both of its linked tables."""
    data = collected.study.data
    if not isinstance(data, Mapping):
        return _loading(data, collected)
    both = [_loading(each, collected) for each in data.values()]
    return Loading(
        frozenset(name for each in both for name in each.files),
        any(each.is_own_work for each in both),
        tuple(each.code for each in both),
    )


def _loading(data: object, collected: Collected) -> Loading:
    if isinstance(data, pd.DataFrame):
        source = source_of(collected)
        names = _tables_among(re.findall(r"""["']([^"'\n]+)["']""", source))
        return Loading(names, "read_" in source)
    if not callable(data):
        return Loading(_tables_among([data]))
    held = [each.value for each in holdings_of(data, "data")]
    codes = [each.__code__ for each in held if isinstance(each, FunctionType)]
    names = _tables_among(held)
    reads = bool(names) or any(map(_names_a_reader, codes))
    is_plain = isinstance(data, FunctionType) and _only_reads(data.__code__)
    return Loading(names, reads and not is_plain, tuple((e.co_code, e.co_names) for e in codes))


def source_of(collected: Collected) -> str:
    """The text of the files that hold a study and its findings."""
    functions = (each.function for each in collected.findings)
    paths = {str(collected.study.declared_in), *(each.__code__.co_filename for each in functions)}
    return "".join(line for path in paths for line in linecache.getlines(path))


def _tables_among(values: list[object]) -> frozenset[str]:
    paths = (Path(each) for each in values if isinstance(each, str | PurePath))
    return frozenset(path.name for path in paths if is_table(path))


def _names_a_reader(code: CodeType) -> bool:
    return any(name.startswith("read_") for name in code.co_names)


def _only_reads(code: CodeType) -> bool:
    """Whether a function returns its one call, of a reader, which it gives no options."""
    steps = [step.opname for step in dis.get_instructions(code)]
    is_one_call = steps.count("CALL") == 1 and steps[-2:] == ["CALL", "RETURN_VALUE"]
    return is_one_call and _names_a_reader(code) and not any("KW" in step for step in steps)
