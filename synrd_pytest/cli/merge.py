"""`synrd merge`: one results file from those of a run's shards."""

import argparse
from pathlib import Path

from synrd_pytest.gates import merged_gates
from synrd_pytest.options import add_options
from synrd_pytest.report import sections, terminal
from synrd_pytest.report.views import write_view
from synrd_pytest.results import file
from synrd_pytest.results.merge import merge
from synrd_pytest.run.outputs import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="Give the results file of every shard."
    )
    parser.add_argument(
        "--output", type=Path, required=True, help="Write the joined results to this file."
    )
    add_options(parser, "fail_under", "fail_under_tolerance")
    parser.epilog = "The gates that the shards had are applied to the whole run."


def run(args: argparse.Namespace) -> int:
    rates = args.fail_under, args.fail_under_tolerance
    check_outputs({"--output": args.output}, {f"the shard {path}": path for path in args.files})
    shards = [(str(path), file.load(path)) for path in args.files]
    document = merge(shards)
    document["gates"] = merged_gates(document, [shard for _, shard in shards], *rates)
    write_view("json", document, args.output)
    terminal.show(sections.summary(document, str(args.output)))
    return 0 if all(gate["passed"] for gate in document["gates"]) else 1
