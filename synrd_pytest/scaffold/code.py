"""Python source in the style of the usual formatters, and numbers that read well in it."""

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

WIDTH = 88
INDENT = "    "


@dataclass(frozen=True)
class Brackets:
    """Items between brackets: on one line if they fit, and otherwise each on its own line."""

    start: str
    items: "list[str | Brackets]"
    end: str

    def __str__(self) -> str:
        return self.start + ", ".join(map(str, self.items)) + self.end

    def after(self, prefix: str) -> "Brackets":
        """The same with text in front, such as a keyword or a key."""
        return Brackets(prefix + self.start, self.items, self.end)


def lines(code: str | Brackets, depth: int = 0, tail: str = "") -> list[str]:
    """The lines of `code`, indented `depth` times and followed by `tail`."""
    indent = INDENT * depth
    flat = f"{indent}{code}{tail}"
    if isinstance(code, str) or _width(flat) <= WIDTH:
        return [flat]
    inner = [line for item in code.items for line in lines(item, depth + 1, ",")]
    return [indent + code.start, *inner, indent + code.end + tail]


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def literal(value: Any) -> str:
    """A number, boolean or text as Python spells it."""
    if not isinstance(value, str):
        return repr(value).replace("e+", "e")
    quote = "'" if value.count('"') > value.count("'") else '"'
    return quote + _escaped(value.replace("\\", "\\\\")).replace(quote, "\\" + quote) + quote


def listing(values: Iterable[Any]) -> Brackets:
    """A list or a dict of plain values."""
    if isinstance(values, Mapping):
        return Brackets("{", [f"{literal(k)}: {literal(v)}" for k, v in values.items()], "}")
    return Brackets("[", [literal(value) for value in values], "]")


def comment(text: str, depth: int = 0) -> list[str]:
    """Text as a comment."""
    start = INDENT * depth + "# "
    return textwrap.wrap(_escaped(text), WIDTH, initial_indent=start, subsequent_indent=start)


def docstring(sentence: str) -> list[str]:
    """A function's docstring."""
    safe = _escaped(" ".join(sentence.split())).replace("\\", "/").replace('"', "'")
    wrapped = textwrap.wrap(safe, WIDTH - 10)
    return [INDENT + line for line in ('"""' + "\n".join(wrapped) + '"""').split("\n")]


def _escaped(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def tidy(number: float) -> float:
    """A number without the dust of floating point, and as an int if it is whole."""
    if abs(number) < 2**53 and number == int(number):
        return int(number)
    number = float(f"{number:.15g}")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def unit_of(size: float) -> float:
    """The power of ten at the first digit of a positive number."""
    return 10.0 ** math.floor(math.log10(size))
