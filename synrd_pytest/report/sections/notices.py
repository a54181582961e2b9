"""Warnings, errors and skips, and what each synthesizer claims."""

from collections.abc import Iterable, Iterator

from synrd_pytest.labels import SynthesizerRun, counting
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report import words
from synrd_pytest.report.outline import (
    Block,
    Item,
    Paragraph,
    Section,
    Span,
    Text,
    paragraphs,
    prose,
    section,
)
from synrd_pytest.report.sections.context import Context
from synrd_pytest.results.document import Notice, Skipped

_MOST_OF_A_KIND = 2


def serious(context: Context) -> list[Section]:
    """What could change a decision. None of it is folded."""
    warnings = [*_warnings(context), *context.linker.notices(_large_errors(context))]
    return [
        *section("warnings", "Warnings", map(Item, warnings), "warn"),
        *section("partial", "Partial results", map(Item, _left_out(context)), "warn"),
        *section("errors", "Errors", map(Item, _errors(context)), "bad"),
    ]


def in_brief(context: Context, but: SynthesizerRun | None = None) -> Iterator[Block]:
    """The same for a terminal, with the caveats of every synthesizer `but` the one that leads."""
    grid = context.grid
    yield from (Paragraph(["Partial results: ", line], "warn") for line in _left_out(context))
    yield from (Paragraph(["Error in ", line], "bad") for line in _errors(context))
    yield from (Paragraph(["Warning: ", line], "warn") for line in _warnings(context))
    for name, each in grid.synthesizers.items():
        if name not in grid.controls and not (but and name == but.synthesizer):
            doubts = [each["privacy"]] if each["claim_is_false"] else []
            lines = (f"Caveat on {grid.names[name]}: {c}" for c in (*doubts, *each["caveats"]))
            yield from paragraphs(*lines, tone="warn")


def skips(skipped: Iterable[Skipped], most: int = 12) -> list[Paragraph]:
    """What was skipped, and why."""
    return paragraphs(*(f"Skipped {skip}" for skip in words.skips(skipped, most)))


def routine(context: Context) -> list[Section]:
    """The notices that a reader may pass over."""
    lines = [each.text for each in skips(context.cautions.skipped)]
    shown = _large_errors(context)
    lines += context.linker.notices(each for each in context.cautions.routine if each not in shown)
    return section("routine", counting(len(lines), "routine notice"), map(Item, lines), folded=True)


def routine_in_brief(context: Context) -> Iterator[Block]:
    """A few warnings of each kind. Those about a control's tables are to be expected."""
    controls, fits = context.grid.controls, context.document["fits"]
    yield from skips(context.cautions.skipped, 1)
    own = sorted(context.cautions.routine, key=lambda each: each["synthesizer"] in controls)
    left_out = 0
    for alike in grouped(own, lambda each: each["kind"]).values():
        lines = context.linker.notices(alike)
        left_out += len(lines[_MOST_OF_A_KIND:])
        yield from (Paragraph(["Warning: ", line], "warn") for line in lines[:_MOST_OF_A_KIND])
    if left_out:
        yield Paragraph(f"The report has {counting(left_out, 'more warning')} of those kinds.")
    if cached := sum(fit["cached"] for fit in fits):
        yield Paragraph(f"{cached} of {len(fits)} fits came from the cache (--cache-clear refits).")


def synthesizers(context: Context) -> list[Section]:
    """Those with a caveat come first, since a list that is too long is cut at its end."""
    grid, items = context.grid, []
    for name, each in sorted(grid.synthesizers.items(), key=lambda pair: not pair[1]["caveats"]):
        blocks: list[Block] = [*paragraphs(words.privacy(each, context.document))]
        blocks += paragraphs(*(f"Caveat: {caveat}" for caveat in each["caveats"]), tone="warn")
        if each["spec"] != grid.names[name]:
            blocks.append(Paragraph(f"It stands for {each['spec']}"))
        if each["options"]:
            options = ", ".join(f"{key}={value}" for key, value in each["options"].items())
            blocks.append(Paragraph(f"Options: {options}", "quiet"))
        if each["packages"]:
            blocks.append(Paragraph(f"It ran with {words.packages(each, 12)}.", "quiet"))
        items.append(Item([Span(grid.names[name], "strong"), f" ({each['version']})"], blocks))
    inferred = (
        Item(f"{study['study']}::{line}")
        for study in context.document["studies"]
        for line in words.inferred_uses(study)
    )
    title = "The columns that were inferred for findings with no uses, the outcome first"
    return [
        *section("synthesizers", "Synthesizers and their privacy claims", items),
        *section("inferred", title, inferred, folded=True),
    ]


def settings(context: Context) -> list[Section]:
    """What the numbers depend on, and that a report is not private."""
    own = context.document["settings"]
    versions = ", ".join(f"{name} {version}" for name, version in own["versions"].items())
    blocks = [
        Paragraph(f"δ = {own['delta']:g}; threshold {own['threshold']:g}; {versions}.", "quiet")
    ]
    if context.document["studies"]:
        blocks.append(Paragraph(words.NOT_PRIVATE, "quiet"))
    return section("settings", "", blocks)


def _warnings(context: Context) -> list[Text]:
    """Those that a gate gives as its reasons are not said twice."""
    gates = context.document["gates"]
    failures = [each for gate in gates for each in gate["failure_details"]]
    warnings: list[Notice] = [each for each in context.cautions.serious if each not in failures]
    warnings += [each for gate in gates for each in gate["warning_details"]]
    return context.linker.notices(warnings)


def _large_errors(context: Context) -> list[Notice]:
    """A report does not fold away the columns that are far off, unless they are a control's."""
    return [
        each
        for each in context.cautions.routine
        if each["kind"] == "large error" and each["synthesizer"] not in context.grid.controls
    ]


def _left_out(context: Context) -> list[Text]:
    lines: list[Text] = [*map(prose, context.document["partial"])]
    return lines + [each.text for each in skips(context.cautions.unscored)]


def _errors(context: Context) -> list[Text]:
    errors = context.grid.errors().items()
    return [[context.linker.sentence(where), ": ", reason] for reason, where in errors]
