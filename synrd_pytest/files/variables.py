"""What a file's header says of its columns, as far as a release may repeat it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Variable:
    """One column's entry. It has no width or storage type, since programs fit those to the rows.

    `missing_ranges` hold the codes that are declared to mean "missing", and `missing_labels` the
    value labels of those codes. `style` is the name of a number format, as SPSS spells it.
    """

    label: str = ""
    missing_ranges: tuple[tuple[Any, Any], ...] = ()
    missing_labels: Mapping[Any, str] = field(default_factory=dict)
    style: str = "F"
    decimals: int | None = None


Dictionary = Mapping[str, Variable]
