"""`synrd compare`: the baseline gate, on two results files."""

import argparse
from pathlib import Path

from synrd_pytest.cli.report import write
from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.options import add_options, path_type
from synrd_pytest.report import sections, terminal
from synrd_pytest.results import file
from synrd_pytest.results.side_by_side import before_and_after
from synrd_pytest.run.outputs import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old", type=Path, metavar="OLD.json", help="This results file is the baseline."
    )
    parser.add_argument("new", type=Path, metavar="NEW.json", help="This one is judged against it.")
    add_options(parser, "allow_changed")
    text = "Write a page of what changed to this HTML file."
    parser.add_argument("--html", type=path_type, metavar="PATH", help=text)
    parser.epilog = "The exit status is 1 if the gate fails."


def run(args: argparse.Namespace) -> int:
    check_outputs({"--html": args.html}, {"the baseline": args.old, "the new run": args.new})
    old, new = file.load(args.old), file.load(args.new)
    gate = baseline_gate(old, new, allow_changed=bool(args.allow_changed))
    judged = new.copy()
    judged["gates"] = [gate]
    terminal.show(sections.summary(judged, str(args.new)))
    if args.html:
        joined = before_and_after((str(args.old), old), (str(args.new), new), gate)
        write("html", joined, args.html, str(args.new))
    return 0 if gate["passed"] else 1
