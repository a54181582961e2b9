"""Numbers and phrases that all the views spell alike."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import get_args

from synrd_pytest.labels import counting as counting
from synrd_pytest.labels import epsilon_label, listed, power_of_e
from synrd_pytest.parity.combining import LEAST_CONFIDENCE
from synrd_pytest.parity.measurements import (
    Combined,
    FindingVerdict,
    Interval,
    Result,
    StatisticRecord,
)
from synrd_pytest.parity.rates import grouped
from synrd_pytest.results.document import Document, Skipped, StudyRecord, SynthesizerRecord

NOT_PRIVATE = "This report holds statistics of the real tables, so it is not itself private."
BRACKETS = "Brackets hold a 95% interval over fits."
COVERAGE_MEANS = (
    "Coverage is the share of synthetic tables on which the ordinary interval, value ± 1.96 se, "
    "holds the real table's value. Redrawn real rows give about 0.95, and a table with no interval "
    "is a miss. For intervals that an analyst can trust, use `synrd verify`."
)
COMBINED_MEANS = (
    "A combined interval pools one table from each fit, by a rule that does not correct bias. Its "
    "level is the chance that it holds the population's value, as judged from the real table."
)
# Controls, the marks that reverse the direction of text, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_CLAIMS = {"dp": "(ε, δ)-DP", "gaussian": "(ε, δ)-DP by Gaussian noise"}
_STEPS = {"add-remove": "adding or removing", "replace": "replacing"}
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "^")


def budget(epsilon: float) -> str:
    """A budget as it is typeset, such as e⁻¹."""
    return epsilon_label(epsilon).translate(_RAISED) if power_of_e(epsilon) else f"{epsilon:g}"


def typeset_budgets(epsilons: Iterable[float]) -> str:
    """Budgets for a sentence on a page, as in "ε = e⁻¹, 1". None of them is rounded."""
    labels = (budget(each) if power_of_e(each) else epsilon_label(each) for each in epsilons)
    return f"ε = {', '.join(labels)}"


def number(value: float | None, alpha: float | None = None) -> str:
    """A statistic to three digits, or more if it is large or a step of `alpha` would not show."""
    if value is None:
        return "-"
    if alpha and alpha < 1 and 1e-4 <= abs(value) < 1e9:
        places = min(12, -math.floor(math.log10(alpha)))
        if places > max(0, 2 - math.floor(math.log10(abs(value)))):
            return f"{value:,.{places}f}"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:z.3g}"


def rate(value: float | None, ends: Interval = None) -> str:
    """A rate, with its interval if it has one."""
    if value is None:
        return "-"
    return f"{value:.2f} {interval(ends)}".strip()


def interval(ends: Interval) -> str:
    """A rate's interval, or nothing if it has none."""
    return f"[{ends[0]:.2f}, {ends[1]:.2f}]" if ends else ""


def left_out(count: int) -> str:
    """What stands in place of the entries for which a view has no room."""
    return f"{count:,} more in the HTML report."


def whole_percent(value: float) -> str:
    """A rate in percent, rounded as `rate` rounds it."""
    return f"{float(rate(value)):.0%}"


def coverage(record: StatisticRecord) -> str:
    """A statistic's coverage, with the share of tables that gave no interval if there were any."""
    measured = rate(record["coverage"], record["coverage_interval"])
    if not record["no_interval_rate"]:
        return measured
    return f"{measured}, no interval on {rate(record['no_interval_rate'])}"


def level(combined: Combined) -> str:
    """What a combined interval may be called. Only one that the run supports gets "95%"."""
    if combined["is_95_percent"]:
        return "95%"
    if combined["confidence"] is None:
        return "not checked"
    if combined["confidence"] >= LEAST_CONFIDENCE:
        return "in doubt"
    return f"only {combined['confidence']:.0%}"


def statistic(name: str, record: StatisticRecord) -> str:
    """A statistic's real value, synthetic range and alpha."""
    alpha = record["alpha"]
    drawn = f"{number(record['low'], alpha)} to {number(record['high'], alpha)}"
    drawn = "undefined" if record["low"] is None else drawn
    return f"{name}: real {number(record['real'], alpha)}, synthetic {drawn}, alpha {number(alpha)}"


def evidence(result: Result, most: int | None = None) -> list[str]:
    """The lines that show how a finding fared, with at `most` so many statistics."""
    lines = [
        statistic(*pair) for pair in result["statistics"].items() if pair[1]["alpha"] is not None
    ][:most]
    if result["undefined_rate"]:
        lines.append(
            f"undefined on {result['undefined_rate']:.0%} of tables: {result['undefined_reason']}"
        )
    return lines


