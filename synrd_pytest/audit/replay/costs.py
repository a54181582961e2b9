"""What the calls of a fit give away of the difference between two tables."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from synrd_pytest.audit import bounds
from synrd_pytest.audit.replay.calls import Call
from synrd_pytest.audit.replay.mechanisms import AddedNoise, Selection, Unsound, learn
from synrd_pytest.audit.replay.spend import Cost, epsilon_of
from synrd_pytest.audit.replay.values import PRECISION, Snapshot
from synrd_pytest.domains import Array
from synrd_pytest.labels import counting

_REPEATS, _FEWEST_REPEATS = 400, 60
_REPEATS_PER_FIT, _CELLS_PER_CALL = 10_000, 20_000_000
# A spend that looks this much too high is measured again, with so many times the repeats.
_SUSPECT_EXCESS, _CONFIRMING = 1.03, 8
_STANDARD_ERRORS, _ALLOWED_EXCESS = 4, 1.01
_PILOT_REPEATS, _ATTACK_REPEATS, _ATTACK_RISK, _MOST_ATTACKS = 16, 400, 1e-5, 20
_SENSITIVITY_NAMES = ("sensitivity", "sens")


class Overspend(Exception):
    """The calls give away more than the claim allows, on the neighbour with this `canary`."""

    def __init__(self, message: str, canary: str) -> None:
        super().__init__(message)
        self.canary = canary


@dataclass(frozen=True)
class Account:
    """The calls on one table, and the same calls on each neighbour, which is `steps` away."""

    calls: Sequence[Call]
    neighbours: Mapping[str, Sequence[Call]]
    epsilon: float
    delta: float
    steps: int

    def settle(self) -> tuple[float, set[str]]:
        """The most ε that was spent, and the functions left out of that, or else `Overspend`."""
        mechanisms = self._learn(list(self.neighbours))
        spent, unmeasured = {}, set()
        for canary in self.neighbours:
            costs = self._costs(canary, mechanisms)
            spent[canary] = epsilon_of([cost for _, cost in costs], self.delta)
            unclear = list(self._unclear(canary, mechanisms))
            unmeasured |= {call.noise.name for call, _ in unclear if not mechanisms.get(call)}
            for call, other in unclear[:_MOST_ATTACKS]:
                self._attack(call, other, canary)
        worst = max(spent, key=spent.__getitem__)
        if spent[worst] > _SUSPECT_EXCESS * self.epsilon:
            spent[worst] = self._confirm(worst)
        return spent[worst], unmeasured

    def _changes(self, canary: str) -> Iterator[tuple[Call, Call, Array | None]]:
        """The calls whose private argument differs, and by how much if it keeps its form."""
        for call, other in zip(self.calls, self.neighbours[canary], strict=True):
            before, after = call.private, other.private
            if before.form != after.form or not before.numbers.size:
                yield call, other, None
            elif not before.matches(after):
                with np.errstate(invalid="ignore"):
                    change = np.nan_to_num(after.numbers - before.numbers, posinf=0, neginf=0)
                is_rounding = abs(change) <= PRECISION * abs(before.numbers)
                is_alike = (np.isfinite(before.numbers) == np.isfinite(after.numbers)).all()
                yield call, other, np.where(is_rounding, 0, change) if is_alike else None

    def _learn(
        self, canaries: list[str], effort: int = 1
    ) -> dict[Call, AddedNoise | Selection | None]:
        changes: dict[Call, dict[str, Array]] = {}
        for canary in canaries:
            for call, _, change in self._changes(canary):
                if change is not None:
                    changes.setdefault(call, {})[canary] = change
        mechanisms = {}
        for call, own in changes.items():
            most = min(
                _REPEATS_PER_FIT // len(changes), _CELLS_PER_CALL // call.private.numbers.size
            )
            repeats = effort * max(_FEWEST_REPEATS, min(_REPEATS, most))
            try:
                mechanisms[call] = learn(call, list(own.values()), repeats)
            except Unsound as fault:
                raise Overspend(f"{call}, {fault}", next(iter(own))) from None
        return mechanisms

    def _costs(
        self, canary: str, mechanisms: Mapping[Call, AddedNoise | Selection | None]
    ) -> list[tuple[Call, Cost]]:
        found = []
        for call, _, change in self._changes(canary):
            if change is not None and (mechanism := mechanisms[call]):
                _check_sensitivity(call, mechanism.movement(change) / self.steps, canary)
                try:
                    found += [(call, cost) for cost in mechanism.costs(change / self.steps)]
                except Unsound as fault:
                    raise Overspend(f"{call}, {fault}", canary) from None
        return found

    def _confirm(self, canary: str) -> float:
        costs = self._costs(canary, self._learn([canary], _CONFIRMING))
        alone = [cost for _, cost in costs]
        least = epsilon_of(alone, self.delta, _STANDARD_ERRORS)
        if least > _ALLOWED_EXCESS * self.epsilon:
            calls = Counter(call.noise.name for call in {call for call, _ in costs})
            costliest = max(costs, key=lambda each: each[1].size)[0]
            made = ", ".join(f"{counting(calls[name], 'call')} of {name}" for name in sorted(calls))
            raise Overspend(
                f"the noisy steps ({made}) together spend an ε of at least {least:.3g}, where "
                f"{self.epsilon:.3g} is allowed; the costliest is {costliest}",
                canary,
            )
        return epsilon_of(alone, self.delta)

    def _unclear(
        self, canary: str, mechanisms: Mapping[Call, AddedNoise | Selection | None]
    ) -> Iterator[tuple[Call, Call]]:
        """The calls that have no known cost, or whose noise may spare a cell that changed."""
        for call, other, change in self._changes(canary):
            if change is None or not (mechanism := mechanisms[call]) or mechanism.spares(change):
                yield call, other

    def _attack(self, call: Call, other: Call, canary: str) -> None:
        """Try to tell a call's two private arguments apart by its answers alone."""
        try:
            bound = _epsilon_between(call, other, self.delta) / self.steps
        except Exception:  # It cannot be made again, and so stays unmeasured.
            return
        if bound > self.epsilon:
            cause = "it adds too little noise or none, to some entries at least"
            if call.private.form != other.private.form:
                cause = "its private argument changes in size or in labels, which its answer shows"
            raise Overspend(f"{call}, alone spends an ε of at least {bound:.3g}: {cause}", canary)


