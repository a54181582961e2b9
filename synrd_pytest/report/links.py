"""Addresses inside a report, and sentences that link to what they are about."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote

from synrd_pytest.labels import SynthesizerRun, counting, epsilon_label
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report import words
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.outline import Aside, Span, Text, joined, prose
from synrd_pytest.results.document import Notice


def anchor(name: str) -> str:
    """A name as it stands in an id or an address, which is the same in every report."""
    return quote(name, safe=":", errors="backslashreplace")


def column_anchor(study: str, column: str) -> str:
    """The address of a column's distribution."""
    return f"{anchor(study)}/{anchor(column)}"


def finding_link(name: str) -> Span:
    """A finding's name, which leads to it."""
    return Span(name, link=anchor(name))


class Linker:
    """Writes notices with links to the findings, columns and runs that they are about."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._names = {row.name for row in grid.rows}
        self._mention = words.mentions(self._names)

    def notices(self, notices: Iterable[Notice]) -> list[Text]:
        """One line for each notice. Those that differ in the budget alone are said once."""
        alike = grouped(notices, lambda each: (each["synthesizer"], each["text"]))
        return [[self._runs(same), self.about(same)] for same in alike.values()]

    def about(self, same: list[Notice]) -> Text:
        """What some notices with one text say, without their run."""
        text = same[0]["text"]
        findings = dict.fromkeys(name for each in same for name in each["findings"])
        known = [name for name in findings if name in self._names]
        parts = [self.sentence(text), *self._columns(same[0])]
        if set(known) - set(self._mention.findall(text)):
            title = f"(list {counting(len(known), 'finding')})"
            parts.append(Aside(title, joined(map(finding_link, known))))
        return parts

    def sentence(self, text: str) -> Text:
        """A sentence in which each finding's name is a link."""
        pieces = enumerate(self._mention.split(text))
        return [finding_link(each) if at % 2 else prose(each) for at, each in pieces]

    def _columns(self, notice: Notice) -> Iterator[Text]:
        drawn = [
            Span(column, link=column_anchor(study, column))
            for column in notice["columns"]
            for study in notice["studies"]
            if column in self._grid.levels(study)
        ]
        if drawn:
            yield Aside("", ["(see the distribution of ", *joined(drawn), ")"])

    def _runs(self, same: list[Notice]) -> Text:
        grid, name = self._grid, same[0]["synthesizer"]
        if not name:
            return ""
        runs = list(dict.fromkeys(SynthesizerRun(name, e["epsilon"]) for e in same if e["epsilon"]))
        address = ""
        if grid.rows and runs and {*runs} <= {*grid.runs}:
            address = f"map?synthesizer={anchor(name)}"
            if len(runs) == 1:
                address += f"&epsilon={anchor(epsilon_label(runs[0].epsilon))}"
        return [Span(grid.labels(runs) or name, link=address), ": "]
