"""A study guessed from a file of households and a file of their members."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from synrd_pytest.domains.schema import some
from synrd_pytest.errors import SynrdError
from synrd_pytest.files import read_table
from synrd_pytest.files.cells import fold_name
from synrd_pytest.files.formats import open_sheet
from synrd_pytest.files.header import locate
from synrd_pytest.files.records import load_records
from synrd_pytest.files.values import identifiers
from synrd_pytest.scaffold.guessing import guess_columns, needed_conventions
from synrd_pytest.scaffold.households import propose_members
from synrd_pytest.scaffold.proposal import Proposal
from synrd_pytest.scaffold.units import note_unit
from synrd_pytest.study.linked import HOUSEHOLDS, PERSONS, Linked, both_have, join
from synrd_pytest.study.names import named_as
from synrd_pytest.study.units import Unit

# A column that is not named like an id is the key only if it joins this share of the persons.
_LEAST_JOINED = 0.9


class _File(NamedTuple):
    path: Path
    names: dict[str, str]

    def ids(self, key: str) -> pd.Series:
        """The column with this folded name, as ids."""
        with open_sheet(self.path) as sheet:
            positions = locate([self.names[key]], sheet.names, sheet.source)
            (column,), _ = load_records(sheet, positions, may_be_empty=False)
        return identifiers(column)


def propose_linked(
    paths: Sequence[Path], chosen: Sequence[str], codebook: Path | None
) -> tuple[Proposal, pd.DataFrame]:
    """A study of two files, which come in either order, and their joined table."""
    files = [_File(path, _header(path)) for path in paths]
    if unknown := [name for name in chosen if all(fold_name(name) not in f.names for f in files)]:
        raise SynrdError(f"neither {paths[0]} nor {paths[1]} has the column {some(unknown)}")
    key, households, persons = _find_key(*files)
    id = households.names[key]
    proposal = Proposal(files={HOUSEHOLDS: households.path, PERSONS: persons.path})
    fixed: list[str] = []
    for file in (households, persons):
        own = [
            n for n in file.names if n != key and (file is households or n not in households.names)
        ]
        wanted = [file.names[n] for n in own if not chosen or n in map(fold_name, chosen)]
        if not wanted:
            raise SynrdError(
                f"{file.path}: no column is left beside the key {id!r}; give only the other file"
            )
        part = guess_columns(file.path, wanted, codebook, is_chosen=bool(chosen)).proposal
        table = read_table(file.path, part.schema(), keep=[id])
        proposal.conventions |= needed_conventions(file.path, part.schema(), table)
        proposal.columns |= part.columns
        proposal.left_out |= part.left_out
        proposal.notes += [note for note in part.notes if note not in proposal.notes]
        proposal.codebook = part.codebook
        fixed = fixed or list(part.columns)
    for name in proposal.left_out:
        if all(fold_name(name) in file.names for file in files):
            proposal.left_out[name] += f". {both_have(name, str(households.path))}"
    proposal.unit = Unit(id, max_rows=..., fixed=fixed)
    linked = Linked(households.path, persons.path)
    table = join(linked, proposal.schema(), proposal.readable_unit(), "synrd init").table
    proposal.people = pd.factorize(table[id])[0]
    proposal.is_fixed_guessed = False
    note_unit(proposal, table)
    propose_members(
        proposal, table, [name for file in files for name in file.names.values()], chosen
    )
    return proposal, table


def _header(path: Path) -> dict[str, str]:
    with open_sheet(path) as sheet:
        return {fold_name(name): name.strip() for name in sheet.names if name.strip()}


def _find_key(first: _File, second: _File) -> tuple[str, _File, _File]:
    """The folded name of the column that joins the files, the households, and the persons."""
    found = []
    for key in (name for name in first.names if name in second.names):
        is_named = [named_as(first.names[key], role) for role in ("household", "identifier")]
        pairs = [(file, file.ids(key)) for file in (first, second)]
        for (households, own), (persons, theirs) in (pairs, pairs[::-1]):
            distinct, joined = own.nunique() / max(len(own), 1), theirs.isin(own).mean()
            if distinct > _LEAST_JOINED and (any(is_named) or joined >= _LEAST_JOINED):
                rank = (
                    is_named[0],
                    distinct * joined,
                    is_named[1],
                    -len(own),
                    _says_so(households),
                )
                found.append((rank, key, households, persons))
    if not found:
        raise SynrdError(
            f"no key joins {first.path} and {second.path}: both need a column of the same name, "
            "which has a different value in each row of the households"
        )
    return max(found, key=lambda each: each[0])[1:]


def _says_so(file: _File) -> bool:
    """Whether a file's name is that of households, for when each has just one member."""
    return any(word in file.path.name.lower() for word in ("house", "hh", "home", "famil"))
