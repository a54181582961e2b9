"""The end of a plan: the `synrd release` command for its answer, or why there is none."""

import shlex
from collections.abc import Mapping, Sequence

from synrd_pytest.labels import SynthesizerRun, epsilon_label
from synrd_pytest.planning.plan_file import PowerPlan, plans_in
from synrd_pytest.release.secure_method import SecureMethod, why_not_releasable
from synrd_pytest.report.outline import Block, Command, Paragraph


def outline(
    plan: PowerPlan, arguments: Mapping[str, Sequence[str]], refusal: str | None
) -> list[Block]:
    """The advice. `arguments` holds each synthesizer's part of the command, by its name.

    `refusal` is why the study cannot be released by any method, if it cannot.
    """
    study, target = plan["study"], f"power {plan['settings']['target']:g}"
    if refusal:
        return _sentence(f"No release of {study['study']} yet: {refusal}.")
    reaching = [each for each in plans_in(plan) if _epsilon(each)]
    if not reaching:
        return _sentence(
            f"No release: no budget on the grid gives every finding {target} at the real size. "
            "Try a larger --eps or another --synth, or choose findings with --finding."
        )
    reaching.sort(key=lambda each: (_epsilon(each), -_lowest_power(each)))
    best = next((each for each in reaching if not _obstacle(each)), None)
    if best is None:
        return _sentence(f"No release: {_obstacle(reaching[0])}.")

    name, epsilon = best["synthesizer"]["synthesizer"], _epsilon(best)
    doubt = "" if best["every_finding"]["smallest_epsilon"]["clear"] else " (borderline)"
    # A plan may cover only some of the study's findings.
    text = f"The cheapest release with {target} for every planned finding is "
    text += f"{SynthesizerRun(name, epsilon).label}{doubt}."
    words = [*arguments[name], f"--eps={epsilon_label(epsilon)}"]
    if SecureMethod(best["synthesizer"]["spec"], {}).needs_public_rows:
        words.append("--rows=N")
        text += " For N, give a published row count, or one that is rounded down."
    words.append(f"--output={study['study']}-synthetic.csv")
    return [Paragraph(text), Command(["synrd", "release", *map(shlex.quote, words)])]


def _epsilon(plan: PowerPlan) -> float:
    """The smallest budget that is enough for every finding, or 0 if none is."""
    return plan["every_finding"]["smallest_epsilon"]["value"] or 0.0


def _lowest_power(plan: PowerPlan) -> float:
    setting = (plan["study"]["units"], _epsilon(plan))
    points = (point for finding in plan["findings"] for point in finding["points"])
    return min(
        each["power"] or 0.0 for each in points if (each["rows"], each["epsilon"]) == setting
    )


def _obstacle(plan: PowerPlan) -> str | None:
    spec = plan["synthesizer"]["spec"]
    return why_not_releasable(spec, _epsilon(plan), plan["settings"]["delta"])


def _sentence(text: str) -> list[Block]:
    return [Paragraph(text)]
