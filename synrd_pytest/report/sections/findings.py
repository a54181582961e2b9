"""Single findings: the worst, the hardest and easiest, and the coverage of their intervals."""

from collections.abc import Iterator

from synrd_pytest.labels import SynthesizerRun, counting
from synrd_pytest.parity.measurements import StatisticRecord
from synrd_pytest.report import words
from synrd_pytest.report.advice import PLAN_DOES
from synrd_pytest.report.grid import FindingRow
from synrd_pytest.report.links import anchor, finding_link
from synrd_pytest.report.outline import (
    About,
    Block,
    Command,
    Item,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    paragraphs,
    section,
)
from synrd_pytest.report.sections.context import Context
from synrd_pytest.results.document import FLOOR
from synrd_pytest.results.notices import finding_name

_MOST_WORST, _MOST_IN_BRIEF, _MOST_STATISTICS = 5, 2, 3


def worst(context: Context) -> list[Section]:
    """The findings that fared worst, each with what to do about it."""
    items: list[Block] = []
    for row, run in context.grid.worst(_MOST_WORST):
        blocks = list(_evidence(context, row, run))
        if advice := context.adviser.on(row, run):
            blocks += [Paragraph(text) for text in (advice.kept, advice.columns) if text]
            blocks += [Command(advice.plan)] if advice.plan else []
        items.append(Item(Span(row.name, "strong"), blocks, "warn", anchor(row.name)))
    legend = f"A synthetic range holds 95% of tables. `synrd plan` {PLAN_DOES}."
    return section("worst", "Worst findings", items and [*paragraphs(legend), *items])


def in_brief(context: Context) -> Iterator[Block]:
    """The worst findings of a run of one study. With more, their table takes that room."""
    if len(context.grid.studies) == 1:
        for row, run in context.grid.worst(_MOST_IN_BRIEF):
            yield Item(row.name, list(_evidence(context, row, run)), "warn")


def _evidence(context: Context, row: FindingRow, run: SynthesizerRun) -> Iterator[Block]:
    result = row.cells[run]
    outcome = f"{result['verdict']} under {context.grid.label(run)}: {words.both_rates(result)}"
    lines = [result["claim"], outcome, *words.evidence(result, _MOST_STATISTICS)]
    return map(Paragraph, filter(None, lines))


def extremes(context: Context) -> list[Section]:
    """The findings that nothing keeps, and those that keeping says nothing of."""
    grid = context.grid
    never = f"The conclusion rate stays under {grid.threshold:g} in every run but the controls'."
    floor = f"They hold under `{FLOOR}`, so keeping them says nothing of associations."
    return [
        *_listed("never-kept", "no synthesizer keeps", never, "Best", grid.never_kept()),
        *_listed("floor-keeps", "even the floor keeps", floor, "Floor", grid.kept_by_floor()),
    ]


def _listed(
    id: str, title: str, legend: str, rate: str, found: list[tuple[FindingRow, float]]
) -> list[Section]:
    rows = [
        Row(
            [finding_link(r.name), r.about["claim"], words.rate(value)], about=About(finding=r.name)
        )
        for r, value in found
    ]
    blocks: list[Block] = (
        [*paragraphs(legend), Table(["Finding", "Claim", rate], rows)] if rows else []
    )
    return section(id, f"{counting(len(rows), 'finding')} that {title}", blocks, folded=True)


def coverage(context: Context) -> list[Section]:
    """Each statistic's coverage and combined interval, without the controls."""
    judged = context.grid.without_controls(context.grid.runs)
    measured = [
        (f"{finding_name(result)}, {name}, ", SynthesizerRun.of(result), record)
        for result in context.document["results"]
        for name, record in result["statistics"].items()
        if record["coverage"] is not None and SynthesizerRun.of(result) in judged
    ]
    if not measured:
        return []
    measured.sort(key=lambda each: each[2]["coverage"] or 0.0)
    rows = [
        Row([context.run_cell(run, name), words.coverage(record), *_combined(record)])
        for name, run, record in measured
    ]
    table = Table(["Statistic", "Coverage", "Combined interval", "Its level"], rows)
    blocks: list[Block] = [*paragraphs(f"{words.COVERAGE_MEANS} {words.COMBINED_MEANS}"), table]
    return section("coverage", "Coverage of intervals, the lowest first", blocks, folded=True)


def _combined(record: StatisticRecord) -> list[str]:
    if not (combined := record["combined"]):
        return ["-", "-"]
    ends = (words.number(end, record["alpha"]) for end in combined["interval"])
    return [" to ".join(ends), words.level(combined)]
