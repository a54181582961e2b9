"""A document arranged as findings by runs, and what the fuller views read off that grid."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from synrd_pytest.gates.differences import Difference, differences
from synrd_pytest.labels import BudgetSpelling, SynthesizerRun, listed, plain_budgets
from synrd_pytest.parity.measurements import Levels, ParityRates, Result
from synrd_pytest.parity.rates import counted, grouped, rates_of, reaches
from synrd_pytest.report import words
from synrd_pytest.results.document import BINNED, CEILING, FLOOR, Document, FitRecord, controls_of
from synrd_pytest.results.notices import finding_name

UNEVEN = "† Lacks findings that other runs have, so its overall rates are not comparable."
ROLES = {CEILING: "ceiling", BINNED: "control", FLOOR: "floor"}
_LONGEST_NAME = 28


@dataclass(frozen=True)
class FindingRow:
    """One finding under every run that has it."""

    cells: dict[SynthesizerRun, Result]

    @property
    def about(self) -> Result:
        """A result that describes the finding; one that was scored knows the most."""
        return max(self.cells.values(), key=lambda result: bool(result["per_fit"]))

    @property
    def name(self) -> str:
        return finding_name(self.about)


class Timing(NamedTuple):
    """The fits of one run. Times are seconds, over the fits that have one."""

    fits: int
    failed: int
    cached: int
    median_fit: float | None
    slowest: FitRecord | None
    median_sample: float | None
    mean_cpu: float | None


class Grid:
    """Runs go from the ceiling to the floor, and findings by study.

    `budgets` spells the budgets in every sentence that is made from the grid.
    """

    def __init__(self, document: Document, budgets: BudgetSpelling = plain_budgets) -> None:
        self.budgets = budgets
        self.document = document
        self.threshold = document["settings"]["threshold"]
        self.controls = controls_of(document)
        self.synthesizers = {each["synthesizer"]: each for each in document["synthesizers"]}
        self.study_records = {each["study"]: each for each in document["studies"]}
        self.audits = {SynthesizerRun.of(each): each for each in document["audits"]}
        results = document["results"]
        self.overall = {SynthesizerRun.of(each): each for each in document["summary"]}
        self.by_study = {
            study: {SynthesizerRun.of(cell): cell for cell in cells}
            for study, cells in grouped(document["by_study"], lambda cell: cell["study"]).items()
        }
        runs = {
            *self.overall,
            *map(SynthesizerRun.of, results),
            *map(SynthesizerRun.of, document["fits"]),
        }
        runs |= {*map(SynthesizerRun.of, document["discoveries"])}
        names = [each["synthesizer"] for each in document["synthesizers"]]
        names += sorted(run.synthesizer for run in (*runs, *self.audits))
        self.names = _short_names(sorted(dict.fromkeys(names), key=self.place), document)
        order = list(self.names)
        self.runs = sorted(runs, key=lambda run: (order.index(run.synthesizer), run.epsilon))
        self.epsilons = sorted({run.epsilon for run in runs})
        findings = grouped(results, lambda result: (result["study"], result["finding"]))
        self.rows = [
            FindingRow({SynthesizerRun.of(each): each for each in findings[key]})
            for key in sorted(findings)
        ]
        self.studies = grouped(self.rows, lambda row: row.about["study"])

    @property
    def title(self) -> str:
        """The report's heading."""
        return "Privacy audit" if self.audits and not self.rows else "Epistemic parity"

    @cached_property
    def differences(self) -> list[Difference]:
        """How the runs of joined files differ."""
        return differences(self.document)

    @property
    def losers(self) -> set[SynthesizerRun]:
        """The runs that are worse than their match in another file, which no rate makes up for."""
        return {each.loser for each in self.differences if each.loser}

    def levels(self, study: str) -> dict[str, Levels]:
        """The real distribution of each column of a study. Version 0.1.0 recorded none."""
        return self.study_records[study]["levels"] if study in self.study_records else {}

    def named(self, runs: list[SynthesizerRun], among: list[SynthesizerRun]) -> str:
        """The runs by their synthesizers alone, if these have no run at another budget."""
        names = dict.fromkeys(run.synthesizer for run in runs)
        if any(run.synthesizer in names and run not in runs for run in among):
            return self.labels(runs)
        return listed(self.names[name] for name in names)

    def label(self, run: SynthesizerRun) -> str:
        """A run's short name, for a sentence."""
        return self.labels([run])

    def labels(self, runs: Iterable[SynthesizerRun]) -> str:
        """Several runs for a sentence, with each synthesizer named once."""
        parts = []
        for name, own in grouped(runs, lambda run: run.synthesizer).items():
            budgets = self.budgets(run.epsilon for run in own)
            parts.append(f"{self.names.get(name, name)} at {budgets}")
        return "; ".join(parts)

    def place(self, name: str) -> int:
        """Where a synthesizer stands among the controls."""
        return {CEILING: 0, BINNED: 1, FLOOR: 3}.get(self.controls.get(name, ""), 2)

    def role(self, name: str) -> str:
        """The word for a control, such as "floor". Other synthesizers have none."""
        return ROLES.get(self.controls.get(name, ""), "")

    def without_controls(self, runs: Iterable[SynthesizerRun]) -> list[SynthesizerRun]:
        """The runs that are being judged. Controls are among them only if there is no other."""
        runs = list(runs)
        return [run for run in runs if run.synthesizer not in self.controls] or runs

    def conclusion_rates(self, row: FindingRow, *, of: str | None = None) -> list[float]:
        """A finding's counted rates under one control, or under all but the controls."""
        return [
            result["conclusion_rate"] or 0.0
            for result in counted(row.cells.values())
            if self.controls.get(result["synthesizer"]) == of
        ]

    def worst(self, most: int) -> list[tuple[FindingRow, SynthesizerRun]]:
        """The findings that fared worst, each with the run under which it did.

        Those that fell since the baseline come first, since they are what the reader has to mend.
        """
        blamed = {
            (name, *SynthesizerRun.of(failure))
            for gate in self.document["gates"]
            for failure in gate["failure_details"]
            if failure["kind"] == "worse finding"
            for name in failure["findings"]
        }
        judged = self.without_controls(self.runs)
        judged = [run for run in judged if self.controls.get(run.synthesizer) != FLOOR] or judged
        failing = [
            (
                (row.name, *SynthesizerRun.of(result)) not in blamed,
                (result["conclusion_rate"], result["tolerance_rate"]),
                at,
                SynthesizerRun.of(result),
            )
            for at, row in enumerate(self.rows)
            for result in counted(row.cells[run] for run in judged if run in row.cells)
            if result["verdict"] in ("lost", "drifted")
        ]
        by_row = grouped(sorted(failing), lambda each: each[2])
        return [(self.rows[at], own[0][3]) for at, own in by_row.items()][:most]

    def gaps(self) -> dict[SynthesizerRun, str]:
        """For each overall rate that lacks findings which another has, what it lacks."""
        scored = grouped(counted(self.document["results"]), SynthesizerRun.of)
        everything = {finding_name(each): each["study"] for run in scored.values() for each in run}
        gaps = {}
        for run in filter(scored.__contains__, self.runs):
            names = set(map(finding_name, scored[run]))
            studies = {everything[name] for name in names}
            if absent := listed(
                name if study in studies else study
                for name, study in everything.items()
                if name not in names
            ):
                gaps[run] = absent
        return gaps

    def by_kind(self) -> dict[str, tuple[int, dict[SynthesizerRun, ParityRates]]]:
        """For each kind, its number of scored findings and its rates under each run."""
        kinds = grouped(counted(self.document["results"]), lambda result: result["kind"])
        return {
            kind: (
                len(set(map(finding_name, results))),
                {run: rates_of(cell) for run, cell in grouped(results, SynthesizerRun.of).items()},
            )
            for kind, results in sorted(kinds.items())
        }

    def any_coverage(self) -> bool:
        """Whether the coverage of any statistic was measured."""
        results = self.document["results"]
        return any(
            each["coverage"] is not None for r in results for each in r["statistics"].values()
        )

    def any_combined(self) -> bool:
        """Whether any statistic has an estimate by the combining rules."""
        results = self.document["results"]
        return any(each["combined"] for result in results for each in result["statistics"].values())

    def never_kept(self) -> list[tuple[FindingRow, float]]:
        """Findings that only a control keeps, if anything does, each with its best rate."""
        best = ((row, max(rates)) for row in self.rows if (rates := self.conclusion_rates(row)))
        return [(row, rate) for row, rate in best if not reaches(rate, self.threshold)]

    def kept_by_floor(self) -> list[tuple[FindingRow, float]]:
        """Findings that hold on independent columns, each with its mean rate over budgets."""
        floors = ((row, self.conclusion_rates(row, of=FLOOR)) for row in self.rows)
        means = ((row, fmean(rates)) for row, rates in floors if rates)
        return [(row, rate) for row, rate in means if reaches(rate, self.threshold)]

    def errors(self) -> dict[str, str]:
        """Each cause of an error, and where it struck."""
        failed = (each for each in self.document["results"] if each["verdict"] == "error")
        return {
            reason: f"{listed(map(finding_name, results), 3)} under "
            + self.labels(dict.fromkeys(map(SynthesizerRun.of, results)))
            for reason, results in grouped(failed, lambda r: r["reason"] or "unknown").items()
        }

    def timings(self) -> dict[SynthesizerRun, Timing]:
        """How long each run's fits took."""
        fits = grouped(self.document["fits"], SynthesizerRun.of)
        return {run: _timing(fits[run]) for run in self.runs if run in fits}


