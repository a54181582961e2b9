"""`synrd verify`: private answers to an analyst's findings, with intervals that hold."""

import argparse

import pandas as pd

from synrd_pytest.cli.spending import ending_cleanly, print_ledger
from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import counting
from synrd_pytest.options import path_type
from synrd_pytest.release.answers import ANSWERED, count_answered
from synrd_pytest.release.answers_statement import WITHHELD
from synrd_pytest.release.spending import Spending
from synrd_pytest.release.verifying import add_verify_options, answer, expected_widths
from synrd_pytest.run.collecting import STUDY_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("study", metavar="STUDY", help=STUDY_HELP)
    add("--release", type=path_type, required=True, metavar="PATH", help="The released table.")
    add("--findings", metavar="FILE", help="Answer this findings file. The default is STUDY.")
    add("--preview", action="store_true", help="Show the widths to expect, and spend nothing.")
    add_verify_options(parser)
    parser.epilog = (
        "The findings run where the real table cannot be read. That guards against mistakes, and "
        "is no sandbox against hostile code, so read a file before you run it."
    )


def run(args: argparse.Namespace) -> int:
    spending = Spending.read(args, args.eps)
    if args.preview:
        widths = expected_widths(args.study, args.findings, args.release, spending)
        _print_statistics(widths, ["released", "width"])
        print(f"Expect about these widths at eps {spending.epsilon:g}. Nothing was spent.")
        return 0
    if spending.output is None:
        raise SynrdError("give a file to write, as in --output=answers.csv, or --preview")
    with ending_cleanly():
        verified = answer(args.study, args.findings, args.release, spending)
    answers = verified.answers
    if verified.facts.is_withheld:
        _print_statistics(answers, ["estimate", "low", "high"])
        print(WITHHELD)
    else:
        _print_statistics(answers, ["released", "estimate", "low", "high"])
    counts = f"{count_answered(answers)} of {counting(len(answers), 'statistic')} answered"
    print(f"Wrote {spending.output}: {counts}.")
    print(f"Wrote {spending.files[1]}, to send with it.")
    if verified.facts.totals is None:
        print("Nothing could be asked of the real table, so nothing was spent.")
    else:
        print_ledger(verified.ledger, verified.facts.totals)
    return 0


def _print_statistics(table: pd.DataFrame, numbers: list[str]) -> None:
    """The answered statistics as a table, and the others under their reasons."""
    is_answered = table.status == ANSWERED
    if is_answered.any():
        shown = table.loc[is_answered, ["finding", "statistic", *numbers]]
        print(shown.to_string(index=False, float_format="{:.4g}".format), end="\n\n")
    for reason, rows in table[~is_answered].groupby("reason", sort=False):
        names = (f"{row.finding} {row.statistic}".strip() for row in rows.itertuples())
        print(f"Unsupported, because {reason}:\n  {', '.join(names)}\n")
