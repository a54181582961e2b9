"""Released tables, scored through `files:`, beside the evaluation of the method that made them.

Exits 1 if a released rate is below the evaluation's interval. With --audit, it audits each method
with its secure noise, and exits 1 unless no violation is found. A release has no seed, so the
figures differ a little from run to run.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.runs import OFFLINE
from benchmarks.surveys import EPSILON, add_choice, verdict
from synrd_pytest import evaluate, synthesize
from synrd_pytest.audit.auditor import audit
from synrd_pytest.release.secure_method import METHODS, SecureMethod
from synrd_pytest.run.collecting import collect

RATES = ("conclusion", "tolerance")


def compare(method, studies, releases):
    """Print one row, and say whether its target is met."""
    with tempfile.TemporaryDirectory() as folder:
        for name in studies:
            study, ledger = collect(name).study, Path(folder, f"{name}.json")
            rows = len(study.load()) if method == "privbayes" else None
            for number in range(releases):
                output = Path(folder, name, f"{number}.parquet")
                synthesize(name, synth=method, eps=EPSILON, rows=rows, output=output, ledger=ledger)
        released = summary_of(studies, f"files:{folder}", releases)
    evaluated = summary_of(studies, method, releases)
    is_met = all(released[f"{r}_rate"] >= evaluated[f"{r}_interval"][0] for r in RATES)
    cells = [shown(summary, rate) for rate in RATES for summary in (evaluated, released)]
    print(f"| `{method}` | {' | '.join(cells)} | {verdict(is_met)} |", flush=True)
    return is_met


def summary_of(studies, synth, fits):
    results = evaluate(studies, synth=synth, eps=EPSILON, fits=fits, bootstraps=3)
    (summary,) = results.to_dict()["summary"]
    return summary


def shown(summary, rate):
    low, high = summary[f"{rate}_interval"]
    return f"{summary[f'{rate}_rate']:.2f} [{low:.2f}, {high:.2f}]"


def audited(method, fits):
    """Print one row, and say whether no violation was found."""
    with threadpool_limits(1):
        record = audit(SecureMethod(method, {}), EPSILON, fits=fits)
    print(
        f"| `{method}` | {record['fits']} | {record['verdict']} | {record['summary']} |", flush=True
    )
    return record["verdict"] == "none found"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_choice(parser, "--methods", METHODS)
    add_choice(parser, "--studies", OFFLINE)
    parser.add_argument("--releases", type=int, default=20, help="and as many fits (default: 20)")
    parser.add_argument("--audit", action="store_true", help="audit the methods instead")
    parser.add_argument("--fits", type=int, help="in each audit (default: the audit's own)")
    options = parser.parse_args()
    if options.releases < 2:
        parser.error("--releases must be at least 2")
    if options.audit:
        print("| Method | Fits | Verdict | Summary |\n|---|---|---|---|")
        met = [audited(method, options.fits) for method in options.methods]
    else:
        heads = [
            f"{rate.capitalize()}, {kind}" for rate in RATES for kind in ("evaluated", "released")
        ]
        print(f"| Method | {' | '.join(heads)} | Target |\n{'|---' * 6}|")
        met = [compare(method, options.studies, options.releases) for method in options.methods]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
