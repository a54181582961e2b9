"""Example findings, chosen from a study's declarations alone.

Findings steer `aim-findings`, and a release's statement names their columns. So the rows play no
part here: `conclusions` adds the one line of each example that describes them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from synrd_pytest.analysis import gap, mean, pearson
from synrd_pytest.domains import Categorical, Continuous, Date, Domain, Integer, Numeric
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files.dates import day_text
from synrd_pytest.scaffold.code import Brackets, listing, literal, tidy, unit_of
from synrd_pytest.scaffold.no_answer import looks_like_code
from synrd_pytest.study.names import named_as
from synrd_pytest.study.units import Unit

_SHARE_ALPHA = 0.05
_CORRELATION_ALPHA = 0.1


@dataclass(frozen=True)
class Example:
    """A finding without its conclusion. `helper` is what it needs from `synrd_pytest.analysis`.

    `body` gives a value to the variable `statistic`. `estimate` gives that same value for a table,
    with its standard error.
    """

    name: str
    kind: str
    uses: list[str]
    claim: str
    helper: str
    body: list[str | Brackets]
    statistic: str
    alpha: float
    estimate: Callable[[pd.DataFrame], tuple[float, float]]


@dataclass(frozen=True)
class _Variable:
    """Numbers or truth values made from one column: in words, as code, and as a function."""

    column: str
    words: str
    code: str | Brackets
    of: Callable[[pd.DataFrame], pd.Series]
    alpha: float = _SHARE_ALPHA

    def assigned_to(self, name: str) -> str | Brackets:
        start = f"{name} = "
        return start + self.code if isinstance(self.code, str) else self.code.after(start)


def examples_for(schema: Schema, unit: Unit | None) -> list[Example]:
    """A description of one column, then a gap and a correlation if there are columns for them."""
    varying = [name for name, domain in schema.items() if _varies(domain)]
    suited = {
        name: schema[name]
        for name in varying
        if _suits_an_example(name, schema[name]) and not (unit and name == unit.index)
    }
    categories = {name: d for name, d in suited.items() if isinstance(d, Categorical)}
    fewest_first = sorted(categories, key=lambda name: len(categories[name].values))
    groups = [_condition(name, schema[name]) for name in fewest_first]
    ranges = {name: d for name, d in suited.items() if isinstance(d, Numeric)}
    amounts = [_amount(name, domain) for name, domain in ranges.items()]
    if not suited:
        name = (varying or list(schema))[0]
        return [_share(_condition(name, schema[name]))]
    examples = [_share(groups[0]) if groups else _mean(amounts[0])]
    if groups and amounts:
        # Whole numbers, such as an age or a year, are less often an outcome.
        outcome = next((each for each in amounts if not ranges[each.column].whole), amounts[0])
        examples.append(_gap(outcome, f"the mean of {outcome.words}", groups[0]))
    elif len(groups) > 1:
        examples.append(_gap(groups[1], f"the share with {groups[1].words}", groups[0]))
    if len(amounts) > 1:
        examples.append(_correlation(amounts[0], amounts[1]))
    return examples


def may_be_weights(name: str, domain: Domain) -> bool:
    """Whether a column's name and domain are those of a survey weight."""
    if domain.is_weight:
        return True
    if isinstance(domain, Categorical):
        is_positive = all(type(v) in (int, float) and float(v) > 0 for v in domain.values)
        return is_positive and named_as(name, "weight")
    return isinstance(domain, Integer | Continuous) and named_as(name, "weight")


def _varies(domain: Domain) -> bool:
    if isinstance(domain, Numeric):
        return domain.low < domain.high
    return isinstance(domain, Categorical) and len(domain.values) > 1


def _suits_an_example(name: str, domain: Domain) -> bool:
    """False for dates, ids, the sample's design, and amounts with a code such as 999 among them."""
    if isinstance(domain, Date) or may_be_weights(name, domain):
        return False
    if isinstance(domain, Numeric) and _may_hold_codes(domain):
        return False
    return not named_as(name, "stratum", "cluster", "postal code", "identifier", "other id", "flag")


def _may_hold_codes(domain: Numeric) -> bool:
    """Whether a spike or an end of the range may stand for something other than an amount."""
    ends = [end for end in (domain.low, domain.high) if not -9 < end < 100]
    is_apart = any(not domain.low <= spike <= domain.high for spike in domain.spikes)
    return is_apart or any(map(looks_like_code, [*domain.spikes, *ends]))


def _column(name: str) -> str:
    return f"table[{literal(name)}]"


