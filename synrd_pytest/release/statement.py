"""The privacy statement of a release, in Markdown.

It is safe to publish because it is written from a `Release`, which holds only declarations,
settings and noisy answers. The findings' names and claims are left out: they tell of the real rows.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata

from synrd_pytest.domains import Categorical, Domain
from synrd_pytest.domains.schema import Schema
from synrd_pytest.labels import counting
from synrd_pytest.release.ledger import Totals
from synrd_pytest.release.secure_method import MOST_LEFT_OUT, Spend
from synrd_pytest.study.units import Unit
from synrd_pytest.synthesizers.protocol import About

_WEAK_EPSILON = 10
_NOT_COVERED = """\
## What the guarantee does not cover

A review under NIST SP 800-226 is likely to ask the publisher about these.

- **Choices made by looking at the real rows.** The method, its settings, the budget, the columns,
  their domains and stated bins, the breakdowns, the rules and the analyses are all taken as public.
  A choice that was made from the rows, or from a report or a plan computed on them, is outside ε.
  So is a release that was picked as the best of several.
- **Other releases.** Reports, plans, evaluation tables and published statistics are not counted
  here. Privacy losses from the same people add up.
- **A different unit.** A person who is in several units, or a group of people, is protected less.
  This ε cannot be compared with one for another unit, other neighbours or another δ.
- **Preparation.** Any step before the fit in which one unit's values depend on others, such as
  imputing, weighting or standardising, is outside the guarantee.
- **What is true of the population.** The table is meant to show that, and it may be used to infer
  things about anyone, whether or not they are in the data.
- **The real data.** The publisher holds it and is trusted. Its collection, its storage and access
  to it are separate matters.
- **Side channels.** The running time, the memory used, the files' own times and any error message
  can depend on the rows. They are for the publisher alone.
- **Faults in software.** The noise is OpenDP's, but the code around it has had no outside security
  review.

## Using the table

