"""Addresses inside the page, and sentences as markup. All text is escaped here."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from markupsafe import Markup, escape

from synrd_pytest.labels import SynthesizerRun, epsilon_label
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report import words
from synrd_pytest.report.grid import Grid
from synrd_pytest.results.document import Notice

_LINK = Markup('<a href="#{}">{}</a>')


def anchor(name: str) -> str:
    """A name as it stands in an id or an address, which is the same in every report."""
    return quote(name, safe=":", errors="backslashreplace")


def breakable(name: str) -> Markup:
    """A name that a narrow column folds between its words, or after a study's year."""
    return Markup("<wbr>").join(re.split(r"(?<=_)|(?<=\d\d)(?=[a-z])", words.visible(name)))


def prose(sentence: str) -> Markup:
    """A sentence with its commands as code."""
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if is_code else escape(piece)
        for piece, is_code in words.prose_and_code(words.visible(sentence))
    )


class Linker:
    """Writes notices with links to the findings and runs that they are about."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._names = {row.name for row in grid.rows}
        self._mention = words.mentions(self._names)

    def notices(self, notices: Iterable[Notice]) -> list[Markup]:
        """One line for each notice. Those that differ in the budget alone are said once."""
        alike = grouped(notices, lambda each: (each["synthesizer"], each["text"]))
        return [Markup(" ").join(self._parts(same)) for same in alike.values()]

    def sentence(self, text: str) -> Markup:
        """A sentence in which each finding's name is a link."""
        pieces = enumerate(self._mention.split(text))
        return Markup().join(self._link(each) if at % 2 else prose(each) for at, each in pieces)

    def _link(self, name: str) -> Markup:
        return _LINK.format(anchor(name), words.visible(name))

    def _parts(self, same: list[Notice]) -> Iterator[Markup]:
        name, text = same[0]["synthesizer"], same[0]["text"]
        if name:
            runs = [SynthesizerRun(name, each["epsilon"]) for each in same if each["epsilon"]]
            yield self._runs(name, list(dict.fromkeys(runs))) + ":"
        yield self.sentence(text)
        named = self._mention.findall(text)
        about = dict.fromkeys(finding for each in same for finding in each["findings"])
        if others := [each for each in about if each in self._names and each not in named]:
            title = words.counting(len(others), "more finding" if named else "finding")
            links = Markup(", ").join(map(self._link, others))
            yield Markup('<details class="inline"><summary>{}</summary>{}</details>').format(
                title, links
            )

    def _runs(self, name: str, runs: list[SynthesizerRun]) -> Markup:
        label = prose(self._grid.labels(runs) or name)
        if not self._grid.rows or not runs or not {*runs} <= {*self._grid.runs}:
            return Markup("<b>{}</b>").format(label)
        address = f"map?synthesizer={anchor(name)}"
        if len(runs) == 1:
            address += f"&epsilon={anchor(epsilon_label(runs[0].epsilon))}"
        return _LINK.format(address, label)
