"""An outline as markup. All its text is escaped here."""

import re
from collections.abc import Iterable, Mapping

from markupsafe import Markup, escape

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.report import words
from synrd_pytest.report.links import anchor
from synrd_pytest.report.outline import (
    Aside,
    Block,
    Command,
    Item,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    Text,
    spans,
)

_TAGS = {"strong": "b", "quiet": "small", "code": "code"}


def breakable(name: str) -> Markup:
    """A name that a narrow column folds between its words, or after a study's year."""
    places = r"(?<=_)|(?<=::)|(?<=\d\d)(?=[a-z]{2})"
    return Markup("<wbr>").join(map(unbroken, re.split(places, words.visible(name))))


def narrow(name: str) -> Markup:
    """A synthesizer's name over narrow columns, which also folds between a module and its class."""
    return Markup("<wbr>").join(map(breakable, re.split(r"(?<=[:.])(?=[^\W\d])", name)))


def unbroken(text: str) -> Markup:
    """Text in which no line ends inside a number such as 1e-13."""
    pieces = enumerate(re.split(r"((?<![\d.])-?[\d.]+e-\d+)", text))
    return Markup().join(_element("data", each) if at % 2 else each for at, each in pieces)


def inline(text: Text) -> Markup:
    """Text with its styles and links."""
    return Markup().join(map(_span, spans(text)))


def _span(span: Span | Aside) -> Markup:
    if isinstance(span, Aside):
        if not span.title:
            return " " + _element("span", inline(span.text), css="aside")
        content = _element("summary", span.title) + " " + inline(span.text)
        return " " + _element("details", content, css="inline")
    content = breakable(span.text)
    if span.link:
        content = _element("a", content, href=f"#{span.link}")
    return _element(_TAGS[span.style], content) if span.style else content


def _element(tag: str, content: str, **attributes: object) -> Markup:
    """An element with those of its attributes that have a value. `css` is its class."""
    named = Markup().join(
        Markup(' {}="{}"').format("class" if key == "css" else key.replace("_", "-"), value)
        for key, value in attributes.items()
        if value not in (None, "")
    )
    return Markup("<{0}{1}>{2}</{0}>").format(tag, named, escape(content))


class Writer:
    """Writes blocks. `places` numbers the runs, as the page's filters do."""

    def __init__(self, places: Mapping[SynthesizerRun, int]) -> None:
        self._places = places

    def __call__(self, blocks: Iterable[Block]) -> Markup:
        return Markup("\n").join(map(self._block, blocks))

    def _block(self, block: Block) -> Markup:
        match block:
            case Paragraph():
                return _element("p", inline(block.text), id=block.id, css=block.tone)
            case Item():
                content = _element("div", inline(block.text)) + self(block.blocks)
                return _element("div", content, css=f"item {block.tone or ''}".strip())
            case Command():
                quoted = (_element("span", words.visible(word)) for word in block.words)
                return _element("pre", Markup(" ").join(quoted), css="command")
            case Table():
                head = Markup().join(_element("th", inline(c), scope="col") for c in block.head)
                body = _element("tbody", Markup("\n").join(map(self._row, block.rows)))
                content = _element("thead", _element("tr", head)) + body
                table = _element("table", content, id=block.id, css="plain")
                return _element("div", table, css="scroll")
            case Section():
                tag, heading = ("details", "summary") if block.folded else ("section", "h2")
                title = _element(heading, inline(block.title)) if block.title else Markup()
                css = f"notice {block.tone}" if block.tone else "more" * block.folded
                return _element(tag, title + self(block.blocks), id=block.id, css=css)

    def _row(self, row: Row) -> Markup:
        name, *cells = map(inline, row.cells)
        content = _element("th", name, scope="row") + Markup().join(
            _element("td", c) for c in cells
        )
        run, study, finding = row.about
        return _element(
            "tr",
            content,
            css=row.tone,
            data_run=run and self._places.get(run),
            data_study=study and anchor(study),
            data_finding=finding and anchor(finding),
        )
