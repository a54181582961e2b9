"""The `Unit` that protects all the rows of a person together."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from synrd_pytest.domains import Categorical, Continuous, Integer
from synrd_pytest.files import read_table
from synrd_pytest.files.dates import read_days
from synrd_pytest.files.numbers import read_numbers
from synrd_pytest.files.sheet import StoredColumn
from synrd_pytest.scaffold.code import tidy
from synrd_pytest.scaffold.dates import guess_periods
from synrd_pytest.scaffold.names import named_as
from synrd_pytest.scaffold.people import Repeats
from synrd_pytest.scaffold.proposal import Guess, LeftOut, Proposal
from synrd_pytest.study.units import PROVISIONAL_MAX_ROWS, Unit, check_rows
from synrd_pytest.study.wide import WideLayout


def with_unit(
    path: Path,
    plain: Proposal,
    repeats: Repeats,
    guesses: Mapping[str, Guess],
    columns: Mapping[str, StoredColumn],
) -> tuple[Proposal, pd.DataFrame]:
    """The proposal with a unit, once the table is seen to pass the checks of a study.

    `guesses` and `columns` also hold the periods that were not among the chosen columns.
    """
    person, index = repeats.id, repeats.index
    if (repeats.people < 0).any():
        raise LeftOut("some rows have no such id")
    if index is None and not named_as(person, "person", "household"):
        raise LeftOut("the name does not say that it stands for people")
    proposal = Proposal(
        {name: guess for name, guess in plain.columns.items() if name != person},
        {name: reason for name, reason in plain.left_out.items() if name not in (person, index)},
        list(plain.notes),
    )
    if index is not None:
        proposal.columns[index] = _as_periods(guesses.get(index), columns[index])
    if not proposal.columns:
        raise LeftOut("no other column can be analysed")
    table = read_table(path, proposal.schema(), keep=[person])
    if len(table) != len(repeats.people):
        raise LeftOut("some rows are empty")
    # Where few people repeat, what stays the same in their rows is a fact about those few.
    may_be_fixed = [name for name in proposal.columns if name != index and repeats.is_common]
    fixed = [name for name in may_be_fixed if repeats.is_fixed(table[name])]
    proposal.unit = Unit(person, index=index, fixed=fixed, max_rows=None if index else ...)
    check_rows(proposal.unit, table, "in the table")
    cut = WideLayout(proposal.unit, proposal.schema()).rows_cut(table)
    proposal.notes.append(
        f"The {len(table):,} rows belong to {repeats.people.max() + 1:,} values of {person!r}, "
        "so unit= makes ε protect all the rows of each together."
    )
    if index is None:
        proposal.notes.append(
            "Its max_rows is not stated yet, and a release needs it. Until then, synthesizers see "
            f"at most {PROVISIONAL_MAX_ROWS} rows of each, which cuts {cut:,} of the rows."
        )
    if not repeats.is_common:
        proposal.notes.append(
            "Few of the values repeat. If those rows were entered twice, remove them and the unit."
        )
    elif index is not None and not fixed:
        proposal.notes.append(
            f"Every column here varies within a value of {person!r}. If each {index} has other "
            'people, who are numbered afresh, write unit="row".'
        )
    return proposal, table


def _as_periods(guess: Guess | None, column: StoredColumn) -> Guess:
    """A domain with one level for each period that occurs."""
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
