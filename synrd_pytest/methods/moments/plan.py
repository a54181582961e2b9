"""Which moments matter, and how a budget is shared among them. No real row is read."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from synrd_pytest.methods.marginals import Columns, Table
from synrd_pytest.methods.moments.terms import Term

_MOST_FACTORS = 3
_CANDIDATES = 600
_LEAST_WEIGHT = 1e-7
# A set of k columns weighs each factor beyond the second by (_INTERACTING / k)², at most 1.
_INTERACTING = 2.5
# A breakdown's features weigh this many times as much, and what differs between its groups at
# least this much of what holds in all of them.
_BREAKDOWN, _WITHIN_GROUPS = 3.0, 0.1
# Weights fall this little with the distance between columns. Where there are far more pairs than
# the budget can pay for, some are then measured well, and not all of them in vain.
_NEARNESS = 0.1


class Interest(NamedTuple):
    """Some columns that are analysed together, each with how much it matters.

    `weight` is that of a pair of columns that matter fully, and `of_means` that of one alone.
    With `is_shared`, the weight is shared out, so that a set of few moments gets more for each.
    """

    emphases: Mapping[int, float]
    weight: float = 1.0
    of_means: float = 1.0
    has_interactions: bool = True
    is_shared: bool = False


def term_weights(
    relevance: Sequence[Table],
    order: Sequence[int],
    interests: Sequence[Interest],
    breakdowns: Columns,
) -> dict[int, dict[Term, float]]:
    """For each column, the terms of earlier columns that may predict it, and how much each matters.

    A moment is the mean of a term times one of the column's features. Its weight is the term's,
    times that feature's `relevance`. The first term is the constant.
    """
    place = {column: at for at, column in enumerate(order)}
    weights: dict[int, dict[Term, float]] = {at: defaultdict(float, {(): 0.0}) for at in order}
    for interest in interests:
        members = sorted(interest.emphases, key=place.__getitem__)
        found = list(_weighted_terms(relevance, members, interest, breakdowns))
        cost = 1.0
        if interest.is_shared:
            sizes = {column: np.sqrt(relevance[column]).sum() for column in members}
            cost = math.sqrt(max(1.0, sum(sizes[at] * math.sqrt(own) for at, _, own in found)))
        for column, term, weight in found:
            is_far = term and term[0][0] not in breakdowns
            distance = place[column] - place[term[0][0]] if is_far else 1
            weights[column][term] += interest.weight * weight / cost * distance**-_NEARNESS
    return weights


def _weighted_terms(
    relevance: Sequence[Table], members: Sequence[int], interest: Interest, breakdowns: Columns
) -> Iterator[tuple[int, Term, float]]:
    further = min(1.0, _INTERACTING / len(members)) ** 2 * interest.has_interactions
    products: list[tuple[float, Term]] = []
    for column in members:
        emphasis = interest.emphases[column]
        yield column, (), emphasis * interest.of_means
        yield from ((column, term, emphasis * weight) for weight, term in products)
        factors = (emphasis * relevance[column] * _BREAKDOWN ** (column in breakdowns)).tolist()
        least = products[-1][0] if len(products) == _CANDIDATES else _LEAST_WEIGHT
        longer = []
        for weight, term in [(1.0, ()), *products]:
            is_group = len(term) == 1 and term[0][0] in breakdowns
            fall = max(further, _WITHIN_GROUPS / _BREAKDOWN * is_group) if term else 1
            for feature, factor in enumerate(factors if len(term) < _MOST_FACTORS else ()):
                if weight * fall * factor < least:
                    break
                longer.append((weight * fall * factor, (*term, (column, feature))))
        # Among terms of equal weight, those of the nearest columns are kept.
        products = heapq.nlargest(_CANDIDATES, [*longer, *products], key=itemgetter(0))


def allocate(weights: Table, known: Table) -> Table:
    """The shares, summing to 1, that minimise Σ weight / (known + share), by water-filling."""
    roots = np.sqrt(weights)
    depth = known / roots
    # Depths count from the shallowest, or the budget would be lost in their rounding.
    depth -= depth.min()
    order = np.argsort(depth)
    level = np.min((1 + (depth * roots)[order].cumsum()) / roots[order].cumsum())
    shares: Table = np.maximum(level - depth, 0) * roots
    return shares / float(shares.sum())
