"""What every view leads with: which synthesizer keeps the most, and what the audit found."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from synrd_pytest.audit.records import FAILING_VERDICTS, AuditRecord
from synrd_pytest.gates.verdict import copied_rows
from synrd_pytest.labels import SynthesizerRun, counting, listed
from synrd_pytest.parity.rates import counted, grouped
from synrd_pytest.report import words
from synrd_pytest.report.cautions import is_alarm
from synrd_pytest.report.grid import ROLES, Grid
from synrd_pytest.results.document import CEILING, FLOOR, Summary
from synrd_pytest.results.notices import finding_name

NOTHING_SCORED = "No finding was scored."
GIVES_AWAY_ROWS = "It gives away real rows, so a high rate is no merit."
FAILED_ITS_AUDIT = (
    "It failed its privacy audit, so its rates are not those of a private synthesizer."
)
IS_NOT_PRIVATE = "It is not private, so ε says nothing about its rates."


class Answer(NamedTuple):
    """Sentences about the `leader`, which keeps the most conclusions at the budget `epsilon`.

    `alarm` names the audits that found a violation or failed, and `audit` the others.
    """

    headline: str
    epsilon: float | None = None
    leader: SynthesizerRun | None = None
    caveats: tuple[str, ...] = ()
    context: str = ""
    invented: str = ""
    alarm: str = ""
    audit: str = ""
    verdicts: str = ""
    coverage: str = ""
    hint: str = ""


class Standing(NamedTuple):
    """A row of the leaderboard. An `uneven` run lacks findings that another run has."""

    run: SynthesizerRun
    summary: Summary
    audit: str
    cpu_seconds: float | None
    uneven: bool


def answer_of(grid: Grid) -> Answer:
    """Synthesizers are compared at one budget, and only on the same findings."""
    scored = [run for run in grid.runs if run in grid.overall and _rate(grid, run) >= 0]
    alarm, audit = _audit(grid)
    if not scored:
        if grid.audits and not grid.rows:
            return Answer(f"{alarm} {audit}".strip())
        return Answer(NOTHING_SCORED, alarm=alarm, audit=audit if grid.audits else "")
    judged = grid.without_controls(scored)
    barred = _discredited(grid, judged)
    sound = [run for run in judged if run not in barred]
    judged = sound or judged
    budgets = grouped(judged, lambda run: run.epsilon)
    epsilon = min(budgets, key=lambda each: (-len(budgets[each]), abs(math.log(each))))
    results = grouped(counted(grid.document["results"]), SynthesizerRun.of)
    findings = {run: set(map(finding_name, results.get(run, ()))) for run in scored}
    losers = grid.losers
    rivals = sorted(
        budgets[epsilon], key=lambda run: (-len(findings[run]), run in losers, -_rate(grid, run))
    )
    ranked = [run for run in rivals if findings[run] == findings[rivals[0]]]
    ranked = ranked if sound else ranked[:1]
    leader = ranked[0]
    alike = [run for run in scored if findings[run] == findings[leader]]
    bounds = _bounds(grid, leader, alike)
    context = [
        *_between_controls(grid, leader, bounds),
        *_other_budgets(
            grid, leader, [r for r in judged if r in alike and r not in losers - {leader}]
        ),
        *_runner_up(grid, ranked),
        *_unranked(grid, [run for run in rivals if findings[run] != findings[leader]]),
        *_barred(grid, [run for run in barred if run.synthesizer != leader.synthesizer], scored),
    ]
    own = [row.cells[leader] for row in grid.rows if leader in row.cells]
    verdicts = "Verdicts"
    if len(grid.runs) > 1:
        verdicts += f" on {counting(len(own), 'finding')} under {grid.label(leader)}"
    return Answer(
        headline=_headline(grid, ranked, is_sound=bool(sound)),
        epsilon=epsilon,
        leader=leader,
        caveats=tuple(_caveats(grid, leader.synthesizer)),
        context=" ".join(context),
        invented=_invented(grid, leader),
        alarm=alarm,
        audit=audit,
        verdicts=f"{verdicts}: {words.verdicts(own)}",
        coverage=_coverage(grid, epsilon, alike),
        hint=" ".join(_absent_controls(grid, leader, bounds)),
    )


def standings(grid: Grid, epsilon: float | None = None) -> list[Standing]:
    """The runs at one budget or at each, from the ceiling down through the best to the floor."""
    gaps, timings, losers = grid.gaps(), grid.timings(), grid.losers
    runs = [run for run in grid.runs if run in grid.overall and epsilon in (None, run.epsilon)]
    runs.sort(
        key=lambda r: (
            r.epsilon,
            grid.place(r.synthesizer),
            r in gaps,
            r in losers,
            -_rate(grid, r),
        )
    )
    return [
        Standing(
            run=run,
            summary=grid.overall[run],
            audit=audit_verdict(grid.audits.get(run)),
            cpu_seconds=timings[run].mean_cpu if run in timings else None,
            uneven=run in gaps,
        )
        for run in runs
    ]


def audit_verdict(audit: AuditRecord | None) -> str:
    """An audit's verdict, which says so if the audit gave a warning."""
    if audit is None:
        return "not audited"
    return f"{audit['verdict']} (warned)" if _outcome(audit) == "warned" else audit["verdict"]


