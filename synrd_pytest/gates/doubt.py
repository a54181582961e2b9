"""What the baseline gate could have missed, and the falls that its fits are too few to settle.

A large fall fails the gate even if it is not significant. With the default number of fits it must
also be unlikely by itself, or a study whose fits vary much would often fail when nothing changed.
"""

import math
from collections.abc import Iterator, Sequence
from statistics import variance

from synrd_pytest.gates.rate_trials import RateChange
from synrd_pytest.gates.verdict import rate_words
from synrd_pytest.results.notices import notice
from synrd_pytest.results.records import Notice

ENOUGH_FITS = 5
LARGE_FALL = 0.25
# With too few fits, an overall fall of this size fails unless a large one is ruled out.
_SUSPECT_FALL = 0.15
# With any number, a fall of this size fails if its p is below its share of this level.
_UNLIKELY_FALL, _P_OF_DOUBT = 0.2, 0.01
# A large fall of this many standard errors is nearly always significant.
_STANDARD_ERRORS = 5


def unsettled_falls(changes: Sequence[RateChange]) -> Iterator[Notice]:
    """The falls that are too large to pass, each with the fits that would settle it."""
    level = _P_OF_DOUBT / max(1, len({(each.match.new, each.where) for each in changes}))
    for change in changes:
        drop, is_short = change.drop, min(change.fits) < ENOUGH_FITS
        is_suspect = change.is_overall and drop.size >= _SUSPECT_FALL and drop.most >= LARGE_FALL
        is_unlikely = drop.size >= _UNLIKELY_FALL and drop.p < level
        if is_unlikely or (is_short and (is_suspect or drop.size >= LARGE_FALL)):
            text = (
                f"{change.text}. The fits are too few to tell that from chance, or to rule out a "
                f"fall of {drop.most:.2f}. {_remedy(change)}"
            )
            yield notice("unsettled fall", text, change.match.new, studies=change.studies)


def reach(changes: Sequence[RateChange]) -> Iterator[str]:
    """One line on the largest falls that the fits leave possible, at 95% confidence."""
    if not changes:
        return
    overall = max((each for each in changes if each.is_overall), key=lambda each: each.drop.most)
    worst = max(changes, key=lambda each: each.drop.most)
    text = (
        f"it could have missed a fall of up to {max(overall.drop.most, 0.01):.2f} in the overall "
        f"{rate_words(overall.rate)}"
    )
    if not worst.is_overall:
        text += f", and of {worst.drop.most:.2f} {worst.where}"
    if worst.drop.most >= LARGE_FALL:
        text += f"; {fits_needed(worst)} fits in each run would show a fall of {LARGE_FALL}"
    yield text


def fits_needed(change: RateChange) -> int:
    """The fits of each run with which a large fall would be significant. It is more than now."""
    spread = sum(variance(each.rates) for each in (*change.before, *change.after))
    fits = spread * (_STANDARD_ERRORS / LARGE_FALL / len(change.before)) ** 2
    return max(math.ceil(fits), ENOUGH_FITS, 2 * min(change.fits))


def _remedy(change: RateChange) -> str:
    needed, (old, new) = fits_needed(change), change.fits
    sides = {f"the baseline (it has {old})": old, f"this run (it has {new})": new}
    short = " and ".join(side for side, fits in sides.items() if fits < needed)
    return f"Make {short} again with --synrd-fits={needed}"
