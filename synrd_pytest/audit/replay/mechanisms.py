"""Learning what kind of noise a call adds, and how much, by making it many times."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from synrd_pytest.audit.replay.calls import Call
from synrd_pytest.audit.replay.spend import Cost
from synrd_pytest.audit.replay.values import Snapshot, is_whole
from synrd_pytest.domains import Array

_PILOT_REPEATS = 12
# Values are moved up by this many standard deviations, out of reach of clipping and thresholds.
_CLEARANCE = 20
# Noise is taken as Gaussian if its log likelihood beats that of Laplace noise by this much.
_GAUSSIAN_EVIDENCE = 6
_LEAST_KURTOSIS = 2.2
_UNCHANGED_CELLS_WATCHED = 32
_CANDIDATES_TRIED = 6
# A selection's odds are compared where the favourite loses this often, and a tenth as often.
_LOSING_SHARE = 0.2


class Unsound(Exception):
    """The noise hides a change at no ε. The message says why, and follows the call's name."""


@dataclass(frozen=True)
class AddedNoise:
    """Noise that is added to each cell. `scales` holds σ or b for each of the watched `cells`.

    Cells with the same `draw` get the same noise, as the two halves of a symmetric matrix do.
    `is_still` marks those that had none at their real value, as a count far below a threshold has.
    """

    is_gaussian: bool
    cells: Array
    scales: Array
    draws: Array
    is_still: Array
    repeats: int

    def costs(self, change: Array) -> list[Cost]:
        moves = change[self.cells] / self.scales
        _, first = np.unique(self.draws, return_index=True)
        if not np.allclose(moves, moves[first][self.draws], rtol=1e-6, atol=1e-12):
            raise Unsound(
                "adds the same noise to different entries, so their differences are exact"
            )
        sizes = abs(moves[first][moves[first] != 0])
        if self.is_gaussian:
            return [Cost("gaussian", size, (2 * self.repeats) ** -0.5) for size in sizes]
        return [Cost("laplace", size, self.repeats**-0.5) for size in sizes]

    def spares(self, change: Array) -> bool:
        """Whether a cell that changes had no noise at its real value."""
        return bool(self.is_still[change != 0].any())

    def movement(self, change: Array) -> float:
        """The least sensitivity that covers this change."""
        return float(np.linalg.norm(change))


@dataclass(frozen=True)
class Selection:
    """A choice among scores, where a candidate's log odds rise by `slope` with its score."""

    slope: float
    error: float

    def costs(self, change: Array) -> list[Cost]:
        return [Cost("selection", self.slope * float(np.ptp(change)), self.error)]

    def spares(self, change: Array) -> bool:
        return False

    def movement(self, change: Array) -> float:
        """The least sensitivity that covers this change, of which a common part is harmless."""
        return float(min(abs(change).max(), np.ptp(change)))


def learn(call: Call, changes: list[Array], repeats: int) -> AddedNoise | Selection | None:
    """The mechanism of a call whose private numbers change in these ways, if it is a known one."""
    try:
        return _added_noise(call, changes, repeats) or _selection(call, changes, repeats)
    except Unsound:
        raise
    except Exception:  # A function may refuse numbers that no table would have given it.
        return None


def _added_noise(call: Call, changes: list[Array], repeats: int) -> AddedNoise | None:
    exact = call.private.numbers
    if call.answer.numbers_like(call.private) is None or not np.isfinite(exact).all():
        return None
    is_watched = np.any(changes, axis=0) | (np.arange(len(exact)) < _UNCHANGED_CELLS_WATCHED)
    cells = np.flatnonzero(is_watched)

    def noise_in(answer: Snapshot, numbers: Array) -> Array:
        return np.subtract(answer.numbers_like(call.private), numbers)[cells]  # type: ignore[arg-type]

    spread = np.std([noise_in(call.again(), exact) for _ in range(_PILOT_REPEATS)], axis=0)
    lift = _CLEARANCE * spread.max()
    lifted = exact + (math.ceil(lift) if is_whole(exact) else lift)
    noise = np.array([noise_in(call.again(lifted), lifted) for _ in range(repeats)])
    sigmas, sizes = np.sqrt((noise**2).mean(axis=0)), abs(noise).mean(axis=0)
    # Rounding down moves whole numbers by a half. Any other bias means more than added noise.
    most_bias = 6 * noise.std(axis=0) / math.sqrt(repeats) + 0.5 * is_whole(noise)
    if not noise.std(axis=0).all() or (abs(noise.mean(axis=0)) > most_bias).any():
        return None
    _check_tails(noise / sigmas)
    for moved in (lifted + change for change in changes):
        before, after = call.with_one_noise(lifted, moved)
        _check_one_scale(noise_in(before, lifted), noise_in(after, moved))
    evidence = repeats * np.sum(np.log(2 * sizes / sigmas) + (1 - math.log(2 * math.pi)) / 2)
    is_gaussian = bool(evidence > _GAUSSIAN_EVIDENCE)
    # Whole-number Laplace noise has a mean size of 1 / sinh(1 / b).
    scales = sigmas if is_gaussian else 1 / np.arcsinh(1 / sizes) if is_whole(noise) else sizes
    draws = np.unique((noise / sigmas).round(5), axis=1, return_inverse=True)[1].ravel()
    is_still = np.isin(np.arange(len(exact)), cells[spread < 1e-9 * sigmas])
    # Dividing by an estimate overstates a cost by about one part in the number of repeats.
    return AddedNoise(is_gaussian, cells, scales * (1 + 1 / repeats), draws, is_still, repeats)


