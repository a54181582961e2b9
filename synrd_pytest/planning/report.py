"""The views of a plan: its outline, and a figure."""

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from synrd_pytest.labels import epsilon_label
from synrd_pytest.parity.rates import grouped, reaches
from synrd_pytest.planning.plan_file import (
    FindingPlan,
    PowerEstimate,
    PowerPlan,
    Requirement,
    Requirements,
    plans_in,
)
from synrd_pytest.report import words
from synrd_pytest.report.outline import Block, Item, Paragraph, Row, Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 60
_PANELS_ACROSS = 3
_GREY = "#555555"
_MARKERS = "osD^vPX<>*h"


def outline(plan: PowerPlan) -> list[Section]:
    """The plan of each synthesizer in turn, and then one table that compares them."""
    sections = [section for each in plans_in(plan) for section in _one_plan(each)]
    return [*sections, _comparison(plan)]


def _one_plan(plan: PowerPlan) -> Iterator[Section]:
    """Each finding's powers and answers, then the answers for all of them, then the cautions."""
    yield Section("heading", "", list(_heading(plan)))
    for each in plan["findings"]:
        yield Section("finding", each["finding"], list(_finding(plan, each)))
    if len(plan["findings"]) > 1:
        answers = list(_answers(plan, plan["every_finding"]))
        yield Section("every finding", "Every finding at once", answers)
    yield Section("cautions", "", list(_cautions(plan)))


def _comparison(plan: PowerPlan) -> Section:
    """Methods down and budgets across, at the real size."""
    rows, target = plan["study"]["units"], plan["settings"]["target"]

    def cell(own: PowerPlan, epsilon: float) -> str:
        points = (point for finding in own["findings"] for point in finding["points"])
        here = [each for each in points if (each["rows"], each["epsilon"]) == (rows, epsilon)]
        if any(each["error"] for each in here):
            return "error"
        powers = [each["power"] or 0.0 for each in here]
        kept = sum(reaches(power, target) for power in powers)
        return f"{kept} of {len(powers)} ({words.rate(min(powers))})"

    table = Table(
        ["method", *map(_budget, plan["epsilons"])],
        [
            Row([own["synthesizer"]["synthesizer"], *(cell(own, e) for e in plan["epsilons"])])
            for own in plans_in(plan)
        ],
    )
    title = f"Findings with power {target:g} at {rows:,} rows (and the lowest power)"
    return Section("comparison", title, [table])


def _heading(plan: PowerPlan) -> Iterator[Block]:
    study, settings = plan["study"], plan["settings"]
    draws = f"{settings['fits']:,} fits x {words.counting(settings['bootstraps'], 'table')}"
    yield Paragraph(
        f"{study['study']} ({study['units']:,} rows) under {plan['synthesizer']['synthesizer']}; "
        f"{draws} per setting; seed {settings['seed']}"
    )
    is_tolerance = settings["rate"] == "tolerance_rate"
    aim = "its statistics stay within alpha" if is_tolerance else "the claim holds"
    yield Paragraph(
        f"Power: share of tables on which {aim}. Brackets: 95% interval over fits. "
        "Sample: the drawn rows, with no synthesizer."
    )
    if study["unit"]:
        yield Paragraph(f"Each row here is one {study['unit']}, and so is the unit of privacy.")


def _finding(plan: PowerPlan, finding: FindingPlan) -> Iterator[Block]:
    yield Paragraph(finding["claim"])
    yield _table(plan, finding["points"])
    yield from _answers(plan, finding)
    worst = max(finding["points"], key=lambda point: point["undefined_rate"] or 0.0)
    if worst["undefined_rate"]:
        share, reason = f"{worst['undefined_rate']:.0%}", worst["undefined_reason"]
        yield Paragraph(f"Undefined on up to {share} of tables ({_setting(worst)}): {reason}")


def _table(plan: PowerPlan, points: Sequence[PowerEstimate]) -> Table:
    """Sizes across and budgets down."""
    rows = []
    for epsilon, line in grouped(points, lambda point: point["epsilon"]).items():
        cells = ["error" if p["error"] else words.rate(p["power"], p["interval"]) for p in line]
        rows.append(Row([_budget(epsilon), *cells]))
    sizes = (f"{n:,}{'*' * (n > plan['study']['units'])}" for n in plan["rows"])
    return Table(["rows", *sizes], rows)


def _answers(plan: PowerPlan, answers: Requirements) -> Iterator[Block]:
    target = f"power {plan['settings']['target']:g}"
    fewest = [
        Item(f"{_budget(answer['epsilon'])}: {_answer(answer, '{:,}'.format)}")
        for answer in answers["smallest_rows"]
    ]
    yield Item(f"Fewest rows for {target}", fewest)
    budget = _answer(answers["smallest_epsilon"], epsilon_label)
    yield Paragraph(f"Smallest eps for {target} at {plan['study']['units']:,} rows: {budget}")


def _answer(answer: Requirement, spell: Callable[[float], str]) -> str:
    notes = ["extrapolation"] if answer["extrapolated"] else []
    if answer["value"] is not None and not answer["clear"]:
        notes.append("borderline")
    if answer["falls_again"]:
        notes.append(f"below the target again at {' and '.join(map(spell, answer['falls_again']))}")
    if answer["unknown"]:
        notes.append(f"unknown at {' and '.join(map(spell, answer['unknown']))}")
    value = "not reached" if answer["value"] is None else spell(answer["value"])
    return f"{value} ({'; '.join(notes)})" if notes else value


