"""Rules that every real row obeys, such as the skip patterns of a questionnaire."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.study.watching import columns_read

Rule = Callable[[pd.DataFrame], Any]


def declared_rules(rules: Mapping[str, Rule] | None) -> dict[str, Rule]:
    """A checked copy of what was given as `rules=`."""
    if rules is None:
        return {}
    if not isinstance(rules, Mapping):
        raise SynrdError("rules= takes a dict from each rule's name to a function of the table")
    for name, rule in rules.items():
        if not isinstance(name, str) or not name.strip() or not callable(rule):
            raise SynrdError(
                f"rule {name!r} needs a text name and a function of the table, not {rule!r}"
            )
    return dict(rules)


def obeying_rows(name: str, rule: Rule, table: pd.DataFrame) -> Array:
    """Whether each row obeys the rule. A row for which it gives a missing value does not."""
    rows = pd.RangeIndex(len(table))
    if table.empty:
        return np.ones(0, bool)
    try:
        # The rule gets a copy, so that it cannot change what the findings see.
        answer = rule(table.reset_index(drop=True))
    except Exception as error:
        raise SynrdError(f"rule {name!r} failed ({describe(error)})") from error
    wanted = f"rule {name!r} must return true or false for each of the {len(rows):,} rows"
    if not isinstance(answer, pd.Series | np.ndarray | pd.api.extensions.ExtensionArray | list):
        raise SynrdError(f"{wanted}, not one {type(answer).__name__}")
    if np.shape(answer) != (len(rows),):
        raise SynrdError(f"{wanted}, not values of shape {np.shape(answer)}")
    answer = pd.Series(answer)
    if not answer.index.equals(rows):
        # A rule that sorts the table gives its answers in another order.
        if not rows.isin(answer.index).all():
            raise SynrdError(f"{wanted}, under the table's own index")
        answer = answer.reindex(rows)
    if pd.api.types.infer_dtype(answer) not in ("boolean", "empty"):
        raise SynrdError(f"{wanted}, not values of type {answer.dtype}")
    return answer.to_numpy(bool, na_value=False)


def check_rules(
    rules: Mapping[str, Rule],
    table: pd.DataFrame,
    source: str,
    place: Callable[[int, Sequence[str]], str] | None = None,
) -> None:
    """Refuse a real table that breaks a rule, and show the first row that does.

    Its index holds each row's position in the source. If there are several sources, `place` names
    the rows that hold some columns of the row at a position.
    """
    for name, rule in rules.items():
        try:
            broken = np.flatnonzero(~obeying_rows(name, rule, table))
        except SynrdError as error:
            raise SynrdError(f"{source}: {error}") from error.__cause__
        if len(broken):
            row = table.iloc[broken[:1]]
            shown = columns_read(rule, table) or tuple(table)
            values = ", ".join(f"{column}={row[column].tolist()[0]!r}" for column in shown[:12])
            at = int(row.index[0])
            where = place(at, shown) if place else f"{source}: row {at + 1}"
            raise SynrdError(
                f"{where} ({values}) breaks the rule {name!r} "
                f"(rows that break it: {len(broken):,} of {len(table):,}). "
                "A rule must hold in every real row"
            )