def _check_tails(noise: Array) -> None:
    """Refuse continuous noise that is uniform or clipped."""
    first = noise[:, 0].round(6)
    if noise.size < 1_000 or len(np.unique(first)) < 0.7 * len(first):
        return
    at_ends = np.isclose(abs(noise), abs(noise).max(axis=0), rtol=1e-7, atol=0).sum(axis=0)
    if (noise**4).mean() < _LEAST_KURTOSIS or np.median(at_ends) > 2:
        raise Unsound("adds noise that is bounded, so some answers can come from one table only")


def _check_one_scale(before: Array, after: Array) -> None:
    """Refuse noise that is the same draw at another size, once the private numbers have changed."""
    if len(np.unique(before)) > 2 and before.all():
        ratios = after / before
        if abs(ratios[0] - 1) > 1e-6 and np.ptp(ratios) < 1e-3 * abs(ratios[0] - 1):
            raise Unsound("takes the size of its noise from its private argument")


def _selection(call: Call, changes: list[Array], repeats: int) -> Selection | None:
    """Tie all the scores, raise one, and see how fast the others' chance falls."""
    if call.private.numbers.size == 1 and _has_no_choice(call):
        return Selection(0, 0)
    contest = _Contest(call, unit=max(abs(change).max() for change in changes))
    if not contest.find_favourite():
        return None
    low, high = contest.sure_lead / 64, contest.sure_lead
    for _ in range(7):
        middle = math.sqrt(low * high)
        is_close = contest.losses(middle, 20) > 20 * _LOSING_SHARE
        low, high = (middle, high) if is_close else (low, middle)
    # Under the exponential mechanism, this further lead divides the others' odds by ten.
    further = high * math.log(10) / math.log((len(contest.open) - 1) / _LOSING_SHARE)
    near, far = contest.losses(high, repeats // 2), contest.losses(high + further, 3 * repeats)
    if not near:
        raise Unsound("chooses among its scores with no noise, or with the same noise each time")
    fall = math.log(near / (repeats // 2) * 3 * repeats / (far + 1))
    if fall <= 0:
        return None
    return Selection(fall / further, math.sqrt(1 / near + 1 / (far + 1)) / fall)


def _has_no_choice(call: Call) -> bool:
    """Whether a call gives one answer whatever its only score is."""
    return all(call.again(np.array([score])).matches(call.answer) for score in (-1e9, 0.5, 1e9))


class _Contest:
    """A selection among tied scores, of which the favourite's is moved by a lead."""

    def __init__(self, call: Call, unit: float) -> None:
        self._call, self._unit = call, unit
        # A score of minus infinity shuts its candidate out.
        self.open = np.flatnonzero(np.isfinite(call.private.numbers))
        self._tied = np.where(np.isfinite(call.private.numbers), 0, call.private.numbers)
        self._favourite, self._sign, self._winner = 0, 1, ("", b"")
        self.sure_lead = 0.0

    def find_favourite(self) -> bool:
        """Whether two candidates can each be made to win, by a high score or else by a low one."""
        scores = self._call.private.numbers[self.open]
        if len(scores) < 2 or self._call.answer.numbers.size >= max(len(scores), 3):
            return False
        spread = np.linspace(0, len(scores) - 1, _CANDIDATES_TRIED).astype(int)
        candidates = list(dict.fromkeys(self.open[[scores.argmax(), *spread]].tolist()))
        for self._sign in (1, -1):
            for self._favourite in candidates:
                if self._find_sure_lead(rivals=candidates):
                    return True
        return False

    def losses(self, lead: float, tries: int) -> int:
        """How often another candidate wins."""
        return tries - self._winners(self._favourite, lead, tries)[self._winner]

    def _find_sure_lead(self, rivals: list[int]) -> bool:
        for lead in self._unit * 4.0 ** np.arange(-1, 10):
            winners = self._winners(self._favourite, lead, 3)
            if len(winners) == 1:
                (self._winner,), self.sure_lead = winners, lead
                if not self.losses(lead, 20):
                    others = (rival for rival in rivals if rival != self._favourite)
                    return any(self._wins_instead(rival, lead) for rival in others)
        return False

    def _wins_instead(self, rival: int, lead: float) -> bool:
        winners = self._winners(rival, 2 * lead, 6)
        return len(winners) == 1 and self._winner not in winners

    def _winners(self, candidate: int, lead: float, tries: int) -> Counter[tuple[str, bytes]]:
        scores = self._tied.copy()
        scores[candidate] = self._sign * lead
        answers = (self._call.again(scores) for _ in range(tries))
        return Counter((str(each.form), each.numbers.tobytes()) for each in answers)
