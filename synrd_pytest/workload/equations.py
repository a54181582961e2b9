"""Reading a statistic's profiles as regressions.

On a table of independent columns, a row's pull on a coefficient is a product: the outcome less its
mean, times each contrast less its mean, times 1 inside the analysed group and 0 outside it. So a
profile that averages zero is an outcome or a contrast, one of a single sign is a filter, and a
flat one is a control.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from synrd_pytest.domains import Array, Domain
from synrd_pytest.study.estimates import Coding, Equation
from synrd_pytest.workload.probe import FindingProbe, Quantity, with_codes
from synrd_pytest.workload.profiles import Profiles, profiles_of

# Chance correlations in the table move a control's profile by less than this.
_FLAT = 0.6
_MOST_VARYING = 7
_MOST_CONTRASTS = 3
_MOST_CONTROL_NAMES = 12
# Two columns multiply if their joint effect is at least this share of what a product would give.
_JOINT = 0.4
# A filter's profile sums to at least this share of its absolute sum.
_ONE_SIGNED = 0.6
# Pulls within this share of one another are taken for equal.
_ALIKE = 0.3
# A contrast that correlates less than this with its own column was adjusted for that column.
_ADJUSTED = 0.4
# A row's pull on a ratio falls below this share of itself when its denominator grows.
_COLLAPSED = 0.25


def equations_of(
    probe: FindingProbe,
    quantity: Quantity,
    profiles: Profiles,
    order: Sequence[int],
    is_declared: bool,
) -> list[Equation]:
    """The regressions whose coefficients a statistic combines, or none if it is of another kind.

    `order` ranks the finding's columns. If it is declared, the outcome is the first that can be.
    """
    # A ratio, such as an instrumented effect, is erratic while its denominator is near zero, as it
    # is among independent columns. Linking the denominator's two columns makes it steady.
    for pair in _possible_denominators(probe, profiles):
        linked = probe.with_link(quantity.finding, pair)
        steady = _COLLAPSED * abs(profiles.pull)
        if abs(linked.pulls([quantity], profiles.start)[0]) < steady:
            again = profiles_of(linked, {quantity: list(profiles.by_column)}).get(quantity)
            if again and abs(again.pull) < steady:
                numerators = _equations(linked, quantity, again, order, is_declared)
                if parts := _parts_of_ratio(numerators, pair):
                    return parts
    return _equations(probe, quantity, profiles, order, is_declared)


def _possible_denominators(probe: FindingProbe, profiles: Profiles) -> list[tuple[Coding, Coding]]:
    """The pairs among the three columns along which the pull varies most, each as its values."""
    ranges = {c: np.ptp(_present(probe.domains[c], p)) for c, p in profiles.by_column.items()}
    steepest = sorted(ranges, key=lambda column: -ranges[column])[:3]
    if len(steepest) < 3 or ranges[steepest[-1]] < _FLAT / 5:
        return []
    factors = []
    for column in steepest:
        domain = probe.domains[column]
        amounts = domain.scale()[0] or [*range(domain.size - domain.missing)]
        factors.append(_factor(column, np.append(_unit_range(amounts), [0] * domain.missing)))
    return list(combinations(factors, 2))


def _parts_of_ratio(candidates: list[Equation], denominator: Sequence[Coding]) -> list[Equation]:
    """Another outcome on one of the denominator's columns, and its other column on that one."""
    pair = {factor.column: factor for factor in denominator}
    for numerator in candidates:
        contrasted = {factor.column for factor in numerator.contrasts}
        if numerator.outcome.column not in pair and len(contrasted) == 1 and contrasted < {*pair}:
            [treated] = pair.keys() - contrasted
            controls = tuple(factor for factor in numerator.controls if factor.column not in pair)
            numerator = numerator._replace(controls=controls)
            return [numerator, numerator._replace(outcome=pair[treated])]
    return []


def _equations(
    probe: FindingProbe,
    quantity: Quantity,
    profiles: Profiles,
    order: Sequence[int],
    is_declared: bool,
) -> list[Equation]:
    present = {c: _present(probe.domains[c], pulls) for c, pulls in profiles.by_column.items()}
    varying = [column for column, pulls in present.items() if np.ptp(pulls) > _FLAT]
    if len(varying) > _MOST_VARYING:
        return []
    added = _added_pairs(probe, quantity, profiles, {c: present[c] for c in varying})
    for column in {column for pair in added for column in pair}:
        # Its profile holds the other term as a constant.
        present[column] = present[column] - present[column].mean()
    found = []
    for product in _products(varying, added):
        signed = [c for c in product if abs(present[c].sum()) < _ONE_SIGNED * abs(present[c]).sum()]
        signed.sort(key=lambda column: [*order, column].index(column))
        if 0 < len(signed) <= 1 + _MOST_CONTRASTS:
            outcome = signed[0] if is_declared else _outcome(probe, quantity, profiles, signed)
            signed.remove(outcome)
            # A column that adds to the outcome is another outcome, and so is no control.
            others = {column for pair in added if outcome in pair for column in pair}
            found.append(_equation(probe, profiles, present, outcome, signed, product, others))
    return found


def _present(domain: Domain, pulls: Array) -> Array:
    return pulls[:-1] if domain.missing else pulls