def both_rates(result: Result) -> str:
    """A finding's two rates."""
    return (
        f"conclusion {rate(result['conclusion_rate'])}, tolerance {rate(result['tolerance_rate'])}"
    )


def scope(document: Document) -> str:
    """What a run covered."""
    results, settings = document["results"], document["settings"]
    findings = {(result["study"], result["finding"]) for result in results}
    studies = counting(len({study for study, _ in findings}), "study", "studies")
    scored = [result["per_fit"] for result in results if result["per_fit"]]
    fits = {len(per_fit) for per_fit in scored} or {0}
    tables = {fit["tables"] for per_fit in scored for fit in per_fit} or {0}
    draws = f"{_span(fits, 'fit')} x {_span(tables, 'table')}"
    sources = document.get("sources", ())
    seeds = ", ".join(f"{each['seed']} in {each['title']}" for each in sources) or settings["seed"]
    return f"{counting(len(findings), 'finding')} in {studies}; {draws}; seed {seeds}"


def _span(counts: set[int], noun: str) -> str:
    most = counting(max(counts), noun)
    return most if len(counts) == 1 else f"{min(counts):,} to {most}"


def units(document: Document) -> str:
    """What the budget protects, as in "per pupil in toy"."""
    named = {each["study"]: each["unit"] for each in document["studies"] if each["unit"]}
    if not named:
        return "per row, so a person with several rows is protected less"
    each = ", ".join(f"per {unit} in {study}" for study, unit in named.items())
    rest = ", and per row in the other studies" if len(named) < len(document["studies"]) else ""
    return each + rest


def privacy(synthesizer: SynthesizerRecord, document: Document) -> str:
    """A synthesizer's claim, as it bears on this run."""
    name, claim = synthesizer["synthesizer"], synthesizer["privacy"]
    audits = [each for each in document["audits"] if each["synthesizer"] == name]
    # An audit gives a synthesizer no real table, which its own sentence may speak of.
    if audits and not document["results"] and audits[0]["claim"] in _CLAIMS:
        step = _STEPS.get(audits[0]["neighbours"] or "", "adding, removing or replacing")
        tested = f"{_CLAIMS[audits[0]['claim']]} for {step} one row"
        return f"The audit used made-up tables to test a claim of {tested}."
    named = [each for each in document["studies"] if each["unit"]]
    if named:
        meanings = listed(f"all the rows of one {s['unit']} in {s['study']}" for s in named)
        return f"{claim} To the synthesizer, a row is {meanings}."
    return claim


def inferred_uses(study: StudyRecord) -> list[str]:
    """One line for each finding whose `uses` was inferred, with its sets of columns."""
    return [
        f"{name}: {'; '.join(map(', '.join, sets)) or 'nothing could be inferred'}"
        for name, sets in study["inferred_uses"].items()
    ]


def verdicts(results: Iterable[Result]) -> str:
    """How many results got each verdict."""
    counts = Counter(result["verdict"] for result in results)
    return ", ".join(
        f"{counts[verdict]} {verdict}" for verdict in get_args(FindingVerdict) if counts[verdict]
    )


def skips(skipped: Iterable[Skipped], most: int = 12) -> list[str]:
    """One line for each reason that something was skipped."""
    reasons = grouped(skipped, lambda each: each["reason"])
    return [
        f"{listed((each['study'] for each in studies), most)}: {reason}"
        for reason, studies in reasons.items()
    ]


def packages(synthesizer: SynthesizerRecord, most: int) -> str:
    """The packages of a synthesizer's own environment, with the library's first."""
    installed = synthesizer["packages"]
    names = sorted(installed, key=lambda name: name.lower() not in synthesizer["version"].lower())
    return listed((f"{name} {installed[name]}" for name in names), most)


def mentions(names: Iterable[str]) -> re.Pattern[str]:
    """A pattern for any of these findings, which does not match the start of a longer name."""
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![\w-])({any_name})(?!\w|\\?[\[_])")


def visible(text: str) -> str:
    """Text with its control characters spelled out, apart from tabs and line ends."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def shortened(text: str, most: int) -> str:
    """Text on one line of at most `most` characters."""
    line = " ".join(visible(text).split())
    return line if len(line) <= most else line[: most - 1] + "…"


def kind(name: str) -> str:
    """A kind of finding, in lower case."""
    return name.replace("_", " ").lower()


def seconds(value: float | None) -> str:
    """A duration."""
    if value is None:
        return "-"
    return "<0.01 s" if value < 0.01 else f"{value:,.{2 if value < 10 else 0}f} s"
