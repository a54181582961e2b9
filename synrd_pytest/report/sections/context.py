"""What the sections of one report share."""

from functools import cached_property

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.report.advice import Adviser
from synrd_pytest.report.answer import Answer, answer_of
from synrd_pytest.report.cautions import Cautions, cautions_of
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.links import Linker
from synrd_pytest.report.outline import Span, Text


class Context:
    """Each part is worked out when it is first needed. `saved_as` names the results file."""

    def __init__(self, grid: Grid, saved_as: str | None = None) -> None:
        self.grid, self.document, self.saved_as = grid, grid.document, saved_as

    @cached_property
    def answer(self) -> Answer:
        return answer_of(self.grid)

    @cached_property
    def adviser(self) -> Adviser:
        return Adviser(self.grid)

    @cached_property
    def cautions(self) -> Cautions:
        return cautions_of(self.document)

    @cached_property
    def linker(self) -> Linker:
        return Linker(self.grid)

    def run_cell(self, run: SynthesizerRun, before: str = "") -> Text:
        """The name of a row that is about a run."""
        name = before + self.grid.names[run.synthesizer]
        return [name, " ", Span(f"at {self.grid.budgets([run.epsilon])}", "quiet")]
