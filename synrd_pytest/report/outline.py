"""What a report is made of, whatever its format: sections, paragraphs, items, tables and commands.

A plain string is never markup, so users' text stays text in every format.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.results.document import CEILING, FLOOR

Tone = Literal["strong", "quiet", "good", "warn", "bad"] | None

# Sentences hold users' names too, so only this package's commands, options and controls are code.
_CODE = re.compile(
    rf"(?<![^\s(])`((?:synrd |pytest |--syn)[^`\n]+|{FLOOR}|{CEILING})`(?![^\s.,;:)])"
)


@dataclass(frozen=True)
class Span:
    """Some words with a style, or with a `link` to an address in the report."""

    text: str
    style: Literal["strong", "quiet", "code"] | None = None
    link: str = ""


@dataclass(frozen=True)
class Aside:
    """Words that a page folds away inside a line, and that other formats leave out."""

    title: str
    text: "Text"


Text: TypeAlias = str | Span | Aside | Sequence["Text"]


class About(NamedTuple):
    """What a row is about, by which a page filters it."""

    run: SynthesizerRun | None = None
    study: str | None = None
    finding: str | None = None


@dataclass(frozen=True)
class Paragraph:
    text: Text
    tone: Tone = None
    id: str = ""


@dataclass(frozen=True)
class Item:
    """An entry of a list, and what stands under it."""

    text: Text
    blocks: Sequence["Block"] = ()
    tone: Tone = None
    id: str = ""


class Row(NamedTuple):
    """The first cell names the row."""

    cells: Sequence[Text]
    tone: Tone = None
    about: About = About()


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Row]
    id: str = ""


@dataclass(frozen=True)
class Command:
    """The words of a command, each quoted for a shell."""

    words: Sequence[str]


@dataclass(frozen=True)
class Section:
    """Blocks under a heading, if it has one. A reader may pass over one that is `folded`."""

    id: str
    title: str
    blocks: Sequence["Block"]
    tone: Tone = None
    folded: bool = False


Block: TypeAlias = Paragraph | Item | Table | Command | Section


def section(
    id: str, title: str, blocks: Iterable[Block], tone: Tone = None, *, folded: bool = False
) -> list[Section]:
    """A section, or none if it would be empty."""
    content = list(blocks)
    return [Section(id, title, content, tone, folded)] if content else []


def prose(sentence: str) -> list[Text]:
    """A sentence in which this package's commands stand between backticks. Others stay text."""
    pieces = enumerate(_CODE.split(sentence))
    return [Span(piece, "code") if at % 2 else piece for at, piece in pieces if piece]


def paragraphs(*sentences: str, tone: Tone = None) -> list[Paragraph]:
    """A paragraph for each of these sentences that is not empty."""
    return [Paragraph(prose(each), tone) for each in sentences if each]


def joined(parts: Iterable[Text], separator: str = ", ") -> list[Text]:
    """Texts with a separator between them."""
    return [piece for part in parts for piece in (separator, part)][1:]


def spans(text: Text) -> Iterator[Span | Aside]:
    """The pieces of a text, in order."""
    if isinstance(text, str):
        yield Span(text)
    elif isinstance(text, Span | Aside):
        yield text
    else:
        for part in text:
            yield from spans(part)


def plain(text: Text) -> str:
    """A text's words alone, with its commands between backticks."""
    own = (each for each in spans(text) if isinstance(each, Span))
    return "".join(f"`{each.text}`" if each.style == "code" else each.text for each in own)


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Every block, and those inside it."""
    for block in blocks:
        yield block
        if isinstance(block, Section | Item):
            yield from walk(block.blocks)
