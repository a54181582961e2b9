"""The baseline gate's tests of the two rates, overall and for each study."""

from collections.abc import Iterator, Sequence

from synrd_pytest.gates.comparison import Match, Pair, Trial
from synrd_pytest.gates.verdict import rate_words
from synrd_pytest.parity.rates import grouped, mean, samples
from synrd_pytest.parity.records import RATES, RateName
from synrd_pytest.parity.shifts import p_of_drop
from synrd_pytest.results.notices import finding_name, notice
from synrd_pytest.results.records import Notice

_MOST_NAMED = 10
# A fall in an overall rate that is this large, and this unlikely by itself, is worth a warning.
_LARGE_FALL, _P_OF_DOUBT = 0.1, 0.05


def rate_trials(match: Match) -> Iterator[Trial]:
    """A test of whether each rate fell."""
    studies = grouped(match.pairs, lambda pair: pair[0]["study"])
    scopes = [("overall", match.pairs), *(studies.items() if len(studies) > 1 else ())]
    for scope, members in scopes:
        for rate in RATES:
            before, after = (samples(side, rate) for side in zip(*members, strict=True))
            p = p_of_drop(before, after)
            where = "overall" if members is match.pairs else f"in {scope}"
            change = f"from {mean(before):.2f} to {mean(after):.2f} (p = {p:.1g})"
            failure = notice(
                rate,
                f"the {rate_words(rate)} {where} fell {change}",
                match.new,
                studies=(old["study"] for old, _ in members),
                findings=(finding_name(pair[1]) for pair in members if _fall(pair, rate) > 0),
            )
            is_large = members is match.pairs and mean(before) - mean(after) >= _LARGE_FALL
            doubt = _doubt(failure) if is_large and p < _P_OF_DOUBT else None
            yield Trial("rates", p, failure, -p, doubt)


def _doubt(failure: Notice) -> Notice:
    text = (
        f"{failure['text']}. The fits are too few to rule out chance, so this does not fail the "
        "gate. Before you release, make both runs again with a higher --synrd-fits."
    )
    return {**failure, "kind": "undecided fall", "text": text, "findings": []}


def worse_findings(matches: Sequence[Match], failures: Sequence[Notice]) -> list[Notice]:
    """The findings that fell furthest inside the rates that fell."""
    inside = {
        (each["kind"], each["synthesizer"], each["epsilon"], name)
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


def _fall(pair: Pair, rate: RateName) -> float:
    return (pair[0][rate] or 0.0) - (pair[1][rate] or 0.0)
