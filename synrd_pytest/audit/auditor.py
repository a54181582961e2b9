"""The audit of a synthesizer's privacy from its outputs alone.

It fits the synthesizer many times on invented tables that differ in known rows, the canaries, and
asks how well the outputs tell the tables apart. It can prove a violation, and never a guarantee.
"""

import math

from synrd_pytest.audit.noise import NoiseChange, noise_change
from synrd_pytest.audit.plan import (
    DEFAULT_FITS,
    DrawAll,
    FitFailed,
    Plan,
    check_fits,
    draw_in_turn,
    fit_batches,
)
from synrd_pytest.audit.records import AuditRecord
from synrd_pytest.audit.repeating import CANNOT_REFIT, Replayed, replay
from synrd_pytest.audit.verdict import blank_record, judge
from synrd_pytest.errors import SynrdError
from synrd_pytest.synthesizers.protocol import Outside, Synthesizer

__all__ = [
    "DEFAULT_FITS",
    "DrawAll",
    "NoiseChange",
    "Replayed",
    "audit",
    "check_fits",
    "noise_change",
    "replay",
]


def audit(
    synthesizer: Synthesizer,
    epsilon: float,
    *,
    delta: float = 1e-9,
    seed: int = 0,
    fits: int | None = None,
    timeout: float = math.inf,
    outside: Outside = "error",
    draw_all: DrawAll = draw_in_turn,
) -> AuditRecord:
    """Audit the claim of a synthesizer at one budget, with `fits` fits in all.

    `draw_all` is called once with all the jobs, and gives their draws in order. If it raises
    `FitError`, the verdict is "error".

    >>> from synrd_pytest.synthesizers.registry import resolve
    >>> audit(resolve("independent", {}), 1, fits=40)["verdict"]
    'none found'
    """
    if not 0 < epsilon < math.inf or not 0 <= delta < 1:
        raise SynrdError(
            f"an audit needs a finite ε above 0 and 0 ≤ δ < 1, not {epsilon} and {delta}"
        )
    plan = Plan(synthesizer.about, float(epsilon), float(delta), seed, check_fits(fits))
    if synthesizer.about.claim == "none":
        return blank_record(plan, outside, "not private", "It claims nothing, and is not audited.")
    if synthesizer.runs_locally:
        summary = f"It cannot be audited: {CANNOT_REFIT}. Audit the class or command behind them."
        return blank_record(plan, outside, "error", summary)
    try:
        scores = fit_batches(
            synthesizer,
            plan.batches,
            delta=delta,
            timeout=timeout,
            outside=outside,
            draw_all=draw_all,
        )
    except FitFailed as failure:
        return _failed(plan, outside, failure)
    return judge(plan, scores, outside)


def _failed(plan: Plan, outside: Outside, failure: FitFailed) -> AuditRecord:
    record = blank_record(plan, outside, "error", f"The audit stopped because {failure}")
    record["fits"] = failure.done
    if failure.batch in ("outlier", "rare row"):
        record["warnings"].append(
            "Every fit without the canary had succeeded. A failure that depends on one row "
            "reveals that row."
        )
    return record
