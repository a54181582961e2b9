"""Reasons to doubt a run's rates, which every report shows."""

from collections.abc import Iterator
from statistics import fmean

from synrd_pytest.labels import SynthesizerRun, counting, listed
from synrd_pytest.parity.measurements import Result
from synrd_pytest.parity.rates import counted, grouped, reaches, wilson
from synrd_pytest.results.column_errors import column_errors
from synrd_pytest.results.document import (
    BINNED,
    CEILING,
    FLOOR,
    Evidence,
    FitRecord,
    Notice,
    controls_of,
)
from synrd_pytest.results.notices import finding_name, notice, percent

LARGE_ERROR = 0.15
LEAST_SE_RATIO = 2 / 3
YARDSTICK = 0.9


def warnings_of(evidence: Evidence, threshold: float) -> list[Notice]:
    """All the warnings that the evidence earns, those about privacy first."""
    return [
        *_of_audits(evidence),
        *_of_fits(evidence),
        *_of_columns(evidence),
        *_of_rules(evidence),
        *_of_standard_errors(evidence),
        *_of_studies(evidence),
        *_of_findings(evidence, threshold),
    ]


def _of_audits(evidence: Evidence) -> Iterator[Notice]:
    for audit in evidence["audits"]:
        for text in audit["warnings"]:
            yield notice("audit", text, SynthesizerRun.of(audit))


def _of_fits(evidence: Evidence) -> Iterator[Notice]:
    controls = controls_of(evidence)
    runs = grouped(evidence["fits"], SynthesizerRun.of)
    for run, fits in runs.items():
        # These two controls hand out real rows on purpose, and say so.
        if controls.get(run.synthesizer) not in (CEILING, BINNED):
            yield from copy_notices(run, fits)
        yield from _of_repeats(run, fits)
        if repaired := [fit["study"] for fit in fits if fit["outside_share"]]:
            share = max(fit["outside_share"] for fit in fits)
            text = (
                f"up to {percent(share)} of a fit's rows had values outside the domain, and were "
                f"repaired before scoring ({listed(repaired)})."
            )
            yield notice("outside", text, run, studies=repaired)


def copy_notices(run: SynthesizerRun, fits: list[FitRecord]) -> Iterator[Notice]:
    """What there is to say of the copies and near copies in some fits of a synthesizer."""
    exact = [(f["study"], f["checks"]) for f in fits if f["checks"] and f["checks"]["copies"]]
    studies = [study for study, _ in exact]
    is_copier = any(fit["copies_invented_rows"] for fit in fits)
    proof = " It also copied an invented table, which its budget does not explain." * is_copier
    if exact:
        share = fmean(checks["copied_share"] for _, checks in exact)
        chance = fmean(checks["chance_share"] for _, checks in exact)
        text = (
            f"it copies real rows: {share:.0%} of its rows are in the real table, where chance "
            f"gives {chance:.0%} ({listed(studies)})."
        )
        yield notice("copies", text + proof, run, studies=studies)
    near = [
        (fit["study"], fit["near_copies"])
        for fit in fits
        if fit["near_copies"] and fit["near_copies"]["flagged"] and fit["study"] not in studies
    ]
    if near:
        studies = [study for study, _ in near]
        text = f"it gives near copies of real rows ({listed(studies)}). {near[0][1]['summary']}"
        yield notice("near copies", text + proof, run, studies=studies)


def _of_repeats(run: SynthesizerRun, fits: list[FitRecord]) -> Iterator[Notice]:
    digests = [(fit["study"], fit["checks"]["digest"]) for fit in fits if fit["checks"]]
    if studies := [study for (study, _), same in grouped(digests, tuple).items() if len(same) > 1]:
        text = (
            "it gives identical fits under different seeds, so its intervals are too narrow "
            f"({listed(studies)})."
        )
        yield notice("identical fits", text, run, studies=studies)


def _of_columns(evidence: Evidence) -> Iterator[Notice]:
    records = {each["study"]: each for each in evidence["studies"]}
    runs = grouped(evidence["fidelity"], SynthesizerRun.of)
    for run, fits in runs.items():
        far = [
            (study, column)
            for study, own in grouped(fits, lambda fit: fit["study"]).items()
            for column in column_errors(own, records.get(study))
            if column.error > LARGE_ERROR
        ]
        far.sort(key=lambda each: -each[1].error)
        if far:
            names = listed((f"{study}.{column.name} ({column.amount})" for study, column in far), 4)
            text = f"these columns are off by more than {LARGE_ERROR:.0%} of the rows: {names}."
            studies, columns = [study for study, _ in far], [column.key for _, column in far]
            yield notice("large error", text, run, studies=studies, columns=columns)


