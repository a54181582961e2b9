"""`synrd report`: the views of one results file, or of several side by side."""

import argparse
from pathlib import Path

from synrd_pytest.errors import SynrdError
from synrd_pytest.options import add_options
from synrd_pytest.report import sections, terminal
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.sections.context import Context
from synrd_pytest.report.views import write_view
from synrd_pytest.results import file
from synrd_pytest.results.document import Document
from synrd_pytest.results.side_by_side import side_by_side
from synrd_pytest.run.outputs import check_outputs

_VIEWS = ("html", "markdown")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "Give one results file, or several that have the same tables and settings."
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULTS.json", help=text)
    add_options(parser, *_VIEWS)


def run(args: argparse.Namespace) -> int:
    document = side_by_side([(str(path), file.load(path)) for path in args.results])
    outputs = {view: path for view in _VIEWS if (path := getattr(args, view))}
    check_outputs(
        {f"--{view}": path for view, path in outputs.items()},
        {f"the results file {path}": path for path in args.results},
    )
    saved_as = str(args.results[0])
    for view, path in outputs.items():
        write(view, document, path, saved_as)
    if not outputs:
        terminal.show(sections.whole(Context(Grid(document), saved_as)), spaced=True)
    return 0


def write(view: str, document: Document, path: Path, saved_as: str) -> None:
    """Write a view, and say so."""
    try:
        write_view(view, document, path, saved_as)
    except OSError as error:
        raise SynrdError(f"cannot write {path}: {error.strerror}") from None
    print(f"Wrote {path}")
