"""What differs by more than chance between the runs of a joined document, for better or worse."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from synrd_pytest.gates.baseline import significant
from synrd_pytest.gates.comparison import FEWEST_FITS, BaselineComparison, Match, ResultPair
from synrd_pytest.gates.fidelity_trials import fidelity_trials
from synrd_pytest.gates.rate_trials import rate_changes, rate_trial
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.measurements import RATES, RateName
from synrd_pytest.parity.rates import counted, grouped, samples
from synrd_pytest.parity.shifts import drop_of, holm
from synrd_pytest.results.document import Document, Notice, controls_of
from synrd_pytest.results.notices import finding_name

# The chance that any finding is marked when nothing changed.
RISK_OF_A_MARK = 0.05


class Move(NamedTuple):
    """A finding in the earlier run and the later one, and the rate that moved most clearly."""

    pair: ResultPair
    rate: RateName
    is_worse: bool
    p: float


class Difference(NamedTuple):
    """Two runs, and the significant results of the baseline gate's tests in each direction.

    With too few fits nothing `is_tested`. `other_verdicts` counts those that may differ by chance.
    """

    old: SynthesizerRun
    new: SynthesizerRun
    is_tested: bool
    worse: list[Notice]
    better: list[Notice]
    moves: list[Move]
    other_verdicts: int

    @property
    def is_real(self) -> bool:
        return bool(self.worse or self.better or self.moves)

    @property
    def loser(self) -> SynthesizerRun | None:
        """The run that is worse in some test and better in none, if either is."""
        fell = bool(self.worse) or any(move.is_worse for move in self.moves)
        rose = bool(self.better) or not all(move.is_worse for move in self.moves)
        if fell == rose:
            return None
        return self.new if fell else self.old


def differences(document: Document) -> list[Difference]:
    """Each later file against the first. A document of one file has none."""
    results = (
        grouped(counted(document["results"]), SynthesizerRun.of) if "sources" in document else {}
    )
    found = []
    for before, after in _paired_names(document):
        for old in (run for run in results if run.synthesizer == before):
            new = old._replace(synthesizer=after)
            later = {finding_name(each): each for each in results.get(new, ())}
            pairs = [(r, later[finding_name(r)]) for r in results[old] if finding_name(r) in later]
            if pairs and new != old:
                found.append(_difference(document, old, new, pairs))
    return found


def _paired_names(document: Document) -> Iterator[tuple[str, str]]:
    """Names pair as in the baseline gate, and so does the only synthesizer of each file."""
    controls = controls_of(document)
    if len(controls) == len(document["synthesizers"]):
        controls = {}
    sides = [
        {own: name for name, own in source["names"].items() if name not in controls}
        for source in document.get("sources", ())
    ]
    for later in sides[1:]:
        if len(sides[0]) == len(later) == 1:
            yield next(iter(sides[0].values())), next(iter(later.values()))
        else:
            yield from ((name, later[own]) for own, name in sides[0].items() if own in later)


def _difference(
    document: Document, old: SynthesizerRun, new: SynthesizerRun, pairs: list[ResultPair]
) -> Difference:
    is_tested = min(len(side["per_fit"]) for pair in pairs for side in pair) >= FEWEST_FITS
    moves = _moves(pairs) if is_tested else []
    moved = {finding_name(move.pair[0]) for move in moves}
    others = sum(a["verdict"] != b["verdict"] and finding_name(a) not in moved for a, b in pairs)
    if not is_tested:
        return Difference(old, new, False, [], [], [], others)
    fits = Counter((fit["study"], SynthesizerRun.of(fit)) for fit in document["fidelity"])
    studies = [
        study
        for study in dict.fromkeys(pair[0]["study"] for pair in pairs)
        if min(fits[study, old], fits[study, new]) >= FEWEST_FITS
    ]
    worse = _worse(document, Match(old, new, pairs, studies))
    better = _worse(document, Match(new, old, [(b, a) for a, b in pairs], studies))
    return Difference(old, new, True, worse, better, moves, others)


def _worse(document: Document, match: Match) -> list[Notice]:
    comparison = BaselineComparison(document, document, allow_changed=True)
    trials = [*fidelity_trials(comparison, match), *map(rate_trial, rate_changes(match))]
    return list(significant(trials))


def _moves(pairs: list[ResultPair]) -> list[Move]:
    """The findings whose rates moved, the largest move first."""
    tests = []
    for pair in pairs:
        for rate in RATES:
            drop = drop_of(samples(pair[:1], rate), samples(pair[1:], rate))
            tests.append(Move(pair, rate, drop.size > 0, 2 * min(drop.p, 1 - drop.p)))
    clear = (tests[at] for at in holm([each.p for each in tests], RISK_OF_A_MARK))
    moves = [own[0] for own in grouped(clear, lambda move: finding_name(move.pair[0])).values()]
    return sorted(moves, key=lambda m: -abs((m.pair[0][m.rate] or 0) - (m.pair[1][m.rate] or 0)))
