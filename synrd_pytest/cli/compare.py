"""`synrd compare`: the baseline gate, on two results files."""

import argparse
from pathlib import Path

from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.options import add_options
from synrd_pytest.report import terminal
from synrd_pytest.results import file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old", type=Path, metavar="OLD.json", help="This results file is the baseline."
    )
    parser.add_argument("new", type=Path, metavar="NEW.json", help="This one is judged against it.")
    add_options(parser, "allow_changed")
    parser.epilog = "The exit status is 1 if the gate fails."


def run(args: argparse.Namespace) -> int:
    old, new = file.load(args.old), file.load(args.new)
    gate = baseline_gate(old, new, allow_changed=bool(args.allow_changed))
    terminal.show([*terminal.warning_lines(new), *terminal.gate_lines([gate])])
    return 0 if gate["passed"] else 1
