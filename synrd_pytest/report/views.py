"""The views of a results file, by name."""

from pathlib import Path

from synrd_pytest.files.atomic import write_text
from synrd_pytest.report import markdown, sections, words
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.sections.context import Context
from synrd_pytest.results import file
from synrd_pytest.results.document import Document


def render(view: str, document: Document, saved_as: str | None = None) -> str:
    """The "json", "markdown" or "html" view. `saved_as` names the results file."""
    if view == "json":
        return file.as_json(document)
    context = Context(Grid(document, words.typeset_budgets), saved_as)
    if view == "markdown":
        return markdown.render(context.grid.title, sections.whole(context))
    from synrd_pytest.report import html  # On demand, since it brings Jinja.

    return html.render(context)


def write_view(view: str, document: Document, path: Path, saved_as: str | None = None) -> None:
    """Write a view, whole or not at all. That of a private document is for its owner alone."""
    write_text(path, render(view, document, saved_as), private=document["private"])
