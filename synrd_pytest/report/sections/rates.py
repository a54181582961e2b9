"""The answer, the tables of rates, and the terms that they use."""

from collections.abc import Iterator, Mapping

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report import glossary, words
from synrd_pytest.report.answer import Standing, standings
from synrd_pytest.report.grid import UNEVEN, Grid
from synrd_pytest.report.outline import (
    Block,
    Item,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    Text,
    joined,
    paragraphs,
    prose,
    section,
)
from synrd_pytest.report.sections.context import Context
from synrd_pytest.results.document import Summary

_RATES = ("Conclusion", "Tolerance", "Invented")
_MOST_STUDY_ROWS = 30


def headline(context: Context) -> Iterator[Block]:
    """Which synthesizer keeps the most, and what must be read with that."""
    answer, grid = context.answer, context.grid
    yield Paragraph(prose(answer.headline), "strong", "headline")
    # A run that was cut short, or narrowed to nothing, had studies enough.
    was_whole = all(why["kind"] == "empty" for why in context.document["partial_details"])
    if was_whole and not grid.rows and not grid.audits:
        yield from paragraphs("`--synrd-study=offline` adds six bundled studies.")
    yield from paragraphs(*(f"Caveat: {each}" for each in answer.caveats), tone="warn")
    yield from paragraphs(answer.alarm, tone="bad")
    yield from paragraphs(answer.context)


def answer(context: Context) -> list[Section]:
    """The headline, and the leaderboard at its budget."""
    answer, grid = context.answer, context.grid
    blocks = list(headline(context))
    if context.document["partial"] or context.cautions.unscored:
        left_out = Span("Partial results", "strong", link="partial")
        blocks.append(Paragraph([left_out, ": some evidence was left out."], "warn"))
    blocks += paragraphs(f"{answer.invented} {answer.audit}".strip())
    lead, blocks = section("answer", "", blocks), []
    if answer.leader:
        blocks += _board(context, standings(grid, answer.epsilon), "board")
        has_intervals = grid.overall[answer.leader]["conclusion_interval"]
        brackets = words.BRACKETS if has_intervals else "One fit gives no interval."
        told = f"{words.scope(context.document)}. {answer.verdicts}. {brackets} {answer.coverage}"
        blocks += paragraphs(told.strip(), tone="quiet")
    elif grid.rows:
        blocks += paragraphs(words.scope(context.document), tone="quiet")
    return [*lead, *section("leaderboard", "", [*blocks, *paragraphs(answer.hint)])]


def in_brief(context: Context) -> Iterator[Block]:
    """One table: of the studies if there is one run, and else of the runs."""
    grid, answer = context.grid, context.answer
    if not grid.rows:
        return
    yield Paragraph(words.scope(context.document))
    if len(grid.overall) == 1:
        yield _studies_under(grid, *grid.overall)
    else:
        yield from _board(context, standings(grid), "board", is_brief=True)
    yield from paragraphs(answer.verdicts, answer.coverage)
    if any(study["unit"] for study in context.document["studies"]):
        yield Paragraph(f"The budget eps is {words.units(context.document)}.")


def terms(context: Context) -> list[Section]:
    """The words and symbols that a newcomer needs."""
    items = [
        Item([Span(term, "strong"), ": ", prose(meaning)])
        for term, meaning in glossary.terms(context.grid).items()
    ]
    return section("terms", "Terms", items)


def at_every_budget(context: Context) -> list[Section]:
    """The leaderboard of all budgets, and what the runs that are marked in it lack."""
    grid = context.grid
    board = _board(context, standings(grid), "") if len(grid.epsilons) > 1 else ()
    gaps = (Item(f"{grid.label(run)} lacks {absent}") for run, absent in grid.gaps().items())
    return [
        *section("overall", "Rates at every budget", board, folded=True),
        *section("gaps", "What the runs with a † lack", gaps, folded=True),
    ]


def by_study(context: Context) -> list[Section]:
    """A table for each run, or one of percentages if those would be long."""
    grid = context.grid
    if len(grid.by_study) < 2:
        return []
    runs = [run for run in grid.runs if run in grid.overall]
    if len(runs) * len(grid.by_study) <= _MOST_STUDY_ROWS:
        tables = (_studies_under(grid, run) for run in runs)
        return section("studies", "Rates by study", tables, folded=True)
    columns = grouped(runs, lambda run: run.synthesizer).values()
    rows = [
        Row([study, _chance(cells), *(joined(_points(cells.get(r)) for r in c) for c in columns)])
        for study, cells in grid.by_study.items()
    ]
    legend = "Conclusion/tolerance/invented in percent. Chance is what `resample` invents."
    table = Table(["Study", "Invented by chance", *map(grid.labels, columns)], rows)
    return section("studies", "Rates by study", [*paragraphs(legend), table], folded=True)


def _board(
    context: Context, board: list[Standing], id: str, *, is_brief: bool = False
) -> Iterator[Block]:
    grid, budgets = context.grid, {each.run.epsilon for each in board}
    rows = []
    for each in board:
        name = each.run.synthesizer
        cell: list[Text] = [grid.names[name] if len(budgets) == 1 else context.run_cell(each.run)]
        cell += [" †"] * each.uneven
        if role := grid.role(name):
            cell += [" ", Span(f"({role})", "quiet")]
        elif not is_brief and name in grid.synthesizers and grid.synthesizers[name]["caveats"]:
            cell += [" ", Span("(caveat)", "quiet", link="synthesizers")]
        cells = [cell, *_rates(each.summary), *[each.audit] * bool(grid.audits)]
        cells += [words.seconds(each.cpu_seconds)] * (not is_brief)
        rows.append(Row(cells, "strong" if each.run == context.answer.leader else None))
    corner = f"At {grid.budgets(budgets)}" if len(budgets) == 1 else "Synthesizer"
    head = [corner, *_RATES, *["Audit"] * bool(grid.audits), *["CPU per fit"] * (not is_brief)]
    yield Table(head, rows, id)
    if any(each.uneven for each in board):
        yield Paragraph(UNEVEN, "warn")


def _studies_under(grid: Grid, run: SynthesizerRun) -> Table:
    rows = [Row([study, *_rates(own[run])]) for study, own in grid.by_study.items() if run in own]
    overall = Row(["overall", *_rates(grid.overall[run])], "strong")
    return Table([grid.label(run), *_RATES], [*rows, overall])


def _rates(summary: Summary) -> list[Text]:
    def beside(rate: float | None, other: str) -> Text:
        return [words.rate(rate), " ", Span(other, "quiet")] if other else words.rate(rate)

    invented, chance = summary["invented_rate"], summary["resample_invented_rate"]
    return [
        beside(summary["conclusion_rate"], words.interval(summary["conclusion_interval"])),
        beside(summary["tolerance_rate"], words.interval(summary["tolerance_interval"])),
        beside(invented, "" if invented is None else f"({words.rate(chance)})"),
    ]


def _points(cell: Summary | None) -> str:
    if cell is None or cell["conclusion_rate"] is None:
        return "-"
    rates = cell["conclusion_rate"], cell["tolerance_rate"], cell["invented_rate"]
    return "/".join(map(_point, rates))


def _chance(cells: Mapping[SynthesizerRun, Summary]) -> str:
    """A study has several such rates only if runs with other seeds were joined."""
    rates = {cell["resample_invented_rate"] for cell in cells.values()}
    return ", ".join(map(_point, sorted(rate for rate in rates if rate is not None))) or "-"


def _point(rate: float | None) -> str:
    return "-" if rate is None else words.whole_percent(rate).removesuffix("%")
