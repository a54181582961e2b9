"""What to do about one finding: who keeps it, which columns were off, and how to plan for it."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from synrd_pytest.labels import SynthesizerRun, listed
from synrd_pytest.parity.rates import grouped, reaches
from synrd_pytest.report import words
from synrd_pytest.report.grid import FindingRow, Grid
from synrd_pytest.report.plan_command import PlanCommands
from synrd_pytest.report.quality import qualities
from synrd_pytest.results.document import CEILING

PLAN_DOES = "finds the rows or the budget that a finding needs"
_MOST_COLUMNS = 3


class Advice(NamedTuple):
    """Sentences, of which `columns` may be empty, and the quoted words of a command, if any."""

    kept: str
    columns: str
    plan: list[str]


class Adviser:
    """Advice on the findings of one document."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._commands = PlanCommands(grid)
        self.qualities = qualities(grid)

    def on(self, row: FindingRow, run: SynthesizerRun | None = None) -> Advice | None:
        """Advice on a finding that holds on the real table and was scored.

        It is about `run`, or else the best of the runs nearest to ε = 1 that fall short.
        """
        runs = filter(row.cells.__contains__, self._grid.runs)
        scored = [each for each in runs if row.cells[each]["per_fit"]]
        if not scored or row.about["verdict"] == "unreplicated":
            return None
        judged = self._grid.without_controls(scored)

        def interest(each: SynthesizerRun) -> tuple[bool, float, float]:
            result = row.cells[each]
            is_kept = result["verdict"] == "reproduced"
            return is_kept, abs(math.log(each.epsilon)), -(result["conclusion_rate"] or 0.0)

        run = run or min(judged, key=interest)
        kept = " ".join(self._kept(row, judged))
        return Advice(kept, self._columns(row, run), self._commands.for_result(row.cells[run]))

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

    def _columns(self, row: FindingRow, run: SynthesizerRun) -> str:
        quality, used = self.qualities.get((row.about["study"], run)), row.cells[run]["columns"]
        if not quality:
            return ""
        own = [column for column in quality.columns if column.name in used]
        whose = "Columns" if own else "The study's columns"
        text = ", ".join(map(str, (own or quality.columns)[:_MOST_COLUMNS]))
        paired = [column for column in quality.in_pairs if column.name in used or not own]
        if paired and paired[0].error:
            text += f"; in pairs, {paired[0]}"
        under = f" under {self._grid.label(run)}" if len(self._grid.runs) > 1 else ""
        return f"{whose} furthest off{under}: {text}."
