"""The baseline gate's tests of the tables themselves, which see smaller faults than rates do."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.gates.comparison import BaselineComparison, Match, Trial, from_to
from synrd_pytest.gates.detail_trials import Details, detail_trials
from synrd_pytest.gates.privacy_trials import weigh_fall
from synrd_pytest.labels import listed
from synrd_pytest.parity import shifts
from synrd_pytest.parity.measurements import Fidelity, Levels
from synrd_pytest.parity.shifts import BeforeAndAfter
from synrd_pytest.results.document import Notice
from synrd_pytest.results.notices import finding_name, notice, percent

# An error that is too small to matter.
_NEGLIGIBLE = 0.001
_MOST_LEVELS = 3
_DETAILS = "small groups, the values inside bins, repeated rows or the order of rows"


@dataclass(frozen=True)
class _Study:
    """One study's fits in both runs. `levels` holds the columns that have the same in both."""

    id: str
    match: Match
    levels: dict[str, Levels]
    before: list[Fidelity]
    after: list[Fidelity]

    def sides(self, value: Callable[[Fidelity], float | None]) -> BeforeAndAfter:
        before, after = ([value(fit) or 0.0 for fit in side] for side in (self.before, self.after))
        return before, after

    def errors(self, column: str) -> BeforeAndAfter:
        return self.sides(lambda fit: fit["columns"][column]["error"])

    def pair_errors(self, column: str) -> BeforeAndAfter:
        return self.sides(lambda fit: fit["columns"][column]["pair_error"])

    def shares(self, column: str) -> tuple[Array, Array]:
        before, after = (
            np.array([fit["columns"][column]["shares"] for fit in side])
            for side in (self.before, self.after)
        )
        return before, after

    def has_same_pairs(self) -> bool:
        first, last = self.before[0], self.after[0]
        is_alike = list(first["columns"]) == list(last["columns"]) == list(self.levels)
        return is_alike and first["pair_error"] is not None and last["pair_error"] is not None


def fidelity_trials(comparison: BaselineComparison, match: Match) -> Iterator[Trial]:
    """Tests of each column, of each study's columns and pairs together, and of all studies."""
    if not comparison.old["fidelity"]:
        comparison.notes.append(
            "the baseline is from version 0.1.0, so only its rates are tested, and not the errors "
            f"of columns and pairs, {_DETAILS}; --synrd-accept renews it"
        )
    studies = [each for name in match.studies if (each := _study(comparison, match, name))]
    one_way = {
        each.id: each.sides(lambda fit, s=each: fmean(fit["columns"][c]["error"] for c in s.levels))  # type: ignore[misc]
        for each in studies
    }
    pairs = {s.id: s.sides(lambda fit: fit["pair_error"]) for s in studies if s.has_same_pairs()}
    for what, errors, spread, of_column in (
        ("single columns", one_way, shifts.TABLE_SPREAD, _Study.errors),
        ("pairs of columns", pairs, shifts.PAIRS_SPREAD, _Study.pair_errors),
    ):
        for scope in _scopes(list(errors)):
            sides = [shifts.logs(errors[name], _NEGLIGIBLE) for name in scope]
            p = shifts.p_of_rise(sides, spread)
            rises = {
                (study.id, column): _rise(of_column(study, column))
                for study in studies
                if study.id in scope
                for column in study.levels
            }
            failure = _table_failure(match, what, {name: errors[name] for name in scope}, rises, p)
            yield Trial("tables", p, failure, -p)
            if what == "single columns" and len(scope) == 1:
                weigh_fall(comparison, match, scope[0], errors[scope[0]], sides[0])
    for study in studies:
        yield from _column_trials(study)
        yield from _detail_trials(comparison, study)


def _study(comparison: BaselineComparison, match: Match, name: str) -> _Study | None:
    before, after = comparison.records("fidelity", match, name)
    if not before:
        return None
    if not after:
        text = f"the baseline has the errors of the columns of {name}, and this run has none"
        comparison.failures.append(notice("absent", text, match.new, studies=[name]))
        return None
    old, new = (
        next(each["levels"] for each in run["studies"] if each["study"] == name)
        for run in (comparison.old, comparison.new)
    )
    same = {column: new[column] for column in new if _is_same(old.get(column), new[column])}
    if other := [column for column in {**old, **new} if column not in same]:
        comparison.notes.append(
            f"the errors of these columns of {name} are not compared, as their levels or their "
            f"real values changed: {listed(other)}"
        )
    return _Study(name, match, same, before, after) if same else None


def _detail_trials(comparison: BaselineComparison, study: _Study) -> Iterator[Trial]:
    fits = [*study.before, *study.after]
    before, after = (
        [fit["detail"] for fit in side if fit["detail"]] for side in (study.before, study.after)
    )
    if len(before) < len(study.before):
        note = (
            f"the baseline is from version 0.2.0, so nothing tests {_DETAILS}; "
            "--synrd-accept renews it"
        )
        if note not in comparison.notes:
            comparison.notes.append(note)
    elif len(after) < len(study.after):
        text = f"this run of {study.id} is from version 0.2.0, which did not measure {_DETAILS}"
        comparison.failures.append(notice("absent", text, study.match.new, studies=[study.id]))
    else:
        rows = min(fit["rows"] for fit in fits)
        units = next(s["units"] for s in comparison.new["studies"] if s["study"] == study.id)
        details = Details(study.id, study.match.new, study.levels, before, after, rows, units)
        is_alike = all(fit["columns"].keys() == study.levels.keys() for fit in fits)
        if not is_alike:
            comparison.notes.append(
                f"the small groups and repeated rows of {study.id} are not compared, as its "
                "columns changed"
            )
        yield from detail_trials(details, has_same_columns=is_alike)


