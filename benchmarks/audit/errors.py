"""How often the audit fails a sound synthesizer, and misses halved noise. Exits 1 on a miss.

The tables of the audit of outputs do not depend on its seed. So each batch is fitted `--pool` times
as often as one audit needs, and the audits draw their fits from that pool, with replacement. The
rates therefore carry the sampling error of the pool. Each replay test has fits of its own.
"""

import argparse
import sys
from dataclasses import replace

import numpy as np

from benchmarks.audit.planted import (
    Faulty,
    Histogram,
    LessNoise,
)
from benchmarks.surveys import DELTA, EPSILON, verdict
from synrd_pytest.audit.auditor import audit, carry_out
from synrd_pytest.audit.fitting import Fitter
from synrd_pytest.audit.noise import noise_change
from synrd_pytest.audit.plan import DEFAULT_FITS, AuditPlan
from synrd_pytest.synthesizers.builtin import MODULES
from synrd_pytest.synthesizers.registry import resolve

GATE_LEVEL = 0.002
LEAST_CLEARED, LEAST_CAUGHT = 0.99, 0.95

SOUND = {name: Faulty(name) for name in MODULES} | {"histogram": Histogram()}
HALVED = {
    "mst, noise halved": LessNoise("mst", 2),
    "histogram, noise halved": Histogram(noise_divisor=2),
}
# Each row has its own seed, so that it comes out the same when it is run alone.
ROWS = list(SOUND | HALVED)


class PooledFitter(Fitter):
    """It makes `size` times the fits of a batch once, and then draws each audit's from those."""

    def __init__(self, synthesizer, size, seed):
        super().__init__(synthesizer, DELTA)
        self._size, self._pools, self._rng = size, {}, np.random.default_rng(seed)

    def scores(self, batches):
        return {name: self._drawn(name, batch) for name, batch in batches.items()}

    def _drawn(self, name, batch):
        count = batch.seeds["count"]
        if (key := (name, batch.epsilon, count)) not in self._pools:
            seeds = batch.seeds | {
                "first": int(self._rng.integers(2**31)),
                "count": self._size * count,
            }
            self._pools[key] = super().scores({name: replace(batch, seeds=seeds)})[name]
        fits = self._rng.integers(self._size * count, size=count)
        return {score: values[fits] for score, values in self._pools[key].items()}


def audits(synthesizer, options, seed):
    """The records of many audits of outputs."""
    plan = AuditPlan(synthesizer.about, EPSILON, DELTA, seed, options.fits)
    fitter = PooledFitter(synthesizer, options.pool, seed)
    return [carry_out(plan, fitter) for _ in range(options.audits)]


def share_with(verdict, records):
    return np.mean([record["verdict"] == verdict for record in records])


def gate_failures(pairs):
    return np.mean([(noise_change(old, new).p_value or 0) < GATE_LEVEL for old, new in pairs])


def report_sound(name, records, options):
    cleared = share_with("none found", records)
    pairs = [pair for gap in range(1, 11) for pair in zip(records, records[gap:], strict=False)]
    pairs = [pair for pair in pairs if all(each["verdict"] == "none found" for each in pair)]
    mu = np.mean([record["noise"]["mu"] for record in records])
    seeds = range(options.replays if name in MODULES else 0)
    replays = [audit(resolve(name, {}), EPSILON, seed=seed, fits=0) for seed in seeds]
    passed = sum(each["verdict"] == "none found" for each in replays)
    is_met = cleared >= LEAST_CLEARED and passed == len(replays)
    print(
        f"| {name} | {cleared:.1%} | {gate_failures(pairs):.2%} | {mu:.3f} "
        f"| {f'{passed} of {len(replays)}' if replays else ''} | {verdict(is_met)} |",
        flush=True,
    )
    return is_met


def report_fault(name, caught):
    print(f"| {name} | {caught:.1%} | {verdict(caught >= LEAST_CAUGHT)} |", flush=True)
    return caught >= LEAST_CAUGHT


def baseline_of(name):
    """The sound method that a faulty one is made from."""
    return name.partition(",")[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=200)
    parser.add_argument("--fits", type=int, default=DEFAULT_FITS)
    parser.add_argument("--pool", type=int, default=2)
    parser.add_argument("--replays", type=int, default=5)
    parser.add_argument("--only", nargs="+", default=[""], help="texts in the rows' names")
    options = parser.parse_args()
    chosen = {name for name in ROWS if any(text in name for text in options.only)}
    if not chosen:
        parser.error(f"--only matches none of these rows: {'; '.join(ROWS)}")
    chosen |= {baseline_of(name) for name in HALVED if name in chosen}

    def audited(synthesizers):
        for name, synthesizer in synthesizers.items():
            if name in chosen:
                yield name, audits(synthesizer, options, seed=ROWS.index(name))

    met, baselines = [], {}
    print("| sound method | none found | noise gate fails | μ | passes replay | target |")
    print("|---" * 6 + "|")
    for name, records in audited(SOUND):
        baselines[name] = records
        met.append(report_sound(name, records, options))
    print("\n| fault | the noise gate fails | target |\n|---|---|---|")
    for name, records in audited(HALVED):
        caught = gate_failures(zip(baselines[baseline_of(name)], records, strict=True))
        met.append(report_fault(name, caught))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
