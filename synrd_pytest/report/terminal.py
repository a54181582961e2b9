"""The terminal view: lines of at most 80 columns, each with a style."""

import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from synrd_pytest.labels import SynthesizerRun, counting, epsilon_label, listed
from synrd_pytest.parity.measurements import Discoveries
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report import words
from synrd_pytest.report.advice import PLAN_DOES, Adviser
from synrd_pytest.report.answer import Answer, answer_of, audit_verdict, standings, terms
from synrd_pytest.report.cautions import audit_groups, cautions_of, is_alarm
from synrd_pytest.report.grid import UNEVEN, Grid
from synrd_pytest.results.document import Document, Gate, Notice, Skipped
from synrd_pytest.results.notices import finding_name, sentences

WIDTH = 80
_MOST_INFERRED = 5
_SHORTEST_NAME = 8
_MOST_WORST = 3
_MOST_SCANS = 3
_MOST_STUDY_ROWS = 30
_MOST_OF_A_KIND = 3
_RATES = ("conclusion", "tolerance", "invented")
_ELSEWHERE = "in the HTML report (--synrd-html)"

Style = Literal["bold", "red", "green", "yellow"] | None


class Line(NamedTuple):
    text: str
    style: Style = None


def all_lines(document: Document) -> list[Line]:
    """The whole view."""
    if not document["gates"] and words.is_unfinished(document):
        return [*summary_lines(document), *wrap(words.why_no_gate(document))]
    return [*summary_lines(document), *gate_lines(document["gates"])]


def show(lines: Iterable[Line]) -> None:
    """Print lines, spelling out what the output cannot encode, as a pipe on Windows cannot ε."""
    encoding = sys.stdout.encoding or "utf-8"
    text = "\n".join(line.text for line in lines)
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def summary_lines(document: Document) -> Iterator[Line]:
    """Everything but the gates' reasons, with a blank line after each section."""
    grid = Grid(document)
    answer = answer_of(grid)
    for section in (
        _lead(grid, answer),
        _serious(grid),
        _rates(grid, answer),
        _terms(grid),
        _audits(grid),
        _worst(grid),
        _discoveries(grid),
        _synthesizers(grid, answer),
        _routine(grid),
    ):
        if lines := list(section):
            yield from (*lines, Line(""))


def gate_lines(gates: Sequence[Gate]) -> Iterator[Line]:
    """The gates' verdicts, with the reasons for any failure last."""
    if not gates:
        yield from wrap("No gate was set, so this run only measures (see --synrd-fail-under).")
    for gate in sorted(gates, key=lambda gate: not gate["passed"]):
        if gate["passed"]:
            yield from wrap(f"Gate passed: {gate['gate']}", "green")
        else:
            yield from wrap(f"GATE FAILED: {gate['gate']}", "red")
        for line in gate["notes"]:
            yield from wrap(line, indent=2)
        yield from _warnings(gate["warning_details"], indent=2)
        if gate["failure_details"] and len(gate["notes"]) + len(gate["warning_details"]) > 1:
            yield Line("Why it failed:", "red")
        for line in sentences(gate["failure_details"]):
            yield from wrap(line, "red", indent=2)


def warning_lines(document: Document) -> Iterator[Line]:
    """The reasons to doubt a run's rates."""
    return _warnings(document["warning_details"])


def skip_lines(skipped: Iterable[Skipped], most: int = 12) -> Iterator[Line]:
    """What was skipped, and why."""
    for skip in words.skips(skipped, most):
        yield from wrap(f"Skipped {skip}")


def wrap(text: str, style: Style = None, indent: int = 0) -> list[Line]:
    """Fold text, with control characters shown and not obeyed."""
    margins = {"initial_indent": " " * indent, "subsequent_indent": " " * (indent + 2)}
    lines = textwrap.wrap(_printable(text), WIDTH, break_on_hyphens=False, **margins)  # type: ignore[arg-type]
    return [Line(line, style) for line in lines]


