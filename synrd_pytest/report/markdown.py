"""An outline as Markdown that fits in a pull request comment, whatever the run's size."""

import re
from collections.abc import Iterator, Sequence

from synrd_pytest.report import words
from synrd_pytest.report.outline import (
    Block,
    Command,
    Item,
    Paragraph,
    Section,
    Span,
    Table,
    Text,
    spans,
    walk,
)

# GitHub refuses a comment of more than 65,536 characters.
_LONGEST_VIEW = 65_000
# The characters for each section, which are halved until the whole fits.
_FIRST_ROOM = 12_000
_LONGEST_TEXT = 1000
_MARKUP = re.compile(
    r"""[\\`*\[\]<>|~&$]
    | (?<![^\W_])_ | _(?![^\W_])                # "_" inside a word is plain
    | :(?=//) | (?<=www)\.                      # would become a link
    | ^[-+#]                                    # would open a list or a heading
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERED = re.compile(r"^(\d+)([.)](?:\s|$))")
# GitHub finds mentions, issue numbers and emoji after it has undone any backslash.
_SUMMONS = re.compile(r"@(?=\w)|#(?=\d)|GH(?=-\d)|(?<![\w:]):(?=[\w+-]+:)", re.IGNORECASE)


def render(title: str, sections: Sequence[Section]) -> str:
    """The whole view. Each section has room of its own, so a flood cannot push out another."""
    targets = {each.id for each in walk(sections) if isinstance(each, Item) and each.id}
    room = _FIRST_ROOM
    while True:
        parts = [_Writer(room, targets).section(each) for each in sections]
        view = "\n\n".join([f"## {text(title)}", *parts]) + "\n"
        if len(view) <= _LONGEST_VIEW or not room:
            return view
        room //= 2


def text(words_of_user: str) -> str:
    """Text on one line, which no Markdown reader takes for markup."""
    line = words.shortened(words_of_user, _LONGEST_TEXT)
    escaped = _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))
    return _SUMMONS.sub(r"\g<0>&#8288;", escaped)


def _code(line: str) -> str:
    line = words.shortened(line, _LONGEST_TEXT)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"`{line}`" if fence == "`" else f"{fence} {line} {fence}"


def _anchor(address: str) -> str:
    """An address in the characters that a host leaves alone. Any other is spelled in hex."""
    parts = address.split("::", 1)
    spelled = (re.sub(r"[^a-z0-9_]", lambda found: f"-{ord(found[0]):x}-", each) for each in parts)
    return "--".join(["finding", *spelled])


class _Writer:
    """Writes the entries of one section until its room is spent, and counts the rest."""

    def __init__(self, room: int, targets: set[str]) -> None:
        self._room, self._targets, self._left_out = room, targets, 0

    def section(self, section: Section) -> str:
        lines = list(self._blocks(section.blocks))
        if self._left_out:
            lines += ["", words.left_out(self._left_out)]
        body = "\n".join(lines).strip()
        if section.folded:
            return f"<details><summary>{section.title}</summary>\n\n{body}\n\n</details>"
        return f"### {text(section.title)}\n\n{body}".strip() if section.title else body

    def _blocks(self, blocks: Sequence[Block]) -> Iterator[str]:
        for before, block in zip([None, *blocks], blocks, strict=False):
            if lines := list(self._block(block)):
                is_in_a_list = isinstance(before, Item) and isinstance(block, Item)
                yield from lines if is_in_a_list else ["", *lines]

    def _block(self, block: Block) -> Iterator[str]:
        if self._room < 0:
            self._left_out += len(block.rows) if isinstance(block, Table) else 1
            return
        match block:
            case Paragraph():
                line = self._text(block.text)
                is_marked = block.tone == "strong" and "**" not in line
                yield from self._fitting(f"**{line}**" if is_marked else line)
            case Command():
                yield from self._fitting(_code(" ".join(block.words)))
            case Item():
                target = f' <a name="{_anchor(block.id)}"></a>' if block.id else ""
                if lines := self._fitting(f"- {self._text(block.text)}{target}"):
                    yield from lines
                    for each in block.blocks:
                        inner = each if isinstance(each, Item | Command) else _as_item(each)
                        dash = "- " * isinstance(each, Command)
                        yield from (f"  {dash}{line}" for line in self._block(inner))
            case Table():
                yield from (self._row(block.head), "| --- " * len(block.head) + "|")
                for row in block.rows:
                    yield from self._fitting(self._row(row.cells) if self._room >= 0 else "")
            case Section():
                yield from self._block(_as_item(block))

    def _fitting(self, line: str) -> list[str]:
        self._room -= len(line) + 1
        self._left_out += self._room < 0
        return [line] if self._room >= 0 else []

    def _row(self, cells: Sequence[Text]) -> str:
        return f"| {' | '.join(map(self._text, cells))} |"

    def _text(self, content: Text) -> str:
        own = (each for each in spans(content) if isinstance(each, Span))
        return "".join(map(self._span, own)).strip()

    def _span(self, span: Span) -> str:
        inner = _code(span.text) if span.style == "code" else text(span.text)
        if not inner:
            return " " * bool(span.text)
        if span.link in self._targets:
            inner = f"[{inner}](#{_anchor(span.link)})"
        if span.style == "strong":
            inner = f"**{inner}**"
        return " " * span.text[0].isspace() + inner + " " * span.text[-1].isspace()


def _as_item(block: Paragraph | Table | Section) -> Item:
    """Inside a list, everything is an entry of it."""
    if isinstance(block, Table):
        return Item(", ".join(block.head), [Item(row.cells) for row in block.rows])
    return Item(block.text) if isinstance(block, Paragraph) else Item(block.title, block.blocks)
