"""An outline as text: lines of at most 80 columns, each with a style."""

import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from synrd_pytest.report import words
from synrd_pytest.report.outline import (
    Block,
    Command,
    Item,
    Paragraph,
    Section,
    Table,
    Text,
    Tone,
    plain,
)

WIDTH = 80
_MOST_FOLDED_ENTRIES = 10
# A table that leaves its names less room is split, and one with a wider cell is written row by row.
_LEAST_FOR_NAMES, _WIDEST_CELL = 24, 30

Style = Literal["bold", "red", "green", "yellow"] | None
_STYLES: dict[Tone, Style] = {"strong": "bold", "good": "green", "warn": "yellow", "bad": "red"}


class Line(NamedTuple):
    text: str
    style: Style = None


def lines(blocks: Iterable[Block], *, spaced: bool = False) -> list[Line]:
    """The blocks in turn. If they are `spaced`, a blank line stands between them."""
    gap = [Line("")] * spaced
    return [line for block in blocks for line in (*gap, *_block(block, 0, None))][len(gap) :]


def render(blocks: Iterable[Block], *, spaced: bool = False) -> str:
    """The same with no styles."""
    return "\n".join(line.text for line in lines(blocks, spaced=spaced))


def show(blocks: Iterable[Block], *, spaced: bool = False) -> None:
    """Print blocks, spelling out what the output cannot encode, as a pipe on Windows cannot ε."""
    encoding = sys.stdout.encoding or "utf-8"
    print(render(blocks, spaced=spaced).encode(encoding, "backslashreplace").decode(encoding))


def _block(block: Block, indent: int, most: int | None) -> Iterator[Line]:
    match block:
        case Paragraph():
            yield from _wrapped(block.text, block.tone, indent)
        case Item():
            yield from _wrapped(block.text, block.tone, indent)
            for each in block.blocks:
                yield from _block(each, indent + 2, most)
        case Command():
            yield from _command(block.words, indent)
        case Table():
            yield from _table(Table(block.head, block.rows[:most]), indent)
            yield from _left_out(block.rows, most, indent)
        case Section():
            most = _MOST_FOLDED_ENTRIES if block.folded else most
            yield from _wrapped(block.title, block.tone or "strong", indent)
            for each in block.blocks[:most]:
                is_inset = bool(block.title) and not isinstance(each, Table)
                yield from _block(each, indent + 2 * is_inset, most)
            yield from _left_out(block.blocks, most, indent + 2)


def _left_out(entries: Sequence[object], most: int | None, indent: int) -> list[Line]:
    count = 0 if most is None else len(entries[most:])
    return _wrapped(words.left_out(count), None, indent) if count else []


def _printable(text: Text) -> str:
    """Text on one line, with control characters shown and not obeyed."""
    return words.visible(" ".join(plain(text).split()))


def _wrapped(text: Text, tone: Tone, indent: int) -> list[Line]:
    folded = textwrap.wrap(
        _printable(text),
        WIDTH,
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + 2),
        break_on_hyphens=False,
    )
    return [Line(line, _STYLES.get(tone)) for line in folded]


def _command(quoted: Sequence[str], indent: int) -> Iterator[Line]:
    """A command that can be pasted into a shell, so it is folded only between its words."""
    line = " " * indent + quoted[0]
    for word in map(words.visible, quoted[1:]):
        if len(f"{line} {word} \\") > WIDTH:
            yield Line(f"{line} \\")
            line = " " * (indent + 1)
        line += f" {word}"
    yield Line(line)


def _table(table: Table, indent: int) -> Iterator[Line]:
    """Columns that do not fit go into further blocks, each of which repeats the names."""
    rows = [
        list(map(_printable, cells)) for cells in (table.head, *(row.cells for row in table.rows))
    ]
    if any(len(cell) > _WIDEST_CELL for row in rows for cell in row[1:]):
        yield from _row_by_row(table, indent)
        return
    room = WIDTH - indent
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    spare = room - sum(width + 1 for width in widths[1:])
    longest = spare if spare >= _LEAST_FOR_NAMES else room - _WIDEST_CELL - 1
    if widths[0] > longest:
        # The corner may name the run or the budget, so it gets a line of its own.
        yield from _wrapped(rows[0][0], "strong", indent)
        rows[0][0] = ""
        widths[0] = max(len(row[0]) for row in rows)
    if widths[0] > longest:
        yield from _row_by_row(table, indent)
        return
    blocks: list[list[int]] = [[0]]
    for at in range(1, len(widths)):
        if sum(widths[each] + 1 for each in blocks[-1]) + widths[at] > room:
            blocks.append([0])
        blocks[-1].append(at)
    styles: list[Style] = ["bold", *(_STYLES.get(row.tone) for row in table.rows)]
    for columns in blocks:
        for row, style in zip(rows, styles, strict=True):
            cells = [row[at].ljust(widths[at]) for at in columns]
            yield Line((" " * indent + " ".join(cells)).rstrip(), style)


def _row_by_row(table: Table, indent: int) -> Iterator[Line]:
    for row in table.rows:
        name, *cells = map(_printable, row.cells)
        yield from _wrapped(name, row.tone, indent + 2)
        for label, cell in zip(table.head[1:], cells, strict=True):
            yield from _wrapped(cell and f"{label}: {cell}", None, indent + 4)
