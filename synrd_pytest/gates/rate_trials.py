"""The baseline gate's tests of the two rates, overall and for each study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from synrd_pytest.gates.comparison import Match, ResultPair, Trial
from synrd_pytest.gates.verdict import rate_words
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.rates import StudyRates, grouped, mean, samples
from synrd_pytest.parity.records import RATES, RateName
from synrd_pytest.parity.shifts import Drop, drop_of
from synrd_pytest.results.notices import finding_name, notice
from synrd_pytest.results.records import Notice

_MOST_NAMED = 10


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
        worse.append(notice("worse finding", text, match.new, findings=[name]))
    if len(falls) > _MOST_NAMED:
        worse.append(notice("more", f"and {len(falls) - _MOST_NAMED} smaller falls"))
    return worse


def _fall(pair: ResultPair, rate: RateName) -> float:
    return (pair[0][rate] or 0.0) - (pair[1][rate] or 0.0)