def _cautions(plan: PowerPlan) -> Iterator[Block]:
    study, synthesizer = plan["study"], plan["synthesizer"]
    if plan["rows"][-1] > study["units"]:
        yield Paragraph(f"* Extrapolation: more rows than the {study['units']:,} that were seen.")
    answers = [
        answer
        for each in (*plan["findings"], plan["every_finding"])
        for answer in (*each["smallest_rows"], each["smallest_epsilon"])
    ]
    if any(answer["value"] is not None and not answer["clear"] for answer in answers):
        yield Paragraph("Borderline: the interval reaches below the target. Add --fits.")
    for finding, reason in plan["left_out"].items():
        yield Paragraph(f"Left out {finding}: {reason}")
    failed = (point for each in plan["findings"] for point in each["points"] if point["error"])
    for error, points in grouped(failed, lambda point: point["error"]).items():
        others = len(set(map(_setting, points))) - 1
        more = f" and {words.counting(others, 'other setting')}" if others else ""
        yield Paragraph(f"Error at {_setting(points[0])}{more}: {error}")
    name = f"{synthesizer['synthesizer']} ({synthesizer['version']})"
    yield Paragraph(f"{name}: {synthesizer['privacy']}")
    for caveat in synthesizer["caveats"]:
        yield Paragraph(f"Caveat: {caveat}")
    if not study["domains_checked"]:
        yield Paragraph(
            "Warning: the domains were guessed from the rows, which is not private, and so were "
            "their spikes and steps, and any bins or lookups."
        )
    yield Paragraph("This plan is computed from the real table, so it is not itself private.")


def _budget(epsilon: float | None) -> str:
    return "sample" if epsilon is None else f"eps {epsilon_label(epsilon)}"


def _setting(point: PowerEstimate) -> str:
    return f"{point['rows']:,} rows, {_budget(point['epsilon'])}"


def figure(plan: PowerPlan) -> "Figure":
    """Power against rows: a panel for each finding, and a line for each budget."""
    from matplotlib.figure import Figure

    panels = [(each, finding) for each in plans_in(plan) for finding in each["findings"]]
    names = [words.shortened(each["synthesizer"]["synthesizer"], 24) for each in plans_in(plan)]
    count = len(panels)
    across = min(count, _PANELS_ACROSS)
    down = math.ceil(count / across)
    height = max(3.3 * down + 0.4, 0.25 * len(plan["epsilons"]) + 1.5)
    made = Figure(figsize=(max(4.2 * across, 5.5) + 1.8, height), layout="constrained")
    for position, (own, finding) in enumerate(panels, start=1):
        axes = made.add_subplot(down, across, position)
        _draw(axes, plan, finding["points"])
        _frame(axes, plan)
        under = f"{own['synthesizer']['synthesizer']}: " if len(names) > 1 else ""
        title = textwrap.fill(words.shortened(under + finding["finding"], 88), 44)
        axes.set_title(title, loc="left", fontsize="medium", parse_math=False)
    made.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    title = f"{plan['study']['study']} under {', '.join(names)}: power, with 95% intervals"
    made.suptitle(title, fontsize="medium", fontweight="bold", parse_math=False)
    return made


def _draw(axes: "Axes", plan: PowerPlan, points: Sequence[PowerEstimate]) -> None:
    from matplotlib import colormaps

    by_budget = grouped(points, lambda point: point["epsilon"])
    # Points of one size stand a little apart, or their intervals would hide each other.
    step = 0.07 * (math.log(plan["rows"][-1] / plan["rows"][0]) or 4) / len(by_budget)
    for at, (epsilon, line) in enumerate(by_budget.items()):
        x = [math.log(point["rows"]) + step * (at - (len(by_budget) - 1) / 2) for point in line]
        powers = [math.nan if point["power"] is None else point["power"] for point in line]
        lows, highs = zip(*(point["interval"] or [math.nan] * 2 for point in line), strict=True)
        if epsilon is None:
            axes.vlines(x, lows, highs, color=_GREY, linewidth=1, alpha=0.6)
            axes.plot(x, powers, "x--", color=_GREY, label="no synthesizer")
            continue
        colour = colormaps["viridis"](0.8 * at / max(len(by_budget) - 2, 1))
        marker, label = _MARKERS[at % len(_MARKERS)], f"ε = {epsilon_label(epsilon)}"
        axes.vlines(x, lows, highs, color=colour, linewidth=1, alpha=0.6)
        axes.plot(x, powers, color=colour, marker=marker, markersize=5, label=label)


def _frame(axes: "Axes", plan: PowerPlan) -> None:
    # Sizes are placed by their logarithm on a linear axis, which needs no minor ticks.
    places = [math.log(rows) for rows in plan["rows"]]
    span, real = places[-1] - places[0] or 4, math.log(plan["study"]["units"])
    left, right = places[0] - 0.08 * span, places[-1] + 0.08 * span
    labels, last = [], -math.inf
    for rows, place in zip(plan["rows"], places, strict=True):
        has_room = place == real or min(place - last, abs(place - real)) > 0.15 * span
        labels.append(f"{rows:,}" + "\n(real)" * (place == real) if has_room else "")
        last = place if has_room else last
    axes.set_xticks(places, labels)
    axes.set(xlim=(left, right), ylim=(-0.03, 1.03), xlabel="rows", ylabel="power")
    target = plan["settings"]["target"]
    axes.axhline(target, color="#d55e00", linestyle=":", label=f"target {target:g}")
    if places[-1] > real:
        # It starts clear of the real size's points, which stand a little apart.
        start = min(real + 0.04 * span, (real + places[places.index(real) + 1]) / 2)
        axes.axvspan(start, right, color="#eeeeee", zorder=0, label="extrapolation")
    axes.spines[["top", "right"]].set_visible(False)