def _is_same(old: Levels | None, new: Levels) -> bool:
    """Whether a column has the same real shares, but for a few rows on the edge of a bin."""
    if old is None or len(old["shares"]) != len(new["shares"]):
        return False
    return bool(np.abs(np.subtract(old["shares"], new["shares"])).sum() < 2 * _NEGLIGIBLE)


def _scopes(studies: list[str]) -> list[list[str]]:
    return [studies, *([each] for each in studies)] if len(studies) > 1 else [[s] for s in studies]


def _rise(sides: BeforeAndAfter) -> float:
    return fmean(sides[1]) - fmean(sides[0])


def _table_failure(
    match: Match,
    what: str,
    errors: dict[str, BeforeAndAfter],
    rises: dict[tuple[str, str], float],
    p: float,
) -> Notice:
    before, after = ([fmean(study[side]) for study in errors.values()] for side in (0, 1))
    where = "overall" if len(errors) > 1 else f"in {next(iter(errors))}"
    text = f"the error of {what} {where} rose {from_to((before, after))} (p = {p:.1g})"
    # Beside a faulty column, the rises of sound ones are small, and they are not named.
    least = max(0.0, *rises.values()) / 2
    worst = sorted((key for key in rises if rises[key] > least), key=lambda key: -rises[key])[:3]
    if worst:
        text += f", most in {listed(f'{study}.{column}' for study, column in worst)}"
    return notice("table error", text, match.new, studies=errors, columns=(c for _, c in worst))


def _column_trials(study: _Study) -> Iterator[Trial]:
    """One test for each column, which takes in its levels, its missing values and its pairs."""
    variances = [shifts.level_variances(*study.shares(column)).mean() for column in study.levels]
    typical, rows = float(np.median(variances)), study.after[0]["rows"]
    # A tree that swaps one pair for another moves the errors of some columns' pairs and not the
    # mean of all. So a column's pairs count only if that mean is higher in every new fit.
    all_pairs = study.sides(lambda fit: fit["pair_error"])
    pairs_rose = study.has_same_pairs() and min(all_pairs[1]) > max(all_pairs[0])
    for column, levels in study.levels.items():
        real, errors = np.array(levels["shares"]), study.errors(column)
        by_level = shifts.p_of_levels_moving(real, *study.shares(column), typical, rows)
        spread = shifts.column_spread(len(real))
        of_error = shifts.p_of_rise([shifts.logs(errors, _NEGLIGIBLE)], spread)
        of_pairs = 1.0
        if pairs_rose:
            pair_logs = shifts.logs(study.pair_errors(column), _NEGLIGIBLE)
            of_pairs = shifts.p_of_rise([pair_logs], shifts.COLUMN_PAIRS_SPREAD)
        own = min(float(by_level.min()) * len(real), of_error)
        p = min(1.0, 3 * min(own, of_pairs))
        # A faulty column raises the error of its partners' pairs too, so it must be shown first.
        if own <= of_pairs or own < 1e-4:
            # One level can move away from its real share while the column's error falls.
            verb = "rose" if _rise(errors) > 0 else "went"
            text = f"{verb} {from_to(errors)} (p = {p:.1g}); {_moved_levels(study, column)}"
            failure, size = _column_failure(study, column, "column error", text), 1 + _rise(errors)
        else:
            text = f"rose {from_to(study.pair_errors(column))} (p = {p:.1g})"
            failure = _column_failure(study, column, "pair error", text)
            size = _rise(study.pair_errors(column))
        yield Trial("columns", p, failure, size)


def _moved_levels(study: _Study, column: str) -> str:
    levels = study.levels[column]
    before, after = (side.mean(axis=0) for side in study.shares(column))
    moves = abs(after - before)
    largest: Sequence[int] = np.argsort(-moves, kind="stable")[:_MOST_LEVELS].tolist()
    return ", and ".join(
        f"{levels['labels'][at]} went from {percent(before[at])} to {percent(after[at])} of rows "
        f"(real: {percent(levels['shares'][at])})"
        for at in largest
        if moves[at] >= moves.max() / 3
    )


def _column_failure(study: _Study, column: str, kind: str, change: str) -> Notice:
    part = "the pairs of " if kind == "pair error" else ""
    declared = study.levels[column]["column"]
    users = [
        finding_name(new)
        for _, new in study.match.pairs
        if new["study"] == study.id and declared in new["columns"]
    ]
    text = f"the error of {part}column {column} in {study.id} {change}"
    if users:
        text += f". It is used by {listed(users, 2)}"
    return notice(kind, text, study.match.new, studies=[study.id], findings=users, columns=[column])
