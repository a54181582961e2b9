"""The rules that a codebook's branching implies: a question that is not put has no answer."""

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import pandas as pd

from synrd_pytest.domains import Categorical, Continuous, Domain, Integer
from synrd_pytest.files.cells import fold_name
from synrd_pytest.files.codebooks.branching import Comparison, Condition, Junction
from synrd_pytest.files.codebooks.entries import number_in
from synrd_pytest.scaffold.code import literal
from synrd_pytest.scaffold.proposal import Branch, Proposal

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class _Test(NamedTuple):
    """A condition as code that reads the table `t`, and as the function that does the same."""

    code: str
    of: Callable[[pd.DataFrame], pd.Series]


class _NotSimple(Exception):
    """The condition cannot be written for the declared columns."""


def propose_branches(proposal: Proposal, table: pd.DataFrame) -> None:
    """Record a rule for each column that is asked only after some answers."""
    schema = proposal.schema()
    for name in schema:
        guess = proposal.columns[name]
        if guess.entry is None or guess.entry.asked_if is None:
            continue
        unanswered = (
            Comparison(name, "!=", "1") if guess.entry.is_tick_box else Comparison(name, "==", "")
        )
        try:
            tests = [_test(each, schema) for each in (unanswered, guess.entry.asked_if)]
        except _NotSimple:
            proposal.notes.append(
                f"The branching logic of {name!r} gives no rule, since it needs a column or a "
                "value that is not declared here."
            )
            continue
        broken = int((~(tests[0].of(table) | tests[1].of(table))).sum())
        conflict = f"it is answered where the branching logic hides it (rows: {broken:,})"
        proposal.branches.append(Branch(name, [t.code for t in tests], conflict if broken else ""))


def _test(condition: Condition, schema: Mapping[str, Domain]) -> _Test:
    if isinstance(condition, Junction):
        tests = [_test(part, schema) for part in condition.parts]
        sign, join = (" & ", operator.and_) if condition.needs_all else (" | ", operator.or_)
        code = sign.join(test.code for test in tests)
        return _Test(f"({code})", lambda t: reduce(join, (test.of(t) for test in tests)))
    names = [name for name in schema if fold_name(name) == fold_name(condition.column)]
    if not names:
        raise _NotSimple
    name = condition.column if condition.column in names else names[0]
    column, sign = f"t[{literal(name)}]", condition.sign
    if sign in _ORDERINGS:
        limit = number_in(condition.value)
        if limit is None or not _holds_numbers(schema[name]):
            raise _NotSimple
        return _Test(
            f"({column} {sign} {literal(limit)})", lambda t: _ORDERINGS[sign](t[name], limit)
        )
    if condition.value:
        value = _value(condition.value, schema[name])
        test = _Test(f"{column}.isin([{literal(value)}])", lambda t: t[name].isin([value]))
    else:
        test = _Test(f"{column}.isna()", lambda t: t[name].isna())
    return test if sign == "==" else _Test(f"~{test.code}", lambda t: ~test.of(t))


def _holds_numbers(domain: Domain) -> bool:
    if isinstance(domain, Categorical):
        return not domain.ordered and not any(isinstance(value, str) for value in domain.values)
    return isinstance(domain, Integer | Continuous)


def _value(text: str, domain: Domain) -> Any:
    if isinstance(domain, Categorical) and text in domain.values:
        return text
    if not _holds_numbers(domain) or number_in(text) is None:
        raise _NotSimple
    return number_in(text)
