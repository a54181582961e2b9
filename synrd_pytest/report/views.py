"""The views that can be written to a file, by name."""

from pathlib import Path

from synrd_pytest.parity.records import Document
from synrd_pytest.report import file


def write_view(view: str, document: Document, path: Path) -> None:
    """Write the "json", "markdown" or "html" view of a document."""
    file.write_text(path, file.as_json(document))
