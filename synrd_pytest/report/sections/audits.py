"""What each audit found, and the command that repeats it."""

from collections.abc import Iterator

from synrd_pytest.audit.records import AuditRecord
from synrd_pytest.labels import counting
from synrd_pytest.report import commands, glossary
from synrd_pytest.report.answer import audit_verdict
from synrd_pytest.report.cautions import audit_groups, is_alarm
from synrd_pytest.report.outline import Block, Command, Item, Section, Span, paragraphs, section
from synrd_pytest.report.sections.context import Context


def accounts(context: Context) -> list[Section]:
    """Each different outcome, the alarms first."""
    items = []
    for runs, audit in audit_groups(context.grid):
        # The summary begins with the first violation.
        further = paragraphs(*(each["summary"] for each in audit["violations"][1:]))
        blocks = [
            *paragraphs(audit["summary"]),
            *section("", counting(len(further), "further violation"), further, folded=True),
            *_commands(context, audit),
        ]
        title = Span(f"{runs}: {audit_verdict(audit)}", "strong")
        items.append(Item(title, blocks, "bad" if is_alarm(audit) else None))
    return section("audits", "What the audit found", items)


def in_brief(context: Context) -> Iterator[Block]:
    """The alarms, or every account if there is nothing else. None is given twice."""
    told = {each["text"] for gate in context.document["gates"] for each in gate["failure_details"]}
    shown = [
        pair for pair in audit_groups(context.grid) if is_alarm(pair[1]) or not context.grid.rows
    ]
    for runs, audit in shown:
        account = [] if audit["summary"] in told else paragraphs(audit["summary"])
        title = f"Privacy audit of {runs}: {audit_verdict(audit)}"
        blocks = [*account, *(_commands(context, audit) if is_alarm(audit) else ())]
        yield Item(title, blocks, "bad" if is_alarm(audit) else "strong")
    text = " ".join(audit["summary"] for _, audit in shown).lower()
    meanings = {"ε": "the privacy budget, eps.", **glossary.OF_AUDITS}
    yield from paragraphs(*(f"{term}: {m}" for term, m in meanings.items() if term.lower() in text))


def _commands(context: Context, audit: AuditRecord) -> Iterator[Block]:
    if audit["verdict"] == "not private":
        return
    lines = commands.for_audit(context.grid, audit, context.saved_as)
    if audit["verdict"] == "violation":
        yield from paragraphs("To see it again, and later to check that it is mended:")
    else:
        yield from paragraphs("To audit it again:")
    yield from map(Command, lines)
