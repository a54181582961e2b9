"""The discovery scan on `mst`, and on a copy whose sampler does not shuffle inside groups.

Both get the same seeds, and so the same fitted models. Nothing is cached, since the cache would
hand the sound sampler's rows to the broken one. The two are "apart" if each fit of the broken copy
invents more pairs than any fit of `mst`.
"""

import argparse
import sys
from statistics import fmean
from unittest import mock

import numpy as np

from benchmarks.runs import OFFLINE
from synrd_pytest.errors import TableMissing
from synrd_pytest.methods import rounding
from synrd_pytest.options import Settings
from synrd_pytest.parity.associations import PairTests
from synrd_pytest.parity.discoveries import Scan
from synrd_pytest.run.cell import Cell
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study import bundled
from synrd_pytest.synthesizers import registry


def unshuffled(groups, rng):
    return np.argsort(groups, kind="stable")


def scan_fits(subject, name, options):
    """The scan's record for each fit on its own."""
    synthesizer, records = registry.resolve(name, {}), []
    tests = PairTests(subject.study.columns, subject.table)
    for job in Cell(subject, synthesizer, options.eps, Settings(seed=options.seed)).jobs():
        scan = Scan(tests)
        for table in synthesizer.draw(job).tables(job):
            scan.add(tests.of_table(table))
        records.append(scan.record((job.study, name, job.epsilon), {}, scan.rates({})))
    return records


def measure(subject, options):
    """Print one study's row."""
    runs = [scan_fits(subject, name, options) for name in ("resample", "mst")]
    with mock.patch.object(rounding, "shuffle_within_groups", unshuffled):
        runs.append(scan_fits(subject, "mst", options))
    pairs = runs[0][0]["unassociated_pairs"]
    if not pairs or not runs[0][0]["signed_pairs"]:
        print(f"{subject.study.id}: skipped; it lacks one kind of pair", file=sys.stderr)
        return
    invented = [[fit["rate"] for fit in run] for run in runs]
    cells = [f"`{subject.study.id}`", str(pairs), f"{fmean(invented[0]):.2f}"]
    cells += [f"{fmean(run):.2f} ({min(run):.2f}–{max(run):.2f})" for run in invented[1:]]
    cells += [f"{fmean(fit['reversed_rate'] for fit in run):.2f}" for run in runs[1:]]
    cells.insert(5, "yes" if min(invented[2]) > max(invented[1]) else "no")
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", default=OFFLINE, choices=bundled.paths())
    parser.add_argument("--eps", type=float, default=1.0, help="default: 1")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    studies = [bundled.module_of(name).study for name in options.studies]
    try:
        subjects = [LoadedStudy(study, study.load()) for study in studies]
    except TableMissing:
        parser.error("a table is missing; run `synrd fetch`, or set SYNRD_DATA")

    print(
        "| study | unassociated pairs | `resample` | `mst` | unshuffled | apart "
        "| reversed: `mst` | reversed: unshuffled |"
    )
    print("|---" * 8 + "|")
    for subject in subjects:
        measure(subject, options)


if __name__ == "__main__":
    main()