def _of_rules(evidence: Evidence) -> Iterator[Notice]:
    for rule in evidence["rules"]:
        if rule["share"]:
            text = f'{percent(rule["share"])} of rows break "{rule["rule"]}" in {rule["study"]}.'
            yield notice("rule", text, SynthesizerRun.of(rule), studies=[rule["study"]])


def _of_standard_errors(evidence: Evidence) -> Iterator[Notice]:
    runs = grouped(counted(evidence["results"]), SynthesizerRun.of)
    for run, results in runs.items():
        ratios = {
            finding_name(result): ratio
            for result in results
            if (ratio := _least_se_ratio(result)) < LEAST_SE_RATIO
        }
        if ratios:
            names = sorted(ratios, key=ratios.__getitem__)
            shown = listed((f"{name} ({ratios[name]:.2f} of the real one)" for name in names), 1)
            text = f"its tables understate a standard error by more than a third in {shown}."
            yield notice("standard error", text, run, findings=names)


def _least_se_ratio(result: Result) -> float:
    ratios = (each["se_ratio"] for each in result["statistics"].values())
    return min((ratio for ratio in ratios if ratio is not None), default=1.0)


def _of_studies(evidence: Evidence) -> Iterator[Notice]:
    if names := [each["study"] for each in evidence["studies"] if not each["domains_checked"]]:
        text = (
            f"The domains of {listed(names)} were guessed from the rows, and so were their spikes "
            "and steps, and any bins or lookups. They are not public, and no privacy claim holds. "
            "Check each against a codebook, then remove domains_checked=False."
        )
        yield notice("guessed domains", text, studies=names)
    if names := [each["study"] for each in evidence["studies"] if not each["verified"]]:
        text = f"The findings of {listed(names)} have not been verified on the real table."
        yield notice("unverified", text, studies=names)
    for study in evidence["studies"]:
        if study["rows_cut"]:
            text = (
                f"In {study['study']}, max_rows keeps {counting(study['rows_cut'], 'row')} of "
                f"{study['rows']:,} from the synthesizers."
            )
            yield notice("rows cut", text, studies=[study["study"]])


def _of_findings(evidence: Evidence, threshold: float) -> Iterator[Notice]:
    """What the controls, where they were run, say of the findings themselves."""
    controls = controls_of(evidence)

    def under(control: str) -> list[tuple[str, list[Result]]]:
        own = (r for r in counted(evidence["results"]) if controls.get(r["synthesizer"]) == control)
        return list(grouped(own, finding_name).items())

    def kept(results: list[Result]) -> bool:
        return reaches(fmean(each["conclusion_rate"] or 0.0 for each in results), threshold)

    if names := [name for name, own in under(CEILING) if not kept(own) and not own[0]["fragile"]]:
        text = "Even resample loses these findings, so they are fragile on the real data"
        yield notice("fragile", f"{text}; say fragile=True: {listed(names)}.", findings=names)
    for name, results in under(CEILING):
        if all(_highest_tolerance(result) < YARDSTICK for result in results):
            text = f"Even resample misses the alpha of {name}; {_alpha_advice(results[0])}."
            yield notice("narrow alpha", text, findings=[name])
    for name, results in under(BINNED):
        if columns := [column for result in results for column in result["costly_bins"]]:
            text = (
                f"With no privacy noise at all, the bins of {listed(columns)} cost {name}. "
                "Choose edges that follow the values, or more bins."
            )
            yield notice("costly bins", text, findings=[name], columns=columns)
    if names := [
        name
        for name, results in under(FLOOR)
        if kept(results) and not results[0]["null"] and results[0]["kind"] != "DESCRIPTIVE"
    ]:
        text = f"These test no association, as they pass under independent: {listed(names)}."
        yield notice("no association", text, findings=names)


def _highest_tolerance(result: Result) -> float:
    """Resampled tables are independent of each other, unlike those of a real fit."""
    tables = sum(fit["tables"] for fit in result["per_fit"])
    return wilson(result["tolerance_rate"] or 0.0, tables)[1]


def _alpha_advice(result: Result) -> str:
    needs = [
        f"alpha={each['alpha_needed']:.2g} on {name} (now {each['alpha']:g})"
        for name, each in result["statistics"].items()
        if each["alpha"] is not None and (each["alpha_needed"] or 0) > each["alpha"]
    ]
    return (
        f"95% of its tables need {', '.join(needs)}" if needs else "the analysis is often undefined"
    )
