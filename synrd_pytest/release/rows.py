"""The rows of a release, from a private fit and the study's declaration. No real row is at hand."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.study.domains import Array
from synrd_pytest.study.study import Study
from synrd_pytest.synthesizers.methods.marginals import Codes

# Redrawing stops once this many times the wanted rows have been tried, or a small table's share.
_MOST_TRIES_PER_ROW = 200
_TRIES_FOR_ANY_TABLE = 200_000
_LARGEST_REDRAW = 2**18


def released_rows(
    study: Study, draw: Callable[[int], Codes], units: int, rng: np.random.Generator
) -> pd.DataFrame:
    """A long table of this many units, in random order, in which every row obeys the rules."""
    most_tries = max(_MOST_TRIES_PER_ROW * units, _TRIES_FOR_ANY_TABLE)
    parts, found, tried, batch = [], 0, 0, units
    while found < units:
        if tried >= most_tries:
            raise SynrdError(
                f"fewer than 1 in {_MOST_TRIES_PER_ROW} synthetic units obey the rules of "
                f"{study.id}; raise --eps, or declare fewer rules or columns"
            )
        wide = study.unit_columns.decode(list(rng.permutation(draw(batch)).T), rng)
        parts.append(wide[_is_usable(study, wide)].iloc[: units - found])
        found, tried = found + len(parts[-1]), tried + batch
        batch = min(math.ceil((units - found) * tried / max(found, 1)), _LARGEST_REDRAW)
    wide = pd.concat(parts).take(rng.permutation(units)).reset_index(drop=True)
    table = study.from_units(wide)
    if broken := [name for name, share in study.broken_rules(table).items() if share]:
        raise SynrdError(
            f"redrawing cannot keep the rule {broken[0]!r}, since it compares different units"
        )
    return table


def _is_usable(study: Study, wide: pd.DataFrame) -> Array:
    """Whether each unit has a row, and all of its rows obey the rules."""
    if study.unit is None:
        return study.obeys_rules(wide)
    presence = [name for name in wide if study.long_column(name) is None]
    is_usable = wide[presence].to_numpy().any(axis=1)
    with_rows = np.flatnonzero(is_usable)
    table = study.from_units(wide)
    # The ids count the units that have rows, from 1.
    breaking = table[study.unit.id].to_numpy()[~study.obeys_rules(table)]
    is_usable[with_rows[breaking - 1]] = False
    return is_usable
