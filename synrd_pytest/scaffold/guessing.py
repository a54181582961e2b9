"""A study guessed from the rows of a data file, where no codebook settles it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from synrd_pytest.domains import Continuous, Date
from synrd_pytest.domains.limits import MAX_COLUMNS
from synrd_pytest.domains.schema import Schema, some
from synrd_pytest.errors import SynrdError
from synrd_pytest.files import read_table
from synrd_pytest.files.cells import is_blank
from synrd_pytest.files.codebooks.entries import Description
from synrd_pytest.files.codebooks.reading import describe
from synrd_pytest.files.conventions import Conventions
from synrd_pytest.files.formats import open_sheet
from synrd_pytest.files.header import locate
from synrd_pytest.files.ipums import ddi_of
from synrd_pytest.files.records import load_records
from synrd_pytest.files.sheet import Sheet, Spreadsheet, StoredColumn
from synrd_pytest.files.text import WINDOWS_NOTE, read_text
from synrd_pytest.scaffold.columns import guess_column
from synrd_pytest.scaffold.dates import check_serial_numbers
from synrd_pytest.scaffold.described import guess_described
from synrd_pytest.scaffold.households import propose_members
from synrd_pytest.scaffold.non_data_rows import check_non_data_rows
from synrd_pytest.scaffold.people import Repeats, find_panel, may_hold_people, repeating_ids
from synrd_pytest.scaffold.proposal import Guess, LeftOut, Proposal
from synrd_pytest.scaffold.units import period_of_samples, stated_repeats, with_unit
from synrd_pytest.scaffold.weights import propose_weights
from synrd_pytest.study.names import named_as

Keywords = dict[str, str | bool]

_DECIMALS: list[Keywords] = [{}, {"decimal": "."}, {"decimal": ","}]
_ORDERS: list[Keywords] = [{}, {"day_first": True}, {"day_first": False}]


@dataclass(frozen=True)
class Guesses:
    """A file's proposal before it has a unit, and what is needed to find one.

    `columns` and `guesses` also hold possible ids and periods that were not chosen. `stated_id`
    is the column that the codebook gives as the id of people or households.
    """

    proposal: Proposal
    header: list[str]
    columns: dict[str, StoredColumn]
    guesses: dict[str, Guess]
    stated_id: str | None


def propose(
    path: Path, chosen: Sequence[str] = (), codebook: Path | None = None
) -> tuple[Proposal, pd.DataFrame]:
    """A study of the `chosen` columns of a file, or of all, and the table that it loads."""
    found = guess_columns(path, chosen, codebook, is_chosen=bool(chosen))
    proposal, columns, guesses = found.proposal, found.columns, found.guesses
    if stated := found.stated_id and stated_repeats(found.stated_id, columns, guesses):
        repeats: Repeats | None = stated
        if period := period_of_samples(stated, columns, guesses):
            proposal.notes.append(
                f"{stated.id!r} starts again in each {period!r}, so it does not tell households "
                "apart, and no unit is proposed. A release needs one: use an extract of one "
                "sample, or give data= a function that adds an id across the samples."
            )
            repeats = None
    else:
        amounts = {n for n, guess in guesses.items() if issubclass(guess.kind, Continuous | Date)}
        ids = repeating_ids(columns)
        repeats = find_panel(columns, amounts) or next(iter(ids), None)
        if repeats and (others := [each.id for each in ids if each.id != repeats.id]):
            proposal.notes.append(
                f"Values repeat in {some(others)} as well as in {repeats.id!r}. The unit's id "
                "should be the one that stands for those whom ε is to protect."
            )
    propose_weights(proposal)
    if repeats is None:
        return proposal, read_table(path, proposal.schema())
    try:
        proposal, table = with_unit(
            path, proposal, repeats, guesses, columns, is_stated=bool(stated)
        )
    except (LeftOut, SynrdError) as obstacle:
        proposal.notes.append(f"{repeats.choice()}. No unit is proposed, because {obstacle}.")
        table = read_table(path, proposal.schema())
    proposal.people = repeats.people
    propose_members(proposal, table, found.header, chosen)
    return proposal, table


def guess_columns(
    path: Path, chosen: Sequence[str], codebook: Path | None, *, is_chosen: bool
) -> Guesses:
    """The domains of the `chosen` columns, or of all. With `is_chosen`, the user named them."""
    codebook = codebook or ddi_of(path)
    with open_sheet(path, chosen) as sheet:
        names = [name.strip() for name in sheet.names]
        wanted = _positions(sheet, chosen)
        description = describe(codebook, path, names) if codebook else Description([])
        entries = description.of(names)
        stated_id = next(
            (n for n, entry in entries.items() if entry.name == description.unit), None
        )
        # People have several rows whether or not their id is among the chosen columns.
        keys = [at for at, n in enumerate(names) if may_hold_people(n, at) or n == stated_id]
        keys += [at for at, name in enumerate(names) if keys and named_as(name, "period")]
        positions = list(dict.fromkeys([*wanted, *keys]))
        loaded, row = load_records(sheet, positions, may_be_empty=len(names) == 1)
    if loaded[0].cells.empty:
        raise SynrdError(f"{sheet.source}: the table has no rows")
    if isinstance(sheet, Spreadsheet):
        check_non_data_rows(sheet, loaded, row)
    proposal = Proposal(notes=list(sheet.notes), codebook=codebook)
    if codebook and codebook.suffix.lower() in (".csv", ".json") and read_text(codebook).is_windows:
        proposal.notes.append(f"{codebook}: {WINDOWS_NOTE}")
    columns: dict[str, StoredColumn] = {}
    guesses: dict[str, Guess] = {}
    for position, column in zip(positions, loaded, strict=True):
        name, reason = names[position], None
        if name and names.count(name) == 1:
            columns[name] = column
            if position in wanted:
                proposal.notes += check_serial_numbers(name, column)
            guess = partial(guess_described, entries[name]) if name in entries else guess_column
            try:
                guesses[name] = guess(name, column, sheet.decimal, row, chosen=is_chosen)
            except LeftOut as fault:
                reason = str(fault)
        elif name:
            reason = f"{names.count(name)} columns have this name; rename them"
        elif not all(map(is_blank, column.distinct()[1])):
            name, reason = f"column {position + 1}", "it has no name, like an index of rows"
        if position in wanted and reason:
            proposal.left_out[name] = reason
        elif position in wanted and name in guesses:
            proposal.columns[name] = guesses[name]
    if all(guess.conflict for guess in proposal.columns.values()):
        faults = [(n, f"against the codebook, {why}") for n, why in proposal.conflicts()]
        reasons = "; ".join(f"{n!r}: {why}" for n, why in [*faults, *proposal.left_out.items()][:3])
        raise SynrdError(f"{sheet.source}: no column can be analysed ({reasons})")
    return Guesses(proposal, names, columns, guesses, stated_id if stated_id in columns else None)


def _positions(sheet: Sheet, chosen: Sequence[str]) -> Sequence[int]:
    positions = locate(chosen, sheet.names, sheet.source) if chosen else range(len(sheet.names))
    if len(positions) > MAX_COLUMNS:
        raise SynrdError(
            f"{sheet.source}: {len(positions):,} columns; the limit is {MAX_COLUMNS:,}. "
            "Name those that your findings use with --columns"
        )
    return positions


def needed_conventions(path: Path, schema: Schema, table: pd.DataFrame) -> Keywords:
    """The fewest keywords of `Study` with which a release reads the file as `table`."""
    for keywords in sorted((a | b for a in _DECIMALS for b in _ORDERS), key=len):
        conventions = Conventions(**keywords, by_cell=True)  # type: ignore[arg-type]
        with suppress(SynrdError):
            read = read_table(path, schema, conventions=conventions, is_real=True)
            if read.equals(table[list(schema)]):
                return keywords
    return {}