def _short_names(names: list[str], document: Document) -> dict[str, str]:
    """Names that fit a column. Cut ones are numbered, as two commands may differ anywhere.

    The name of a file, which tells joined runs apart, is never cut.
    """
    own = {name: name for name in names}
    for source in document.get("sources", ()):
        own |= source["names"]
    long = [each for each in dict.fromkeys(own.values()) if len(each) > _LONGEST_NAME]
    cut = {
        each: f"{words.shortened(each, _LONGEST_NAME - 8)} [{at}]"
        for at, each in enumerate(long, start=1)
    }
    return {name: cut.get(own[name], own[name]) + name[len(own[name]) :] for name in names}


def _timing(fits: list[FitRecord]) -> Timing:
    fitting = [time for fit in fits if (time := fit["fit_seconds"]) is not None]
    sampling = [time for fit in fits if (time := fit["sample_seconds"]) is not None]
    cpu = [time for fit in fits if (time := fit["cpu_seconds"]) is not None]
    return Timing(
        fits=len(fits),
        failed=sum(fit["status"] == "error" for fit in fits),
        cached=sum(fit["cached"] for fit in fits),
        median_fit=median(fitting) if fitting else None,
        slowest=max(fits, key=lambda fit: fit["fit_seconds"] or 0.0) if fitting else None,
        median_sample=median(sampling) if sampling else None,
        mean_cpu=fmean(cpu) if cpu else None,
    )
