"""The `synrd` command: everything that is not a test run.

Each subcommand is a module with `add_arguments(parser)` and `run(args) -> exit status`.
"""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module, metadata

from synrd_pytest.errors import SynrdError

COMMANDS = {
    "init": "Write a findings file for a data file.",
    "list": "Show the bundled studies, and whether their tables are here.",
    "fetch": "Download the tables of bundled studies.",
    "report": "Show a results file, or turn it into HTML or Markdown.",
    "compare": "Test whether a run is significantly worse than a baseline.",
    "merge": "Join the results files of a run's shards.",
    "plan": "Find how many rows, or how large a privacy budget, the findings need.",
    "release": "Write one private synthetic table, with secure noise and a privacy statement.",
    "verify": "Answer an analyst's findings from the real table, with private intervals.",
    "audit": "Test a synthesizer's privacy claim on invented tables.",
    "fairness": "Run the experiment of the Average Individual Fairness paper.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. A mistake in the input gives one line and the exit status 2."""
    words = sys.argv[1:] if argv is None else [*argv]  # Here `list` can be the submodule.
    parser = argparse.ArgumentParser(
        prog="synrd",
        description="These commands prepare a run and use its results. "
        "To score a synthesizer, run `pytest --synth=mst --eps=1`.",
        exit_on_error=False,
    )
    parser.add_argument("--version", action="version", version=metadata.version("synrd-pytest"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, exit_on_error=False)
        # Only the chosen command is imported, so that --help answers at once.
        if words[:1] == [name]:
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    try:
        args = parser.parse_args(words)
        return int(args.run(args))
    except (SynrdError, OSError, argparse.ArgumentError) as error:
        print(f"{' '.join(['synrd', *words[:1]])}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as interruption:
        if interruption.args:
            print(f"synrd {words[0]}: {interruption}", file=sys.stderr)
        return 130
