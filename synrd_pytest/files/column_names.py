"""The column names that Stata and SPSS would reject, or change on opening a file."""

import re
import unicodedata
from collections.abc import Collection, Mapping

from synrd_pytest.errors import SynrdError

_SPSS_WORDS = re.compile("ALL|AND|BY|EQ|GE|GT|LE|LT|NE|NOT|OR|TO|WITH", re.IGNORECASE)
_STATA_WORDS = re.compile(
    r"_(all|b|coef|cons|n|N|pi|pred|rc|se|skip)|_r_(b|ci|cri|crlb|crub|df|lb|p|se|ub|z|z_abs)"
    r"|byte|double|float|if|in|int|long|str[1-9]\d*|strL|using|with"
    # These are reserved in Stata's matrix language, and pandas does not write them.
    r"|aggregate|array|boolean|break|case|catch|class|colvector|complex|const|continue|default"
    r"|delegate|delete|do|else|eltypedef|end|enum|explicit|export|external|for|friend|function"
    r"|global|goto|inline|local|NULL|pragma|protected|quad|rowvector|short|typedef|typename|virtual"
)
_SPSS_NAME_BYTES = 64
_STATA_NAME_LENGTH = 32


def check_spss_names(names: Collection[str]) -> None:
    """Refuse, in one message, every name that an SPSS file cannot keep."""
    faults = {name: _spss_fault(name) for name in names}
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(unicodedata.normalize("NFKD", name).casefold(), []).append(name)
    for group in alike.values():
        for name in group[1:]:
            faults[name] = faults[name] or f"differs from {group[0]!r} only in case"
    _refuse("SPSS", faults)


def check_stata_names(names: Collection[str]) -> None:
    """Refuse, in one message, every name that a Stata file cannot keep."""
    _refuse("Stata", {name: _stata_fault(name) for name in names})


def _spss_fault(name: str) -> str | None:
    if _SPSS_WORDS.fullmatch(name):
        return "is a reserved word"
    if len(name.encode()) > _SPSS_NAME_BYTES:
        return f"is longer than {_SPSS_NAME_BYTES} bytes"
    if not name[:1].isalpha():
        return "does not start with a letter"
    if name.endswith("."):
        return "ends in a full stop"
    return next((f"has {c!r}" for c in name if not (_is_in_words(c) or c in "._$#@")), None)


def _stata_fault(name: str) -> str | None:
    if _STATA_WORDS.fullmatch(name):
        return "is a reserved word"
    if len(name) > _STATA_NAME_LENGTH:
        return f"is longer than {_STATA_NAME_LENGTH} characters"
    if not (name[:1].isalpha() or name.startswith("_")):
        return "does not start with a letter or '_'"
    return next(
        (f"has {c!r}" for c in name if c in "ªµº" or not (_is_in_words(c) or c == "_")), None
    )


def _is_in_words(character: str) -> bool:
    """Whether it is a letter, a digit, or a mark that combines with a letter."""
    return unicodedata.category(character).startswith(("L", "Nd", "Mn", "Mc"))


def _refuse(program: str, faults: Mapping[str, str | None]) -> None:
    if found := [f"{name!r} ({fault})" for name, fault in faults.items() if fault]:
        what = "name" if len(found) == 1 else "names"
        raise SynrdError(
            f"{program} does not allow the column {what} {', '.join(found)}; "
            "rename in the data and in columns=, or write .csv or .parquet"
        )
