"""Survey weights, which are declared as `Weight` and not as amounts."""

import math
import re
from collections.abc import Collection
from dataclasses import replace

from synrd_pytest.domains import Categorical, Continuous, Integer, Weight
from synrd_pytest.files.cells import fold_name
from synrd_pytest.scaffold.code import tidy, unit_of
from synrd_pytest.scaffold.examples import may_be_weights
from synrd_pytest.scaffold.proposal import Guess, Proposal
from synrd_pytest.study.names import named_as

REPLICATE = "a replicate weight, which gives no valid errors in a synthetic table"
MAY_BE_WEIGHT = (
    "If it is a survey weight, make it a Weight and pass it to mean, gap or ols as weights=."
)
_FEWEST_REPLICATES = 8
_BODY = re.compile(r"height|\bbmi\b|^ht$")
_BARE = re.compile(r"(weight|wt) ?\d*")
_NOTE = (
    "It is taken for a survey weight: pass it to mean, gap or ols as weights=. Add totals= if the "
    "population's totals are public."
)


def as_weight(guess: Guess) -> Guess | None:
    """A guess for numbers as a `Weight`, unless some are negative."""
    if guess.kind is Categorical:
        values = list(guess.arguments[0])
    elif guess.kind in (Integer, Continuous):
        values = [*guess.arguments, *guess.keywords.get("spikes", ())]
    else:
        return None
    if not all(type(value) in (int, float) and value >= 0 for value in values) or not any(values):
        return None
    unit = unit_of(max(values))
    is_whole = guess.kind is not Continuous and all(type(value) is int for value in values)
    keywords = {"step": 1} if is_whole else {}
    keywords |= {key: value for key, value in guess.keywords.items() if key == "missing"}
    high = max(values) if guess.is_settled else tidy(math.ceil(max(values) / unit) * unit)
    # A Weight has no spikes, so a number that is no longer missing needs a range that holds it.
    doubts = [n.replace("to spikes=[...]", "into the range") for n in guess.notes]
    notes = [_NOTE, *(note for note in doubts if note != MAY_BE_WEIGHT)]
    return replace(guess, kind=Weight, arguments=(high,), keywords=keywords, notes=notes)


def is_replicate(name: str, others: Collection[str]) -> bool:
    """Whether a weight is one of a numbered series."""
    stem = name.rstrip("0123456789")
    series = [other for other in others if other.rstrip("0123456789") == stem != other]
    return stem != name and ("rep" in stem.lower() or len(series) >= _FEWEST_REPLICATES)


def propose_weights(proposal: Proposal) -> None:
    """Declare the columns that are named like survey weights.

    A bare "weight" may be a body's or a thing's, unless its label or a household says otherwise.
    """
    names = [*proposal.columns, *proposal.left_out]
    has_bodies = any(_BODY.search(fold_name(name)) for name in names)
    for name, guess in list(proposal.columns.items()):
        if guess.kind is Weight or guess.conflict or not may_be_weights(name, guess.domain()):
            continue
        label = guess.entry.label if guess.entry else ""
        is_survey = named_as(label, "weight") if label else proposal.unit and proposal.unit.number
        if (has_bodies or not is_survey) and _BARE.fullmatch(fold_name(name)):
            continue
        if is_replicate(name, names):
            proposal.replace_column(name, {})
            proposal.left_out[name] = REPLICATE
        elif weight := as_weight(guess):
            proposal.columns[name] = weight
