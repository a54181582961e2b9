"""Lookups as code: a dict for each, and the `derived=` that reads them."""

import re
import unicodedata
from collections.abc import Mapping

from synrd_pytest.domains.schema import some
from synrd_pytest.scaffold.code import INDENT, Brackets, comment, lines, listing, literal
from synrd_pytest.scaffold.proposal import Lookup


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
