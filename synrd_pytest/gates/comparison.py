"""Pairing the runs and findings of a baseline with those of a new run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal, NamedTuple

from synrd_pytest.labels import SynthesizerRun, listed
from synrd_pytest.parity.measurements import Result
from synrd_pytest.parity.rates import counted, grouped
from synrd_pytest.parity.shifts import BeforeAndAfter
from synrd_pytest.results.changes import change_of
from synrd_pytest.results.document import Document, Notice, controls_of
from synrd_pytest.results.notices import finding_name, notice, percent

FEWEST_FITS = 3

ResultPair = tuple[Result, Result]
Family = Literal["privacy", "columns", "details", "tables", "repairs", "rates"]


class Trial(NamedTuple):
    """One test of whether a run got worse, and the failure that it gives if it is significant."""

    family: Family
    p: float
    failure: Notice
    # Among the failures of a family, the largest is shown first.
    size: float = 0.0


def from_to(shares: BeforeAndAfter) -> str:
    """How the mean of a share changed, as in "from 2% to 5%"."""
    return f"from {percent(fmean(shares[0]))} to {percent(fmean(shares[1]))}"


@dataclass
class Match:
    """One synthesizer and budget in both runs, with the findings that can be compared."""

    old: SynthesizerRun
    new: SynthesizerRun
    pairs: list[ResultPair]
    # The studies that it scored in both runs, on tables of the same content.
    studies: list[str]


@dataclass
class BaselineComparison:
    """A baseline and a new run, and all that is said of them apart from the tests."""

    old: Document
    new: Document
    allow_changed: bool
    failures: list[Notice] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def name_now(self, name: str) -> str:
        """What a synthesizer of the baseline is called in the new run.

        Names pair, and so does the only synthesizer of each run, with or without its controls.
        """
        sides = [[each["synthesizer"] for each in run["synthesizers"]] for run in self._runs]
        if name in sides[1]:
            return name
        if any(len(side) > 1 for side in sides):
            controls = map(controls_of, self._runs)
            pairs = zip(sides, controls, strict=True)
            sides = [[each for each in side if each not in own] for side, own in pairs]
        return sides[1][0] if sides[0] == [name] and len(sides[1]) == 1 else name

    def records(self, key: str, match: Match, study: str) -> tuple[list[Any], list[Any]]:
        """Each run's records of one kind for a study, such as its fits."""
        documents: Any = self._runs
        before, after = (
            [r for r in document[key] if r["study"] == study and SynthesizerRun.of(r) == run]
            for document, run in zip(documents, (match.old, match.new), strict=True)
        )
        return before, after

    def changed(self, text: str, **about: Any) -> None:
        """Note something that cannot be compared, which fails unless that was allowed."""
        if self.allow_changed:
            self.notes.append(f"not compared, as {text}")
        else:
            remedy = (
                "make a new baseline with --synrd-accept, or skip it with --synrd-allow-changed"
            )
            failure = notice("changed", f"cannot be compared, as {text} ({remedy})", **about)
            if failure not in self.failures:
                self.failures.append(failure)

    def matches(self) -> Iterator[Match]:
        """The synthesizers and budgets of the baseline that have findings to compare."""
        runs = grouped(self.new["results"], SynthesizerRun.of)
        baseline = grouped(counted(self.old["results"]), SynthesizerRun.of)
        for old, results in baseline.items():
            new = old._replace(synthesizer=self.name_now(old.synthesizer))
            if new not in runs:
                text = f"{new.label} is in the baseline but not in this run"
                self.failures.append(notice("absent", text))
            elif match := self._match(old, new, results, runs.pop(new)):
                yield match
        self.notes += [f"{run.label} is not in the baseline" for run in runs]

    @property
    def _runs(self) -> tuple[Document, Document]:
        return self.old, self.new

    def _match(
        self, old: SynthesizerRun, new: SynthesizerRun, before: list[Result], after: list[Result]
    ) -> Match | None:
        current = {finding_name(each): each for each in after}
        if absent := [each for each in before if finding_name(each) not in current]:
            studies = {each["study"] for each in after}
            gone = (finding_name(r) if r["study"] in studies else r["study"] for r in absent)
            text = f"in the baseline but not in this run: {listed(gone)}"
            self.failures.append(notice("absent", text, new, findings=map(finding_name, absent)))
        pairs = [(r, current.pop(finding_name(r))) for r in before if finding_name(r) in current]
        if added := listed(map(finding_name, counted(current.values()))):
            self.notes.append(f"not compared, as the baseline does not score them: {added}")
        same = self._unchanged(pairs)
        if not same:
            if not absent:
                text = (
                    "every finding changed since the baseline; make a new one with --synrd-accept"
                )
                self.failures.append(notice("changed", text, new))
            return None
        if min(len(side["per_fit"]) for pair in same for side in pair) < FEWEST_FITS:
            text = f"the comparison needs at least {FEWEST_FITS} fits in each run (--synrd-fits)"
            self.failures.append(notice("few fits", text, new))
            return None
        return Match(old, new, same, list(dict.fromkeys(pair[0]["study"] for pair in same)))

    def _unchanged(self, pairs: list[ResultPair]) -> list[ResultPair]:
        tables: list[Any] = [{each["study"]: each for each in run["studies"]} for run in self._runs]

        def change(pair: ResultPair) -> str | None:
            before, after = (side.get(pair[0]["study"], {}) for side in tables)
            if before.get("rows") != after.get("rows"):
                return "its table has a different number of rows"
            if any(before.get(key) != after.get(key) for key in ("unit", "units", "rows_cut")):
                return "its unit of privacy changed"
            return change_of(*pair)

        changes = grouped(pairs, change)
        same = changes.pop(None, [])
        for why, changed in changes.items():
            names = [finding_name(old) for old, _ in changed]
            self.changed(f"{why}: {listed(names)}", findings=names)
        return same
