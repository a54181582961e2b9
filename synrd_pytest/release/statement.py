"""The privacy statement of a release, in Markdown.

It is safe to publish because it is written from a `Release`, which holds only declarations,
settings and noisy answers. The findings' claims are left out: they tell of the real rows.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from synrd_pytest.domains import Categorical, Domain, Weight
from synrd_pytest.domains.schema import Schema
from synrd_pytest.labels import counting
from synrd_pytest.release import guarantee
from synrd_pytest.release.answers_statement import READING
from synrd_pytest.release.ledger import Totals
from synrd_pytest.release.markup import code, codes, table
from synrd_pytest.release.secure_method import MOST_LEFT_OUT, Spend
from synrd_pytest.study.ordering import SortKey
from synrd_pytest.study.units import Unit
from synrd_pytest.synthesizers.protocol import About

_PUBLIC = (
    "The method, its settings, the budget, the columns, their domains and stated bins, the "
    "breakdowns, the rules and the analyses are all taken as public."
)
_SYNTHETIC = """\
The rows are synthetic: none is copied from a record, though one may match someone, and a larger ε
makes that likelier. Noise and the method's model bias estimates, most of all for small groups and
for relations that the method did not measure.

**Ordinary standard errors, intervals and p-values on this table are not valid.** They leave out the
noise and the bias, so a "95%" interval can miss the truth more often than not."""
_ASKING = """\
For a valid interval of any other statistic, write your analysis as a findings file for this table
(`synrd init` starts one), and send it to the publisher. They can answer it from the real table with
`synrd verify`, which spends more of their privacy budget."""


@dataclass(frozen=True)
class Release:
    """What may be said of a release.

    `tuned_for` holds the columns of each analysis, and `breakdowns` those that the method favoured.
    `answered` counts the answered statistics and all those of each finding that has answers, which
    are in the file `answers_file`. `sort_keys` put a unit's rows in order, and `missed_totals`
    follow from the released rows and the public totals.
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
    answered: Mapping[str, tuple[int, int]] | None
    answers_file: str | None
    sort_keys: Sequence[SortKey]
    is_linked: bool
    table_files: Sequence[str]
    missed_totals: Sequence[str]


def statement(release: Release) -> str:
    """The whole statement."""
    blocks = [
        f"# Privacy statement for a synthetic table of {code(release.study)}",
        *_guarantee(release),
        *_method(release),
        *_domains(release),
        guarantee.not_covered(_PUBLIC),
        *_use(release),
    ]
    return "\n\n".join(blocks) + "\n"


def _guarantee(release: Release) -> Iterator[str]:
    spend = release.spend
    yield "## The guarantee"
    subject = "table" if release.answered is None else "table, its answers"
    yield from guarantee.promise(subject, spend, release.unit)
    # The size is public or noisy, so this warning tells nothing more of the rows.
    if spend.delta * release.units >= 1:
        yield (
            "**δ is not below 1 divided by the size, so the guarantee by itself would allow some "
            "records to be published whole.**"
        )
    facts = {
        **guarantee.spend_facts(spend),
        "Unit of privacy": _unit(release.unit, release.sort_keys),
        "Neighbours": _neighbours(release),
        "Size": _size(release),
        "Total spend": guarantee.totals_fact(release.totals),
        "Date": release.date,
    }
    yield table(["Item", "Value"], facts.items())


def _unit(unit: Unit | None, sort_keys: Sequence[SortKey]) -> str:
    if unit is None:
        return "one row"
    rows = f"all its rows over {code(unit.index)}" if unit.index else "all its rows"
    limit = ""
    if sort_keys:
        order = codes(key.column for key in sort_keys)
        if unit.number and not unit.order:
            order = f"the source's {code(unit.number)}, or if it has none by {order}"
        limit = f", of which at most the first {unit.max_rows} are used, sorted by {order}"
    elif unit.number:
        limit = f", of which at most the first {unit.max_rows} by {code(unit.number)} are used"
    elif unit.max_rows:
        limit = f", of which at most {unit.max_rows}, chosen at random, are used"
    return f"one {code(unit.id)} with {rows}{limit}; the ids in the table are new"


def _neighbours(release: Release) -> str:
    unit = guarantee.unit_name(release.unit)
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


def _method(release: Release) -> Iterator[str]:
    about = release.method
    facts = {
        "Method": f"{code(about.name)}, fitted once",
        "Settings": codes(f"{key}={value}" for key, value in about.options.items()) or "none",
        **guarantee.noise_facts(),
        "Rules that every row obeys": codes(release.rules) or "none",
        "Columns computed from the others": codes(release.derived) or "none",
    }
    yield "## The method"
    yield table(["Item", "Value"], facts.items())
    if release.breakdowns:
        yield f"It gave more of the budget to breakdowns by {codes(release.breakdowns)}."
    if not release.tuned_for:
        yield "It was tuned for no particular analysis."
        return
    yield "It was tuned for analyses of these sets of columns, and may serve others badly:"
    yield "\n".join(f"- {codes(names)}" for names in dict.fromkeys(release.tuned_for) if names)


def _use(release: Release) -> Iterator[str]:
    yield "## Using the table"
    if release.is_linked and release.unit:
        if release.table_files:
            households, persons = map(code, release.table_files)
            yield (
                f"The table is in two files, which {code(release.unit.id)} joins: {households} has "
                f"a row for each household, and {persons} for each person. The guarantee covers "
                "both together."
            )
        yield "If the source has households with no persons, they are not represented."
    yield _SYNTHETIC
    if release.missed_totals:
        yield "**The weights miss these totals**, as they do where there are too few rows:"
        yield "\n".join(f"- {code(each)}" for each in release.missed_totals)
    if release.answered is not None:
        place = f" in {code(release.answers_file)}" if release.answers_file else ""
        names = ", ".join(
            code(name) + (f" (only {some} of its {total} statistics)" if some < total else "")
            for name, (some, total) in release.answered.items()
        )
        yield (
            f"The table was made for the analyses that are listed with its answers{place}. Of "
            f"those, these have valid intervals there, within the same ε: {names or 'none'}."
        )
        yield READING
    yield _ASKING


def _domains(release: Release) -> Iterator[str]:
    yield "## The domains"
    yield (
        "The publisher declared these as public. Values are drawn evenly within a stated bin, "
        "unless it is far wider than the others and the method measured its shape, within ε."
    )
    rows = [
        (code(name), _values(domain), _missing_values(domain))
        for name, domain in release.columns.items()
    ]
    yield table(["Column", "Values", "Missing values"], rows)


def _missing_values(domain: Domain) -> str:
    if listed := domain.describe().get("missing_codes"):
        return f"allowed, and coded in the source as {codes(listed)}"
    return "allowed" if domain.missing else "no"


def _values(domain: Domain) -> str:
    if isinstance(domain, Categorical):
        levels = [
            f"{value} = {domain.labels[value]}" if value in domain.labels else value
            for value in domain.values
        ]
        return f"{'in rising order: ' if domain.ordered else ''}{codes(levels)}"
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
    return f"a survey weight, {text}; {_totals(domain)}" if isinstance(domain, Weight) else text


def _totals(weight: Weight) -> str:
    measured = "was measured within ε, over the rows that are used"
    if not weight.totals:
        return f"its total {measured}"
    return (
        f"its totals by {codes(weight.totals)} are taken as public, and the weights publish them "
        f"exactly, outside ε; if they leave levels out, its total {measured}"
    )


def _listed(values: Iterable[object]) -> str:
    return ", ".join(f"{each:.10g}" if isinstance(each, float) else str(each) for each in values)
