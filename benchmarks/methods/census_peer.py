"""One release of NIST's census excerpt beside smartnoise-synth's AIM, at ε = 1 and δ = 1e-5.

Ours has the codebook's ranges alone, and breakdowns=["PUMA"] if it has that column. The peer cannot
choose bins, so it gets the model-written ones of `benchmarks/release/studies/test_census.py`, and
the better score of its two samplers. Times are those of whole processes. The error is 1000 less
the k-marginal score. Exits 1 if the peer does not finish, or if it is the better in either.
"""

import argparse
import runpy
import sys
from pathlib import Path

import numpy as np

from benchmarks.methods import nist
from benchmarks.release import rules
from benchmarks.runs import cost_of
from benchmarks.surveys import EPSILON, verdict
from synrd_pytest.domains.schema import Schema

PEER_FIT = Path(__file__).with_name("smartnoise_aim_fit.py")


def peer_tables(excerpt, options):
    """The paths of the peer's tables, of which there are none if its time ran out, and its cost."""
    study = excerpt.study(options.columns)
    stated = runpy.run_path(str(rules.HERE / "studies" / "test_census.py"))["study"].columns
    domains = study.columns.items()
    schema = Schema({name: stated[name] if own.has_bins else own for name, own in domains})
    request, answer = excerpt.folder / "request.npz", excerpt.folder / "answer.npz"
    budget = {"epsilon": EPSILON, "delta": nist.DELTA, "seconds": 60 * options.minutes}
    np.savez(request, codes=schema.encode(study.load()), sizes=schema.sizes, **budget)
    cost, paths = cost_of(PEER_FIT, request, answer, python=options.peer), []
    if answer.exists():
        for sampler, codes in np.load(answer).items():
            paths.append(excerpt.folder / f"{sampler}.parquet")
            schema.decode(codes.T, np.random.default_rng(0)).to_parquet(paths[-1])
    return paths, cost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    nist.add_options(parser)
    add = parser.add_argument
    add("--peer", required=True, help="a Python that has smartnoise-synth 1.0.8")
    add("--method", default="moments", help="default: moments")
    add("--columns", type=int, choices=[21, 10], default=21, help="10 are NIST's demographic ones")
    add("--minutes", type=float, default=15, help="the peer's limit on the clock (default: 15)")
    options = parser.parse_args()
    with nist.opened(options) as excerpt:
        breakdowns = "PUMA" if options.columns == 21 else ""
        path, ours = excerpt.release(options.method, options.columns, breakdowns)
        paths, peer = peer_tables(excerpt, options)
        score, *peer_scores = excerpt.scores([path, *paths])
    title = f"national{options.year}, {options.columns} columns"
    print(f"| {title} | `{options.method}` | SmartNoise's AIM | Ratio | Target |\n{'|---' * 5}|")
    if not paths:
        print(f"| k-marginal | {score:.1f} | unfinished after {options.minutes:g} minutes | | |")
        times = f"{ours.cpu:.1f} | over {peer.cpu:.0f} | over {peer.cpu / ours.cpu:.2f}"
        print(f"| CPU seconds | {times} | |")
        return 1
    print(f"| k-marginal | {score:.1f} | {max(peer_scores):.1f} | | |")
    costs = {"error": (1000 - score, 1000 - max(peer_scores)), "CPU seconds": (ours.cpu, peer.cpu)}
    for name, (own, other) in costs.items():
        figures = f"{own:.1f} | {other:.1f} | {other / own:.2f}"
        print(f"| {name} | {figures} | > 1: {verdict(own < other)} |")
    return 0 if all(own < other for own, other in costs.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
