"""The baseline gate's tests of privacy: every audit is made again, and its noise has not shrunk."""

from collections.abc import Iterator

from synrd_pytest.audit.records import FAILING_VERDICTS
from synrd_pytest.gates.comparison import BaselineComparison, Trial
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.results.notices import notice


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
