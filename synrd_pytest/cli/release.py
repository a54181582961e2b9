"""`synrd release`: one private table, its privacy statement, and its entry in a ledger."""

import argparse

from synrd_pytest.cli.spending import ending_cleanly, print_ledger
from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import SynthesizerRun, counting
from synrd_pytest.release.answers import count_answered
from synrd_pytest.release.releasing import release
from synrd_pytest.release.request import Request, add_release_options
from synrd_pytest.run.collecting import STUDY_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help=STUDY_HELP)
    add_release_options(parser)
    parser.epilog = "There is no seed and no cache: each run spends its budget anew."


def run(args: argparse.Namespace) -> int:
    request = Request.read(args)
    if request.spending.output is None:
        raise SynrdError("a release needs a file to write, as in --output=synthetic.csv")
    with ending_cleanly():
        released = release(args.study, request)
    facts, files = released.facts, released.files
    made_by = SynthesizerRun(facts.method.name, facts.spend.epsilon).label
    if facts.is_linked and facts.unit:
        print(f"Wrote {files[0]}: {counting(released.table[facts.unit.id].nunique(), 'row')}.")
        files = files[1:]
    print(f"Wrote {files[0]}: {counting(len(released.table), 'row')}, by {made_by}.")
    print(f"Wrote {files[1]}, to publish with {'them' if facts.is_linked else 'it'}.")
    if (answers := released.answers) is not None:
        counts = f"{count_answered(answers)} of {counting(len(answers), 'planned statistic')}"
        print(f"Wrote {files[2]}, with intervals for {counts}. It shows the findings' names.")
    if facts.missed_totals:
        print("The weights miss these totals, as the statement says. A higher limit may help:")
        print(*(f"  {each}" for each in facts.missed_totals), sep="\n")
    print_ledger(released.ledger, facts.totals)
    return 0
