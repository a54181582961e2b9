"""`synrd compare`: the baseline gate, on two results files."""

import argparse
from pathlib import Path

from synrd_pytest.parity.compare import compare
from synrd_pytest.report import file, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD.json", help="the baseline")
    parser.add_argument("new", type=Path, metavar="NEW.json", help="the run to judge")
    parser.epilog = "The exit status is 1 if the gate fails."


def run(args: argparse.Namespace) -> int:
    old, new = file.load(args.old), file.load(args.new)
    gate = compare(old, new)
    for line in (*terminal.warning_lines(new), *terminal.gate_lines([gate])):
        print(line.text)
    return 0 if gate["passed"] else 1
