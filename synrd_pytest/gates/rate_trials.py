"""The baseline gate's tests of the two rates, overall and for each study, and what they may miss.

A large fall fails the gate even if it is not significant. With the default number of fits it must
also be unlikely by itself, or a study whose fits vary much would often fail when nothing changed.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import variance

from synrd_pytest.gates.comparison import Match, ResultPair, Trial
from synrd_pytest.gates.verdict import rate_words
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.measurements import RATES, RateName
from synrd_pytest.parity.rates import StudyRates, grouped, mean, samples
from synrd_pytest.parity.shifts import Drop, drop_of
from synrd_pytest.results.document import Notice
from synrd_pytest.results.notices import finding_name, notice

_MOST_NAMED = 10
ENOUGH_FITS = 5
LARGE_FALL = 0.25
_COULD_MISS = "it could have missed a fall of up to"
_WOULD_SHOW = "fits in each run would show a fall of"
# With too few fits, an overall fall of this size fails unless a large one is ruled out.
_SUSPECT_FALL = 0.15
# With any number, a fall of this size fails if its p is below its share of this level.
_UNLIKELY_FALL, _P_OF_DOUBT = 0.2, 0.01
# A large fall of this many standard errors is nearly always significant.
_STANDARD_ERRORS = 5


@dataclass(frozen=True)
class RateChange:
    """One rate in both runs, over the findings of one study or of all."""

    match: Match
    pairs: list[ResultPair]
    is_overall: bool
    rate: RateName
    before: list[StudyRates]
    after: list[StudyRates]

    @cached_property
    def drop(self) -> Drop:
        return drop_of(self.before, self.after)

    @property
    def fits(self) -> tuple[int, int]:
        """The fewest fits of a study in the baseline, and in the new run."""
        old, new = (min(len(each.rates) for each in side) for side in (self.before, self.after))
        return old, new

    @property
    def studies(self) -> list[str]:
        return [old["study"] for old, _ in self.pairs]

    @property
    def where(self) -> str:
        return "overall" if self.is_overall else f"in {self.studies[0]}"

    @property
    def text(self) -> str:
        change = f"from {mean(self.before):.2f} to {mean(self.after):.2f} (p = {self.drop.p:.1g})"
        return f"the {rate_words(self.rate)} {self.where} fell {change}"


def rate_changes(match: Match) -> Iterator[RateChange]:
    """Both rates overall, and for each study if there are several."""
    studies = grouped(match.pairs, lambda pair: pair[0]["study"])
    for pairs in (match.pairs, *(studies.values() if len(studies) > 1 else ())):
        for rate in RATES:
            before, after = (samples(side, rate) for side in zip(*pairs, strict=True))
            yield RateChange(match, pairs, pairs is match.pairs, rate, before, after)


def rate_trial(change: RateChange) -> Trial:
    """The test of whether a rate fell."""
    worse = (finding_name(pair[1]) for pair in change.pairs if _fall(pair, change.rate) > 0)
    run, p = change.match.new, change.drop.p
    failure = notice(change.rate, change.text, run, studies=change.studies, findings=worse)
    return Trial("rates", p, failure, -p)


def worse_findings(matches: Sequence[Match], failures: Sequence[Notice]) -> list[Notice]:
    """The findings that fell furthest inside the rates that fell."""
    inside = {
        (each["kind"], *SynthesizerRun.of(each), name)
        for each in failures
        for name in each["findings"]
    }
    falls = [
        (_fall(pair, rate), match, pair, rate)
        for match in matches
        for pair in match.pairs
        for rate in RATES
        if (rate, *match.new, finding_name(pair[1])) in inside
    ]
    falls.sort(key=lambda fall: -fall[0])
    worse = []
    for _, match, (old, new), rate in falls[:_MOST_NAMED]:
        name, change = finding_name(new), f"{old[rate]:.2f} to {new[rate]:.2f}"
        text = f"worse: {name}, {rate_words(rate)} {change}"
        worse.append(
            notice("worse finding", text, match.new, studies=[new["study"]], findings=[name])
        )
    if len(falls) > _MOST_NAMED:
        worse.append(notice("more", f"and {len(falls) - _MOST_NAMED} smaller falls"))
    return worse


def _fall(pair: ResultPair, rate: RateName) -> float:
    return (pair[0][rate] or 0.0) - (pair[1][rate] or 0.0)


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
        f"{_COULD_MISS} {max(overall.drop.most, 0.01):.2f} in the overall "
        f"{rate_words(overall.rate)}"
    )
    if not worst.is_overall:
        text += f", and of {worst.drop.most:.2f} {worst.where}"
    if worst.drop.most >= LARGE_FALL:
        text += f"; {fits_needed(worst)} {_WOULD_SHOW} {LARGE_FALL}"
    yield text


def is_ample_reach(note: str) -> bool:
    """Whether a gate's note is the line of `reach`, and leaves no large fall possible."""
    return note.startswith(_COULD_MISS) and _WOULD_SHOW not in note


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
