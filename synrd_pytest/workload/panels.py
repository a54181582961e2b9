"""An equation on the long rows of a panel, restated on the wide rows that synthesizers see."""

import numpy as np
import pandas as pd

from synrd_pytest.study.estimates import Coding, Equation
from synrd_pytest.study.study import Study


def on_units(study: Study, equation: Equation) -> tuple[Equation, ...]:
    """The equation once for each slot of a unit, counting only the units that fill the slot."""
    if study.unit is None:
        return (equation,)
    long_names, sizes = list(study.columns), study.unit_columns.sizes
    places: dict[str | None, list[int]] = {}
    for at, name in enumerate(study.unit_columns):
        places.setdefault(study.long_column(name), []).append(at)
    presence, index = places[None], study.unit.index

    def in_slot(factor: Coding, slot: int) -> Coding:
        name = long_names[factor.column]
        if name == index:
            return Coding(presence[slot], (factor.values[periods[slot]],) * 2)
        return Coding(places[name][slot if len(places[name]) > 1 else 0], factor.values)

    if index is None:
        counts = np.arange(sizes[presence[0]])
        filled = [Coding(presence[0], tuple((1.0 * (counts >= s)).tolist())) for s in counts]
    else:
        periods = _period_codes(study, index)
        filled = [Coding(at, (0.0, 1.0)) for at in presence]
    return tuple(
        Equation(
            in_slot(equation.outcome, slot),
            tuple(in_slot(factor, slot) for factor in equation.contrasts),
            (*(in_slot(factor, slot) for factor in equation.filters), is_filled),
            tuple(in_slot(factor, slot) for factor in equation.controls),
        )
        for slot, is_filled in enumerate(filled)
    )


def _period_codes(study: Study, index: str) -> list[int]:
    """The code of the index in each slot, read from one unit that fills them all."""
    last_codes = [np.array([size - 1]) for size in study.unit_columns.sizes]
    rows: pd.DataFrame = study.from_units(
        study.unit_columns.decode(last_codes, np.random.default_rng(0))
    )
    return study.columns[index].encode(rows[index]).tolist()
