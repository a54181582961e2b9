"""`synrd release`: one private table, its privacy statement, and its entry in a ledger."""

import argparse
import signal

from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import SynthesizerRun, counting
from synrd_pytest.release.releasing import release
from synrd_pytest.release.request import Request, add_release_options
from synrd_pytest.run.collecting import STUDY_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help=STUDY_HELP)
    add_release_options(parser)
    parser.epilog = "There is no seed and no cache: each run spends its budget anew."


def run(args: argparse.Namespace) -> int:
    request = Request.read(args)
    if request.output is None:
        raise SynrdError("a release needs a file to write, as in --output=synthetic.csv")
    # A job that is cancelled then cleans up and tells of its spend, as after Ctrl-C.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        released = release(args.study, request)
    finally:
        signal.signal(signal.SIGTERM, before)
    facts, totals = released.facts, released.facts.totals
    made_by = SynthesizerRun(facts.method.name, facts.spend.epsilon).label
    print(f"Wrote {request.output}: {counting(len(released.table), 'row')}, by {made_by}.")
    print(f"Wrote {request.files[1]}, to publish with it.")
    budget = "" if totals.budget is None else f" of {totals.budget:g}"
    holds = "is new, and holds" if totals.releases == 1 else "holds"
    spent = f"{counting(totals.releases, 'release')}, for eps {totals.epsilon:g}{budget}"
    print(f"The ledger {released.ledger} {holds} {spent}.")
    if totals.budget_change:
        print(f"This release {totals.budget_change}, for later releases too.")
    return 0
