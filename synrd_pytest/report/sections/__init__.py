"""The outline of a run: its whole report, and the summary that a terminal gets when it ends."""

from collections.abc import Iterator, Sequence

from synrd_pytest.report.grid import Grid
from synrd_pytest.report.outline import Block, Paragraph, Section, paragraphs
from synrd_pytest.report.sections import audits, changes, findings, notices, rates, tables, verdicts
from synrd_pytest.report.sections.context import Context
from synrd_pytest.results.document import Document, Notice
from synrd_pytest.results.notices import sentence

_MORE = "--synrd-html=PATH writes the whole report, with its terms and what to do next."


def whole(context: Context) -> list[Section]:
    """Every section, from what decides to what is merely on record."""
    return [
        *verdicts.gates(context),
        *changes.between_files(context),
        *rates.answer(context),
        *notices.serious(context),
        *audits.accounts(context),
        *rates.terms(context),
        *findings.worst(context),
        *rates.at_every_budget(context),
        *rates.by_study(context),
        *findings.extremes(context),
        *tables.quality(context),
        *tables.discoveries(context),
        *findings.coverage(context),
        *verdicts.notes(context),
        *notices.routine(context),
        *tables.times(context),
        *notices.synthesizers(context),
        *notices.settings(context),
    ]


def summary(document: Document, saved_as: str | None = None) -> list[Block]:
    """A run with a gate gets the verdict and little else, and any other gets its rates."""
    context = Context(Grid(document), saved_as)
    if not document["gates"]:
        return list(_measured(context))
    return [
        *verdicts.in_brief(context),
        *audits.in_brief(context),
        *notices.in_brief(context),
    ]


def accepted(
    document: Document, joined: Document | None, failures: Sequence[Notice]
) -> list[Block]:
    """What a new baseline holds, and how it differs from the one that it replaces.

    `joined` holds both, and `failures` are those that the old one's gate would have given.
    """
    context = Context(Grid(document))
    others = [gate for gate in document["gates"] if gate["kind"] != "baseline"]
    blocks: list[Block] = [*verdicts.in_brief(context, others), *rates.in_brief(context)]
    blocks += paragraphs(
        *(
            f"The version of {name} is {each['version']}."
            for name, each in context.grid.synthesizers.items()
        )
    )
    changed = changes.between_files(Context(Grid(joined)), is_brief=True) if joined else []
    blocks += changed
    for failure in verdicts.leading(failures):
        # A column that got worse is in the table of what changed.
        if not changed or failure["kind"] != "column error":
            blocks.append(Paragraph(f"Accepted: {sentence(failure)}", "warn"))
    return [*blocks, *notices.in_brief(context)]


def _measured(context: Context) -> Iterator[Block]:
    yield from changes.between_files(context, is_brief=True)
    yield from rates.headline(context)
    yield from notices.in_brief(context, but=context.answer.leader)
    yield from rates.in_brief(context)
    yield from audits.in_brief(context)
    yield from findings.in_brief(context)
    yield from tables.discoveries_in_brief(context)
    yield from notices.routine_in_brief(context)
    yield from paragraphs(verdicts.why_no_gate(context.grid.document), _MORE)
