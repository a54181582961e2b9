"""The gates' verdicts. A failed gate leads with its causes."""

from collections.abc import Iterator, Sequence

from synrd_pytest.gates.baseline import is_routine
from synrd_pytest.gates.causes import Cause, causes_of
from synrd_pytest.labels import counting
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report import words
from synrd_pytest.report.outline import Block, Item, Paragraph, Section, paragraphs, prose, section
from synrd_pytest.report.sections.context import Context
from synrd_pytest.results.document import Document, Gate, Notice

_MOST_CAUSES, _MOST_EFFECTS, _MOST_NOTES = 8, 4, 5
# The effects that a summary shows, in this order. The others would name columns that are sound.
_TELLING = ("column error", "conclusion_rate", "worse finding", "tolerance_rate")


def gates(context: Context) -> Iterator[Section]:
    """A section for each gate, the failed ones first."""
    for at, gate in enumerate(_failed_first(context.document["gates"]), start=1):
        causes = _causes(context, gate, is_brief=False)
        yield Section(f"gate{at}", _title(gate), causes, "good" if gate["passed"] else "bad")
    if not context.document["gates"]:
        yield Section("no-gate", "", paragraphs(why_no_gate(context.document), tone="quiet"))


def notes(context: Context) -> list[Section]:
    """What each gate covered, and what it could not see."""
    items = [
        Item(gate["gate"], [Item(prose(note)) for note in gate["notes"]])
        for gate in context.document["gates"]
        if gate["notes"]
    ]
    return section("notes", "What the gates covered and noted", items, folded=True)


def in_brief(context: Context, chosen: Sequence[Gate] | None = None) -> Iterator[Block]:
    """The verdicts for a terminal. A pass takes one line, unless it has more to tell."""
    for gate in _failed_first(context.document["gates"] if chosen is None else chosen):
        if gate["passed"]:
            told = [note for note in gate["notes"] if not is_routine(note)]
            if rest := len(told[_MOST_NOTES:]):
                told[_MOST_NOTES:] = [f"the report has {counting(rest, 'more note')}"]
            yield Paragraph(_title(gate) + (f" ({'; '.join(told)})" if told else ""), "good")
        else:
            yield Section("", _title(gate), _causes(context, gate, is_brief=True), "bad")


def leading(failures: Sequence[Notice]) -> list[Notice]:
    """The failures that are no effect of another."""
    return [cause.failure for cause in causes_of(failures)]


def why_no_gate(document: Document) -> str:
    """What a killed run leaves has no gates, whichever were set."""
    if any(why["kind"] == "unfinished" for why in document["partial_details"]):
        return "The run did not finish, and no gate was judged."
    return "No gate was set, so this run only measures."


def _failed_first(gates: Sequence[Gate]) -> list[Gate]:
    return sorted(gates, key=lambda gate: gate["passed"])


def _title(gate: Gate) -> str:
    name = words.shortened(gate["gate"], 100)
    if not gate["passed"]:
        return f"GATE FAILED: {name}"
    count = len(gate["warning_details"])
    return f"Gate passed: {name}" + (f", with {counting(count, 'warning')}" if count else "")


def _causes(context: Context, gate: Gate, *, is_brief: bool) -> list[Block]:
    causes = causes_of(gate["failure_details"])
    alike = grouped(causes, lambda cause: (cause.failure["synthesizer"], cause.failure["text"]))
    items: list[Block] = []
    for same in alike.values():
        (line,) = context.linker.notices(cause.failure for cause in same)
        items.append(Item(line, list(_effects(context, same, is_brief)), "bad"))
    if is_brief and items[_MOST_CAUSES:]:
        return [*items[:_MOST_CAUSES], Paragraph(words.left_out(len(items) - _MOST_CAUSES))]
    return items


def _effects(context: Context, causes: list[Cause], is_brief: bool) -> Iterator[Block]:
    effects = [each for cause in causes for each in cause.effects]
    if not effects:
        return
    title = f"{counting(len(effects), 'more failure')}, probably from the same cause"
    if is_brief:
        telling = (each for kind in _TELLING for each in effects if each["kind"] == kind)
        effects = [*telling][:_MOST_EFFECTS]
        title += ", among them:" if effects else "."
    items = [Item(context.linker.about([each])) for each in effects]
    yield Item(title, items) if is_brief else Section("", title, items, folded=True)