def _printable(text: str) -> str:
    return words.visible(" ".join(text.split()))


def _warnings(notices: Iterable[Notice], indent: int = 0) -> Iterator[Line]:
    for warning in sentences(notices):
        yield from wrap(f"Warning: {warning}", "yellow", indent)


def _lead(grid: Grid, answer: Answer) -> Iterator[Line]:
    gates = grouped(grid.document["gates"], lambda gate: gate["passed"])
    if failed := "; ".join(gate["gate"] for gate in gates.get(False, ())):
        yield from wrap(f"Gate failed: {failed}. The last lines say why.", "red")
    elif gates:
        passed = "; ".join(gate["gate"] + words.of_warnings(gate) for gate in gates[True])
        yield from wrap(f"Every gate passed: {passed}.", "green")
    yield from wrap(answer.headline, "bold")
    # A run that was cut short, or narrowed to nothing, had studies enough.
    was_whole = all(why["kind"] == "empty" for why in grid.document["partial_details"])
    if was_whole and not grid.rows and not grid.audits:
        yield from wrap("--synrd-study=offline adds six bundled studies.")
    for caveat in answer.caveats:
        yield from wrap(f"Caveat: {caveat}", "yellow")
    yield from wrap(answer.context)
    yield from wrap(answer.invented)
    yield from wrap(answer.alarm, "red")
    yield from wrap(answer.audit)


def _serious(grid: Grid) -> Iterator[Line]:
    document, cautions = grid.document, cautions_of(grid.document)
    for why in document["partial"]:
        yield from wrap(f"Partial results: {why}", "yellow")
    errors = (result for result in document["results"] if result["verdict"] == "error")
    causes = grouped(errors, lambda result: (result["synthesizer"], result["reason"]))
    for (synthesizer, reason), results in causes.items():
        names = listed(map(finding_name, results), 1)
        yield from wrap(f"Error under {synthesizer} in {names}: {reason}", "red")
    yield from skip_lines(cautions.unscored)
    yield from _warnings(cautions.serious)


def _rates(grid: Grid, answer: Answer) -> Iterator[Line]:
    if not grid.rows:
        return
    yield from wrap(words.scope(grid.document))
    if len(grid.overall) > 1:
        yield from _leaderboard(grid)
    runs = grid.without_controls(run for run in grid.runs if run in grid.overall)
    if len(grid.overall) == 1:
        yield from _by_study(grid, runs, with_overall=True)
    elif len(grid.by_study) > 1 and len(runs) * len(grid.by_study) > _MOST_STUDY_ROWS:
        yield from wrap(f"The rates of each study are {_ELSEWHERE}.")
    elif len(grid.by_study) > 1:
        yield from (Line(""), *_by_study(grid, runs, with_overall=False))
    yield from wrap(answer.verdicts)
    yield from wrap(answer.coverage)


def _leaderboard(grid: Grid) -> Iterator[Line]:
    board = standings(grid)
    rows = [["synthesizer", "eps", *_RATES, "audit", "CPU/fit"]]
    for each in board:
        name, role = grid.names[each.run.synthesizer], grid.role(each.run.synthesizer)
        name += (f" ({role})" if role else "") + (" †" if each.uneven else "")
        cpu = words.seconds(each.cpu_seconds)
        rows.append([name, epsilon_label(each.run.epsilon), *each.rates, each.audit, cpu])
    # Beside three rates there is no room for the audits, nor for the times if names are long.
    tables = [[[*row[:5], row[6]] for row in rows]]
    if grid.audits or sum(_widths(tables[0])) + 5 > WIDTH:
        rest = slice(5 if grid.audits else 6, None)
        tables = [[row[:5] for row in rows], [[*row[:2], *row[rest]] for row in rows]]
    for table in tables:
        head, *body = _aligned(table, names=2)
        yield from (Line(head, "bold"), *map(Line, body))
    if any(each.uneven for each in board):
        yield from wrap(UNEVEN, "yellow")


