"""The views that can be written to a file, by name."""

from importlib import import_module
from pathlib import Path

from synrd_pytest.files.atomic import write_text
from synrd_pytest.results import file
from synrd_pytest.results.document import Document


def render(view: str, document: Document) -> str:
    """The "json", "markdown" or "html" view of a document."""
    if view == "json":
        return file.as_json(document)
    # On demand, since the HTML view brings Jinja and Matplotlib.
    return import_module(f"synrd_pytest.report.{view}").render(document)


def write_view(view: str, document: Document, path: Path) -> None:
    """Write a view, whole or not at all. That of a private document is for its owner alone."""
    write_text(path, render(view, document), private=document["private"])
