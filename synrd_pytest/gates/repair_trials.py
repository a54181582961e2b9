"""The baseline gate's tests of faulty rows: those that break a rule, or lay outside the domain."""

from collections.abc import Iterator
from statistics import fmean

from synrd_pytest.gates.comparison import BaselineComparison, Match, Trial
from synrd_pytest.parity.shifts import BeforeAndAfter, p_of_share_rising
from synrd_pytest.results.notices import notice, percent

# The least standard deviation between fits of each share.
_RULE_SPREAD, _OUTSIDE_SPREAD = 0.005, 0.0005


def repair_trials(comparison: BaselineComparison, match: Match) -> Iterator[Trial]:
    """Tests of whether more rows break each rule, and whether more had to be repaired."""
    for study in match.studies:
        before, after = comparison.records("rules", match, study)
        current = {each["rule"]: each["by_fit"] for each in after}
        for name in sorted(current.keys() - {each["rule"] for each in before}):
            comparison.notes.append(f'the rule "{name}" of {study} is not in the baseline')
        for rule in before:
            if rule["rule"] not in current:
                comparison.changed(f'{study} no longer has the rule "{rule["rule"]}"')
                continue
            sides = rule["by_fit"], current[rule["rule"]]
            yield _trial(match, study, f'break "{rule["rule"]}"', sides, _RULE_SPREAD)
        old, new = (
            [fit["outside_share"] for fit in side]
            for side in comparison.records("fits", match, study)
        )
        # Release 0.1.0 did not count the rows that an adapter repairs whatever the option says.
        is_known = comparison.old["fidelity"] or comparison.new["settings"]["outside"] != "error"
        if is_known and (any(old) or any(new)):
            comparison.notes.append(
                f"{match.new.label}: {percent(fmean(new))} of the rows of {study} were "
                f"outside the domain, and {percent(fmean(old))} in the baseline"
            )
            yield _trial(match, study, "are outside the domain", (old, new), _OUTSIDE_SPREAD)


def _trial(match: Match, study: str, fault: str, sides: BeforeAndAfter, spread: float) -> Trial:
    p, (before, after) = p_of_share_rising(sides, spread), map(fmean, sides)
    change = f"from {percent(before)} to {percent(after)} (p = {p:.1g})"
    text = f"the share of rows of {study} that {fault} rose {change}"
    return Trial("repairs", p, notice("faulty rows", text, match.new, studies=[study]), -p)
