"""An error that fell sharply: a better method, or one that lost its noise?

The budget tells them apart. No private method measures single columns much better than one that
spends all of ε on them.
"""

import math
from statistics import fmean

import numpy as np

from synrd_pytest.audit.records import FAILING_VERDICTS
from synrd_pytest.gates.comparison import BaselineComparison, Match
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity import shifts
from synrd_pytest.parity.shifts import BeforeAndAfter
from synrd_pytest.results.notices import notice, percent
from synrd_pytest.results.records import StudyRecord
from synrd_pytest.results.roles import claims_privacy

_SHARP_FALL, _P_OF_SHARP_FALL = 2 / 3, 1e-3
# Room for a method that makes better use of its measurements than the one of `least_error`.
_ALLOWANCE = 0.5


def weigh_fall(
    comparison: BaselineComparison,
    match: Match,
    study: str,
    errors: BeforeAndAfter,
    logs: BeforeAndAfter,
) -> None:
    """Fail a sharp fall in a study's error of single columns that its budget cannot explain."""
    p = shifts.p_of_rise([(logs[1], logs[0])], shifts.TABLE_SPREAD)
    new = comparison.new
    if p >= _P_OF_SHARP_FALL or fmean(logs[1]) - fmean(logs[0]) >= math.log(_SHARP_FALL):
        return
    _, fits = comparison.records("fidelity", match, study)
    if not fits or not claims_privacy(new, match.new.synthesizer):
        return
    record = next(each for each in new["studies"] if each["study"] == study)
    least = least_error(record, match.new.epsilon, new["settings"]["delta"])
    reached = fmean(column["error"] for fit in fits for column in fit["columns"].values())
    before, after = (percent(fmean(side)) for side in errors)
    fall = f"the error of single columns in {study} fell from {before} to {after}"
    verdicts = {SynthesizerRun.of(each): each["verdict"] for each in new["audits"]}
    if verdicts.get(match.new) == "none found":
        comparison.notes.append(f"{match.new.label}: {fall}, and its audit found no fault")
    elif verdicts.get(match.new) in FAILING_VERDICTS:
        comparison.notes.append(f"{match.new.label}: {fall}, and its audit did not pass")
    elif reached >= _ALLOWANCE * least:
        comparison.notes.append(
            f"{match.new.label}: {fall}, which a private method can reach; "
            "only --synrd-audit tests the noise"
        )
    else:
        text = (
            f"{fall}, while all of the budget spent on single columns gives about "
            f"{percent(least)}. Too little noise looks like this. Add --synrd-audit to settle it"
        )
        comparison.failures.append(notice("error fell", text, match.new, studies=[study]))


def least_error(study: StudyRecord, epsilon: float, delta: float) -> float:
    """The mean error of single columns from the noise alone, if they had the whole budget.

    The noise is Laplace's or Gauss's, whichever is less. A level is off by at most its own count,
    and the largest level of each column comes free.
    """
    columns = len(study["levels"])
    log = math.log(1 / delta)
    rho = (math.sqrt(log + epsilon) - math.sqrt(log)) ** 2
    noise = min(columns / epsilon, math.sqrt(columns / (math.pi * rho))) / study["units"]
    shares = (sorted(levels["shares"])[:-1] for levels in study["levels"].values())
    return fmean(float(np.minimum(each, noise).sum()) / 2 for each in shares)
