"""The terms of a regression, and the matrix that they make from a table.

A term is a column's name, a power (`age^2`), indicators (`C(region)`), or a product of these
(`after:treated`). General formula libraries take longer to parse than these models take to fit.
"""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.analysis.columns import Array, levels_of, numbers
from synrd_pytest.errors import SynrdError

INTERCEPT = "Intercept"


@dataclass(frozen=True)
class Factor:
    """A column raised to a power, or with `categorical`, an indicator for each level.

    The lowest level is the reference and has no indicator, unless `every_level` is set.
    """

    column: str
    power: int = 1
    categorical: bool = False
    every_level: bool = False


Term = tuple[Factor, ...]


def parse(terms: Iterable[str], table: pd.DataFrame) -> list[Term]:
    """Read a list of terms. A column whose own name looks like a term is taken as it is."""
    if isinstance(terms, str):
        raise SynrdError(f"terms must be a list, such as [{terms!r}]")
    names = set(getattr(table, "columns", ()))
    parsed = []
    for term in terms:
        if not isinstance(term, str):
            raise SynrdError(f"a term must be text, such as 'age', not a {type(term).__name__}")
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


def full_codings(groups: Sequence[list[Term]]) -> list[list[Term]]:
    """What each term of the groups in turn becomes, coded as in the formulas of statsmodels.

    A product of indicators spans a part for each subset of its factors: `x:C(g)` spans `x`, and
    the contrasts of `g` times `x`. A term takes the parts that no smaller term has, so it gets
    every level of `g` unless `x` is in the model. No group is affected by those after it.
    """
    taken: set[Any] = {(frozenset(), frozenset())}
    coded: list[list[Term]] = []
    for terms in groups:
        codings = {}
        for position, term in sorted(enumerate(terms), key=lambda each: len(each[1])):
            powers: Counter[str] = Counter()
            for factor in term:
                if not factor.categorical:
                    powers[factor.column] += factor.power
            numeric = frozenset(powers.items())
            indicators = list(dict.fromkeys(f.column for f in term if f.categorical))
            parts = [part for part in _subsets(indicators) if (numeric, part) not in taken]
            taken.update((numeric, part) for part in parts)
            # A repeated term stays as it is, and is then refused as collinear.
            codings[position] = [_coded(term, each) for each in _merged(parts)] or [term]
        coded += [codings[position] for position in sorted(codings)]
    return coded


def _subsets(names: list[str]) -> list[frozenset[str]]:
    sizes = range(len(names) + 1)
    return [frozenset(part) for size in sizes for part in itertools.combinations(names, size)]


def _merged(parts: list[frozenset[str]]) -> list[dict[str, bool]]:
    """Whether each factor of each part has every level, once parts that nest have been joined."""
    codings = [dict.fromkeys(part, False) for part in parts]
    while True:
        for small, large in itertools.combinations(codings, 2):
            extra = [name for name in large if name not in small]
            if len(extra) == 1 and small.items() <= large.items() and not large[extra[0]]:
                large[extra[0]] = True
                codings.remove(small)
                break
        else:
            return codings


def _coded(term: Term, every_level: dict[str, bool]) -> Term:
    return tuple(
        replace(factor, every_level=every_level[factor.column]) if factor.categorical else factor
        for factor in term
        if not factor.categorical or factor.column in every_level
    )


class Design:
    """An intercept and terms, with the levels that their indicators had in the fitted rows."""

    def __init__(self, terms: list[Term], rows: Mapping[str, Array]) -> None:
        self.terms = terms
        self.columns = columns_in(terms)
        indicators = {factor.column for term in terms for factor in term if factor.categorical}
        self._levels = {name: levels_of(rows[name])[1] for name in indicators}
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

    def products(self) -> list[tuple[tuple[Factor, Any], ...]]:
        """For each of `names`, the factors that it multiplies, each with its level or None."""
        found: list[tuple[tuple[Factor, Any], ...]] = [()]
        for term in self.terms:
            found += itertools.product(*([(f, each) for each in self._levels_in(f)] for f in term))
        return found

    def levels(self) -> Mapping[str, pd.Index]:
        """The levels of each column that has indicators."""
        return self._levels

    def _levels_in(self, factor: Factor) -> Sequence[Any]:
        if not factor.categorical:
            return [None]
        return self._levels[factor.column][0 if factor.every_level else 1 :]

    def multipliers(self, name: str) -> Array | None:
        """How much of each coefficient a name stands for, or None if the name is unknown.

        Where every level has a coefficient, `x:g[2 vs 1]` is `x:g[2]` minus `x:g[1]`.
        """
        found = np.zeros(len(self.names))
        if name in self.names:
            found[self.names.index(name)] = 1
            return found
        start = 1
        for term in self.terms:
            contrasts = [self._labels(replace(factor, every_level=False)) for factor in term]
            names = list(map(":".join, itertools.product(*contrasts)))
            if name in names:
                places = np.unravel_index(names.index(name), list(map(len, contrasts)))
                block = reduce(np.kron, map(self._contrast, term, map(int, places)))
                found[start : start + len(block)] = block
                return found
            start += math.prod(len(self._labels(factor)) for factor in term)
        return None

    def _contrast(self, factor: Factor, place: int) -> Array:
        """One of a factor's contrasts with its reference, as a multiple of each of its columns."""
        contrast = np.zeros(len(self._labels(factor)))
        if factor.every_level:
            contrast[[0, place + 1]] = -1, 1
        else:
            contrast[place] = 1
        return contrast

    def _labels(self, factor: Factor) -> list[str]:
        if not factor.categorical:
            return [factor.column if factor.power == 1 else f"{factor.column}^{factor.power}"]
        levels = [_spell(level) for level in self._levels[factor.column]]
        if factor.every_level:
            return [f"{factor.column}[{level}]" for level in levels]
        # The name holds the reference, so a table that lacks that level cannot change its meaning.
        return [f"{factor.column}[{level} vs {levels[0]}]" for level in levels[1:]]

    def _values(self, factor: Factor, values: Array) -> list[Array]:
        if not factor.categorical:
            remedy = f"; write C({factor.column}) for categories"
            return [numbers(values, f"column {factor.column!r}", remedy) ** factor.power]
        values = np.asarray(values)
        indicators = [values == level for level in self._levels[factor.column]]
        if sum(map(np.count_nonzero, indicators)) < len(values):
            raise SynrdError(
                f"column {factor.column!r} has a level that the model was not fitted on"
            )
        return indicators if factor.every_level else indicators[1:]


def _spell(level: Any) -> str:
    """Codes are floats in a column that allows missing values, but are named as whole numbers."""
    if isinstance(level, pd.Timestamp):
        return str(level).removesuffix(" 00:00:00")
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)
