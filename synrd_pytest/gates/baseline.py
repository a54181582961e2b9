"""The baseline gate: is a run worse than an earlier one, beyond the luck of its fits?

The tests form families, which divide one risk of a false alarm among them. Inside a family, Holm's
method holds the chance of any false alarm to its share.
"""

from collections.abc import Iterator, Sequence

from synrd_pytest.gates.comparison import BaselineComparison, Family, Trial
from synrd_pytest.gates.detail_trials import repair_trials
from synrd_pytest.gates.fidelity_trials import fidelity_trials
from synrd_pytest.gates.privacy_trials import privacy_trials
from synrd_pytest.gates.rate_trials import (
    is_ample_reach,
    rate_changes,
    rate_trial,
    reach,
    unsettled_falls,
    worse_findings,
)
from synrd_pytest.gates.verdict import copied_rows, coverage, missing_evidence, verdict
from synrd_pytest.labels import counting, listed
from synrd_pytest.parity.rates import grouped
from synrd_pytest.parity.shifts import holm
from synrd_pytest.results.document import Document, Gate, Notice, controls_of
from synrd_pytest.results.notices import notice

RISK = 0.01
# Each family's part of the risk, among those that a comparison has. Failures come in this order.
WEIGHTS: dict[Family, int] = {
    "privacy": 2,
    "columns": 2,
    "details": 2,
    "tables": 2,
    "repairs": 1,
    "rates": 3,
}
_SAME_SETTINGS = ("bootstraps", "delta")
_MOST_OF_A_FAMILY = 8
_NOTHING_WORSE = "nothing got significantly worse in"


def baseline_gate(old: Document, new: Document, *, allow_changed: bool = False) -> Gate:
    """Test a run against its baseline. A run of audits alone is compared by its audits."""
    audits_only = _is_of_audits(new)
    faults = [] if audits_only and not old["results"] else list(missing_evidence(new))
    faults += _faults_of_baseline(old)
    if faults := [*faults, *_other_settings(old, new)]:
        return verdict("baseline", [*copied_rows(new), *faults])
    comparison = BaselineComparison(old, new, allow_changed)
    trials, matches = list(privacy_trials(comparison)), list(comparison.matches())
    for match in matches:
        trials += fidelity_trials(comparison, match)
        trials += repair_trials(comparison, match)
    changes = [change for match in matches for change in rate_changes(match)]
    trials += map(rate_trial, changes)
    clear = list(significant(trials))
    failures = [*comparison.failures, *clear, *worse_findings(matches, clear)]
    notes = [coverage(new)] if new["results"] else []
    if new["results"] and not old["results"]:
        failures.append(notice("empty", "the baseline holds only audits, and scored no finding"))
    failures = failures or [*_untested(comparison, trials), *unsettled_falls(changes)]
    if not (failures := [*copied_rows(new), *failures]):
        tests = counting(len(trials), "test")
        risk = f"{RISK:.0%} risk of a false alarm"
        notes += [f"{_NOTHING_WORSE} {tests} ({risk})", *reach(changes)]
    return verdict("baseline", failures, [*notes, *comparison.notes])


def is_routine(note: str) -> bool:
    """Whether a note says only what a pass implies, so that a summary may leave it out."""
    return note.startswith(_NOTHING_WORSE) or is_ample_reach(note)


def _untested(comparison: BaselineComparison, trials: Sequence[Trial]) -> Iterator[Notice]:
    """A pass needs a test of each synthesizer of the baseline, and of more than the controls."""
    controls = controls_of(comparison.new)
    tested = {trial.failure["synthesizer"] for trial in trials}
    own = [
        e["synthesizer"] for e in comparison.new["synthesizers"] if e["synthesizer"] not in controls
    ]
    known = {comparison.name_now(each["synthesizer"]) for each in comparison.old["synthesizers"]}
    judged = own or list(controls)
    if not known.intersection(judged):
        text = f"the baseline does not hold {listed(judged)}, so only controls were tested"
        yield notice("untested", f"{text}; make a new one with --synrd-accept")
    elif idle := [name for name in judged if name in known and name not in tested]:
        text = (
            f"no test of {listed(idle)} could be made, as the two runs share neither a finding nor "
            "an audit's estimate of the noise. Make both again with the same options, and with "
            "findings or an audit of outputs"
        )
        yield notice("untested", text)


def _is_of_audits(document: Document) -> bool:
    """Whether a run is whole, and holds audits but no findings."""
    return bool(document["audits"]) and not document["results"] and not document["partial_details"]


def _faults_of_baseline(old: Document) -> list[Notice]:
    """What the baseline left unscored does not matter, since the new run must score it anyway."""
    faults = [] if _is_of_audits(old) else missing_evidence(old, "the baseline")
    return [each for each in faults if each["kind"] != "unscored"]


def _other_settings(old: Document, new: Document) -> Iterator[Notice]:
    before, after = dict(old["settings"]), dict(new["settings"])
    for key in _SAME_SETTINGS if old["results"] else ("delta",):
        if before[key] != after[key]:
            text = (
                f"the runs are not comparable: --synrd-{key} is {before[key]} in the baseline "
                f"and {after[key]} in this run"
            )
            yield notice("settings", text)


def significant(trials: Sequence[Trial]) -> Iterator[Notice]:
    """The failures of the tests that chance does not explain, family by family."""
    families = grouped(trials, lambda trial: trial.family)
    total = sum(WEIGHTS[family] for family in families)
    for family in filter(families.__contains__, WEIGHTS):
        members = families[family]
        rejected = holm([trial.p for trial in members], RISK * WEIGHTS[family] / total)
        ranked = sorted((members[at] for at in rejected), key=lambda trial: -trial.size)
        shown = len(ranked) if family in ("privacy", "rates") else _MOST_OF_A_FAMILY
        yield from (trial.failure for trial in ranked[:shown])
        if ranked[shown:]:
            yield notice("more", f"and {len(ranked) - shown} smaller rises of that kind")