def _rate(grid: Grid, run: SynthesizerRun) -> float:
    """A run's overall conclusion rate, or -1 if it has none."""
    rate = grid.overall[run]["conclusion_rate"]
    return -1.0 if rate is None else rate


def _share(grid: Grid, run: SynthesizerRun) -> str:
    return words.whole_percent(_rate(grid, run))


def _discredited(grid: Grid, runs: list[SynthesizerRun]) -> list[SynthesizerRun]:
    """Those whose claim of privacy is known to be false, which makes a high rate no merit."""
    names = {run.synthesizer for run, each in grid.audits.items() if each["verdict"] == "violation"}
    names |= {name for name, each in grid.synthesizers.items() if each["claim_is_false"]}
    copiers = {*map(SynthesizerRun.of, copied_rows(grid.document))}
    return [run for run in runs if run.synthesizer in names or run in copiers]


def _barred(grid: Grid, runs: list[SynthesizerRun], among: list[SynthesizerRun]) -> Iterator[str]:
    if runs:
        yield f"These break their claim of privacy, and are not ranked: {grid.named(runs, among)}."


def _headline(grid: Grid, ranked: list[SynthesizerRun], *, is_sound: bool) -> str:
    leader = ranked[0]
    keeps = "keeps"
    unchanged = [{d.old, d.new} for d in grid.differences if d.is_tested and not d.is_real]
    if len(ranked) > 1 and all(
        _rate(grid, leader) > _rate(grid, run) and {leader, run} not in unchanged
        for run in ranked[1:]
    ):
        keeps = "keeps the most:"
    tolerance = words.whole_percent(grid.overall[leader]["tolerance_rate"] or 0.0)
    if not is_sound:
        keeps = "breaks its claim of privacy. It keeps"
    return (
        f"At {grid.budgets([leader.epsilon])}, {grid.names[leader.synthesizer]} {keeps} "
        f"{_share(grid, leader)} of conclusions, and {tolerance} of findings within tolerance."
    )


def _invented(grid: Grid, leader: SynthesizerRun) -> str:
    summary = grid.overall[leader]
    own, chance = summary["invented_rate"], summary["resample_invented_rate"]
    if own is None or chance is None or grid.controls.get(leader.synthesizer) == CEILING:
        return ""
    return (
        f"{grid.names[leader.synthesizer]} invents an association in {words.whole_percent(own)} "
        f"of unrelated pairs, and {CEILING} in {words.whole_percent(chance)}."
    )


def _coverage(grid: Grid, epsilon: float, alike: list[SynthesizerRun]) -> str:
    shares = [
        (words.whole_percent(share), grid.names[run.synthesizer])
        for run in alike
        if run.epsilon == epsilon and (share := grid.overall[run]["coverage"]) is not None
    ]
    if not shares:
        return ""
    (first, name), *others = shares
    rest = "".join(f", {share} under {other}" for share, other in others)
    budget = f" at {grid.budgets([epsilon])}" if len(grid.epsilons) > 1 else ""
    return (
        f'Ordinary "95%" intervals{budget} hold the real value on {first} of tables '
        f"under {name}{rest}."
    )


def _caveats(grid: Grid, name: str) -> Iterator[str]:
    kinds = {w["kind"] for w in grid.document["warning_details"] if w["synthesizer"] == name}
    if kinds & {"copies", "near copies"}:
        yield GIVES_AWAY_ROWS
    audited = {each["verdict"] for run, each in grid.audits.items() if run.synthesizer == name}
    record = grid.synthesizers.get(name)
    is_not_private = record and (record["claim_is_false"] or not record["claims_privacy"])
    if "violation" in audited:
        yield FAILED_ITS_AUDIT
    if name in grid.controls:
        yield "It is a control, and no other synthesizer was scored."
    elif "not private" in audited or is_not_private:
        yield IS_NOT_PRIVATE
    if record:
        yield from record["caveats"]


def _runner_up(grid: Grid, ranked: list[SynthesizerRun]) -> Iterator[str]:
    if len(ranked) < 2:
        return
    first, second = (grid.overall[run]["conclusion_interval"] for run in ranked[:2])
    text = f"Next is {grid.names[ranked[1].synthesizer]}, with {_share(grid, ranked[1])}"
    tested = [each for each in grid.differences if {each.old, each.new} == {*ranked[:2]}]
    if any(each.loser == ranked[1] for each in tested):
        yield f"{text}; it is worse in some tests by more than chance."
    elif any(each.is_real for each in tested):
        yield f"{text}; some findings or columns differ by more than chance."
    elif not first or not second:
        yield f"{text}; one fit cannot settle the order."
    elif first[0] <= second[1]:
        yield f"{text}; their intervals overlap, so the order may be luck."
    else:
        yield f"{text}."


def _unranked(grid: Grid, runs: list[SynthesizerRun]) -> Iterator[str]:
    if runs:
        names = listed((grid.names[run.synthesizer] for run in runs), 3)
        yield f"These were scored on other findings, and are not ranked: {names}."


