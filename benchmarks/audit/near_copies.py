"""Whether the near-copy check flags altered real rows and no private method. Exits 1 if not.

It also prints the CPU time that the check adds to the main job, of five fits on each offline study.
"""

import argparse
import sys
import time

import numpy as np

from benchmarks.surveys import DELTA, add_choice, verdict
from synrd_pytest import Continuous
from synrd_pytest.domains import Numeric
from synrd_pytest.errors import FitError, TableMissing
from synrd_pytest.parity.copies import CopyCheck
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study import bundled
from synrd_pytest.study.findings import findings_of
from synrd_pytest.synthesizers.builtin import MODULES
from synrd_pytest.synthesizers.protocol import Job
from synrd_pytest.synthesizers.registry import resolve

BUDGETS = np.exp([-1, 0, 1, 2])
FITS_IN_MAIN_JOB = 5
MOST_SECONDS = 0.5


def continuous(schema):
    return {name: domain for name, domain in schema.items() if isinstance(domain, Continuous)}


def rounded(table, schema, rng):
    """Every continuous column, to the largest power of ten below a tenth of its spread."""
    for name, domain in continuous(schema).items():
        decimals = -int(np.floor(np.log10(table[name].std() / 10)))
        table[name] = table[name].round(decimals).clip(domain.low, domain.high)
    return table


def jittered(table, schema, rng):
    """Every numeric column, by 2% of its standard deviation. Integers stay whole."""
    for name, domain in schema.items():
        if isinstance(domain, Numeric):
            moved = table[name] + rng.normal(0, 0.02 * table[name].std(), len(table))
            table[name] = (moved.round() if domain.whole else moved).clip(domain.low, domain.high)
    return table


def redrawn(table, name, rng):
    return table.assign(**{name: rng.permutation(table[name].to_numpy())})


def describe(record):
    kind = record["kind"] or "not flagged"
    return f"{kind}, {record['near_share']:.0%} against {record['chance_share']:.0%}"


def check_altered(studies):
    print("| study | rounded | jittered | columns flagged when redrawn | the others |")
    print("|---" * 5 + "|")
    is_met, rng = True, np.random.default_rng(0)
    for name, (schema, real) in studies.items():
        check = CopyCheck(schema, real)
        altered = [check.near(alter(real.copy(), schema, rng)) for alter in (rounded, jittered)]
        missed = [each for each in schema if not check.near(redrawn(real, each, rng))["flagged"]]
        print(
            f"| {name} | {' | '.join(map(describe, altered))} "
            f"| {len(schema) - len(missed)} of {len(schema)} | {', '.join(missed)} |",
            flush=True,
        )
        if name in bundled.suites()["offline"]:
            is_met &= all(record["flagged"] for record in altered) and not missed
    return is_met


def check_private(studies, methods):
    print("\n| study | fits | flagged | largest share above chance |\n|---|---|---|---|")
    is_met = True
    for name, (schema, real) in studies.items():
        check, records = CopyCheck(schema, real), []
        module = bundled.module_of(name)
        loaded = LoadedStudy(module.study, real, findings_of(module))
        for seed, (method, epsilon) in enumerate((m, e) for m in methods for e in BUDGETS):
            synthesizer = resolve(method, {})
            workload = loaded.workload if synthesizer.reads_workload else ()
            job = Job(name, real, schema, epsilon, DELTA, 0, seed, 1, len(real), workload=workload)
            try:
                records.append(check.near(synthesizer.draw(job).table(job, 0)))
            except FitError as error:
                print(f"{name}, {method} at ε = {epsilon:.3g}: {error}", file=sys.stderr)
                is_met = False
        flagged = sum(record["flagged"] for record in records)
        excess = max(record["near_share"] - record["chance_share"] for record in records)
        print(f"| {name} | {len(records)} | {flagged} | {excess:.1%} |", flush=True)
        is_met &= not flagged
    return is_met


def check_time(studies):
    print("\n| study | rows | CPU seconds for one study and its five fits |\n|---|---|---|")
    total = 0.0
    for name, (schema, real) in studies.items():
        started = time.process_time()
        check = CopyCheck(schema, real)
        for _ in range(FITS_IN_MAIN_JOB):
            check.near(real)
        seconds = time.process_time() - started
        print(f"| {name} | {len(real):,} | {seconds:.3f} |")
        if name in bundled.suites()["offline"]:
            total += seconds
    print(
        f"\nOffline studies: {total:.2f} s, under {MOST_SECONDS}: {verdict(total < MOST_SECONDS)}"
    )
    return total < MOST_SECONDS


def load(names):
    studies = {}
    for name in bundled.chosen(names):
        study = bundled.module_of(name).study
        try:
            studies[name] = study.unit_columns, study.to_units(study.load())
        except TableMissing:
            print(f"{name} is left out, since it has no table", file=sys.stderr)
    return studies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", default=["offline"], help="ids or suites")
    add_choice(parser, "--methods", MODULES)
    add_choice(parser, "--parts", ["altered", "private", "time"])
    options = parser.parse_args()
    studies = load(options.studies)
    parts = {
        "altered": lambda: check_altered(studies),
        "private": lambda: check_private(studies, options.methods),
        "time": lambda: check_time(studies),
    }
    met = [parts[name]() for name in options.parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