def _added_pairs(
    probe: FindingProbe, quantity: Quantity, profiles: Profiles, varying: dict[int, Array]
) -> set[tuple[int, int]]:
    """The pairs of columns whose effects on the pull add, and do not multiply."""
    furthest = {column: int(abs(pulls - 1).argmax()) for column, pulls in varying.items()}
    added = set()
    for pair in combinations(varying, 2):
        first, second = (varying[column][furthest[column]] - 1 for column in pair)
        row = with_codes(profiles.start, {column: furthest[column] for column in pair})
        joint = probe.pulls([quantity], row)[0] / profiles.pull - 1 - first - second
        if abs(joint) < _JOINT * abs(first * second):
            added.add(pair)
    return added


def _products(varying: list[int], added: set[tuple[int, int]]) -> list[tuple[int, ...]]:
    """The largest groups of columns that all multiply."""
    found: list[tuple[int, ...]] = []
    for size in range(len(varying), 0, -1):
        for group in combinations(varying, size):
            is_new = not any(set(group) <= set(larger) for larger in found)
            if is_new and added.isdisjoint(combinations(group, 2)):
                found.append(group)
    return found


def _outcome(probe: FindingProbe, quantity: Quantity, profiles: Profiles, signed: list[int]) -> int:
    """The column that can lose its spread without each row's pull growing, as a regressor's does.

    Where that does not tell, as in a correlation, it is the first.
    """
    if len(signed) == 1:
        return signed[0]
    growth = []
    for column in signed:
        pulls = _present(probe.domains[column], profiles.by_column[column])
        central = int(np.where(pulls == 0, np.inf, abs(pulls)).argmin())
        high, low = (
            probe.pulls([quantity], with_codes(profiles.start, {column: code}), (column, central))
            for code in (int(pulls.argmax()), int(pulls.argmin()))
        )
        growth.append(abs((high[0] - low[0]) / profiles.pull) / np.ptp(pulls))
    known = np.nan_to_num(growth, nan=np.inf)
    return signed[int((known <= (1 + _ALIKE) * known.min()).argmax())]


def _equation(
    probe: FindingProbe,
    profiles: Profiles,
    present: dict[int, Array],
    outcome: int,
    contrasted: list[int],
    product: tuple[int, ...],
    others: set[int],
) -> Equation:
    signed, filters, controls = {}, [], []
    for column, pulls in profiles.by_column.items():
        domain, shape = probe.domains[column], present[column]
        kept = np.ones(len(shape))
        if column == outcome or column in contrasted:
            shape, kept = _contrast(shape, is_outcome=column == outcome)
            signed[column] = _factor(column, np.append(shape, [0] * domain.missing))
            if column != outcome and _is_adjusted(domain, shape, kept):
                controls += _controls(column, domain)
        elif column in product:
            kept = _weights(shape)
            if np.count_nonzero(kept) > 1:
                controls += _controls(column, domain)
        elif column not in others:
            controls += _controls(column, domain)
        if domain.missing:
            kept = np.append(kept, column not in product and pulls[-1] != 0)
        if (kept != 1).any():
            filters.append(_factor(column, kept))
    contrasts = tuple(signed[column] for column in contrasted)
    return Equation(signed[outcome], contrasts, tuple(filters), tuple(controls))


def _contrast(pulls: Array, *, is_outcome: bool) -> tuple[Array, Array]:
    """A profile scaled to at most 1, and the codes that count. Two clear groups become ±1."""
    kept = pulls != 0
    clear = kept if is_outcome else abs(pulls) > _ALIKE * min(pulls.max(), -pulls.min())
    groups = [abs(pulls[clear & side]) for side in (pulls > 0, pulls < 0)]
    if all(len(each) and np.ptp(each) < _ALIKE * each.max() for each in groups):
        pulls, kept = np.sign(pulls) * clear, clear
    return pulls / abs(pulls).max() * np.sign(pulls[kept][-1]), kept


def _weights(pulls: Array) -> Array:
    """A profile of one sign as weights up to 1. Those that are near 0 or 1 are made exact."""
    weights = pulls / pulls[abs(pulls).argmax()]
    is_group = (abs(weights - weights.round()) < _ALIKE).all()
    return (weights.round() if is_group else weights).clip(0)


def _is_adjusted(domain: Domain, contrast: Array, kept: Array) -> bool:
    """Whether a contrast is taken beside a trend in its own column, as at a discontinuity."""
    if not (amounts := domain.scale()[0]):
        return False
    trend = _unit_range(amounts)[kept]
    return bool(np.ptp(trend) and abs(np.corrcoef(trend, contrast[kept])[0, 1]) < _ADJUSTED)


def _controls(column: int, domain: Domain) -> list[Coding]:
    """A scale and its square, or an indicator for each name. "Missing" has an indicator too."""
    amounts, indicators = domain.scale()[0], np.eye(min(domain.size, _MOST_CONTROL_NAMES + 1))
    if len(amounts) < 3:
        if domain.size > _MOST_CONTROL_NAMES:
            return []
        return [_factor(column, each) for each in indicators[1:]]
    values = np.append(_unit_range(amounts), [0] * domain.missing)
    functions = [values, values**2]
    if domain.missing:
        functions.append(np.arange(domain.size) == domain.size - 1)
    return [_factor(column, each) for each in functions]


def _unit_range(amounts: list[float]) -> Array:
    values = np.array(amounts, float) / (max(map(abs, amounts)) or 1)
    return (values - values.min()) / (np.ptp(values) or 1)


def _factor(column: int, values: Array) -> Coding:
    # Rounding keeps the cache key the same on machines whose arithmetic differs in the last digit.
    return Coding(column, tuple((np.asarray(values, float).round(5) + 0.0).tolist()))