def _bounds(
    grid: Grid, leader: SynthesizerRun, alike: list[SynthesizerRun]
) -> dict[str, SynthesizerRun]:
    """The floor and the ceiling. The ceiling spends no budget, so one from any budget will do."""
    nearest = sorted(alike, key=lambda run: run.epsilon != leader.epsilon)
    by_control = grouped(nearest, lambda run: grid.controls.get(run.synthesizer, ""))
    bounds = {control: by_control[control][0] for control in by_control.keys() & {FLOOR, CEILING}}
    if FLOOR in bounds and bounds[FLOOR].epsilon != leader.epsilon:
        del bounds[FLOOR]
    return bounds


def _between_controls(
    grid: Grid, leader: SynthesizerRun, bounds: dict[str, SynthesizerRun]
) -> Iterator[str]:
    if leader.synthesizer in grid.controls:
        return
    rate = _rate(grid, leader)
    sides, places = [], []
    for control in filter(bounds.__contains__, (FLOOR, CEILING)):
        run = bounds[control]
        gap = round(rate, 2) - round(_rate(grid, run), 2)
        sides.append("above" if gap > 0 else "below" if gap < 0 else "level with")
        places.append(f"the {grid.role(run.synthesizer)} ({_share(grid, run)})")
    if sides == ["above", "below"]:
        yield f"That is between {places[0]} and {places[1]}."
    elif sides:
        where = " and ".join(f"{side} {place}" for side, place in zip(sides, places, strict=True))
        yield f"That is {where}."


def _absent_controls(
    grid: Grid, leader: SynthesizerRun, bounds: dict[str, SynthesizerRun]
) -> Iterator[str]:
    if leader.synthesizer in grid.controls:
        return
    for control in (FLOOR, CEILING):
        if control in grid.controls.values() and control not in bounds:
            yield f"The {ROLES[control]} has no rate on the same findings at this budget."
    if absent := [each for each in (FLOOR, CEILING) if each not in grid.controls.values()]:
        roles = " and the ".join(ROLES[control] for control in absent)
        # After a sentence on a rival, "it" would be that rival.
        is_alone = len({run.synthesizer for run in grid.without_controls(grid.runs)}) == 1
        whom = "it" if is_alone else "them"
        yield f"To compare {whom} with the {roles}, add `--synth={','.join(absent)}`."


def _other_budgets(
    grid: Grid, leader: SynthesizerRun, alike: list[SynthesizerRun]
) -> Iterator[str]:
    own = [run for run in alike if run.synthesizer == leader.synthesizer]
    if len(own) > 1:
        ends = [run for run in (own[0], own[-1]) if run != leader]
        shares = (f"{_share(grid, run)} at {grid.budgets([run.epsilon])}" for run in ends)
        yield f"It keeps {' and '.join(shares)}."
    budgets = grouped(alike, lambda run: run.epsilon)
    best = [max(budgets[run.epsilon], key=lambda r: _rate(grid, r)) for run in own]
    if ahead := [b for b, run in zip(best, own, strict=True) if _rate(grid, b) > _rate(grid, run)]:
        yield f"It is behind {grid.labels(ahead)}."


def _audit(grid: Grid) -> tuple[str, str]:
    """The audits' alarms, and what the others found. No verdict is a proof of privacy."""
    if not grid.audits:
        return "", "Privacy was not audited; add `--synrd-audit` for that."
    judged = grid.without_controls(dict.fromkeys([*grid.audits, *grid.overall]))
    alarms = [run for run, each in grid.audits.items() if is_alarm(each)]
    runs = grouped(
        dict.fromkeys([*alarms, *judged]),
        lambda run: _outcome(grid.audits.get(run)),
    )
    forms = {
        "violation": "The audit found a privacy violation in {}.",
        "inconclusive": "The audit could not judge the claim of {}.",
        "error": "The audit could not be finished for {}.",
        "warned": "The audit found no violation in {}, but gave a warning.",
        "weak": "The audit found no violation in {}, but had too few fits to refute so large an ε.",
        "none found": "The audit found no violation in {}, which is no proof of privacy.",
        "not private": "No privacy is claimed by {}.",
        "none": "No audit was made of {}.",
    }
    said = {
        outcome: form.format(grid.named(runs[outcome], judged))
        for outcome, form in forms.items()
        if outcome in runs
    }
    alarm = " ".join(said.pop(outcome) for outcome in FAILING_VERDICTS if outcome in said)
    return alarm, " ".join(said.values())


def _outcome(audit: AuditRecord | None) -> str:
    """A verdict, where "none found" is kept for an audit that could find one and saw no sign."""
    if audit is None:
        return "none"
    if audit["verdict"] != "none found":
        return audit["verdict"]
    if audit["warnings"]:
        return "warned"
    reach = audit["epsilon_reach"]
    # Such an audit is inconclusive now, but a file of version 0.2.0 may hold one.
    is_weak = not audit["replay"] and reach is not None and reach <= audit["epsilon"]
    return "weak" if is_weak else "none found"
