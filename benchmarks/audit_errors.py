"""How often the audit accuses a sound synthesizer, and misses a planted fault. Exits 1 on a miss.

The audit's tables do not depend on its seed. So each synthesizer is fitted `--pool` times as often
as one audit needs, and the audits draw their fits from that pool, with replacement. The rates
therefore carry the sampling error of the pool. `--fresh` gives every audit fits of its own.
"""

import argparse
import math
import sys
from dataclasses import replace

import numpy as np
from _planted import (
    CopiesRareRows,
    DomainFromRows,
    ExactMissing,
    Faulty,
    FixedSetting,
    Histogram,
    LessNoise,
)
from _surveys import DELTA, EPSILON, verdict

from synrd_pytest import Categorical, Continuous, Integer
from synrd_pytest.audit.auditor import DEFAULT_FITS, audit, noise_change
from synrd_pytest.audit.plan import Plan, draw_in_turn, fit_batches
from synrd_pytest.audit.verdict import judge
from synrd_pytest.synthesizers.methods.builtin import MODULES

GATE_LEVEL = 0.002
LEAST_CLEARED, LEAST_CAUGHT = 0.99, 0.95
# A class that declares nothing has the plain claim, and its canary counts as two steps.
UNDECLARED = {"claim": "dp", "neighbours": None}

SOUND = {name: Faulty(name).sound for name in MODULES} | {"histogram": Histogram()}
VIOLATING = {
    "mst, noise ÷ 30, plain claim": LessNoise("mst", 30, claim="dp"),
    "mst, noise ÷ 30, nothing declared": LessNoise("mst", 30, **UNDECLARED),
    "privbayes, noise ÷ 30": LessNoise("privbayes", 30),
    "histogram, noise ÷ 30, nothing declared": Histogram(None, noise_divisor=30),
    "mst, noise ÷ 4, Gaussian claim": LessNoise("mst", 4),
    "mst, levels from the rows": DomainFromRows("mst", Categorical, **UNDECLARED),
    "mst, integer ranges from the rows": DomainFromRows("mst", Integer, **UNDECLARED),
    "mst, continuous ranges from the rows": DomainFromRows("mst", Continuous, **UNDECLARED),
    "mst, missing values without noise": ExactMissing("mst", **UNDECLARED),
    "mst, rare rows copied": CopiesRareRows("mst", **UNDECLARED),
}
IGNORING = {
    "mst, ε ignored": FixedSetting("mst", epsilon=EPSILON),
    "histogram, ε ignored": FixedSetting(Histogram(), epsilon=EPSILON),
}
HALVED = {
    "mst, noise halved": LessNoise("mst", 2),
    "histogram, noise halved": Histogram(noise_divisor=2),
}
# Each row has its own seed, so that it comes out the same when it is run alone.
ROWS = list(SOUND | VIOLATING | IGNORING | HALVED)


def fit_pool(synthesizer, plan, size):
    """The scores of `size` times the fits of each batch."""
    larger = replace(plan, fits=size * plan.fits)
    settings = {"delta": DELTA, "timeout": math.inf, "outside": "error", "draw_all": draw_in_turn}
    return fit_batches(synthesizer, larger.batches, **settings)


def audits(synthesizer, options, seed):
    """The records of many audits."""
    if options.fresh:
        seeds = range(seed * options.audits, (seed + 1) * options.audits)
        return [audit(synthesizer, EPSILON, seed=each, fits=options.fits) for each in seeds]
    plan = Plan(synthesizer.about, EPSILON, DELTA, seed, options.fits)
    pool, rng = fit_pool(synthesizer, plan, options.pool), np.random.default_rng(seed)

    def drawn(name):
        scores, count = pool[name], plan.batches[name].seeds["count"]
        fits = rng.integers(len(next(iter(scores.values()))), size=count)
        return {score: values[fits] for score, values in scores.items()}

    return [judge(plan, {name: drawn(name) for name in pool}) for _ in range(options.audits)]


def is_violation(record):
    return record["verdict"] == "violation"


def warns_of_epsilon(record):
    return any(warning.startswith("ε seems to be ignored") for warning in record["warnings"])


def gate_failures(pairs):
    return np.mean([noise_change(old, new).p_value < GATE_LEVEL for old, new in pairs])


def report_sound(name, records):
    cleared = 1 - np.mean(list(map(is_violation, records)))
    warned = np.mean([bool(record["warnings"]) for record in records])
    pairs = [pair for gap in range(1, 11) for pair in zip(records, records[gap:], strict=False)]
    mu = np.mean([record["noise"]["mu"] for record in records])
    print(
        f"| {name} | {cleared:.1%} | {warned:.1%} | {gate_failures(pairs):.2%} | {mu:.3f} "
        f"| {verdict(cleared >= LEAST_CLEARED)} |",
        flush=True,
    )
    return cleared >= LEAST_CLEARED


def report_fault(name, caught, how):
    print(f"| {name} | {caught:.1%} | {how} | {verdict(caught >= LEAST_CAUGHT)} |", flush=True)
    return caught >= LEAST_CAUGHT


def usual_finding(records):
    """The test and the bug that the audits name first most often."""
    firsts = [first for record in records for first in record["violations"][:1]]
    names = [f"{first['test']}: {first['likely_bug']}" for first in firsts] or ["nothing"]
    usual = max(names, key=names.count)
    return f"{usual} ({names.count(usual) / len(names):.0%})"


def baseline_of(name):
    """The sound method that a faulty one is made from."""
    return name.partition(",")[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=500)
    parser.add_argument("--fits", type=int, default=DEFAULT_FITS)
    parser.add_argument("--pool", type=int, default=2)
    parser.add_argument("--fresh", action="store_true")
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
    print("| sound method | no violation | a warning | noise gate fails | μ | target |")
    print("|---" * 6 + "|")
    for name, records in audited(SOUND):
        baselines[name] = records
        met.append(report_sound(name, records))
    print("\n| fault | caught | usually by | target |\n|---|---|---|---|")
    for name, records in audited(VIOLATING):
        caught = np.mean(list(map(is_violation, records)))
        met.append(report_fault(name, caught, usual_finding(records)))
    for name, records in audited(IGNORING):
        met.append(report_fault(name, np.mean(list(map(warns_of_epsilon, records))), "a warning"))
    for name, records in audited(HALVED):
        caught = gate_failures(zip(baselines[baseline_of(name)], records, strict=True))
        met.append(report_fault(name, caught, "the baseline"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