The rows are synthetic: none is copied from a record, though one may match someone, and a larger ε
makes that likelier. Noise and the method's model bias estimates, most of all for small groups and
for relations that the method did not measure. Standard errors computed as if the rows were real are
too small."""


@dataclass(frozen=True)
class Release:
    """What may be said of a release.

    `tuned_for` holds the columns of each analysis, and `breakdowns` those that the method favoured.
    """

    study: str
    date: str
    columns: Schema
    unit: Unit | None
    rules: Sequence[str]
    derived: Sequence[str]
    method: About
    tuned_for: Sequence[tuple[str, ...]]
    breakdowns: Sequence[str]
    spend: Spend
    units: int
    is_size_given: bool
    totals: Totals


def statement(release: Release) -> str:
    """The whole statement."""
    blocks = [
        f"# Privacy statement for a synthetic table of {_code(release.study)}",
        *_guarantee(release),
        *_method(release),
        *_domains(release),
        _NOT_COVERED,
    ]
    return "\n\n".join(blocks) + "\n"


def _guarantee(release: Release) -> Iterator[str]:
    spend, unit = release.spend, _unit_name(release.unit)
    yield "## The guarantee"
    yield (
        f"The table and this statement are (ε, δ)-differentially private. Adding or removing one "
        f"{unit} multiplies the chance of any outcome by at most e^ε, plus δ."
    )
    if spend.epsilon > _WEAK_EPSILON:
        yield f"**An ε above {_WEAK_EPSILON} may give little protection.**"
    # The size is public or noisy, so this warning tells nothing more of the rows.
    if spend.delta * release.units >= 1:
        yield (
            "**δ is not below 1 divided by the size, so the guarantee by itself would allow some "
            "records to be published whole.**"
        )
    rho = "not used" if spend.rho is None else f"{spend.rho:.6g}, checked by OpenDP's privacy maps"
    facts = {
        "ε": f"{spend.epsilon:.12g}",
        "δ": f"{spend.delta:.12g}",
        "ρ": rho,
        "Accounting": spend.accounting,
        "Unit of privacy": _unit(release.unit),
        "Neighbours": _neighbours(release),
        "Size": _size(release),
        "All releases": _totals(release.totals),
        "Date": release.date,
    }
    yield _table(["Item", "Value"], facts.items())


def _unit_name(unit: Unit | None) -> str:
    return "row" if unit is None else _code(unit.id)


def _unit(unit: Unit | None) -> str:
    if unit is None:
        return "one row"
    rows = f"all its rows over {_code(unit.index)}" if unit.index else "all its rows"
    limit = (
        f", of which at most {unit.max_rows}, chosen at random, are used" if unit.max_rows else ""
    )
    return f"one {_code(unit.id)} with {rows}{limit}; the ids in the table are new"


def _neighbours(release: Release) -> str:
    unit = _unit_name(release.unit)
    if release.method.neighbours == "replace":
        return (
            f"tables that differ by replacing one {unit}; since the fit saw a random sample of the "
            "size below, also those that differ by adding or removing one"
        )
    return f"tables that differ by adding or removing one {unit}"


def _size(release: Release) -> str:
    size = counting(release.units, "unit" if release.unit else "row")
    if not release.is_size_given:
        return f"{size}, which is the fit's noisy count and is within the guarantee"
    if release.method.neighbours == "replace":
        return (
            f"{size}, which the publisher gave as public; it was checked to be the real size or at "
            f"most {MOST_LEFT_OUT:.0%} below it, and that fact is outside ε"
        )
    return (
        f"{size}, which the publisher gave as public; what it tells of the real size is outside ε"
    )


def _totals(totals: Totals) -> str:
    budget = "" if totals.budget is None else f", within a budget of ε = {totals.budget:.12g}"
    change = f"; this release {totals.budget_change}" if totals.budget_change else ""
    return (
        f"ε = {totals.epsilon:.12g} and δ = {totals.delta:.12g} over the "
        f"{counting(totals.releases, 'release')} in the ledger, this one included{budget}{change}"
    )


def _method(release: Release) -> Iterator[str]:
    about = release.method
    packages = ("synrd-pytest", "opendp", "numpy")
    facts = {
        "Method": f"{_code(about.name)}, fitted once",
        "Settings": _codes(f"{key}={value}" for key, value in about.options.items()) or "none",
        "Noise": "OpenDP's exact samplers, from a secure source of randomness with no seed",
        "Versions": ", ".join(f"{name} {metadata.version(name)}" for name in packages),
        "Rules that every row obeys": _codes(release.rules) or "none",
        "Columns computed from the others": _codes(release.derived) or "none",
    }
    yield "## The method"
    yield _table(["Item", "Value"], facts.items())
    if release.breakdowns:
        yield f"It gave more of the budget to breakdowns by {_codes(release.breakdowns)}."
    if not release.tuned_for:
        yield "It was tuned for no particular analysis."
        return
    yield "It was tuned for analyses of these sets of columns, and may serve others badly:"
    yield "\n".join(f"- {_codes(names)}" for names in dict.fromkeys(release.tuned_for) if names)


def _domains(release: Release) -> Iterator[str]:
    yield "## The domains"
    yield (
        "The publisher declared these as public. Values are drawn evenly within a stated bin, "
        "unless it is far wider than the others and the method measured its shape, within ε."
    )
    rows = [
        (_code(name), _values(domain), _missing_values(domain))
        for name, domain in release.columns.items()
    ]
    yield _table(["Column", "Values", "Missing values"], rows)


def _missing_values(domain: Domain) -> str:
    if codes := domain.describe().get("missing_codes"):
        return f"allowed, and coded in the source as {_codes(codes)}"
    return "allowed" if domain.missing else "no"


def _values(domain: Domain) -> str:
    if isinstance(domain, Categorical):
        levels = [
            f"{value} = {domain.labels[value]}" if value in domain.labels else value
            for value in domain.values
        ]
        return f"{'in rising order: ' if domain.ordered else ''}{_codes(levels)}"
    about = domain.describe()
    text = f"{about['type']} from {about['low']} to {about['high']}"
    if "step" in about:
        step = f"one {about['step']}" if about["type"] == "date" else _listed([about["step"]])
        text += f" in steps of {step}"
    if "days" in about:
        text += f", only on {_listed(about['days'])}"
    if domain.has_open_bins:
        text += ", in bins that the method chose, and with a shape that it measured, within ε"
    elif domain.has_bins:
        text += f", in bins that start at {_listed(about['edges'][:-1])}"
    if about["spikes"]:
        text += f", with a level of its own for {_listed(about['spikes'])}"
    return text


def _listed(values: Iterable[object]) -> str:
    return ", ".join(f"{each:.10g}" if isinstance(each, float) else str(each) for each in values)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def _codes(values: Iterable[object]) -> str:
    return ", ".join(map(_code, values))


def _code(value: object) -> str:
    """A user's text as a code span, in which no Markdown reader sees markup."""
    text = "".join(each if each.isprintable() else " " for each in str(value)) or " "
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", text))))
    return f"{fence} {text} {fence}"
