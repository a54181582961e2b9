"""The Markdown view: a summary that fits in a pull request comment, whatever the run's size."""

import re
from collections.abc import Iterable, Iterator, Sequence

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.measurements import Discoveries, StatisticRecord
from synrd_pytest.parity.rates import grouped, mean_of_known
from synrd_pytest.report import words
from synrd_pytest.report.advice import PLAN_DOES, Adviser
from synrd_pytest.report.answer import Answer, answer_of, audit_verdict, standings, terms, title_of
from synrd_pytest.report.cautions import audit_groups, cautions_of
from synrd_pytest.report.grid import UNEVEN, FindingRow, Grid
from synrd_pytest.report.quality import ERROR_MEANS, Quality
from synrd_pytest.results.document import Document
from synrd_pytest.results.notices import finding_name, percent, sentences

# GitHub refuses a comment of more than 65,536 characters.
_LONGEST_VIEW = 65_000
# Characters for each section. That on coverage gets what the others leave, up to its own limit.
_MOST_FOR_COVERAGE = 12_000
_ROOM = {
    "verdicts": 1000,
    "answer": 3000,
    "board": 2500,
    "gate": 5500,
    "notes": 1500,
    "left out": 1500,
    "warnings": 4000,
    "errors": 2500,
    "audits": 3000,
    "worst": 6000,
    "overall": 4200,
    "studies": 9800,
    "tables": 3500,
    "discoveries": 3000,
    "findings": 1500,
    "routine": 2500,
    "synthesizers": 6000,
}
_LONGEST_TEXT = 500
_MOST_WORST = 5
_MARKUP = re.compile(
    r"""[\\`*\[\]<>|~&$]
    | (?<![^\W_])_ | _(?![^\W_])                # "_" inside a word is plain
    | :(?=//) | (?<=www)\.                      # would become a link
    | ^[-+#] | (?<=\d)[.)](?=\s|$)              # would open a list or a heading
    """,
    re.VERBOSE | re.IGNORECASE,
)
# GitHub finds mentions, issue numbers and emoji after it has undone any backslash.
_SUMMONS = re.compile(r"@(?=\w)|#(?=\d)|GH(?=-\d)|(?<![\w:]):(?=[\w+-]+:)", re.IGNORECASE)


def render(document: Document) -> str:
    """The whole view."""
    grid = Grid(document, words.typeset_budgets)
    answer, adviser = answer_of(grid), Adviser(grid)
    worst = _worst_entries(grid, adviser)
    before = _joined(
        _lead(grid, answer),
        _reasons(grid, list(worst)),
        _serious(grid),
        _audits(grid),
        _worst(worst),
        _about(grid),
        _overall(grid),
        _studies(grid),
        _tables(grid, adviser.qualities),
    )
    after = _joined(
        _notable(grid),
        _discoveries(grid),
        _routine(grid),
        [f"_{words.NOT_PRIVATE}_"] if document["studies"] else [],
    )
    room = min(_MOST_FOR_COVERAGE, _LONGEST_VIEW - len(before) - len(after))
    return _joined([before], _coverage(grid, room), [after]) + "\n"


def _joined(*sections: Iterable[str]) -> str:
    return "\n\n".join(block for section in sections for block in section if block)


def text(words_of_user: str) -> str:
    """Text on one line, which no Markdown reader takes for markup."""
    return _escaped(words.shortened(words_of_user, _LONGEST_TEXT))


def prose(sentence: str) -> str:
    """A sentence as `text` gives it, but with its commands as code."""
    pieces = words.prose_and_code(words.shortened(sentence, 2 * _LONGEST_TEXT))
    return "".join(f"`{each}`" if code else _escaped(each) for each, code in pieces)


def _escaped(line: str) -> str:
    return _SUMMONS.sub(r"\g<0>&#8288;", _MARKUP.sub(r"\\\g<0>", line))


