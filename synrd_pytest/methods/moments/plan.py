"""Which moments to measure, and how precisely. Only `uses` and noisy counts are read."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from synrd_pytest.methods.marginals import Columns, Table

# A product of features of different columns, each as (column, feature).
Term: TypeAlias = tuple[tuple[int, int], ...]

_MOST_FACTORS = 4
_TERMS_A_SET = 2500
_TERMS_A_COLUMN = 500
_LEAST_WEIGHT = 1e-7
# A set of k columns weighs each factor beyond the second by (_INTERACTING / k)², at most 1.
_INTERACTING = 2.5
# The weights of a mean, which the counts already tell, and of a pair that no finding uses.
_MEAN = 0.3
_BACKGROUND = 1e-4
# The likely size of a correlation, and how it falls with each further factor.
_CORRELATION = 0.15
_FALL = 0.4
# That size also goes with this power of the features' relevance.
_SMOOTH = 0.4
# What is known beforehand counts for half, as effects have heavier tails than a normal's.
_TRUST = 0.5


@dataclass(frozen=True)
class Moment:
    """The mean of a term, its share of the budget, and its likely size before it is measured."""

    term: Term
    share: float
    prior: float


def emphasis(columns: Columns, lead: float) -> dict[int, float]:
    """How much a finding depends on each column of its set: most on the first."""
    return {column: float(place**-lead) for place, column in enumerate(columns, start=1)}


def column_weights(count: int, uses: Sequence[Columns], lead: float) -> Table:
    """How much all findings together depend on each column."""
    weights = np.zeros(count)
    for columns in uses:
        for column, weight in emphasis(columns, lead).items():
            weights[column] += weight
    return weights


def fitting_order(count: int, uses: Sequence[Columns], lead: float) -> list[int]:
    """Columns that tend to lead their sets go last, so that outcomes are fitted given the rest."""
    mean = column_weights(count, uses, lead) / np.maximum(1, column_weights(count, uses, 0))
    return sorted(range(count), key=lambda column: mean[column])


def plan(
    relevance: Sequence[Table],
    uses: Sequence[Columns],
    order: Sequence[int],
    *,
    lead: float,
    precision: float,
) -> dict[int, list[Moment]]:
    """The moments to measure with each column, which is the last in `order` of their factors.

    `precision` is the inverse variance that one moment would have if it got the whole budget.
    """
    place = {column: at for at, column in enumerate(order)}
    weights: dict[Term, float] = defaultdict(float)
    for term, weight in _weighted_terms(relevance, uses, lead):
        weights[tuple(sorted(term, key=lambda factor: place[factor[0]]))] += weight
    by_column: dict[int, list[Term]] = defaultdict(list)
    for term in sorted(weights, key=lambda term: -weights[term]):
        by_column[term[-1][0]].append(term)
    terms = [term for each in by_column.values() for term in each[:_TERMS_A_COLUMN]]
    priors = np.array([_prior(term, relevance) for term in terms])
    shares = allocate(np.array([weights[term] for term in terms]), _TRUST / priors**2 / precision)
    moments: dict[int, list[Moment]] = {column: [] for column in order}
    for term, share, prior in zip(terms, shares, priors, strict=True):
        if share > 0:
            moments[term[-1][0]].append(Moment(term, share, prior))
    return moments


def allocate(weights: Table, known: Table) -> Table:
    """The shares, summing to 1, that minimise Σ weight / (known + share), by water-filling."""
    if not len(weights):
        return weights
    roots = np.sqrt(weights)
    depth = known / roots
    # Depths count from the shallowest, or the budget would be lost in their rounding.
    depth -= depth.min()
    order = np.argsort(depth)
    level = np.min((1 + (depth * roots)[order].cumsum()) / roots[order].cumsum())
    shares: Table = np.maximum(level - depth, 0) * roots
    return shares / float(shares.sum())


def _weighted_terms(
    relevance: Sequence[Table], uses: Sequence[Columns], lead: float
) -> list[tuple[Term, float]]:
    found: list[tuple[Term, float]] = []
    for columns, findings in Counter(uses).items():
        further = min(1.0, _INTERACTING / len(columns)) ** 2
        terms = _products(relevance, emphasis(columns, lead), further)
        if len(columns) > 1:
            terms = {t: w * 2**lead if len(t) > 1 else w * _MEAN for t, w in terms.items()}
        # A finding that rests on few moments is the cheaper one to keep.
        cost = math.sqrt(max(1.0, sum(map(math.sqrt, terms.values()))))
        found += [(term, findings * weight / cost) for term, weight in terms.items()]
    # Any other pair gets what the findings can spare.
    pairs = _products(relevance, dict.fromkeys(range(len(relevance)), 1.0), 0.0)
    return found + [(term, _BACKGROUND * weight) for term, weight in pairs.items()]


def _products(
    relevance: Sequence[Table], emphases: Mapping[int, float], further: float
) -> dict[Term, float]:
    """The heaviest products of features. Each factor beyond the second weighs `further`."""
    found: list[tuple[float, Term]] = [(1.0, ())]
    least = _LEAST_WEIGHT
    for column, emphasised in emphases.items():
        factors = (emphasised * relevance[column]).tolist()
        for weight, term in [each for each in found if len(each[1]) < _MOST_FACTORS]:
            reach = weight * further if len(term) > 1 else weight
            for feature, factor in enumerate(factors):
                if reach * factor <= least:
                    break
                found.append((reach * factor, (*term, (column, feature))))
        if len(found) > _TERMS_A_SET:
            found = heapq.nlargest(_TERMS_A_SET, found, key=lambda each: each[0])
            least = found[-1][0]
    return {term: weight for weight, term in found if term}


def _prior(term: Term, relevance: Sequence[Table]) -> float:
    smoothness = math.prod(relevance[column][feature] for column, feature in term) ** _SMOOTH
    return float(_CORRELATION * _FALL ** max(0, len(term) - 2) * smoothness)
