"""`synrd release`: one private table, its privacy statement, and its entry in a ledger."""

import argparse

from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.labels import counting, run_label
from synrd_pytest.release.releasing import ARGUMENTS, Request, release
from synrd_pytest.run.collecting import STUDY_HELP, collect


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help=STUDY_HELP)
    ARGUMENTS.add_to(parser)
    parser.epilog = "There is no seed and no cache: each run spends its budget anew."


def run(args: argparse.Namespace) -> int:
    request = Request.read(args)
    if request.output is None:
        raise SynrdError("a release needs a file to write, as in --output=synthetic.csv")
    table, facts = release(collect(args.study), request)
    made_by = run_label(facts.method.name, facts.spend.epsilon)
    print(f"Wrote {request.output}: {counting(len(table), 'row')}, by {made_by}.")
    print(f"Wrote {request.files[1]}, to publish with it.")
    if totals := facts.totals:
        budget = "" if totals.budget is None else f" of {totals.budget:g}"
        releases = counting(totals.releases, "release")
        holds = "is new, and holds" if totals.releases == 1 else "holds"
        print(
            f"The ledger {request.ledger} {holds} {releases}, for eps {totals.epsilon:g}{budget}."
        )
        if totals.budget_change:
            print(f"Warning: --budget {totals.budget_change}, for later releases too.")
    else:
        print("No ledger was kept. With --ledger, the releases from a study are added up.")
    return 0
