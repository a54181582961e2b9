"""The text of a first findings file."""

import re
import unicodedata
from collections.abc import Mapping

from synrd_pytest.domains.schema import some
from synrd_pytest.scaffold.code import (
    INDENT,
    WIDTH,
    Brackets,
    comment,
    docstring,
    lines,
    listing,
    literal,
)
from synrd_pytest.scaffold.examples import Example
from synrd_pytest.scaffold.proposal import Branch, Guess, Lookup, Proposal, SkipPattern
from synrd_pytest.study.units import Unit

NOT_PUBLIC = (
    "The domains were guessed from the rows, and so were their spikes and steps, and any "
    "lookups. They are NOT PUBLIC: a range, a spike or a rare category can give someone away, and "
    "no privacy claim holds for them. Check each against the codebook, and replace or remove what "
    "it does not give. Then remove domains_checked=False. Until then, every report says so."
)
RECODING = (
    "To recode values and leave the data file as it is, give data= a function that reads the file "
    "with pandas and returns the recoded DataFrame. Then correct the domains of those columns."
)

# The method that a release uses unless it is given another.
TRIAL = "--synth=aim-findings --eps=1"

_TOP = f'''"""Findings to re-run on synthetic data.

pytest                                 checks them on the real table
pytest {TRIAL}    re-runs them on private synthetic tables
"""
'''
_SKIPS = (
    "These skip patterns were seen in the rows. To use them, remove the # signs below, and "
    "delete any rule that is not in the questionnaire."
)
_MAX_ROWS = (
    "In place of the three dots, write the most rows that one person or household may contribute. "
    "The number is published, so take it from the codebook or the design of the study, and not "
    "from the rows. Of anyone who has more rows, only that many are used."
)
_OPEN = "OPEN: guessed from the rows."
_BRANCHES = "These rules follow from the codebook's branching logic."
_FIXED = "Like the domains, fixed= was guessed from the rows: check it against the codebook."
_ADVICE = (
    "Examples to replace with your own findings. They were chosen from the declarations above, and "
    "only the bounds in their asserts come from the rows. They use no survey weights. The "
    "docstring is the claim and the asserts are its conclusion. stat() records a statistic, and "
    "alpha is how far that may move and still count as the same size: here about a twentieth of "
    "its range. uses= names the columns that are analysed together."
)


def checking_advice(proposal: Proposal) -> str:
    """What has to be checked before a release, for the file and for the terminal."""
    if proposal.codebook is None:
        return NOT_PUBLIC
    source = f"the codebook {proposal.codebook.name!r}"
    names = proposal.open_columns()
    if not proposal.needs_checking():
        return f"Every domain comes from {source}, and owes nothing to the rows."
    advice = f"Every domain comes from {source}."
    if names:
        settled = len(proposal.columns) + len(proposal.lookups) - len(names)
        advice = (
            f"Columns settled by {source}: {settled:,}. Left open: {', '.join(map(repr, names))}. "
            "Only these need checking. They were guessed from the rows and are NOT PUBLIC: a range "
            "or a rare category can give someone away. Give each a domain that owes nothing to the "
            "rows, or remove it."
        )
    if proposal.has_guessed_fixed():
        advice += " The unit's fixed= was guessed from the rows, so check it."
    if proposal.conflicts():
        names = list(dict.fromkeys(name for name, _ in proposal.conflicts()))
        advice += (
            f" The rows CONTRADICT the codebook in {', '.join(map(repr, names))}, and the study "
            "does not load until you correct the rows or what is declared."
        )
    return f"{advice} Then remove domains_checked=False."


