"""The `Unit` that protects all the rows of a person together."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from synrd_pytest.domains import Categorical, Continuous, Integer
from synrd_pytest.files import read_table
from synrd_pytest.files.dates import read_days
from synrd_pytest.files.numbers import read_numbers
from synrd_pytest.files.sheet import StoredColumn
from synrd_pytest.files.values import identifiers
from synrd_pytest.scaffold.code import tidy
from synrd_pytest.scaffold.dates import guess_periods
from synrd_pytest.scaffold.people import Repeats
from synrd_pytest.scaffold.proposal import Guess, LeftOut, Proposal
from synrd_pytest.study.linked import NAMES
from synrd_pytest.study.names import named_as
from synrd_pytest.study.units import PROVISIONAL_MAX_ROWS, Unit, check_rows
from synrd_pytest.study.wide import WideLayout

_EVENT = "redcap_event_name"


def stated_repeats(
    id: str, columns: Mapping[str, StoredColumn], guesses: Mapping[str, Guess]
) -> Repeats | None:
    """The codebook's id if it repeats, with REDCap's events as the index if they are one."""
    ids = identifiers(columns[id])
    if ids.dropna().is_unique:
        return None
    events = columns[_EVENT].cells if _EVENT in guesses else None
    is_panel = events is not None and pd.MultiIndex.from_arrays([ids, events]).is_unique
    return Repeats(id, pd.factorize(ids)[0], _EVENT if is_panel else None)


def period_of_samples(
    repeats: Repeats, columns: Mapping[str, StoredColumn], guesses: Mapping[str, Guess]
) -> str | None:
    """A period that the codebook gives to a whole household, though it varies within the id."""
    for name, guess in guesses.items():
        is_period = guess.entry and guess.entry.is_of_household and named_as(name, "period")
        if is_period and not repeats.is_fixed(columns[name].cells):
            return name
    return None


def with_unit(
    path: Path,
    plain: Proposal,
    repeats: Repeats,
    guesses: Mapping[str, Guess],
    columns: Mapping[str, StoredColumn],
    *,
    is_stated: bool = False,
) -> tuple[Proposal, pd.DataFrame]:
    """The proposal with a unit, once the table is seen to pass the checks of a study.

    `guesses` and `columns` also hold the periods that were not among the chosen columns.
    An id that `is_stated` is the one that the codebook gives.
    """
    person, index = repeats.id, repeats.index
    if (repeats.people < 0).any():
        raise LeftOut("some rows have no such id")
    if index is None and not is_stated and not named_as(person, "person", "household"):
        raise LeftOut("the name does not say that it stands for people")
    proposal = Proposal(
        {name: guess for name, guess in plain.columns.items() if name != person},
        {name: reason for name, reason in plain.left_out.items() if name not in (person, index)},
        list(plain.notes),
        codebook=plain.codebook,
    )
    if index is not None:
        proposal.columns[index] = _as_periods(guesses.get(index), columns[index])
    if all(guess.conflict for guess in proposal.columns.values()):
        raise LeftOut("no other column can be analysed")
    table = read_table(path, proposal.schema(), keep=[person])
    if len(table) != len(repeats.people):
        raise LeftOut("some rows are empty")
    entries = {name: guess.entry for name, guess in proposal.columns.items() if guess.entry}
    fixed = [name for name, entry in entries.items() if is_stated and entry.is_of_household]
    if fixed:
        proposal.is_fixed_guessed = False
        if len(fixed) < len(proposal.columns):
            proposal.files = dict.fromkeys(NAMES, path)
    elif repeats.is_common:
        # Where few people repeat, what stays the same in their rows is a fact about those few.
        fixed = [n for n in proposal.schema() if n != index and repeats.is_fixed(table[n])]
    proposal.unit = Unit(person, index=index, fixed=fixed, max_rows=None if index else ...)
    check_rows(proposal.readable_unit(), table, "in the table")
    note_unit(proposal, table)
    if not repeats.is_common and not is_stated:
        proposal.notes.append(
            "Few of the values repeat. If those rows were entered twice, remove them and the unit."
        )
    elif index is not None and not fixed:
        proposal.notes.append(
            f"Every column here varies within a value of {person!r}. If each {index} has other "
            'people, who are numbered afresh, write unit="row".'
        )
    return proposal, table


def note_unit(proposal: Proposal, table: pd.DataFrame) -> None:
    """Say what the unit protects, and what is left to state."""
    unit = proposal.readable_unit()
    cut = WideLayout(unit, proposal.schema()).rows_cut(table)
    proposal.notes.append(
        f"The {len(table):,} rows belong to {table[unit.id].nunique():,} values of {unit.id!r}, "
        "so unit= makes ε protect all the rows of each together."
    )
    if unit.index is None:
        proposal.notes.append(
            "Its max_rows is not stated yet, and a release needs it. Until then, synthesizers see "
            f"at most {PROVISIONAL_MAX_ROWS} rows of each, which cuts {cut:,} of the rows."
        )


def _as_periods(guess: Guess | None, column: StoredColumn) -> Guess:
    """A domain with one level for each period that occurs, or that the codebook allows."""
    if guess is not None and guess.conflict:
        raise LeftOut("the periods contradict the codebook")
    if guess is not None and guess.presumed_missing:
        # A number that tells a person's rows apart is a period, as a last visit 99 is.
        numbers = np.unique(read_numbers(column, "."))
        if np.isnan(numbers).any():
            raise LeftOut("some rows have no period")
        return Guess(Categorical, ([*map(tidy, numbers)],), entry=guess.entry)
    if guess is not None and guess.entry:
        # A codebook allows a gap in most columns, but `check_rows` allows none in an index.
        keywords = {key: value for key, value in guess.keywords.items() if key != "missing"}
        guess = replace(guess, keywords=keywords)
    if guess is not None and guess.is_settled and guess.kind is Integer:
        return guess
    if guess is not None and guess.kind is Categorical:
        return guess
    if guess is not None and guess.keywords.get("missing"):
        raise LeftOut("some rows have no period")
    cells = sorted(column.distinct()[1], key=str)
    if guess is not None and guess.kind in (Integer, Continuous):
        cells = sorted({tidy(number) for number in np.unique(read_numbers(column, "."))})
    elif guess is not None:
        days = dict(zip(column.cells, read_days(column), strict=True))
        # Two times of one day are two periods, which a Date would merge.
        if len(distinct := np.unique([*days.values()])) == len(cells):
            return guess_periods(distinct)
        cells.sort(key=days.__getitem__)
    return Guess(Categorical, (cells,))
