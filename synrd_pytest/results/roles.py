"""Which synthesizers of a run are controls, whatever labels they were given."""

from synrd_pytest.results.records import Evidence

CONTROLS = CEILING, BINNED, FLOOR = "resample", "binned", "independent"


def controls_of(evidence: Evidence) -> dict[str, str]:
    """For each control that was run, its name in the results and the control that it is."""
    specs = {each["synthesizer"]: each["spec"] for each in evidence["synthesizers"]}
    return {name: spec for name, spec in specs.items() if spec in CONTROLS}


def claims_privacy(evidence: Evidence, name: str) -> bool:
    """Whether a synthesizer is held to its budget: it is no control, and did not disclaim it."""
    own = [each for each in evidence["synthesizers"] if each["synthesizer"] == name]
    return all(each["claims_privacy"] and each["spec"] not in CONTROLS for each in own)
