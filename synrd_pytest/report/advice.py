"""What to do about one finding: who keeps it, which columns were off, and how to plan for it."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from synrd_pytest.labels import SynthesizerRun, listed
from synrd_pytest.parity.rates import grouped, reaches
from synrd_pytest.report import words
from synrd_pytest.report.commands import PlanCommands
from synrd_pytest.report.grid import FindingRow, Grid
from synrd_pytest.report.outline import Text, joined
from synrd_pytest.report.quality import linked, qualities
from synrd_pytest.results.document import CEILING

PLAN_DOES = "finds the rows or the budget that a finding needs"
_MOST_COLUMNS = 3


class Advice(NamedTuple):
    """Sentences, of which `columns` may be empty, and the quoted words of a command, if any."""

    run: SynthesizerRun
    kept: str
    columns: Text
    plan: list[str]


class Adviser:
    """Advice on the findings of one document."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._commands = PlanCommands(grid)
        self.qualities = qualities(grid)

    def on(self, row: FindingRow, run: SynthesizerRun) -> Advice | None:
        """Advice on a finding under one run, if it holds on the real table and was scored."""
        return next((each for each in self.under_each(row) if each.run == run), None)

    def under_each(self, row: FindingRow) -> list[Advice]:
        """Advice under every run. The best of those nearest to ε = 1 that fall short is first."""
        runs = filter(row.cells.__contains__, self._grid.runs)
        scored = [each for each in runs if row.cells[each]["per_fit"]]
        if not scored or row.about["verdict"] == "unreplicated":
            return []
        judged = self._grid.without_controls(scored)

        def interest(run: SynthesizerRun) -> tuple[bool, bool, float, float]:
            result = row.cells[run]
            is_kept, rate = result["verdict"] == "reproduced", result["conclusion_rate"] or 0.0
            return run not in judged, is_kept, abs(math.log(run.epsilon)), -rate

        kept = " ".join(self._kept(row, judged))
        return [
            Advice(run, kept, self._columns(row, run), self._commands.for_result(row.cells[run]))
            for run in sorted(scored, key=interest)
        ]

    def _kept(self, row: FindingRow, runs: list[SynthesizerRun]) -> Iterator[str]:
        grid = self._grid
        verdicts = grouped(runs, lambda run: row.cells[run]["verdict"])
        if "reproduced" in verdicts:
            yield f"Reproduced by {grid.labels(verdicts['reproduced'])}."
        if "drifted" in verdicts:
            yield f"Its conclusion alone is kept by {grid.labels(verdicts['drifted'])}."
        if not verdicts.keys() & {"reproduced", "drifted"}:
            best = max(runs, key=lambda run: row.cells[run]["conclusion_rate"] or 0.0)
            rate = words.rate(row.cells[best]["conclusion_rate"])
            is_close = len(runs) > 1 and row.cells[best]["conclusion_rate"]
            closest = f"; the closest is {grid.label(best)}, with {rate}" if is_close else ""
            yield f"No synthesizer or budget of this run keeps it{closest}."
            ceiling = grid.conclusion_rates(row, of=CEILING)
            if ceiling and not reaches(fmean(ceiling), grid.threshold):
                yield "The ceiling loses it too, so it may need more rows."
        if costly := listed(name for each in row.cells.values() for name in each["costly_bins"]):
            yield f"The bins of {costly} cost it even with no noise."

    def _columns(self, row: FindingRow, run: SynthesizerRun) -> Text:
        study, used = row.cells[run]["study"], row.cells[run]["columns"]
        quality = self.qualities.get((study, run))
        if not quality:
            return ""
        own = [column for column in quality.columns if column.name in used]
        whose = "Columns" if own else "The study's columns"
        text = joined(linked(study, each) for each in (own or quality.columns)[:_MOST_COLUMNS])
        paired = [column for column in quality.in_pairs if column.name in used or not own]
        if paired and paired[0].error:
            text += ["; in pairs, ", linked(study, paired[0])]
        under = f" under {self._grid.label(run)}" if len(self._grid.runs) > 1 else ""
        return [f"{whose} furthest off{under}: ", text, "."]
