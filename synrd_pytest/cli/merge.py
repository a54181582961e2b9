"""`synrd merge`: one results file from those of a run's shards."""

import argparse
from pathlib import Path

from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.gates import rate_gates
from synrd_pytest.parity.merge import merge
from synrd_pytest.report import file, terminal
from synrd_pytest.report.views import write_view


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="every shard's results")
    parser.add_argument("--output", type=Path, required=True, metavar="OUT")
    for option, name in (("--fail-under", "conclusion"), ("--fail-under-tolerance", "tolerance")):
        text = f"exit with 1 if the overall {name} rate is lower"
        parser.add_argument(option, type=rate, metavar="RATE", help=text)


def rate(text: str) -> float:
    """A number from 0 to 1."""
    if not 0 <= (value := float(text)) <= 1:
        raise ValueError(text)
    return value


def run(args: argparse.Namespace) -> int:
    if args.output.resolve() in (path.resolve() for path in args.files):
        raise SynrdError(f"--output would overwrite the shard {args.output}")
    document = merge([(str(path), file.load(path)) for path in args.files])
    document["gates"] = rate_gates(document, args.fail_under, args.fail_under_tolerance)
    write_view("json", document, args.output)
    print(*(line.text for line in terminal.all_lines(document)), sep="\n")
    return 0 if all(gate["passed"] for gate in document["gates"]) else 1