def findings_file(
    study: str,
    data: str | Mapping[str, str],
    proposal: Proposal,
    examples: list[tuple[Example, str]],
) -> str:
    """The source of a findings file for the table at `data`. Each example has its conclusion."""
    kinds = {guess.kind.__name__ for guess in proposal.columns.values()}
    names = sorted([*kinds, "Kind", "Study", *(["Unit"] if proposal.unit else []), "finding"])
    helpers = sorted({example.helper for example, _ in examples})
    source = [
        _TOP,
        *(["import pandas as pd", ""] if needs_pandas(proposal.lookups) else []),
        *_imports(names),
        f"from synrd_pytest.analysis import {', '.join(helpers)}",
        "",
        *lookup_dicts(proposal.lookups),
        *_study(study, data, proposal),
        "",
        "",
        *comment(_ADVICE),
    ]
    for example, conclusion in examples:
        source += ["", "", *_finding(example, conclusion)]
    return "\n".join(source) + "\n"


def _imports(names: list[str]) -> list[str]:
    line = f"from synrd_pytest import {', '.join(names)}"
    return (
        [line]
        if len(line) <= WIDTH
        else lines(Brackets("from synrd_pytest import (", [*names], ")"))
    )


def _unit(unit: Unit, proposal: Proposal) -> list[str]:
    items: list[str | Brackets] = [literal(unit.id)]
    if unit.index is None:
        advice = comment(_MAX_ROWS, 1)
        items.append("max_rows=...")
    else:
        advice = []
        items.append(f"index={literal(unit.index)}")
    if unit.order:
        items.append(listing(unit.order).after("order="))
    if unit.number:
        items.append(f"number={literal(unit.number)}")
    if proposal.has_guessed_fixed():
        advice += comment(_FIXED, 1)
    # The columns of a separate file of households are fixed without being listed.
    if unit.fixed and len(set(proposal.files.values())) < 2:
        items.append(listing(unit.fixed).after("fixed="))
    return [*advice, *lines(Brackets("unit=Unit(", items, ")"), 1, ",")]


def _study(study: str, data: str | Mapping[str, str], proposal: Proposal) -> list[str]:
    source = [*comment(checking_advice(proposal)), "study = Study(", *lines(literal(study), 1, ",")]
    source += comment(" ".join(proposal.notes), 1)
    if proposal.needs_recoding():
        source += comment(RECODING, 1)
    paths = f"data={literal(data)}" if isinstance(data, str) else listing(data).after("data=")
    source += lines(paths, 1, ",")
    if proposal.needs_checking():
        source.append("    domains_checked=False,")
    source += [f"{INDENT}{key}={literal(value)}," for key, value in proposal.conventions.items()]
    if proposal.unit:
        source += _unit(proposal.unit, proposal)
    source += comment("Every column takes a part of the budget: remove those you do not use.", 1)
    source.append("    columns={")
    for name, guess in proposal.columns.items():
        source += comment(guess.entry.label if guess.entry else "", 2)
        is_open = proposal.codebook is not None and not guess.is_settled
        source += comment(" ".join([_OPEN] * is_open + guess.notes), 2)
        source += _conflict(guess.conflict)
        source += lines(_domain(guess).after(f"{literal(name)}: "), 2, ",")
    for name, reason in proposal.left_out.items():
        source += comment(f"Left out {literal(name)}: {reason}.", 2)
    source += ["    },", *derived_argument(proposal.lookups)]
    return [*source, *_branches(proposal.branches), *_rules(proposal.skip_patterns), ")"]


def _conflict(conflict: str) -> list[str]:
    return comment(f"The rows CONTRADICT the codebook: {conflict}.", 2) if conflict else []


def _branches(branches: list[Branch]) -> list[str]:
    source = []
    for each in branches:
        first, second = each.alternatives
        source += [
            *_conflict(each.conflict),
            f"{INDENT * 2}{literal(f'{each.column} is skipped')}: lambda t: (",
            f"{INDENT * 3}{first}",
            f"{INDENT * 3}| {second}",
            f"{INDENT * 2}),",
        ]
    return [*comment(_BRANCHES, 1), f"{INDENT}rules={{", *source, f"{INDENT}}},"] if source else []