def _amount(name: str, domain: Numeric) -> _Variable:
    """A column of numbers, whose alpha is a round number near a twentieth of its range."""
    size = domain.high / 20 - domain.low / 20
    unit = unit_of(size)
    alpha = tidy(unit * next((step for step in (5, 2) if step * unit <= tidy(size)), 1))
    return _Variable(name, name, _column(name), lambda table: table[name], alpha)


def _condition(name: str, domain: Domain) -> _Variable:
    """Whether a row has a column's first true answer, or lies in the lower half of its range."""
    if isinstance(domain, Categorical):
        answers = (v for v in domain.values if isinstance(v, str) or not looks_like_code(v))
        level = next(answers, domain.values[0])
        code = Brackets(f"{_column(name)}.isin(", [listing([level])], ")")
        words = f"{name} = {domain.labels.get(level, level)}"
        return _Variable(name, words, code, lambda table: table[name].isin([level]))
    assert isinstance(domain, Numeric)
    half = domain.low / 2 + domain.high / 2
    middle = day_text(half // 1) if isinstance(domain, Date) else tidy(half)
    if any(spike < domain.low for spike in domain.spikes):
        low = day_text(domain.low) if isinstance(domain, Date) else tidy(domain.low)
        code = Brackets(f"{_column(name)}.between(", [literal(low), literal(middle)], ")")
        words = f"{name} from {low} to {middle}"
        return _Variable(name, words, code, lambda table: table[name].between(low, middle))
    comparison = f"{_column(name)} <= {literal(middle)}"
    words = f"{name} up to {middle}"
    return _Variable(name, words, comparison, lambda table: table[name] <= middle)


def _mean_of(variable: _Variable) -> Callable[[pd.DataFrame], tuple[float, float]]:
    def estimate(table: pd.DataFrame) -> tuple[float, float]:
        found = mean(variable.of(table))
        return float(found), found.se

    return estimate


def _share(chosen: _Variable) -> Example:
    return Example(
        name="share",
        kind="DESCRIPTIVE",
        uses=[chosen.column],
        claim=f"The share of the rows with {chosen.words} is within bounds.",
        helper="mean",
        body=[chosen.assigned_to("chosen"), "share = mean(chosen)"],
        statistic="share",
        alpha=chosen.alpha,
        estimate=_mean_of(chosen),
    )


def _mean(amount: _Variable) -> Example:
    return Example(
        name="mean",
        kind="DESCRIPTIVE",
        uses=[amount.column],
        claim=f"The mean of {amount.words} is within bounds.",
        helper="mean",
        body=[Brackets("average = mean(", [amount.code], ")")],
        statistic="average",
        alpha=amount.alpha,
        estimate=_mean_of(amount),
    )


def _gap(outcome: _Variable, words: str, group: _Variable) -> Example:
    def estimate(table: pd.DataFrame) -> tuple[float, float]:
        values, is_in_group = outcome.of(table), group.of(table)
        if is_in_group[values.notna()].nunique() < 2:
            return 0, 0
        found = gap(values, is_in_group)
        return found.diff, found.se

    return Example(
        name="gap",
        kind="BETWEEN_CLASS",
        uses=[outcome.column, group.column],
        claim=f"The gap in {words} between rows with {group.words} and the rest is within bounds.",
        helper="gap",
        body=[
            outcome.assigned_to("outcome"),
            group.assigned_to("group"),
            "try:",
            "    difference = gap(outcome, group).diff",
            "except ValueError:  # One of the groups is empty.",
            "    difference = 0",
        ],
        statistic="difference",
        alpha=outcome.alpha,
        estimate=estimate,
    )


def _correlation(x: _Variable, y: _Variable) -> Example:
    names = [x.column, y.column]

    def estimate(table: pd.DataFrame) -> tuple[float, float]:
        pair = table[names].dropna()
        if len(pair) <= 2 or pair.nunique().min() == 1:
            return 0, 0
        found = pearson(pair[x.column], pair[y.column])
        return found.r, found.se or 0

    return Example(
        name="correlation",
        kind="PEARSON",
        uses=names,
        claim=f"The correlation of {x.words} with {y.words} is within bounds.",
        helper="pearson",
        body=[
            x.assigned_to("x"),
            y.assigned_to("y"),
            "try:",
            "    r = pearson(x, y).r",
            "except ValueError:  # There are too few rows, or a column is constant.",
            "    r = 0",
        ],
        statistic="r",
        alpha=_CORRELATION_ALPHA,
        estimate=estimate,
    )
