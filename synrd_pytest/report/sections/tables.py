"""The synthetic tables themselves: their errors, their false discoveries and their cost."""

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.measurements import Discoveries
from synrd_pytest.report import words
from synrd_pytest.report.links import anchor
from synrd_pytest.report.outline import (
    About,
    Block,
    Item,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    Text,
    joined,
    paragraphs,
    section,
)
from synrd_pytest.report.quality import ERROR_MEANS, linked
from synrd_pytest.report.sections.context import Context
from synrd_pytest.results.notices import percent

_MOST_NAMED = 3


def quality(context: Context) -> list[Section]:
    """Each study under each run, from the largest error down, and the controls last."""
    qualities, has_rules = context.adviser.qualities, bool(context.document["rules"])
    if not qualities:
        return []

    def rank(key: tuple[str, SynthesizerRun]) -> tuple[bool, float]:
        worst = max((column.error for column in qualities[key].columns), default=0.0)
        return key[1].synthesizer in context.grid.controls, -worst

    rows = []
    for study, run in sorted(qualities, key=rank):
        each = qualities[study, run]
        rules = "; ".join(f"{rule}: {percent(share)}" for rule, share in each.rules.items())
        cells = [
            context.run_cell(run, f"{study}, "),
            joined(linked(study, column) for column in each.columns[:_MOST_NAMED]),
            "-" if each.pair_error is None else percent(each.pair_error),
            percent(each.outside_share),
            each.near_copies,
        ]
        rows.append(Row([*cells, *[rules] * has_rules], about=About(run, study)))
    head = ["Study", "Furthest off", "Pairs", "Repaired", "Near copies"]
    legend = (
        f"{ERROR_MEANS} Pairs is the same for pairs of columns, on average. Repaired rows had "
        "values outside the domain."
    )
    blocks: list[Block] = [*paragraphs(legend), Table(head + ["Rules broken"] * has_rules, rows)]
    return section("tables", "The synthetic tables", blocks, folded=True)


def discoveries_in_brief(context: Context) -> list[Section]:
    """The few scans that are furthest above resampled real rows."""
    scans, items = _worst_scans_first(context), []
    for scan in scans[:_MOST_NAMED]:
        shares = zip(("invented", "reversed", "nulls lost"), _both_shares(scan), strict=True)
        name = context.run_cell(SynthesizerRun.of(scan), f"{scan['study']}, ")
        lines = [", ".join(map(" ".join, shares)), *_worst_cases(scan)[:2]]
        items.append(Item(name, list(map(Paragraph, lines))))
    rest = paragraphs(words.left_out(len(scans) - len(items))) if scans[_MOST_NAMED:] else []
    return section("", "False discoveries (resample's rates in parentheses)", [*items, *rest])


def discoveries(context: Context) -> list[Section]:
    """Each full scan."""
    if not (scans := _worst_scans_first(context)):
        return []
    rows = []
    for scan in scans:
        run, study = SynthesizerRun.of(scan), scan["study"]
        cases = joined(_worst_cases(scan), "; ")
        cells = [context.run_cell(run, f"{study}, "), *_both_shares(scan), cases]
        rows.append(Row(cells, about=About(run, study)))
    legend = (
        "The shares of unrelated pairs of columns that turn significant, of related pairs that "
        "change sign, and of tables on which claims of no effect fail. Those of `resample` are in "
        "parentheses, and r is the rank correlation."
    )
    head = ["Study", "Invented", "Reversed", "Nulls lost", "Worst cases"]
    blocks: list[Block] = [*paragraphs(legend), Table(head, rows)]
    return section("discoveries", "False discoveries", blocks, folded=True)


def _worst_scans_first(context: Context) -> list[Discoveries]:
    controls, scans = context.grid.controls, context.document["discoveries"]
    return sorted(scans, key=lambda scan: (scan["synthesizer"] in controls, -_excess(scan)))


def _both_shares(scan: Discoveries) -> list[str]:
    return [f"{words.rate(own)} ({words.rate(chance)})" for own, chance in _shares(scan)]


def _shares(scan: Discoveries) -> list[tuple[float | None, float | None]]:
    return [(scan[key], scan["resample"][key]) for key in ("rate", "reversed_rate", "null_rate")]


def _excess(scan: Discoveries) -> float:
    return max((own or 0.0) - (chance or 0.0) for own, chance in _shares(scan))


def _worst_cases(scan: Discoveries) -> list[Text]:
    cases: list[Text] = [
        f"{' × '.join(pair['columns'])} {pair['fault']} on {pair['rate']:.0%} of tables "
        f"(r {pair['real']:z.2f} → {pair['synthetic']:z.2f})"
        for pair in scan["worst"][:_MOST_NAMED]
    ]
    cases += [
        [Span(name, link=anchor(f"{scan['study']}::{name}")), f" shows an effect on {rate:.0%}"]
        for name, rate in scan["nulls"].items()
        if rate
    ]
    return cases


def times(context: Context) -> list[Section]:
    """How long each run's fits took."""
    rows = []
    for run, timing in context.grid.timings().items():
        slowest = timing.slowest
        cells = [
            context.run_cell(run),
            *map(str, (timing.fits, timing.failed, timing.cached)),
            words.seconds(timing.median_fit),
            f"{words.seconds(slowest['fit_seconds'])} in {slowest['study']}" if slowest else "-",
            words.seconds(timing.median_sample),
            words.seconds(timing.mean_cpu),
        ]
        rows.append(Row(cells))
    head = ["Fits", "Failed", "Cached", "Median fit", "Slowest fit", "Median draw", "CPU per fit"]
    legend = "Only the last column is CPU time. A cached fit keeps the time that it first took."
    blocks: list[Block] = [*paragraphs(legend), Table(["Synthesizer", *head], rows)]
    return section("times", "Fit times", blocks if rows else [], folded=True)
