"""The baseline gate: is a run worse than an earlier one, beyond the luck of its fits?

Each synthesizer and budget gets one-sided Welch t tests over fits, on both rates, overall and by
study. Holm's method holds the chance of any false alarm among them to `LEVEL`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import variance

from scipy import special

from synrd_pytest.parity.gates import finding_name, gate, missing_evidence, rate_words
from synrd_pytest.parity.labels import run_label
from synrd_pytest.parity.rates import Sample, counted, grouped, mean, pooled, samples
from synrd_pytest.parity.records import RATES, Document, Gate, RateName, Result
from synrd_pytest.parity.warnings import listed

LEVEL = 0.01
FEWEST_FITS = 3
_SAME_SETTINGS = ("bootstraps", "delta")
_MOST_NAMED = 10

Pair = tuple[Result, Result]


@dataclass(frozen=True)
class Drop:
    """One test of whether a rate fell."""

    label: str
    rate: RateName
    pairs: Sequence[Pair]
    before: float
    after: float
    p: float

    def __str__(self) -> str:
        change = f"from {self.before:.2f} to {self.after:.2f} (p = {self.p:.1g})"
        return f"{self.label}: the {rate_words(self.rate)} fell {change}"


def compare(old: Document, new: Document) -> Gate:
    """Test a run against its baseline."""
    failures = [*missing_evidence(old, "the baseline"), *missing_evidence(new), *_unlike(old, new)]
    if failures:
        return gate("baseline", failures)
    notes: list[str] = []
    drops: list[Drop] = []
    for label, pairs in _paired(old, new, failures, notes):
        if min(len(side["per_fit"]) for pair in pairs for side in pair) < FEWEST_FITS:
            failures.append(f"{label}: the test needs {FEWEST_FITS} fits a side (--synrd-fits)")
        else:
            drops += _tests(label, pairs)
    if significant := holm(drops):
        failures += [*map(str, significant), *_worse_findings(significant)]
    elif not failures:
        notes.append(f"no rate fell significantly in {len(drops)} tests, at {LEVEL:.0%} in all")
    return gate("baseline", failures, list(dict.fromkeys(notes)))


def holm(drops: Sequence[Drop]) -> list[Drop]:
    """The tests that Holm's method rejects, the clearest first."""
    ranked = sorted(drops, key=lambda drop: drop.p)
    for passed, drop in enumerate(ranked):
        if drop.p > LEVEL / (len(ranked) - passed):
            return ranked[:passed]
    return ranked


def p_of_drop(before: Sequence[Sample], after: Sequence[Sample]) -> float:
    """The one-sided p value for a fall in the mean over studies."""
    # Rates move in steps, so fits that agree exactly are taken to vary by one step.
    terms = [
        (max(variance(each.rates), _step(each) ** 2), len(each.rates)) for each in (*before, *after)
    ]
    error, df = pooled(terms)
    return float(special.stdtr(df, (mean(after) - mean(before)) * len(before) / error))


def _step(sample: Sample) -> float:
    """How far one finding on one table moves a fit's rate."""
    return len(sample.rates) / (sample.tables * sample.findings)


def _unlike(old: Document, new: Document) -> Iterator[str]:
    before, after = dict(old["settings"]), dict(new["settings"])
    for key in _SAME_SETTINGS:
        if before[key] != after[key]:
            yield f"the runs are not comparable: --synrd-{key} was {before[key]}, is {after[key]}"


def _paired(
    old: Document, new: Document, failures: list[str], notes: list[str]
) -> Iterator[tuple[str, list[Pair]]]:
    """The comparable findings of each synthesizer and budget. Adds a line for all that are not."""
    names = [{each["synthesizer"] for each in run["results"]} for run in (old, new)]
    renamed = dict(zip(*names, strict=True)) if all(len(side) == 1 for side in names) else {}
    runs = grouped(new["results"], lambda each: (each["synthesizer"], each["epsilon"]))
    tables = [{each["study"]: each["digest"] for each in run["studies"]} for run in (old, new)]
    baseline = grouped(counted(old["results"]), lambda r: (r["synthesizer"], r["epsilon"]))
    for (name, epsilon), results in baseline.items():
        run = (renamed.get(name, name), epsilon)
        label = run_label(*run)
        if run not in runs:
            failures.append(f"{label} is in the baseline but not in this run")
            continue
        current = {finding_name(each): each for each in runs.pop(run)}
        if absent := [each for each in results if finding_name(each) not in current]:
            studies = {each["study"] for each in current.values()}
            gone = (finding_name(r) if r["study"] in studies else r["study"] for r in absent)
            failures.append(f"{label}: in the baseline but not in this run: {listed(gone)}")
        pairs = [(r, current.pop(finding_name(r))) for r in results if finding_name(r) in current]
        changes = grouped(pairs, lambda pair: _change(*pair, *tables))
        same = changes.pop(None, [])
        for change, changed in changes.items():
            notes.append(
                f"not compared, as {change}: {listed(finding_name(r) for r, _ in changed)}"
            )
        if added := listed(map(finding_name, counted(current.values()))):
            notes.append(f"not compared, as the baseline does not score them: {added}")
        if same:
            yield label, same
        elif not absent:
            failures.append(f"{label}: every finding changed since the baseline; make a new one")
    notes += [f"{run_label(*run)} is not in the baseline" for run in runs]


def _change(old: Result, new: Result, before: dict[str, str], after: dict[str, str]) -> str | None:
    """What makes a finding's two results incomparable, if anything does."""
    if before.get(old["study"]) != after.get(new["study"]):
        return "the data or domains changed"
    same = (
        old["definition"] == new["definition"]
        and new["scored"]
        and old["statistics"].keys() == new["statistics"].keys()
        and all(
            was["alpha"] == (now := new["statistics"][name])["alpha"]
            # Code outside the findings file shows in the real values. Platforms differ a little.
            and math.isclose(was["real"], now["real"], rel_tol=1e-3, abs_tol=1e-9)
            for name, was in old["statistics"].items()
        )
    )
    return None if same else "the definition changed"


def _tests(label: str, pairs: list[Pair]) -> Iterator[Drop]:
    studies = grouped(pairs, lambda pair: pair[0]["study"])
    scopes = [("overall", pairs), *(studies.items() if len(studies) > 1 else ())]
    for scope, members in scopes:
        for rate in RATES:
            before, after = (samples(side, rate) for side in zip(*members, strict=True))
            p = p_of_drop(before, after)
            yield Drop(f"{label}, {scope}", rate, members, mean(before), mean(after), p)


def _worse_findings(drops: Sequence[Drop]) -> list[str]:
    """The findings that fell furthest inside the rates that fell."""
    several = len({(new["synthesizer"], new["epsilon"]) for d in drops for _, new in d.pairs}) > 1
    falls = {}
    for drop in drops:
        for old, new in drop.pairs:
            before, after = old[drop.rate] or 0.0, new[drop.rate] or 0.0
            run = f" ({run_label(new['synthesizer'], new['epsilon'])})" * several
            change = f"{rate_words(drop.rate)} {before:.2f} to {after:.2f}"
            falls[f"worse: {finding_name(new)}{run}, {change}"] = before - after
    worse = sorted((line for line in falls if falls[line] > 0), key=lambda line: -falls[line])
    rest = len(worse) - _MOST_NAMED
    return worse[:_MOST_NAMED] + [f"and {rest} smaller falls"] * (rest > 0)
