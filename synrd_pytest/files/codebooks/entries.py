"""A codebook's declarations, in the same terms for every format."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from synrd_pytest.files.cells import fold_name
from synrd_pytest.files.codebooks.branching import Condition
from synrd_pytest.files.dates import day_readings, day_text

Kind = Literal["whole", "number", "date"]

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_LONGEST_LABEL = 160


@dataclass(frozen=True)
class Entry:
    """One column. Whatever a program computed from the rows has been dropped.

    `categories` maps every possible value to its label, or to "". Otherwise `kind`, `low`, `high`
    and `step` give what is known of a range, with a date as text. `missing` holds the codes for
    "no answer". `remark` helps whoever has to complete the domain. `exclusion` is the reason why
    the column should never be released. The question is put only where `asked_if` holds, and a
    tick box is otherwise 0.
    """

    name: str
    label: str = ""
    categories: Mapping[Any, str] = field(default_factory=dict)
    is_ordered: bool = False
    kind: Kind | None = None
    low: float | str | None = None
    high: float | str | None = None
    step: float | None = None
    missing: Sequence[Any] = ()
    may_be_blank: bool = True
    is_weight: bool = False
    is_of_household: bool = False
    remark: str = ""
    exclusion: str = ""
    asked_if: Condition | None = None
    is_tick_box: bool = False


@dataclass(frozen=True)
class Description:
    """The entries of one table, which the codebook may know by the name of its `file`.

    `unit` is the column that tells people or households apart, if the codebook says so.
    """

    entries: Sequence[Entry]
    file: str = ""
    unit: str | None = None

    def of(self, names: Sequence[str]) -> dict[str, Entry]:
        """The entry for each of a header's names that has one, in this or a looser spelling."""
        exact = {entry.name: entry for entry in self.entries}
        loose = {fold_name(name): entry for name, entry in exact.items() if name not in names}
        found = {name: exact.get(name) or loose.get(fold_name(name)) for name in names}
        return {name: entry for name, entry in found.items() if entry}


def number_in(value: Any) -> float | None:
    """The finite number that a codebook's value spells, as an int if it is whole."""
    text = str(value).strip()
    if not _NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
        return None
    if text.lstrip("+-").isdigit():
        return int(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def day_in(value: Any) -> str | None:
    """The day that a codebook's value spells, if it spells just one."""
    days = {day for each in day_readings(str(value)).values() for day in each}
    return day_text(days.pop()) if len(days) == 1 else None


def one_line(text: Any) -> str:
    """A label on one line of moderate length."""
    line = " ".join(str(text or "").split())
    return line if len(line) <= _LONGEST_LABEL else f"{line[: _LONGEST_LABEL - 3]}..."
