"""The terms of a regression, and the matrix that they make from a table.

A term is a column's name, a power (`age^2`), indicators (`C(region)`), or a product of these
(`after:treated`). General formula libraries take longer to parse than these models take to fit.
"""

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.analysis.columns import Array, numbers
from synrd_pytest.errors import SynrdError

INTERCEPT = "Intercept"


@dataclass(frozen=True)
class Factor:
    """A column raised to a power, or with `categorical`, an indicator for each level but one."""

    column: str
    power: int = 1
    categorical: bool = False


Term = tuple[Factor, ...]


def parse(terms: Iterable[str], table: pd.DataFrame) -> list[Term]:
    """Read a list of terms. A column whose own name looks like a term is taken as it is."""
    if isinstance(terms, str):
        raise SynrdError(f"terms are given as a list, such as [{terms!r}]")
    names = set(getattr(table, "columns", ()))
    parsed = []
    for term in terms:
        if not isinstance(term, str):
            raise SynrdError(f"a term is text, such as 'age', not a {type(term).__name__}")
        parts = [term] if term in names else term.split(":")
        parsed.append(tuple(_factor(part, names) for part in parts))
    return parsed


def _factor(text: str, names: set[str]) -> Factor:
    if text not in names:
        if match := re.fullmatch(r"C\((.+)\)", text):
            return Factor(match[1], categorical=True)
        if match := re.fullmatch(r"(.+)\^([2-9])", text):
            return Factor(match[1], power=int(match[2]))
    return Factor(text)


def columns_in(terms: Iterable[Term]) -> list[str]:
    """The columns that terms are made from."""
    return list(dict.fromkeys(factor.column for term in terms for factor in term))


class Design:
    """An intercept and terms, with the levels that their indicators had in the fitted rows."""

    def __init__(self, terms: list[Term], rows: Mapping[str, Array]) -> None:
        self.terms = terms
        self._levels: dict[str, list[Any]] = {
            factor.column: pd.factorize(rows[factor.column], sort=True)[1].tolist()
            for term in terms
            for factor in term
            if factor.categorical
        }
        self.names = [INTERCEPT]
        for term in terms:
            self.names += map(":".join, itertools.product(*map(self._labels, term)))

    def matrix(self, rows: Mapping[str, Array], count: int) -> Array:
        """A column for each of `names`, from `count` rows with no missing value."""
        matrix = np.ones((count, len(self.names)), order="F")
        products = (
            product
            for term in self.terms
            for product in itertools.product(*(self._values(f, rows[f.column]) for f in term))
        )
        for position, product in enumerate(products, start=1):
            for values in product:
                matrix[:, position] *= values
        return matrix

    def _labels(self, factor: Factor) -> list[str]:
        if not factor.categorical:
            return [factor.column if factor.power == 1 else f"{factor.column}^{factor.power}"]
        # The name holds the reference, so a table that lacks that level cannot change its meaning.
        reference, *others = map(_spell, self._levels[factor.column])
        return [f"{factor.column}[{level} vs {reference}]" for level in others]

    def _values(self, factor: Factor, values: Array) -> list[Array]:
        if not factor.categorical:
            return [numbers(values, f"column {factor.column!r}") ** factor.power]
        indicators = [values == level for level in self._levels[factor.column]]
        if sum(map(np.count_nonzero, indicators)) < len(values):
            raise SynrdError(f"column {factor.column!r} has a level that the fitted rows lacked")
        return indicators[1:]


def _spell(level: Any) -> str:
    """Codes are floats in a column that allows missing values, but are named as whole numbers."""
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)