def _code(line: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {words.shortened(line, 2 * _LONGEST_TEXT)} {fence}"


def _lead(grid: Grid, answer: Answer) -> Iterator[str]:
    yield f"## {title_of(grid)}"
    gates = sorted(grid.document["gates"], key=lambda gate: gate["passed"])
    verdicts = [
        f"**{'Gate passed' if gate['passed'] else 'GATE FAILED'}:** {text(gate['gate'][:100])}"
        f"{words.of_warnings(gate)}\n"
        for gate in gates
    ]
    yield _within(_ROOM["verdicts"], verdicts).strip()
    lines = [f"**{prose(answer.headline)}**"]
    if grid.document["partial"] or cautions_of(grid.document).unscored:
        lines.append("**Partial results:** see what was left out, below.")
    lines += [f"**Caveat:** {prose(caveat)}" for caveat in answer.caveats]
    lines += [
        prose(line)
        for line in (answer.context, answer.invented, answer.alarm, answer.audit)
        if line
    ]
    yield _within(_ROOM["answer"], (f"{line}\n" for line in lines)).strip()
    if answer.epsilon is not None:
        yield from _board(grid, "board", answer.epsilon)
    if grid.rows:
        yield f"{words.scope(grid.document)}."
    if answer.leader:
        yield f"{prose(answer.verdicts)}. {words.BRACKETS}"
        yield prose(answer.coverage)
    yield "\n".join(f"- **{term}:** {prose(meaning)}" for term, meaning in terms(grid).items())
    if not gates:
        yield words.why_no_gate(grid.document)


def _board(grid: Grid, section: str, epsilon: float | None) -> Iterator[str]:
    board, rows = standings(grid, epsilon), []
    for each in board:
        name, budget = _run(grid, each.run)
        if role := grid.role(each.run.synthesizer):
            name += f" ({role})"
        if each.uneven:
            name += " †"
        rows.append([name, budget, *each.rates, each.audit, text(words.seconds(each.cpu_seconds))])
    head = ["Synthesizer", "ε", "Conclusion", "Tolerance", "Invented", "Audit", "CPU per fit"]
    yield _table(_ROOM[section], head, rows)
    if any(each.uneven for each in board):
        yield UNEVEN


def _reasons(grid: Grid, listed: list[str]) -> Iterator[str]:
    """Failures have a list of their own, so that no run that passed is taken for one.

    They link to those of their findings that are `listed` below.
    """
    gates = grid.document["gates"]
    failures, notes = [], []
    for gate in gates:
        name = f"**{text(gate['gate'])}:** " if len(gates) > 1 else ""
        lines = sentences(gate["failure_details"], grid.budgets)
        failures += [f"- {name}{_linked(line, listed)}" for line in lines]
        notes += [f"- {name}{prose(line)}" for line in gate["notes"]]
    if failures:
        yield from ("### Why the gate failed", _within(_ROOM["gate"], failures))
    if notes:
        yield _folded("What the gates covered and noted", _within(_ROOM["notes"], notes))


def _linked(sentence: str, names: list[str]) -> str:
    """A sentence as `prose` gives it, in which each of these findings is a link."""
    anchors = {prose(name): _anchor(name) for name in names}
    return words.mentions(anchors).sub(lambda m: f"[{m[0]}](#{anchors[m[0]]})", prose(sentence))


def _anchor(name: str) -> str:
    """A finding's name in the characters that a host leaves alone. Any other is spelled in hex."""
    parts = name.split("::", 1)
    spelled = (re.sub(r"[^a-z0-9_]", lambda found: f"-{ord(found[0]):x}-", each) for each in parts)
    return "--".join(["finding", *spelled])


def _serious(grid: Grid) -> Iterator[str]:
    document, cautions = grid.document, cautions_of(grid.document)
    left_out = [f"- **Partial results:** {prose(why)}" for why in document["partial"]]
    left_out += [f"- **Skipped** {prose(skip)}" for skip in words.skips(cautions.unscored)]
    of_gates = [each for gate in document["gates"] for each in gate["warning_details"]]
    serious = sentences([*cautions.serious, *of_gates], grid.budgets)
    warnings = [f"- {prose(line)}" for line in serious]
    errors = [f"- {prose(where)}: {text(why)}" for why, where in grid.errors().items()]
    # Separate lists, so that a flood in one cannot push out another.
    for section, items in (("warnings", warnings), ("left out", left_out), ("errors", errors)):
        if items:
            yield from (f"### {section.capitalize()}", _within(_ROOM[section], items))


def _audits(grid: Grid) -> Iterator[str]:
    if groups := audit_groups(grid):
        yield "### What the audit found"
        items = (
            f"- **{prose(runs)}: {audit_verdict(audit)}.** {prose(audit['summary'])}"
            for runs, audit in groups
        )
        yield _within(_ROOM["audits"], items)


def _worst_entries(grid: Grid, adviser: Adviser) -> dict[str, str]:
    """The entries of as many of the worst findings as fit, by name."""
    entries, room = {}, _ROOM["worst"]
    for row, run in grid.worst(_MOST_WORST):
        result = row.cells[run]
        lines = [f'{_claim(row)} <a name="{_anchor(row.name)}"></a>']
        if advice := adviser.on(row, run):
            lines += [prose(line) for line in (advice.kept, advice.columns) if line]
            lines.append(_code(" ".join(advice.plan)))
        lines.append(
            f"{result['verdict']} under {prose(grid.label(run))}: {words.both_rates(result)}"
        )
        lines += map(text, words.evidence(result)[:3])
        entry = "\n  - ".join(lines)
        room -= len(entry) + 1
        if room >= 0:
            entries[row.name] = entry
    return entries


def _worst(entries: dict[str, str]) -> Iterator[str]:
    if entries:
        yield from ("### Worst findings", f"`synrd plan` {PLAN_DOES}.")
        yield "\n".join(entries.values())


def _overall(grid: Grid) -> Iterator[str]:
    if len(grid.epsilons) > 1:
        yield _folded("Rates at every budget", "\n\n".join(_board(grid, "overall", None)))


def _tables(grid: Grid, qualities: dict[tuple[str, SynthesizerRun], Quality]) -> Iterator[str]:
    judged = grid.without_controls(run for _, run in qualities)
    cells = [(*cell, each) for cell, each in qualities.items() if cell[1] in judged]
    cells.sort(key=lambda cell: -max((column.error for column in cell[2].columns), default=0))
    rows = (
        [
            text(study),
            *_run(grid, run),
            text(", ".join(map(str, each.columns[:3]))),
            text("; ".join(f"{rule}: {percent(share)}" for rule, share in each.rules.items())),
            percent(each.outside_share),
            text(each.near_copies),
        ]
        for study, run, each in cells
    )
    head = ["Study", "Synthesizer", "ε", "Furthest off", "Rules broken", "Repaired", "Near copies"]
    if cells:
        table = _table(_ROOM["tables"], head, rows)
        yield _folded("The synthetic tables", f"{ERROR_MEANS}\n\n{table}")


def _coverage(grid: Grid, room: int) -> Iterator[str]:
    judged = grid.without_controls(grid.runs)
    measured = [
        (f"{finding_name(result)}, {name}", SynthesizerRun.of(result), record)
        for result in grid.document["results"]
        for name, record in result["statistics"].items()
        if record["coverage"] is not None and SynthesizerRun.of(result) in judged
    ]
    measured.sort(key=lambda each: each[2]["coverage"] or 0.0)
    rows = (
        [text(name), *_run(grid, run), words.coverage(record), *_combined(record)]
        for name, run, record in measured
    )
    head = ["Statistic", "Synthesizer", "ε", "Coverage", "Combined interval", "Its level"]
    legend = f"{words.COVERAGE_MEANS} {words.COMBINED_MEANS}"
    if measured:
        table = _table(room - len(legend), head, rows)
        yield _folded("Coverage of intervals, the lowest first", f"{legend}\n\n{table}")


def _combined(record: StatisticRecord) -> list[str]:
    if not (combined := record["combined"]):
        return ["-", "-"]
    ends = (words.number(end, record["alpha"]) for end in combined["interval"])
    return [" to ".join(ends), words.level(combined)]


def _routine(grid: Grid) -> Iterator[str]:
    cautions = cautions_of(grid.document)
    items = [f"- **Skipped** {prose(skip)}" for skip in words.skips(cautions.skipped)]
    items += [f"- {prose(line)}" for line in sentences(cautions.routine, grid.budgets)]
    if items:
        title = words.counting(len(items), "routine notice")
        yield _folded(title, _within(_ROOM["routine"], items))


def _studies(grid: Grid) -> Iterator[str]:
    if len(grid.studies) < 2:
        return
    # Runs down and studies across would be too wide, so one cell holds every budget.
    runs = grouped(grid.runs, lambda run: run.synthesizer)
    head = [
        f"{text(grid.names[name])} (ε = {', '.join(words.budget(run.epsilon) for run in own)})"
        for name, own in runs.items()
    ]
    rows = (
        [
            text(study),
            _invented_by_chance(grid, study),
            *("<br>".join(_cell(grid, study, run) for run in own) for own in runs.values()),
        ]
        for study in grid.studies
    )
    legend = "Conclusion/tolerance/invented in percent, with one line for each ε."
    table = _table(_ROOM["studies"], ["Study", "Invented by chance", *head], rows)
    yield _folded("Rates by study", f"{legend} Chance is what `resample` invents.\n\n{table}")


def _cell(grid: Grid, study: str, run: SynthesizerRun) -> str:
    cell = grid.by_study.get(study, {}).get(run)
    if cell is None or cell["conclusion_rate"] is None:
        return "-"
    rates = cell["conclusion_rate"], cell["tolerance_rate"], cell["invented_rate"]
    return "/".join(map(_points, rates))


def _invented_by_chance(grid: Grid, study: str) -> str:
    """A study has several such rates only if runs with other seeds were joined."""
    rates = {cell["resample_invented_rate"] for cell in grid.by_study.get(study, {}).values()}
    return ", ".join(map(_points, sorted(rate for rate in rates if rate is not None))) or "-"


def _points(rate: float | None) -> str:
    return "-" if rate is None else words.whole_percent(rate).removesuffix("%")


def _notable(grid: Grid) -> Iterator[str]:
    lists = {
        "No synthesizer keeps": grid.never_kept(),
        "Even the floor keeps": grid.kept_by_floor(),
    }
    for title, rows in lists.items():
        if rows:
            items = _within(_ROOM["findings"], (_claim(row) for row, _ in rows))
            yield _folded(f"{title} {words.counting(len(rows), 'finding')}", items)


def _claim(row: FindingRow) -> str:
    return f"- **{text(row.name)}** {text(row.about['claim'])}"


def _discoveries(grid: Grid) -> Iterator[str]:
    scans = grouped(grid.document["discoveries"], SynthesizerRun.of)
    if not scans:
        return
    rows = ([*_run(grid, run), *_shares(scans[run])] for run in grid.runs if run in scans)
    head = ["Synthesizer", "ε", "Invented", "Reversed", "Nulls lost"]
    table = _table(_ROOM["discoveries"], head, rows)
    legend = (
        "Shares of column pairs that turn significant or change sign, and of tables on which "
        "claims of no effect fail. Means over studies, with resample's in brackets."
    )
    yield _folded("False discoveries", f"{legend}\n\n{table}")


def _shares(scans: list[Discoveries]) -> Iterator[str]:
    def mean(rates: Iterable[float | None]) -> str:
        return words.rate(mean_of_known(rates))

    for key in ("rate", "reversed_rate", "null_rate"):
        yield f"{mean(s[key] for s in scans)} ({mean(s['resample'][key] for s in scans)})"


def _about(grid: Grid) -> Iterator[str]:
    entries = []
    # Those with a caveat come first, since a list that is too long is cut at its end.
    for name, each in sorted(grid.synthesizers.items(), key=lambda pair: not pair[1]["caveats"]):
        short = grid.names[name]
        claim = prose(words.privacy(each, grid.document))
        lines = [f"- **{text(short)}** ({text(each['version'])}): {claim}"]
        lines += [f"Caveat: {prose(caveat)}" for caveat in each["caveats"]]
        if each["spec"] != short:
            lines.append(f"It stands for {text(each['spec'])}")
        if each["packages"]:
            lines.append(f"It ran with {text(words.packages(each, 6))}.")
        entries.append("\n  - ".join(lines))
    if entries:
        yield from ("### Synthesizers", _within(_ROOM["synthesizers"], entries))


def _run(grid: Grid, run: SynthesizerRun) -> list[str]:
    return [text(grid.names[run.synthesizer]), words.budget(run.epsilon)]


def _table(room: int, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    top, rule, *body = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
    return _within(room, [f"{top}\n{rule}", *body])


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _within(room: int, entries: Iterable[str]) -> str:
    """As many entries as fit, and a count of the rest."""
    lines = list(entries)
    for kept, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            return "\n".join([*lines[:kept], "", f"{len(lines) - kept} more in the HTML report."])
    return "\n".join(lines)
