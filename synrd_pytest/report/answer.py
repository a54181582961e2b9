"""What every view leads with: which synthesizer keeps the most, and what the audit found."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from synrd_pytest.audit.records import FAILING_VERDICTS, AuditRecord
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


class Standing(NamedTuple):
    """A row of the leaderboard. An `uneven` run lacks findings that another run has."""

    run: SynthesizerRun
    summary: Summary
    audit: str
    cpu_seconds: float | None
    uneven: bool

    @property
    def rates(self) -> tuple[str, str, str]:
        return *words.rates_with_intervals(self.summary), words.invented(self.summary)


def answer_of(grid: Grid) -> Answer:
    """Synthesizers are compared at one budget, and only on the same findings."""
    scored = [run for run in grid.runs if run in grid.overall and _rate(grid, run) >= 0]
    alarm, audit = _audit(grid)
    if not scored:
        if grid.audits and not grid.rows:
            return Answer(f"{alarm} {audit}".strip())
        return Answer(NOTHING_SCORED, alarm=alarm, audit=audit if grid.audits else "")
    judged = grid.without_controls(scored)
    budgets = grouped(judged, lambda run: run.epsilon)
    epsilon = min(budgets, key=lambda each: (-len(budgets[each]), abs(math.log(each))))
    results = grouped(counted(grid.document["results"]), SynthesizerRun.of)
    findings = {run: set(map(finding_name, results.get(run, ()))) for run in scored}
    rivals = sorted(budgets[epsilon], key=lambda run: (-len(findings[run]), -_rate(grid, run)))
    ranked = [run for run in rivals if findings[run] == findings[rivals[0]]]
    leader = ranked[0]
    alike = [run for run in scored if findings[run] == findings[leader]]
    bounds = _bounds(grid, leader, alike)
    context = [
        *_between_controls(grid, leader, bounds),
        *_other_budgets(grid, leader, [run for run in judged if run in alike]),
        *_runner_up(grid, ranked),
        *_unranked(grid, [run for run in rivals if run not in ranked]),
        *_absent_controls(grid, leader, bounds),
    ]
    own = [row.cells[leader] for row in grid.rows if leader in row.cells]
    verdicts = "Verdicts"
    if len(grid.runs) > 1:
        verdicts += f" on {counting(len(own), 'finding')} under {grid.label(leader)}"
    return Answer(
        headline=_headline(grid, ranked),
        epsilon=epsilon,
        leader=leader,
        caveats=tuple(_caveats(grid, leader.synthesizer)),
        context=" ".join(context),
        invented=_invented(grid, leader),
        alarm=alarm,
        audit=audit,
        verdicts=f"{verdicts}: {words.verdicts(own)}",
        coverage=_coverage(grid, epsilon, alike),
    )


def standings(grid: Grid, epsilon: float | None = None) -> list[Standing]:
    """The runs at one budget or at each, from the ceiling down through the best to the floor."""
    gaps, timings = grid.gaps(), grid.timings()
    runs = [run for run in grid.runs if run in grid.overall and epsilon in (None, run.epsilon)]
    runs.sort(key=lambda r: (r.epsilon, grid.place(r.synthesizer), r in gaps, -_rate(grid, r)))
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


def terms(grid: Grid, epsilon: str = "ε") -> dict[str, str]:
    """The words that a newcomer needs, with a line on each. `epsilon` is the budget's name."""
    budget = "the privacy budget. A smaller one means more privacy and more noise."
    if not grid.rows:
        of_audits = {
            epsilon: f"{budget} In an audit it is per row.",
            "Canary": "a made-up row, which the audit puts in one of two tables and looks for.",
        }
        return of_audits if grid.audits else {}
    return {
        "Conclusion": "the share of synthetic tables on which a finding's claim holds.",
        "Tolerance": "the share on which its statistics stay near the real ones.",
        "Invented": _meaning_of_invented(grid),
        "Reproduced": (
            f"both reach {grid.threshold:g}. A finding has drifted if only the first does.\n"
            "Otherwise it is lost, or fragile if it was declared weak on the real table."
        ),
        epsilon: f"{budget}\n{words.units(grid.document, epsilon)}",
        "Floor": f"`{FLOOR}` draws each column alone, so it keeps no association.",
        "Ceiling": f"`{CEILING}` redraws the real rows, with no privacy at all.",
    }


def _meaning_of_invented(grid: Grid) -> str:
    meaning = "the share of unrelated pairs of columns that test as related."
    scored = {run: each for run, each in grid.overall.items() if each["findings"]}
    lacking = [run for run, each in scored.items() if each["unassociated_pairs"] is None]
    if len(lacking) == len(scored):
        return f"{meaning}\nIt was not measured."
    lines = [meaning, f"The share for `{CEILING}` is in parentheses."]
    if lacking:
        lines.append(f"It was not measured for {_named(grid, lacking, list(scored))}.")
    if any(each["unassociated_pairs"] == 0 for each in grid.document["by_study"]):
        lines.append("A study in which every pair is related has no such rate.")
    return "\n".join(lines)


def title_of(grid: Grid) -> str:
    """The report's heading."""
    return "Privacy audit" if grid.audits and not grid.rows else "Epistemic parity"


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


def _headline(grid: Grid, ranked: list[SynthesizerRun]) -> str:
    leader = ranked[0]
    keeps = "keeps"
    if len(ranked) > 1 and _rate(grid, leader) > _rate(grid, ranked[1]):
        keeps = "keeps the most:"
    tolerance = words.whole_percent(grid.overall[leader]["tolerance_rate"] or 0.0)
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
    if not first or not second:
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
        outcome: form.format(_named(grid, runs[outcome], judged))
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
    # Such an audit is inconclusive now, but a file of release 0.2.0 may hold one.
    is_weak = not audit["replay"] and reach is not None and reach <= audit["epsilon"]
    return "weak" if is_weak else "none found"


def _named(grid: Grid, runs: list[SynthesizerRun], among: list[SynthesizerRun]) -> str:
    """The runs by their synthesizers alone, if these have no run at another budget."""
    names = dict.fromkeys(run.synthesizer for run in runs)
    if any(run.synthesizer in names and run not in runs for run in among):
        return grid.labels(runs)
    return listed(grid.names[name] for name in names)
