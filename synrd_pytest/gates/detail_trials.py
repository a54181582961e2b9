"""The baseline gate's tests of what the errors of columns and pairs cannot see.

These are the associations inside small groups, the values inside bins, repeated rows, the order of
the rows, and rows that break a rule or lay outside the domain.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from synrd_pytest.gates.comparison import BaselineComparison, Match, Trial, from_to
from synrd_pytest.labels import SynthesizerRun, listed
from synrd_pytest.parity import shifts
from synrd_pytest.parity.measurements import Detail, Levels
from synrd_pytest.parity.shifts import BeforeAndAfter, p_of_share_rising
from synrd_pytest.results.notices import notice, percent

# The least standard deviation of one fit, for each measure.
_KEPT_SPREAD, _IN_BINS_SPREAD, _CLUMPING_SPREAD = 0.05, 0.01, 0.02
_LOG_VALUES_SPREAD, _LOG_ROWS_SPREAD = 0.1, 0.03
# The least standard deviation between fits of each share.
_RULE_SPREAD, _OUTSIDE_SPREAD = 0.005, 0.0005


@dataclass(frozen=True)
class Details:
    """One study's fits in both runs. `levels` holds the columns that have the same in both."""

    study: str
    run: SynthesizerRun
    levels: dict[str, Levels]
    before: Sequence[Detail]
    after: Sequence[Detail]
    # The fewest rows of any of these fits, and the rows of the real table.
    rows: int
    real_rows: int

    def sides(self, value: Callable[[Detail], float | None]) -> BeforeAndAfter:
        """A measure under each fit that has it."""
        before, after = (
            [each for each in map(value, side) if each is not None]
            for side in (self.before, self.after)
        )
        return before, after

    def trial(self, kind: str, columns: Sequence[str], p: float, text: str, size: float) -> Trial:
        text = f"{text} (p = {p:.1g})"
        failure = notice(kind, text, self.run, studies=[self.study], columns=columns)
        return Trial("details", p, failure, size)


def detail_trials(details: Details, *, has_same_columns: bool) -> Iterator[Trial]:
    """Groups and whole rows involve every column, so they are tested only if none changed."""
    yield _order_trial(details)
    for column in details.levels:
        if all(column in fit["values"] for fit in (*details.before, *details.after)):
            yield _values_trial(details, column)
        if has_same_columns:
            yield from _group_trials(details, column)
    if has_same_columns:
        yield _repeats_trial(details)


def _order_trial(details: Details) -> Trial:
    """A built-in method shuffles its own rows, so it has no record and counts as 0."""

    def clumping(column: str) -> BeforeAndAfter:
        return details.sides(lambda fit: abs(fit["clumping"].get(column, 0.0)))

    spread = max(_CLUMPING_SPREAD, 1 / math.sqrt(details.rows))
    sides = {column: clumping(column) for column in details.levels}
    p = min(shifts.p_of_clear_rise(each, spread) for each in sides.values())
    rises = {column: fmean(after) - fmean(before) for column, (before, after) in sides.items()}
    ranked = sorted(rises, key=lambda column: -rises[column])
    worst = [column for column in ranked[:3] if rises[column] >= 0.9 * rises[ranked[0]]]
    before, after = map(fmean, sides[ranked[0]])
    text = (
        f"the rows of {details.study} no longer come in random order, most of all by "
        f"{listed(worst)}: the agreement of neighbouring rows went from {before:.2f} to "
        f"{after:.2f}, where 0 is chance and 1 is sorted"
    )
    return details.trial("row order", worst, min(1.0, p * len(sides)), text, after - before)


def _values_trial(details: Details, column: str) -> Trial:
    """Values may well be more varied than the real ones, so only a shortfall counts."""
    distinct = details.sides(lambda fit: fit["values"][column]["distinct"])
    real = details.sides(lambda fit: fit["values"][column]["real_distinct"])
    before, after = (
        [_shortfall(own / others) for own, others in zip(*side, strict=True)]
        for side in zip(distinct, real, strict=True)
    )
    errors = details.sides(lambda fit: fit["values"][column]["error"])
    spread = max(_IN_BINS_SPREAD, 0.5 / math.sqrt(min(details.rows, details.real_rows)))
    of_distinct = shifts.p_of_clear_rise((before, after), _LOG_VALUES_SPREAD)
    p = min(1.0, 2 * min(of_distinct, shifts.p_of_clear_rise(errors, spread)))
    text = (
        f"the values inside the bins of column {column} in {details.study} got worse: its distinct "
        f"values went from {fmean(distinct[0]):,.0f} to {fmean(distinct[1]):,.0f} (as many real "
        f"rows have {fmean(real[1]):,.0f}), and its error inside the bins {from_to(errors)}"
    )
    return details.trial("values", [column], p, text, fmean(errors[1]) - fmean(errors[0]))


def _group_trials(details: Details, column: str) -> Iterator[Trial]:
    def kept(level: int) -> BeforeAndAfter:
        return details.sides(
            lambda fit: fit["groups"][column][level] if column in fit["groups"] else None
        )

    for level, label in enumerate(details.levels[column]["labels"]):
        sides = kept(level)
        if min(map(len, sides)) < 2:
            continue
        share = details.levels[column]["shares"][level]
        # Associations that are too strong are as wrong as those that are too weak.
        before, after = ([abs(1 - each) for each in side] for side in sides)
        spread = max(_KEPT_SPREAD, 1 / math.sqrt(max(1.0, share * details.rows)))
        p = shifts.p_of_clear_rise((before, after), spread)
        text = (
            f"the group with {label} of column {column} in {details.study} ({percent(share)} of "
            f"rows) keeps its associations less well: their strength went {from_to(sides)} of "
            "the real one"
        )
        yield details.trial("group", [column], p, text, fmean(after) - fmean(before))


def _repeats_trial(details: Details) -> Trial:
    distinct = details.sides(lambda fit: fit["distinct_rows"])
    before, after = (list(map(_shortfall, side)) for side in distinct)
    p = shifts.p_of_clear_rise((before, after), _LOG_ROWS_SPREAD)
    text = (
        f"the rows of {details.study} repeat: the number of distinct ones went "
        f"{from_to(distinct)} of that among as many real rows"
    )
    # Repeated rows repeat every column's values too, so this is shown first.
    return details.trial("repeated rows", [], p, text, 1 + fmean(after) - fmean(before))


def _shortfall(ratio: float) -> float:
    return -math.log(min(1.0, max(ratio, 1e-6)))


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
            yield _share_trial(match, study, f'break "{rule["rule"]}"', sides, _RULE_SPREAD)
        old, new = (
            [fit["outside_share"] for fit in side]
            for side in comparison.records("fits", match, study)
        )
        # Version 0.1.0 did not count the rows that an adapter repairs whatever the option says.
        is_known = comparison.old["fidelity"] or comparison.new["settings"]["outside"] != "error"
        if is_known and (any(old) or any(new)):
            comparison.notes.append(
                f"{match.new.label}: {percent(fmean(new))} of the rows of {study} were "
                f"outside the domain, and {percent(fmean(old))} in the baseline"
            )
            yield _share_trial(match, study, "are outside the domain", (old, new), _OUTSIDE_SPREAD)


def _share_trial(
    match: Match, study: str, fault: str, sides: BeforeAndAfter, spread: float
) -> Trial:
    p = p_of_share_rising(sides, spread)
    change = f"{from_to(sides)} (p = {p:.1g})"
    text = f"the share of rows of {study} that {fault} rose {change}"
    return Trial("repairs", p, notice("faulty rows", text, match.new, studies=[study]), -p)