def _rules(patterns: list[SkipPattern]) -> list[str]:
    """One `rules=` argument, which is code once its # signs are removed."""
    if not patterns:
        return []
    code = ["rules={"]
    for each in patterns:
        start = f"| ~t[{literal(each.after)}].isin(["
        # It is folded one level deeper than it stands, which leaves room for the # signs.
        answers = lines(Brackets(start, [*map(literal, each.answers)], "])"), 4)
        code += [
            f"{INDENT}{literal(f'{each.column} is skipped')}: lambda t: (",
            f"{INDENT * 2}t[{literal(each.column)}].isna()",
            *(line.removeprefix(INDENT * 2) for line in answers),
            f"{INDENT}),",
        ]
    return [*comment(_SKIPS, 1), *(f"{INDENT}# {line}" for line in [*code, "},"])]


def _domain(guess: Guess) -> Brackets:
    items = [
        listing(each) if isinstance(each, list | dict) else literal(each)
        for each in guess.arguments
    ]
    for key, value in guess.keywords.items():
        is_list = isinstance(value, list)
        items.append(listing(value).after(f"{key}=") if is_list else f"{key}={literal(value)}")
    return Brackets(f"{guess.kind.__name__}(", items, ")")


def _finding(example: Example, conclusion: str) -> list[str]:
    uses = listing(example.uses).after("uses=")
    return [
        *lines(Brackets("@finding(", [f"Kind.{example.kind}", uses], ")")),
        f"def test_{example.name}(table, stat):",
        *docstring(example.claim),
        *(line for statement in example.body for line in lines(statement, 1)),
        f'{INDENT}stat("{example.statistic}", {example.statistic}, alpha={literal(example.alpha)})',
        f"{INDENT}assert {conclusion}",
    ]


def lookup_note(lookup: Lookup) -> str:
    """What the author has to check."""
    note = (
        f"It follows from {lookup.source!r} in every row, so it is derived and takes no budget. "
        "Its lookup was guessed from the rows, and a release shows it: check it against the "
        "codebook, like a domain. If the codebook has no such table, declare the column instead."
    )
    if lookup.unseen:
        note += f" No row has {some(lookup.unseen)}, so replace each such None with its value."
    return note


def needs_pandas(lookups: Mapping[str, Lookup]) -> bool:
    """Whether the code names `pd`."""
    return any(lookup.categories or lookup.is_date for lookup in lookups.values())


def lookup_dicts(lookups: Mapping[str, Lookup]) -> list[str]:
    """The dicts, which stand above the study."""
    source = []
    for (name, lookup), constant in zip(lookups.items(), _constants(lookups), strict=True):
        source += comment(f"The column {name!r}. {lookup_note(lookup)}")
        source += [*lines(listing(lookup.values).after(f"{constant} = ")), ""]
    return source


def derived_argument(lookups: Mapping[str, Lookup]) -> list[str]:
    """The `derived=` of the study, if it has lookups."""
    source = []
    for (name, lookup), constant in zip(lookups.items(), _constants(lookups), strict=True):
        source += lines(_formula(lookup, constant).after(f"{literal(name)}: lambda t: "), 2, ",")
    return [f"{INDENT}derived={{", *source, f"{INDENT}}},"] if source else []


def _formula(lookup: Lookup, constant: str) -> Brackets:
    # Ordered categories would pass their type and their order on to what is looked up.
    plain = ".astype(object)" if lookup.is_source_ordered else ""
    code = Brackets(f"t[{literal(lookup.source)}]{plain}.map(", [constant], ")")
    if lookup.is_date:
        return Brackets("pd.to_datetime(", [code], ")")
    if lookup.categories:
        order = ["ordered=True"] if lookup.is_ordered else []
        return Brackets("pd.Categorical(", [code, listing(lookup.categories), *order], ")")
    return code


def _constants(lookups: Mapping[str, Lookup]) -> list[str]:
    """A name for each dict, whatever the columns are called."""
    constants: list[str] = []
    for name, lookup in lookups.items():
        words = unicodedata.normalize("NFKC", f"{name} by {lookup.source}".upper())
        constant = "_".join(re.findall(r"[^\W_]+", words))
        if not constant.isidentifier() or constant in constants:
            constant = f"LOOKUP_{len(constants) + 1}"
        constants.append(constant)
    return constants
