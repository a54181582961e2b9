"""Reasons to doubt a run's rates, which every report shows."""

from collections.abc import Callable, Iterable, Iterator
from statistics import fmean

from synrd_pytest.parity.labels import run_label
from synrd_pytest.parity.rates import counted, grouped, reaches
from synrd_pytest.parity.records import Checks, Evidence, Result

SWAMPED_ERROR = 0.15
YARDSTICK = 0.9


def warnings_of(evidence: Evidence, threshold: float) -> list[str]:
    """Each warning as a sentence."""
    return [*_of_fits(evidence), *_of_studies(evidence), *_of_findings(evidence, threshold)]


def listed(names: Iterable[str], most: int = 6) -> str:
    """Names with commas between them, cut short if they are many."""
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest


def _of_fits(evidence: Evidence) -> Iterator[str]:
    runs = grouped(evidence["fits"], lambda fit: (fit["synthesizer"], fit["epsilon"]))
    for run, fits in runs.items():
        studies = {
            study: checks
            for study, group in grouped(fits, lambda fit: fit["study"]).items()
            if (checks := [fit["checks"] for fit in group if fit["checks"]])
        }
        yield from _of_one_run(run_label(*run), studies)


def _of_one_run(label: str, studies: dict[str, list[Checks]]) -> Iterator[str]:
    def where(test: Callable[[list[Checks]], bool]) -> str:
        return listed(study for study, checks in studies.items() if test(checks))

    if copying := [each for checks in studies.values() for each in checks if each["copies"]]:
        share = fmean(each["copied_share"] for each in copying)
        chance = fmean(each["chance_share"] for each in copying)
        yield (
            f"{label} copies real rows: {share:.0%} of its rows are in the real table, where "
            f"chance gives {chance:.0%} ({where(lambda checks: any(c['copies'] for c in checks))})."
        )
    if names := where(lambda checks: len({c["digest"] for c in checks}) < len(checks)):
        yield f"{label} gives identical fits under different seeds: trust no interval ({names})."
    if names := where(lambda checks: fmean(c["one_way_error"] for c in checks) > SWAMPED_ERROR):
        yield (
            f"Noise swamps the table for {label}: even single columns are off by over "
            f"{SWAMPED_ERROR:.0%} ({names}). More budget or rows, or fewer levels, would help."
        )


def _of_studies(evidence: Evidence) -> Iterator[str]:
    if names := listed(s["study"] for s in evidence["studies"] if not s["domains_checked"]):
        yield (
            f"The domains of {names} were guessed from the rows, so they are not public and no "
            "privacy claim holds. Check them against a codebook, then remove domains_checked=False."
        )
    if names := listed(s["study"] for s in evidence["studies"] if not s["verified"]):
        yield f"The findings of {names} have not been verified on the real table."


def _of_findings(evidence: Evidence, threshold: float) -> Iterator[str]:
    """What the controls, where they were run, say of the findings themselves."""

    def under(control: str) -> Iterator[tuple[str, list[Result]]]:
        results = (each for each in counted(evidence["results"]) if each["synthesizer"] == control)
        yield from grouped(results, lambda each: f"{each['study']}::{each['finding']}").items()

    def kept(results: list[Result]) -> bool:
        return reaches(fmean(each["conclusion_rate"] or 0.0 for each in results), threshold)

    if names := listed(n for n, rs in under("resample") if not kept(rs) and not rs[0]["fragile"]):
        yield f"Fragile on the real data, as even resample loses them; say fragile=True: {names}."
    for name, results in under("resample"):
        if all(
            (each["tolerance_interval"] or [0, each["tolerance_rate"] or 0.0])[1] < YARDSTICK
            for each in results
        ):
            yield f"Even resample misses the alpha of {name}; {_alpha_advice(results[0])}."
    if names := listed(
        name
        for name, results in under("independent")
        if kept(results) and not results[0]["null"] and results[0]["kind"] != "DESCRIPTIVE"
    ):
        yield f"These test no association, as they pass under independent: {names}."


def _alpha_advice(result: Result) -> str:
    needs = [
        f"alpha={each['alpha_needed']:.2g} on {name} (now {each['alpha']:g})"
        for name, each in result["statistics"].items()
        if each["alpha"] is not None and (each["alpha_needed"] or 0) > each["alpha"]
    ]
    return (
        f"95% of its tables need {', '.join(needs)}" if needs else "the analysis is often undefined"
    )