def _by_study(grid: Grid, runs: list[SynthesizerRun], *, with_overall: bool) -> Iterator[Line]:
    """Each run heads its own rows, which leaves room for the names of the studies."""
    rows: list[list[str]] = []
    styles: list[Style] = []
    for run in runs:
        cells = [(study, own[run]) for study, own in grid.by_study.items() if run in own]
        rows.append([grid.label(run), *_RATES])
        styles.append("bold")
        for study, rates in [*cells, ("overall", grid.overall[run])] if with_overall else cells:
            rows.append([study, *words.rates_with_intervals(rates), words.invented(rates)])
            styles.append("bold" if rates is grid.overall[run] else None)
    return map(Line, _aligned(rows, names=1), styles)


def _widths(rows: list[list[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(*rows, strict=True)]


def _aligned(rows: list[list[str]], names: int) -> list[str]:
    """A table. Of its first columns, which hold `names`, the widest is cut until the table fits."""
    rows = [list(map(_printable, row)) for row in rows]
    widths = _widths(rows)
    while sum(widths) + len(widths) - 1 > WIDTH and max(widths[:names]) > _SHORTEST_NAME:
        widths[widths.index(max(widths[:names]))] -= 1
    return [" ".join(map(_fitted, row, widths)).rstrip() for row in rows]


def _fitted(name: str, width: int) -> str:
    if len(name) <= width:
        return name.ljust(width)
    tail = (width - 2) // 2
    return f"{name[: width - 2 - tail]}..{name[-tail:]}"


def _terms(grid: Grid) -> Iterator[Line]:
    for term, meaning in terms(grid, "eps").items():
        for line in f"{term}: {meaning}".splitlines():
            yield from wrap(line)
    if any(each["conclusion_interval"] for each in grid.overall.values()):
        yield from wrap(words.BRACKETS)


def _audits(grid: Grid) -> Iterator[Line]:
    for runs, audit in audit_groups(grid):
        style: Style = "red" if is_alarm(audit) else "bold"
        yield from wrap(f"Privacy audit of {runs}: {audit_verdict(audit)}", style)
        yield from wrap(audit["summary"], indent=2)


def _worst(grid: Grid) -> Iterator[Line]:
    if not (worst := grid.worst(_MOST_WORST)):
        return
    adviser = Adviser(grid)
    yield Line("Worst findings (the synthetic range holds 95% of tables)", "bold")
    for row, run in worst:
        result, advice = row.cells[run], adviser.on(row, run)
        yield from wrap(row.name, "yellow")
        outcome = f"{result['verdict']} under {grid.label(run)}: {words.both_rates(result)}"
        lines = [result["claim"], outcome, *words.evidence(result)]
        if advice:
            # With one run, the verdict has already said who keeps the finding.
            lines += [advice.kept, advice.columns] if len(row.cells) > 1 else [advice.columns]
        for line in lines:
            yield from wrap(line, indent=2)
        if advice:
            yield from _command(advice.plan)
    yield from wrap(f"`synrd plan` {PLAN_DOES}.")
    if len(grid.rows) > len(worst):
        yield from wrap(f"Every finding is {_ELSEWHERE}.")


def _command(quoted: list[str]) -> Iterator[Line]:
    """A command that can be pasted into a shell, so it is folded only between its words."""
    line = f"  {quoted[0]}"
    for word in map(words.visible, quoted[1:]):
        if len(f"{line} {word} \\") > WIDTH:
            yield Line(f"{line} \\")
            line = "   "
        line += f" {word}"
    yield Line(line)


def _discoveries(grid: Grid) -> Iterator[Line]:
    scans = grid.document["discoveries"]
    if not scans:
        return
    judged = grid.without_controls(map(SynthesizerRun.of, scans))
    scans = sorted(
        (s for s in scans if SynthesizerRun.of(s) in judged), key=lambda scan: -_excess(scan)
    )
    yield Line("False discoveries (resample's rates in brackets)", "bold")
    for scan in scans[:_MOST_SCANS]:
        yield from wrap(f"{scan['study']}, {grid.label(SynthesizerRun.of(scan))}")
        shares = _shares(scan).items()
        text = ", ".join(f"{name} {words.rate(a)} ({words.rate(b)})" for name, (a, b) in shares)
        yield from wrap(text, indent=2)
        for pair in scan["worst"][:2]:
            change = f"real r {pair['real']:z.2f}, mean r {pair['synthetic']:z.2f}"
            fault = f"{pair['fault']} on {pair['rate']:.0%} of tables"
            yield from wrap(f"{' x '.join(pair['columns'])}: {fault}, {change}", indent=2)
    if len(scans) > _MOST_SCANS:
        yield from wrap(f"These are the worst of {len(scans)} scans. All are {_ELSEWHERE}.")


def _shares(scan: Discoveries) -> dict[str, tuple[float | None, float | None]]:
    ceiling = scan["resample"]
    return {
        "pairs invented": (scan["rate"], ceiling["rate"]),
        "reversed": (scan["reversed_rate"], ceiling["reversed_rate"]),
        "nulls lost": (scan["null_rate"], ceiling["null_rate"]),
    }


def _excess(scan: Discoveries) -> float:
    """How far a scan's worst rate is above that of resampled real rows."""
    return max((own or 0.0) - (ceiling or 0.0) for own, ceiling in _shares(scan).values())


def _synthesizers(grid: Grid, answer: Answer) -> Iterator[Line]:
    for name, each in grid.synthesizers.items():
        yield from wrap(f"{name} ({each['version']}): {words.privacy(each, grid.document)}")
        if grid.names[name] != name:
            yield from wrap(f"The tables call it {grid.names[name]}.", indent=2)
        if each["spec"] != name:
            yield from wrap(f"It stands for {each['spec']}", indent=2)
        if each["packages"]:
            yield from wrap(f"It ran with {words.packages(each, 3)}.", indent=2)
        if not answer.leader or name != answer.leader.synthesizer:
            for caveat in each["caveats"]:
                yield from wrap(f"Caveat: {caveat}", "yellow", indent=2)
    timings = list(grid.timings().values())
    if len(timings) == 1 and timings[0].mean_cpu is not None:
        yield from wrap(f"It took {words.seconds(timings[0].mean_cpu)} of CPU per fit.", indent=2)
    studies = grid.document["studies"]
    if inferred := [f"{s['study']}::{line}" for s in studies for line in words.inferred_uses(s)]:
        yield from wrap("Inferred for findings with no uses, the outcome first:")
        for line in inferred[:_MOST_INFERRED]:
            yield from wrap(line, indent=2)
        if rest := len(inferred[_MOST_INFERRED:]):
            yield from wrap(f"and {rest} more in the HTML report", indent=2)
    fits = grid.document["fits"]
    if cached := sum(fit["cached"] for fit in fits):
        yield from wrap(f"{cached} of {len(fits)} fits came from the cache (--cache-clear refits).")


def _routine(grid: Grid) -> Iterator[Line]:
    cautions, rules = cautions_of(grid.document), grid.document["rules"]
    yield from skip_lines(cautions.skipped, 3)
    if rules and not any(each["share"] for each in rules):
        count = len({(each["study"], each["rule"]) for each in rules})
        yield from wrap(f"Every synthetic row obeys its study's rules ({count} in all).")
    routine = sorted(cautions.routine, key=lambda each: each["synthesizer"] in grid.controls)
    left_out = 0
    for alike in grouped(routine, lambda each: each["kind"]).values():
        lines = sentences(alike)
        left_out += len(lines[_MOST_OF_A_KIND:])
        for line in lines[:_MOST_OF_A_KIND]:
            yield from wrap(f"Warning: {line}", "yellow")
    if left_out:
        yield from wrap(f"See {counting(left_out, 'more warning')} of those kinds {_ELSEWHERE}.")