def _check_sensitivity(call: Call, movement: float, canary: str) -> None:
    for name in _SENSITIVITY_NAMES:
        given = call.settings[name].numbers.tolist() if name in call.settings else []
        if len(given) == 1 and movement > given[0] * (1 + 1e-6):
            raise Overspend(
                f"{call}, is given a sensitivity of {given[0]:.3g}, but its private argument moves "
                f"by {movement:.3g}",
                canary,
            )


def _epsilon_between(first: Call, second: Call, delta: float) -> float:
    """A lower bound, from the feature of the answers that a pilot finds most telling."""

    def features(call: Call, repeats: int) -> Array:
        return np.array([_features(call.again(), first.answer) for _ in range(repeats)])

    without, with_canary = (features(call, _PILOT_REPEATS) for call in (first, second))
    gaps = with_canary.mean(axis=0) - without.mean(axis=0)
    spreads = np.minimum(without.std(axis=0), with_canary.std(axis=0)) + 1e-3 * abs(gaps) + 1e-300
    column = int((abs(gaps) / spreads).argmax())
    if abs(gaps[column]) < 1.5 * spreads[column]:
        return 0.0
    sign = math.copysign(1, gaps[column])
    _, threshold = bounds.best_threshold(sign * without[:, column], sign * with_canary[:, column])
    shown = (sign * features(c, _ATTACK_REPEATS)[:, column] > threshold for c in (first, second))
    return bounds.epsilon_bound(bounds.count(*shown), delta, _ATTACK_RISK)


def _features(answer: Snapshot, usual: Snapshot) -> Array:
    """Whether an answer has the usual form, and its numbers if it has."""
    if answer.form != usual.form:
        return np.zeros(1 + usual.numbers.size)
    return np.nan_to_num(np.append(1, answer.numbers), posinf=1e300, neginf=-1e300)
