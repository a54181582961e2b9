"""What a table of households adds to its unit: the members' numbers and their order."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from synrd_pytest.domains import Categorical, Integer
from synrd_pytest.files.cells import fold_name
from synrd_pytest.scaffold.excluded_columns import why_integers_are_excluded, why_text_is_excluded
from synrd_pytest.scaffold.proposal import Proposal
from synrd_pytest.scaffold.weights import propose_weights
from synrd_pytest.study.names import named_as
from synrd_pytest.study.ordering import sort_keys

_LEAST_NUMBERED = 0.9
_FEWEST_HOUSEHOLDS = 20


def propose_members(
    proposal: Proposal, table: pd.DataFrame, header: Collection[str], chosen: Collection[str]
) -> None:
    """Number the members, if the unit is a household.

    `header` has the names of all the columns in the files, and `chosen` those that the user named.
    """
    unit = proposal.unit
    if unit is None or unit.index:
        return
    keys = sort_keys(unit, proposal.schema())
    has_relations = any(named_as(key.column, "relation") for key in keys)
    if not (proposal.is_linked or has_relations or named_as(unit.id, "household")):
        return
    number = _own_number(proposal, table)
    if number is None:
        number, taken = "person", set(map(fold_name, header))
        while fold_name(number) in taken:
            number += "_number"
    elif len(proposal.schema()) == 1:
        return
    proposal.replace_column(number, {})
    assert proposal.unit
    proposal.unit = replace(proposal.unit, number=number)
    # A weight differs between all households, as an id does, so it is told first.
    propose_weights(proposal)
    _leave_out_other_ids(proposal, table.drop_duplicates(unit.id), chosen)


def _leave_out_other_ids(
    proposal: Proposal, households: pd.DataFrame, chosen: Collection[str]
) -> None:
    """Drop each further id of a household, which its members' repeats made look like data."""
    assert proposal.unit
    for name in proposal.unit.fixed:
        guess = proposal.columns[name]
        if guess.is_settled or guess.kind not in (Categorical, Integer) or name in chosen:
            continue
        values = households[name].dropna()
        if len(values) < _FEWEST_HOUSEHOLDS or len(proposal.schema()) == 1:
            continue
        if values.dtype.kind in "if":
            reason = why_integers_are_excluded(name, values.to_numpy(float))
        else:
            reason = why_text_is_excluded(name, values.astype(str).value_counts().to_dict())
        if reason:
            proposal.replace_column(name, {})
            proposal.left_out[name] = f"among the households, {reason}"


def _own_number(proposal: Proposal, table: pd.DataFrame) -> str | None:
    """The column that tells a household's rows apart, and is named or shaped like a count."""
    assert proposal.unit
    ids = table[proposal.unit.id]
    names = [name for name in proposal.schema() if not named_as(name, "relation", "period")]
    for name in sorted(names, key=lambda name: not named_as(name, "member number")):
        values = table[name]
        if name in proposal.unit.fixed or values.dtype.kind not in "if" or values.hasnans:
            continue
        is_named = named_as(name, "member number")
        if not is_named and (proposal.columns[name].is_settled or values.min() != 1):
            continue
        is_counted = (values == values.groupby(ids).rank()).mean() >= _LEAST_NUMBERED
        if (is_named or is_counted) and not table.duplicated([proposal.unit.id, name]).any():
            return name
    return None


def propose_order(proposal: Proposal) -> None:
    """Sort the members by their relation to the head."""
    unit = proposal.unit
    if unit is None or unit.number is None:
        return
    keys = sort_keys(unit, proposal.schema())
    if keys and named_as(keys[0].column, "relation"):
        order = [f"{'-' * key.is_falling}{key.column}" for key in keys]
        proposal.unit = replace(unit, order=order)
