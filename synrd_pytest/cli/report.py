"""`synrd report`: the views of a results file."""

import argparse
import sys
from pathlib import Path

from synrd_pytest.errors import SynrdError
from synrd_pytest.report import file, terminal
from synrd_pytest.report.views import write_view


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS.json")
    parser.add_argument("--html", type=Path, metavar="OUT", help="write an HTML report")
    parser.add_argument("--markdown", type=Path, metavar="OUT", help="write a Markdown report")


def run(args: argparse.Namespace) -> int:
    document = file.load(args.results)
    outputs = {view: path for view in ("html", "markdown") if (path := getattr(args, view))}
    if len({path.resolve() for path in (args.results, *outputs.values())}) <= len(outputs):
        raise SynrdError("each report needs a file of its own, apart from the results file")
    if folder := next(filter(Path.is_dir, outputs.values()), None):
        raise SynrdError(f"cannot write {folder}: it is a folder")
    for view, path in outputs.items():
        try:
            write_view(view, document, path)
        except OSError as error:
            raise SynrdError(f"cannot write {path}: {error.strerror}") from None
        print(f"Wrote {path}")
    if not outputs:
        text = "\n".join(line.text for line in terminal.all_lines(document))
        # A pipe on Windows has no ε.
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding))
    return 0
