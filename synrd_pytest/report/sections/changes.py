"""What changed between the files of a joined report, by more than chance."""

from collections.abc import Iterator
from statistics import fmean

from synrd_pytest.gates.causes import causes_of
from synrd_pytest.gates.comparison import FEWEST_FITS
from synrd_pytest.gates.differences import Difference, Move
from synrd_pytest.labels import SynthesizerRun, counting
from synrd_pytest.parity.measurements import RATES
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report import words
from synrd_pytest.report.links import column_anchor, finding_link
from synrd_pytest.report.outline import Block, Item, Paragraph, Row, Section, Span, Table, section
from synrd_pytest.report.sections.context import Context
from synrd_pytest.results.document import Notice
from synrd_pytest.results.notices import finding_name, percent

_MOST_IN_BRIEF = 6


def between_files(context: Context, *, is_brief: bool = False) -> list[Section]:
    """Each pair of runs that can be compared, with the faults of its tables and its findings."""
    blocks = [
        block
        for difference in sorted(context.grid.differences, key=lambda each: not each.is_real)
        for block in _difference(context, difference, _MOST_IN_BRIEF if is_brief else None)
    ]
    return section("changes", "What changed", blocks)


def _difference(context: Context, difference: Difference, most: int | None) -> Iterator[Block]:
    grid, moves = context.grid, difference.moves
    runs = f"From {grid.names[difference.old.synthesizer]} to {grid.label(difference.new)}"
    if not difference.is_tested:
        yield Paragraph(f"{runs}, nothing is tested, since that takes {FEWEST_FITS} fits in each.")
        return
    columns = [e for e in (*difference.worse, *difference.better) if e["kind"] == "column error"]
    counts = {"column": len(columns), "finding": len(moves)}
    what = " and ".join(counting(count, noun) for noun, count in counts.items() if count)
    what = what or ("the tables" if difference.is_real else "nothing")
    yield Paragraph(f"{runs}, {what} changed by more than chance.", "strong")
    if columns:
        yield Table(["Column", "Error"], [_column_row(context, difference, c) for c in columns])
    # A gate that failed has told of its causes already.
    told = {
        (each["kind"], each["synthesizer"], each["epsilon"], *each["studies"], *each["columns"])
        for gate in context.document["gates"]
        for each in gate["failure_details"]
    }
    back = f"Better, since going back to {grid.names[difference.old.synthesizer]} is worse"
    for label, notices in (("Worse", difference.worse), (back, difference.better)):
        for failure, _ in causes_of(notices)[:most]:
            run = failure["kind"], failure["synthesizer"], failure["epsilon"]
            is_told = (*run, *failure["studies"], *failure["columns"]) in told
            if not is_told and not (most and failure in columns):
                yield Item([Span(f"{label}:", "strong"), " ", context.linker.about([failure])])
    if moves:
        yield Table(["Finding", "Conclusion", "Tolerance", "Verdict"], [*map(_row, moves[:most])])
        if most and moves[most:]:
            yield Paragraph(words.left_out(len(moves) - most))
    if (columns or moves) and not most:
        yield Paragraph("▼ marks what got worse, and ▲ what got better.", "quiet")
    if count := difference.other_verdicts:
        verdicts = counting(count, "other verdict" if moves else "verdict")
        yield Paragraph(f"Chance could explain the change in {verdicts}.", "quiet")


def _column_row(context: Context, difference: Difference, notice: Notice) -> Row:
    (study,), (column,) = notice["studies"], notice["columns"]
    fits = grouped(
        (f for f in context.document["fidelity"] if f["study"] == study), SynthesizerRun.of
    )
    old, new = (
        fmean(fit["columns"][column]["error"] for fit in fits[run])
        for run in (difference.old, difference.new)
    )
    sign = "▼ " if notice in difference.worse else "▲ "
    name = Span(f"{study}.{column}", link=column_anchor(study, column))
    return Row([[sign, name], f"{percent(old)} → {percent(new)}"])


def _row(move: Move) -> Row:
    old, new = move.pair
    name = ["▼ " if move.is_worse else "▲ ", finding_link(finding_name(new))]
    rates = [f"{words.rate(old[rate])} → {words.rate(new[rate])}" for rate in RATES]
    return Row([name, *rates, " → ".join(dict.fromkeys([old["verdict"], new["verdict"]]))])
