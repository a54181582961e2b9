"""The gates on the two overall rates."""

from synrd_pytest.gates.copies import copied_rows
from synrd_pytest.gates.verdict import coverage, missing_evidence, rate_words, verdict
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.rates import reaches
from synrd_pytest.parity.records import RateName
from synrd_pytest.results.notices import notice
from synrd_pytest.results.records import Document, Gate
from synrd_pytest.results.roles import controls_of


def rate_gate(document: Document, rate: RateName, least: float) -> Gate:
    """Fail if any synthesizer's overall rate, at any budget, is below `least`.

    Controls count only in a run that has nothing else.
    """
    failures, notes = list(missing_evidence(document)), [coverage(document)]
    controls = controls_of(document)
    judged = [each for each in document["summary"] if each["synthesizer"] not in controls]
    names = {each["synthesizer"] for each in document["synthesizers"]}
    if names <= controls.keys():
        judged = document["summary"]
    elif not failures:
        idle = names - controls.keys() - {each["synthesizer"] for each in judged}
        failures += [notice("empty", f"{name} scored no finding") for name in sorted(idle)]
    for summary in judged:
        run, value = SynthesizerRun.of(summary), summary[rate]
        if value is None:
            if not failures:
                failures.append(notice("empty", "it scored no finding", run))
        elif reaches(value, least):
            notes.append(f"{run.label}: the {rate_words(rate)} is {value:.3f}")
        else:
            text = f"the {rate_words(rate)} is {value:.3f}, below {least:g}"
            failures.append(notice("low rate", text, run))
    name = f"{rate_words(rate)} of at least {least:g}"
    return verdict(rate, [*copied_rows(document), *failures], notes, name=name, least=least)
