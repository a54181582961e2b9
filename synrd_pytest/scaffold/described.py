"""The domain of a column that a codebook describes: settled by it, or completed from the rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from synrd_pytest.domains import Categorical, Continuous, Date, Integer, Weight
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.codebooks.entries import Entry
from synrd_pytest.files.conventions import UNDECLARED, placed
from synrd_pytest.files.sheet import BadCell, StoredColumn
from synrd_pytest.files.values import read_column, without_codes
from synrd_pytest.scaffold.columns import guess_column
from synrd_pytest.scaffold.proposal import Guess, LeftOut
from synrd_pytest.scaffold.weights import REPLICATE, as_weight, is_replicate
from synrd_pytest.study.names import named_as

_MOST_SCORES = 100
_RANGES: dict[str, type[Integer | Continuous | Date]] = {
    "whole": Integer,
    "number": Continuous,
    "date": Date,
}


def guess_described(
    entry: Entry,
    name: str,
    column: StoredColumn,
    decimal: str | None,
    row: Callable[[int], int],
    *,
    chosen: bool,
) -> Guess:
    """A column's domain, or `LeftOut`. The rows can dispute a settled one, but not change it."""
    if entry.exclusion:
        raise LeftOut(entry.exclusion)
    if entry.is_weight and is_replicate(name, []):
        raise LeftOut(REPLICATE)
    if _is_range_of_ids(name, entry) and not chosen:
        raise LeftOut("an identifier, by its name and its range in the codebook")
    remarks = [entry.remark] if entry.remark else []
    try:
        guess = _settled(entry)
    except SynrdError as fault:
        guess = None
        remarks.append(f"The codebook's domain cannot be used: {fault}.")
    if guess:
        guess.conflict = _conflict(name, guess, column, decimal, row)
    else:
        answers = without_codes(column, entry.missing)
        # Where the codebook says anything of the answers, it alone says which numbers are none.
        is_silent = entry.may_be_blank and not entry.missing and {entry.low, entry.high} == {None}
        guess = guess_column(
            name, answers, decimal, row, chosen=chosen, may_presume_missing=is_silent
        )
        guess = _completed(guess, entry)
        if _conflict(name, guess, column, decimal, row):
            guess = guess_column(name, column, decimal, row, chosen=chosen)
            remarks.append(
                "The rows do not fit what the codebook says of it, so none of that is used."
            )
    guess.entry = entry
    guess.notes += remarks
    return guess


def _is_range_of_ids(name: str, entry: Entry) -> bool:
    is_wide = entry.kind == "whole" and isinstance(entry.high, int) and entry.high > _MOST_SCORES
    return is_wide and named_as(name, "identifier", "person", "household", "other id")


def _missing(entry: Entry) -> dict[str, Any]:
    return {"missing": list(entry.missing) or True} if entry.missing or entry.may_be_blank else {}


def _settled(entry: Entry) -> Guess | None:
    """The domain that follows from the entry alone, if there is one."""
    step = {"step": entry.step} if entry.step else {}
    if entry.is_weight and entry.high is not None:
        guess = Guess(Weight, (entry.high,), {"step": 1} if entry.kind == "whole" else step)
    elif labels := {v: text for v, text in entry.categories.items() if v not in entry.missing}:
        named = {value: label or str(value) for value, label in labels.items()}
        order = {"ordered": True} if entry.is_ordered else {}
        guess = Guess(Categorical, (named if any(labels.values()) else list(labels),), order)
    elif entry.kind and entry.low is not None and entry.high is not None:
        guess = Guess(_RANGES[entry.kind], (entry.low, entry.high), step)
    else:
        return None
    guess.keywords |= _missing(entry)
    guess.is_settled = True
    guess.domain()
    return guess


def _completed(guess: Guess, entry: Entry) -> Guess:
    """A guess from the rows, with as much of the codebook in it as there is."""
    own = guess.keywords.pop("missing", False)
    codes = list(dict.fromkeys([*entry.missing, *(own if isinstance(own, list) else ())]))
    if codes or own or entry.may_be_blank:
        guess.keywords["missing"] = codes or True
    if entry.is_weight:
        return as_weight(guess) or guess
    if entry.kind and guess.kind in ((Date,) if entry.kind == "date" else (Integer, Continuous)):
        given = (entry.low, entry.high)
        bounds = [a if b is None else b for a, b in zip(guess.arguments, given, strict=True)]
        narrowed = replace(guess, arguments=tuple(bounds))
        with suppress(SynrdError):
            narrowed.domain()
            return narrowed
    return guess


def _conflict(
    name: str, guess: Guess, column: StoredColumn, decimal: str | None, row: Callable[[int], int]
) -> str:
    """Where the first row lies outside the domain, or "" if none does."""
    try:
        domain = guess.domain()
        values = pd.DataFrame({name: read_column(column, domain, decimal, UNDECLARED)})
        Schema({name: domain}).conform(values, "", row)
    except BadCell as fault:
        return placed(fault, lambda cell: row(column.first(cell)))
    except SynrdError as fault:
        return str(fault).removeprefix(f": column {name!r}, ")
    return ""
