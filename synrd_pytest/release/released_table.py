"""Reading a released table back, and refusing the real one in its place."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import poisson

from synrd_pytest import files
from synrd_pytest.domains import Array, Categorical
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.labelling import missing_places
from synrd_pytest.files.sheet import Dictionary
from synrd_pytest.release.fingerprints import Blanked, kinds_of_row
from synrd_pytest.study.linked import join, released_pair
from synrd_pytest.study.ordering import sortable, sorted_positions
from synrd_pytest.study.study import Study
from synrd_pytest.study.units import id_columns, numbering, whole_ids

# A fresh sample of any population matches a row that occurs once with a chance of 1/e at most.
_MOST_MATCHED = 0.5
_FEWEST_ROWS, _FEWEST_KINDS = 100, 8
# Noise swamps a count this small, so a release has too many of some such kinds of row.
_RARE, _LEAST_CHANCE = 5, 1e-9
_FEWEST_CHANGES, _SHUFFLES, _MOST_IN_ORDER = 200, 20, 0.75
# No noise that protects anyone leaves this many counts of values as they are.
_MANY_COUNTS = 100


def blanked_levels(columns: Schema, dictionary: Dictionary) -> Blanked:
    """The places of the levels that the source declares missing, which a file may leave empty."""
    places = {
        name: missing_places(domain, dictionary[name])
        for name, domain in columns.items()
        if isinstance(domain, Categorical) and name in dictionary
    }
    return {name: each for name, each in places.items() if each}


def released_files(release: Path | pd.DataFrame) -> list[Path]:
    """The files that a release's name stands for."""
    if isinstance(release, pd.DataFrame):
        return []
    return [each for each in released_pair(release) or [release] if isinstance(each, Path)]


def read_released(release: Path | pd.DataFrame, study: Study) -> pd.DataFrame:
    """The declared columns of a released table, after its unit's id. A linked pair is joined."""
    unit, columns, name = study.unit, study.columns, "the released table"
    ids, number = id_columns(unit), list(numbering(unit))
    if isinstance(release, pd.DataFrame):
        table = files.read_frame(release, columns, name, keep=ids, if_present=number)
    elif unit and (pair := released_pair(release)):
        table = join(pair, columns, unit, name, is_real=False).table
    else:
        table = files.read_table(release, columns, keep=ids, if_present=number)
    if table.empty:
        raise SynrdError(f"{name} has no rows")
    if unit and unit.number in table:
        # The numbers are made anew from the rows' order, which an analyst may have changed.
        order = sorted_positions(table, unit, columns, [], sortable(table.pop(unit.number)))
        table = table.take(order).reset_index(drop=True)
    return table.assign(**{name: whole_ids(table[name]) for name in ids})


def as_shown(
    real: pd.DataFrame, released: pd.DataFrame, columns: Schema, blanked: Blanked
) -> pd.DataFrame:
    """The real table, with missing values for the levels that the released file left empty."""
    masked = {}
    for name, places in blanked.items():
        domain = columns[name]
        if not np.isin(domain.encode(released[name]), places).any():
            codes = domain.encode(real[name])
            masked[name] = domain.unpack(np.where(np.isin(codes, places), domain.size - 1, codes))
    return real.assign(**masked)


def refuse_real_rows(released: pd.DataFrame, real: pd.DataFrame, study: Study) -> None:
    """Values on the released table are published without noise, so it must not be the real one."""
    real_kinds, kinds = (kinds_of_row(table, study.columns) for table in (real, released))
    own, others = (each.value_counts().sort_index() for each in (real_kinds, kinds))
    matched = others.reindex(own.index[own == 1], fill_value=0).sum() / len(released)
    is_sample = len(released) >= _FEWEST_ROWS and matched > _MOST_MATCHED
    is_whole = len(own) >= _FEWEST_KINDS and own.equals(others)
    units = pd.factorize(released[study.unit.id])[0] if study.unit else np.arange(len(released))
    values, is_exact = _column_counts(released, real, study.columns)
    is_shuffled = is_exact.all() and values.sum() >= _MANY_COUNTS
    is_part = is_sample or _is_within(others, own) or _is_in_order(kinds, units, real_kinds)
    if is_whole or is_shuffled or is_part:
        raise SynrdError(
            "the table given as the release has the real rows or columns, and the answers would "
            "show its statistics without noise; give the table that `synrd release` wrote"
        )


def could_be_real(released: pd.DataFrame, real: pd.DataFrame, columns: Schema) -> bool:
    """Whether a table that is not refused may still be a sample, or have a real column.

    Without a column of many values that is always so, whatever the real rows are. A synthetic table
    of that kind often fits within the real counts, so a verdict that used them would tell of them.
    """
    values, is_exact = _column_counts(released, real, columns)
    own, others = (kinds_of_row(table, columns).value_counts() for table in (real, released))
    is_part = (others <= own.reindex(others.index, fill_value=0)).all()
    return bool(values.max() < _MANY_COUNTS or is_exact[values >= _FEWEST_KINDS].any() or is_part)


def _column_counts(
    released: pd.DataFrame, real: pd.DataFrame, columns: Schema
) -> tuple[Array, Array]:
    """How many values each released column has, and whether each has just its real count."""
    values, is_exact = [], []
    for name, domain in columns.items():
        own, others = (kinds_of_row(table, Schema({name: domain})) for table in (real, released))
        values.append(others.nunique())
        is_exact.append(len(own) == len(others) and np.array_equal(np.sort(own), np.sort(others)))
    return np.array(values), np.array(is_exact)


def _is_within(counts: pd.Series, real: pd.Series) -> bool:
    """Whether no kind of row is more common than in the real table, which chance cannot explain."""
    limits = real.reindex(counts.index, fill_value=0)
    if (counts > limits).any():
        return False
    rare = limits[limits <= _RARE].to_numpy()
    expected = rare * counts.sum() / real.sum()
    chances = 1 - poisson.sf(rare, expected) / poisson.sf(0, expected)
    return bool(chances.prod() < _LEAST_CHANCE)


def _is_in_order(kinds: pd.Series, units: Array, real: pd.Series) -> bool:
    """Whether the rows are real ones in their order, which shuffled units are far from being."""
    rows, real_rows, rng = kinds.to_numpy(), real.tolist(), np.random.default_rng(0)

    def share_in_order(given: Array) -> float:
        remaining = iter(real_rows)
        return sum(row in remaining for row in given.tolist()) / len(given)

    # Two tables that were both sorted are in one order, wherever their rows came from.
    is_sorted = (rows[1:] != rows[:-1]).sum() < kinds.nunique() + _FEWEST_CHANGES
    orders = (rng.permutation(len(rows))[units].argsort(kind="stable") for _ in range(_SHUFFLES))
    return (
        not is_sorted
        and share_in_order(rows) == 1
        and all(share_in_order(rows[order]) < _MOST_IN_ORDER for order in orders)
    )
