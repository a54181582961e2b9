"""The baseline gate's tests of privacy: every audit is made again, and its noise has not shrunk.

An error that fell sharply may come from a better method, or from one that lost its noise. The
budget tells them apart: no private method measures single columns much better than one that spends
all of ε on them.
"""

import math
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from synrd_pytest.audit.records import FAILING_VERDICTS
from synrd_pytest.gates.comparison import BaselineComparison, Match, Trial
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity import shifts
from synrd_pytest.parity.shifts import BeforeAndAfter
from synrd_pytest.results.document import StudyRecord, claims_privacy
from synrd_pytest.results.notices import notice, percent

_SHARP_FALL, _P_OF_SHARP_FALL = 2 / 3, 1e-3
# Room for a method that makes better use of its measurements than the one of `least_error`.
_ALLOWANCE = 0.5


def privacy_trials(comparison: BaselineComparison) -> Iterator[Trial]:
    """A test for each audit of the baseline. A verdict that got worse fails with no test."""
    audits = {SynthesizerRun.of(each): each for each in comparison.new["audits"]}
    for run, audit in audits.items():
        if audit["verdict"] in FAILING_VERDICTS:
            comparison.failures.append(notice(audit["verdict"], audit["summary"], run))
    for old in comparison.old["audits"]:
        run = SynthesizerRun(comparison.name_now(old["synthesizer"]), old["epsilon"])
        if run not in audits:
            text = "the baseline has an audit, and this run has none; add --synrd-audit"
            comparison.failures.append(notice("unaudited", text, run))
        elif audits[run]["verdict"] == "not private" != old["verdict"]:
            comparison.failures.append(notice("not private", "it no longer claims privacy", run))
        elif audits[run]["verdict"] == "none found":
            from synrd_pytest.audit.noise import noise_change

            if old["replay"] and not audits[run]["replay"]:
                comparison.changed(
                    f"the baseline's audit of {run.label} made the replay test, and this "
                    "one did not, since no synrd_noise names its noise"
                )
            p, text = noise_change(old, audits[run])
            if p is not None:
                yield Trial("privacy", p, notice("less noise", text, run), -p)
            elif old["noise"] is None:
                comparison.notes.append(f"{run.label}: {text}")
            else:
                comparison.changed(f"the audits of {run.label} differ: {text}")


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
    if not claims_privacy(new, match.new.synthesizer):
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
